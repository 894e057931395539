"""A connection's first request always goes through aiohttp, so a new connection gives the answer to compare with."""

import random
import socket
import time
from contextlib import contextmanager
from http.client import parse_headers
from urllib.parse import urlsplit

import pytest

from sinks.api import keys
from sinks.api.http.express import Express
from tests.search.fed import FedSystem, cluster, review

PLAIN = b"GET /v1/ratings?ids=a HTTP/1.1\r\nHost: localhost\r\n\r\n"
QUERIES = ["ids=a", "ids=a,%D1%87%D0%B0%D0%B9,no", "ids=b+c", "ids=%FF", "ids=", "", "ids=a&ids=a", "ids=a&x=1"]
QUERIES += ["ids=a&after=bad", "ids=a#b", "ids=" + "a," * 1000]
HEADERS = ["", "", "Accept: application/xml", "accept: */*", "Connection: Keep-Alive", "X-Trace:  7 "]


@pytest.fixture
def system(tmp_path):
    with FedSystem(tmp_path / "data") as fed:
        fed.put(*(cluster(key, "Cafe") for key in ("a", "чай", "b c")))
        fed.put(*(review(key, object_id=key, rating=len(key)) for key in ("a", "чай", "b c")))
        yield fed


@pytest.fixture
def served(monkeypatch):
    """The targets that were answered without aiohttp."""
    targets, serve = [], Express._serve
    monkeypatch.setattr(Express, "_serve", lambda *given: serve(*given) and not targets.append(given[1]))
    return targets


@contextmanager
def connection(system):
    with socket.create_connection(("127.0.0.1", urlsplit(system.url).port), 30) as line, line.makefile("rb") as file:

        def ask(*pieces, answers=1):
            for piece in pieces:
                line.sendall(piece)
                time.sleep(0.01 * (len(pieces) > 1))
            return [read_answer(file) for _ in range(answers)]

        yield ask


def read_answer(file):
    status, headers = int(file.readline().split()[1]), dict(parse_headers(file))
    assert headers.pop("Date").endswith(" GMT")
    headers.pop("Server", None)
    return status, headers, file.read(int(headers["Content-Length"]))


def alone(system, request):
    with connection(system) as ask:
        return ask(request)[0]


def get(query, header="", host="localhost"):
    return "\r\n".join(filter(None, [f"GET /v1/ratings?{query} HTTP/1.1", f"Host: {host}", header, "\r\n"])).encode()


@pytest.mark.parametrize("seed", range(3))
def test_answers_are_those_of_aiohttp_and_come_in_order(system, served, seed):
    rng = random.Random(seed)
    for _ in range(8):
        with connection(system) as ask:
            for _ in range(15):
                hosts = ["localhost"] * 9 + ["other.test"]
                requests = [
                    get(rng.choice(QUERIES), rng.choice(HEADERS), rng.choice(hosts))
                    for _ in range(rng.choice([1] * 19 + [3]))
                ]
                pieces = requests
                if rng.random() < 0.05:
                    cut = rng.randrange(1, len(whole := b"".join(requests)))
                    pieces = [whole[:cut], whole[cut:]]
                assert ask(*pieces, answers=len(requests)) == [alone(system, request) for request in requests]
    assert len(served) > 5


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_body_that_looks_like_a_request_stays_a_body(system, served, method):
    head = f"{method} /v1/reviews HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(PLAIN)}\r\n\r\n".encode()
    with connection(system) as ask:
        ask(PLAIN)
        ask(head, PLAIN)
        assert ask(get("ids=no")) == [alone(system, get("ids=no"))]
    assert not served


def test_keys_and_their_rates_hold(tmp_path, served, monkeypatch):
    monkeypatch.setattr(keys, "_RELOAD_SECONDS", 0)
    (free, free_key), (slow, slow_key) = keys.make_key("free", ["read"]), keys.make_key("slow", ["read"], rate=0.01)
    keys.write_keys(path := tmp_path / "keys.json", [free_key, slow_key])
    with FedSystem(tmp_path / "data", access={"keys_file": str(path)}) as fed, connection(fed) as ask:

        def status(secret):
            return ask(get("ids=a", f"Authorization: Bearer {secret}"))[0][0]

        assert list(map(status, (free, free, "wrong", slow, slow))) == [200, 200, 401, 200, 429]
        keys.write_keys(path, [slow_key])
        assert status(free) == 401
    assert len(served) == 2
