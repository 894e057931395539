"""Bodies that stall, are compressed, or are damaged."""

import asyncio
import gzip
import http.client
import json
import socket
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from tests.support.systems import LocalSystem

LINES = "".join(json.dumps({"id": n, "text": f"Review {n}"}) + "\n" for n in range(200)).encode()
FORM = "multipart/form-data; boundary=b"
STALLED = [
    b'/v1/reviews HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n{"id"\r\n',
    b"/v1/reviews HTTP/1.1\r\nHost: localhost\r\nContent-Length: 67108864\r\n\r\n{",
    b"/v1/reviews HTTP/1.1\r\nHost: localhost\r\nContent-Encoding: gzip\r\nContent-Length: 99999\r\n\r\n"
    + gzip.compress(bytes(20 * 2**20))[:-9],
    b"/v1/posts/shop HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: 67108864\r\n\r\n--b"
    % FORM.encode(),
]


def post(system, body, path="/v1/reviews", **headers):
    with closing(http.client.HTTPConnection(system.url.removeprefix("http://"))) as connection:
        connection.request("POST", path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def begin(system, stack, start):
    client = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(system.url).port), timeout=60))
    client.sendall(b"POST " + start)
    system.get("/healthz")  # by its answer the service has read what was sent before
    return client


def status_of(client):
    return int(client.recv(4096).split()[1])


@pytest.fixture
def tight(tmp_path):
    (tmp_path / "shop.toml").write_text('[fields]\nid = "id"\ntext = "text"\n')
    limits = {"pending_bytes": 20_000, "body_bytes": 50_000}
    with LocalSystem(tmp_path / "data", partitions=1, service=limits, posts={"mappings": str(tmp_path)}) as system:
        yield system


def test_stalled_and_damaged_uploads_cost_other_writers_nothing(live):
    with ExitStack() as stack:
        for start in STALLED * 20:
            begin(live, stack, start)
        assert post(live, b"not gzip", Content_Encoding="gzip")[0] == 400
        deep = b'{"id": "deep", "text": "x", "object": {"name": "a", "phone": %s}}' % (b"[" * 1000 + b"]" * 1000)
        huge, nan = b'{"id": "huge", "rating": 1e308, "best": 1e308}', b'{"id": "nan", "rating": NaN}'
        status, receipt = post(live, b"[" + b",".join([deep, huge, nan, b'{"id": "good", "rating": 4}']) + b"]")
    assert (status, receipt["accepted"], receipt["rejected_count"]) == (202, 1, 3)
    for event in (deep, huge, nan):
        live.send_raw("reviews", event)
    live.settle()
    assert [review["id"] for review in live.items("/v1/reviews")] == live.search("", status="any") == ["good"]
    letters = list(live.items("/v1/dead-letters"))
    assert sorted(letter["reason"] for letter in letters) == ["invalid_event", "invalid_event", "invalid_json"]
    replayed = live.request("POST", "/v1/dead-letters/replay", {"ids": [letter["id"] for letter in letters]})
    assert (replayed["replayed"], len(replayed["skipped"])) == (0, 3)


def test_the_longest_silent_upload_gives_way_when_the_budget_is_spent(tight):
    head = b"/v1/reviews HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(LINES)
    with ExitStack() as stack:
        trickling, silent, recent = (begin(tight, stack, head + LINES[:6000]) for _ in range(3))
        trickling.sendall(LINES[6000:6001])
        tight.get("/healthz")
        assert post(tight, LINES)[1]["accepted"] == 200
        for client, sent, status in ((trickling, 6001, 202), (silent, 6000, 429), (recent, 6000, 202)):
            client.sendall(LINES[sent:])
            assert status_of(client) == status


def test_whole_bodies_that_wait_for_kafka_hold_the_budget(tight, monkeypatch):
    send, waiting, kafka_answers = tight.service.gateway.send, threading.Event(), threading.Event()

    async def slow(messages):
        waiting.set()
        await asyncio.to_thread(kafka_answers.wait)
        return await send(messages)

    monkeypatch.setattr(tight.service.gateway, "send", slow)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(post, tight, gzip.compress(LINES * 4), Content_Encoding="gzip")
        try:
            assert waiting.wait(60)
            assert post(tight, LINES)[0] == 429
        finally:
            kafka_answers.set()
    assert first.result()[0] == post(tight, LINES)[0] == 202


def test_a_compressed_body_is_taken_whole_or_not_at_all(tight):
    whole = [
        ("gzip", gzip.compress(LINES)),
        ("GZIP", gzip.compress(LINES[:99]) + gzip.compress(LINES[99:])),
        ("deflate", zlib.compress(LINES)),
        ("deflate", zlib.compress(LINES, wbits=-15)),
    ]
    for encoding, body in whole:
        assert post(tight, body, Content_Encoding=encoding)[1]["accepted"] == 200
        for damaged in (body[:-40], body[:-1], body + b"more", LINES):
            assert post(tight, damaged, Content_Encoding=encoding)[0] == 400
    assert post(tight, gzip.compress(bytes(10**7)), Content_Encoding="gzip")[0] == 413
    assert post(tight, iter([LINES] * 10))[0] == 413
    assert post(tight, LINES, Content_Encoding="br")[0] == 415


def test_a_form_that_cannot_be_read_is_refused(tight):
    def form(body, kind=FORM):
        return post(tight, body, "/v1/posts/shop", Content_Type=kind)[0]

    def multipart(value=b"Fine", more=b""):
        return b'--b\r\nContent-Disposition: form-data; name="text"%s\r\n\r\n%s\r\n--b--\r\n' % (more, value)

    assert form(multipart()) == 202
    odd = (b'; filename="a"', b"\r\nContent-Transfer-Encoding: x", b"\r\nno colon")
    broken = [b"", multipart(b"\xff"), *(multipart(more=more) for more in odd)]
    broken += [multipart()[:end] for end in range(1, len(multipart()) - 2)]
    assert [body for body in broken if form(body) != 400] == []
    assert form(multipart(), "multipart/form-data") == 400
    encoded = "application/x-www-form-urlencoded"
    assert form(b"text=%E7ay", f"{encoded}; charset=cp1254") == 202
    assert {form(b"text=%E7ay", encoded), form(b"text=a", f"{encoded}; charset=x"), form(b"a=&" * 2000, encoded)} == {
        400
    }
