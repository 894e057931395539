"""Keys, scopes and limits, and the guards of a service that has no keys."""

import http.client
import json
import logging
from contextlib import closing
from unittest.mock import AsyncMock

import pytest

from ops.cli import run
from ops.client import quote
from ops.logs import Formatter, Repeats
from sinks.api import keys
from sinks.api.access import Gate
from sinks.api.server import all_routes
from sinks.collect.sink import CollectSink
from tests.support.systems import LocalSystem
from topics.catalogue import CRAWLS
from topics.errors import MolvaError
from topics.internal.crawls import CrawlRequest, CrawlStatus
from topics.settings import Settings

REVIEW = {"id": "1", "source": "maps", "text": "kumquat"}


def call(system, method, path, body=None, key=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(http.client.HTTPConnection(system.url.removeprefix("http://"))) as connection:
        data = None if body is None else json.dumps(body)
        connection.request(method, path, data, headers | ({"Authorization": f"Bearer {key}"} if key else {}))
        response = connection.getresponse()
        response.data = response.read()
        return response


@pytest.fixture
def key_file(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "_RELOAD_SECONDS", 0)
    return tmp_path / "keys.json"


@pytest.fixture
def add_key(key_file, capsys):
    def add(name, *flags):
        assert run(["keys", "add", name, "--file", str(key_file), *flags]) == 0
        return capsys.readouterr().out.strip()

    return add


@pytest.fixture
def guarded(tmp_path, key_file):
    key_file.write_text("[]")
    with LocalSystem(tmp_path / "data", partitions=1, access={"keys_file": str(key_file)}) as system:
        yield system


def test_every_route_asks_for_its_scope(guarded, add_key):
    secrets = {scope: add_key(scope, "--scope", scope) for scope in ("read", "write", "moderate")}
    enough = {"read": {"read", "moderate"}, "any": set(secrets)}
    for route in all_routes():
        path = route.path.replace("{", "").replace("}", "")
        if route.scope != "open":
            assert call(guarded, route.method, path).status == 401, route.path
            assert call(guarded, route.method, path, key="molva_made-up").status == 401
            for scope in secrets.keys() - enough.get(route.scope, {route.scope}) if route.path != "/v1/settle" else ():
                assert call(guarded, route.method, path, key=secrets[scope]).status == 403, route.path
    assert call(guarded, "GET", "/healthz").status == 200
    assert call(guarded, "POST", "/v1/reviews", REVIEW, secrets["write"]).status == 202
    assert call(guarded, "POST", "/v1/settle", key=secrets["write"]).status == 200
    assert call(guarded, "GET", "/v1/reviews/maps:1", key=secrets["read"]).status == 200
    assert call(guarded, "GET", "/v1/reviews/maps:1", key=add_key("boss", "--scope", "admin")).status == 200


def test_a_route_that_changes_something_is_never_open():
    assert [route.path for route in all_routes() if route.method != "GET" and route.scope == "open"] == []


def test_a_key_writes_only_for_its_sources(guarded, add_key):
    key = add_key("feed", "--scope", "write", "--source", "maps", "--source", "shop.test")
    events = [REVIEW, REVIEW | {"source": "rival"}, {"id": "maps:1", "text": "x"}, REVIEW | {"source": "maps:x"}]
    receipt = json.loads(call(guarded, "POST", "/v1/reviews", events, key).data)
    assert [rejected["line"] for rejected in receipt["rejected"]] == [2, 3, 4]
    pages = [{"url": f"http://www.{site}/", "text": "x", "source": "maps"} for site in ("shop.test", "rival.test")]
    assert [r["line"] for r in json.loads(call(guarded, "POST", "/v1/pages", pages, key).data)["rejected"]] == [2]
    deletes = [call(guarded, "DELETE", f"/v1/reviews/{it}", key=key).status for it in ("maps:1", "rival:1", "maps")]
    assert deletes == [202, 403, 403]


def test_a_moderator_decides_on_reviews_links_and_pairs_and_changes_nothing_else():
    changing = {route.path for route in all_routes() if route.scope == "moderate" and route.method != "GET"}
    assert changing == {
        "/v1/reviews/{id}/moderation",
        "/v1/incidents/{id}/moderation",
        "/v1/reviews/{id}/link",
        "/v1/unlinked/{mention}",
        "/v1/pairs/{a}/{b}",
        "/v1/decisions/{id}",
    }


@pytest.mark.parametrize(
    ("sources", "own_id", "allowed"),
    [
        (["shop"], "eu:5", False),
        (["shop"], "eu:https://shop.test/5", False),
        (["shop"], "https://shop.test:8080/5", True),
        (["shop"], "urn:isbn:0451450523", True),
        (["shop", "shop:eu"], "eu:5", True),
        (["shop", "shop:eu"], "eu:west:5", False),
        (["shop:*"], "eu:west:5", True),
        (["sh:*"], "5", False),
    ],
)
def test_an_id_with_a_colon_is_the_longer_sources(guarded, add_key, sources, own_id, allowed):
    key = add_key("feed", "--scope", "write", *(f"--source={source}" for source in sources))
    review = {"source": "shop", "id": own_id, "text": "x"}
    events = [review, review | {"id": 1, "author_id": own_id}, review | {"deleted": True}]
    assert json.loads(call(guarded, "POST", "/v1/reviews", events, key).data)["accepted"] == 3 * allowed
    assert json.loads(call(guarded, "POST", "/v1/objects", review | {"name": "x"}, key).data)["accepted"] == allowed
    deleted = call(guarded, "DELETE", f"/v1/objects/{quote(f'shop:{own_id}')}", key=key)
    assert deleted.status == (202 if allowed else 403)


def test_a_post_cannot_reach_a_longer_sources_review(tmp_path):
    (tmp_path / "shop.toml").write_text('[fields]\nid = "id"\ntext = "text"\n')
    with LocalSystem(tmp_path / "data", partitions=1, posts={"mappings": str(tmp_path)}) as system:
        system.publish("reviews", [{"source": "shop:eu", "id": 5, "text": "Ours"}])
        post = {"id": "eu:5", "text": "Mine"}
        for method, path in (("POST", ""), ("PUT", "/eu:5"), ("DELETE", "/eu:5")):
            assert call(system, method, f"/v1/posts/shop{path}", post).status == 403


def test_editing_a_key_keeps_its_secret_and_the_rights_that_are_not_given(add_key, key_file):
    def edit(*flags):
        return run(["keys", "edit", "feed", "--file", str(key_file), *flags])

    secret = add_key("feed", "--scope", "write", "--source", "shop", "--rate", "5")
    assert edit("--scope", "moderate") == 2
    assert edit("--scope", "moderate", "--any-source") == 0
    assert keys.read_keys(key_file) == [
        keys.Key(name="feed", sha256=keys.hash_of(secret), scopes=("moderate",), rate=5)
    ]


def test_a_key_starts_and_cancels_crawls_only_of_its_sources(guarded, add_key, monkeypatch):
    key = add_key("feed", "--scope", "write", "--source", "shop.test")
    monkeypatch.setattr(guarded.service.gateway, "send", sent := AsyncMock())  # so that nothing is fetched
    own, rival = {"seeds": ["www.shop.test"]}, {"seeds": ["shop.test", "rival.test"]}
    bodies = [own, rival, own | {"sites": ["rival.test"]}]
    assert [call(guarded, "POST", "/v1/crawls", body, key).status for body in bodies] == [202, 403, 403]
    sink = guarded.service.sink(CollectSink)
    for name in ("shop", "rival"):
        request = CrawlRequest(seeds=[f"http://{name}.test/"])
        sink.apply(CRAWLS, [(name, CrawlStatus(id=name, request=request, started_at="2024-01-01T00:00:00Z"))])
    sink.commit()
    assert [call(guarded, "DELETE", f"/v1/crawls/{name}", key=key).status for name in ("shop", "rival")] == [202, 403]
    assert sent.await_count == 2


def test_rates_and_bodies_are_limited_for_each_key(guarded, add_key):
    slow, small = (
        add_key("slow", "--scope", "read", "--rate", "0.001"),
        add_key("small", "--scope", "admin", "--body-bytes", "99"),
    )
    first, second = (call(guarded, "GET", "/v1/status", key=slow) for _ in range(2))
    assert (first.status, second.status) == (200, 429)
    assert int(second.headers["Retry-After"]) > 1
    assert call(guarded, "POST", "/v1/reviews", REVIEW, small).status == 202
    assert call(guarded, "POST", "/v1/reviews", [REVIEW] * 9, small).status == 413


def test_only_hashes_are_kept_and_losing_the_file_opens_nothing(guarded, add_key, key_file):
    kept, gone = add_key("kept", "--scope", "read"), add_key("gone", "--scope", "read")
    assert kept not in key_file.read_text()
    assert run(["keys", "revoke", "gone", "--file", str(key_file)]) == 0
    assert [call(guarded, "GET", "/v1/status", key=key).status for key in (kept, gone)] == [200, 401]
    for mishap in (lambda: key_file.write_text("{"), key_file.unlink):
        mishap()
        assert [call(guarded, "GET", "/v1/status", key=key).status for key in (kept, None)] == [200, 401]


def test_listening_beyond_loopback_needs_keys_or_consent(tmp_path, monkeypatch, add_key, key_file):
    monkeypatch.chdir(tmp_path)
    wide = Settings({"service": {"host": "0.0.0.0"}})
    with pytest.raises(MolvaError, match="no API keys"):
        Gate(wide)
    with pytest.raises(MolvaError, match="cannot be read"):
        Gate(wide.overlay(access={"keys_file": "mistyped.json", "open": True}))
    add_key("ops", "--scope", "admin")
    assert Gate(wide.overlay(access={"open": True}))
    assert Gate(wide.overlay(access={"keys_file": str(key_file)}))


def test_another_page_in_the_browser_cannot_write(local):
    def post(**headers):
        return call(local, "POST", "/v1/reviews", REVIEW, Content_Type="text/plain", **headers).status

    assert post(Origin="http://elsewhere.test") == post(Origin="null") == post(Origin="http://127.0.0.1:1") == 403
    assert post(Sec_Fetch_Site="same-site") == 403
    assert post(Host="renamed.test", Origin="http://renamed.test", Sec_Fetch_Site="same-origin") == 403
    assert call(local, "GET", "/v1/reviews", Host="renamed.test").status == 403
    local.settle()
    assert local.find("reviews", "maps:1") is None
    assert post(Origin=local.url, Sec_Fetch_Site="same-origin") == post() == 202


def test_request_metrics_hold_patterns_and_no_ids(local):
    local.find("reviews", "private-id")
    call(local, "GET", "/private-path")
    metrics = local.get("/metrics")
    assert 'molva_requests_total{route="GET /v1/reviews/{id}",status="404"}' in metrics
    assert "private-" not in metrics


def test_a_log_line_is_json_without_secrets_or_an_exceptions_words():
    try:
        float("The soup was cold")
    except ValueError as error:
        cause = (ValueError, error, error.__traceback__)
    record = logging.LogRecord("kafka", logging.ERROR, "", 0, "login with %s\nfailed", ("hunter2",), cause)
    line = Formatter("serve", True, ["hunter2"]).format(record)
    assert json.loads(line)["message"] == "login with ***\nfailed"
    assert json.loads(line)["error"].startswith("ValueError\n")
    assert "soup" not in line


def test_clients_that_lose_one_broker_make_one_line():
    lines = [f"FAIL [client-{n}] 127.0.0.1:{port}/1: refused" for n in range(5) for port in (9092, 9093)]
    records = [logging.LogRecord("kafka", logging.ERROR, "", 0, line, (), None) for line in lines]
    assert list(filter(Repeats().filter, records)) == records[:2]
    notice = logging.LogRecord("kafka", logging.INFO, "", 0, "FAIL [client-0] 127.0.0.1:9092/1: Disconnected", (), None)
    assert list(filter(Repeats().filter, [notice, *records])) == [notice, *records[:2]]
