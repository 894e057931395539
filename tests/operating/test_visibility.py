"""What each scope sees of reviews that are not published, and of the moderators' work."""

import json
import re
from itertools import product

import msgspec
import pytest

from ops.cli import run
from ops.client import ServiceError, quote
from sinks.api import keys
from sinks.api.keys import make_key, write_keys
from sinks.api.server import all_routes
from tests.support.kafka import eventually
from tests.support.prose import day, prose
from tests.support.systems import Api, KafkaSystem, LocalSystem

RIGHTS = {
    "admin": (["admin"], []),
    "moderator": (["moderate"], []),
    "reader": (["read"], []),
    "shop": (["read", "write"], ["shop"]),
    "rival": (["read", "write"], ["rival"]),
}
UNPUBLISHED = {"shop:veiled": "hidden", "shop:veiled-copy": "duplicate"}
# Every private value holds one of these words, and no request below does.
TEXT, DECISION, QUOTED = "zanzibar", "quokka", "xylophone"
REQUESTS = {
    "id": ["shop:shown", *UNPUBLISHED, "shop:7", "shop:cafe", "0-0"],
    "a": ["shop:cafe"],
    "b": ["shop:bar"],
    "ids": ["shop:cafe"],
    "type": ["review"],
    "q": ["", "soup", "status:hidden", "soup status:duplicate", "-status:published"],
    "filter": ["", "status:hidden"],
    "facets": ["status,kind"],
    "explain": ["true"],
}


@pytest.fixture
def key_file(tmp_path):
    made = {name: make_key(name, *rights) for name, rights in RIGHTS.items()}
    write_keys(path := tmp_path / "keys.json", [key for _, key in made.values()])
    return path, {name: secret for name, (secret, _) in made.items()}


def fill(system, secrets):
    """Returns a client for each key."""
    clients = {name: Api(system.url, secret) for name, secret in secrets.items()}
    admin, moderator = clients["admin"], clients["moderator"]
    common = {"source": "shop", "author_id": 7, "rating": 4, "object": {"id": "shop:cafe"}}
    private = {"author": TEXT, "kind": TEXT, "size": TEXT}
    admin.publish("objects", [{"source": "shop", "id": name, "name": name} for name in ("cafe", "bar")])
    reviews = [
        {"id": "shown", "text": f"soup {prose(1)}", "published_at": day(1)},
        {"id": "veiled", "text": f"soup {TEXT} {prose(2)}", **private},
        {"id": "veiled-copy", "text": f"soup {prose(1)}", "published_at": day(2), **private},
    ]
    admin.publish("reviews", [common | review for review in reviews])
    system.send_raw("reviews", json.dumps({"id": 1, "text": "x", "published_at": QUOTED}).encode())
    admin.settle()
    for own, action in (("shown", "publish"), ("veiled", "hide")):
        decision = {"action": action, "reason": DECISION, "moderator": DECISION}
        moderator.request("POST", f"/v1/reviews/shop:{own}/moderation", decision)
    moderator.request("PUT", "/v1/pairs/shop:cafe/shop:bar", {"same": False, "note": DECISION})
    moderator.settle()
    assert moderator.find("reviews", "shop:veiled")["moderation"]["key"] == "moderator"
    return clients


def answers(client):
    """Calls every GET route with every combination of the values above and of its own statuses."""
    for route in all_routes():
        if route.method != "GET" or route.scope in ("open", "admin"):
            continue
        values = {}
        for field in msgspec.structs.fields(route.types["query"]):
            statuses = re.findall(r"'(\w+)'", str(field.type)) if field.name == "status" else []
            if statuses or field.name in REQUESTS or field.required:
                values[field.name] = [None, *statuses] if statuses else REQUESTS.get(field.name, ["a.test"])
        for combination in product(*values.values()):
            given = {name: value for name, value in zip(values, combination, strict=True) if value is not None}
            path = route.path.format_map({name: quote(value) for name, value in given.items()})
            query = {name: value for name, value in given.items() if f"{{{name}}}" not in route.path}
            try:
                yield route.path, json.dumps(client.get(path, **query))
            except ServiceError as error:
                assert error.status < 500, path


def routes_that_show(client, words):
    found = list(answers(client))
    return {word: {route for route, answer in found if word in answer} for word in words}


def test_no_route_shows_more_than_the_key_may_see(key_file, tmp_path, brokers, monkeypatch, capsys):
    path, secrets = key_file
    with KafkaSystem(tmp_path / "live", brokers, partitions=1, access={"keys_file": str(path)}) as system:
        clients = fill(system, secrets)
        eventually(lambda: clients["admin"].get("/v1/dead-letters")["items"])
        words = (TEXT, DECISION, QUOTED, "veiled")
        shown = {name: routes_that_show(clients[name], words) for name in ("moderator", "reader", "rival", "shop")}

        by_id = {"/v1/reviews", "/v1/reviews/{id}", "/v1/authors/{id}/reviews"}
        assert shown["moderator"][TEXT] >= by_id | {"/v1/search", "/v1/moderation", "/v1/reviews/{id}/copies"}
        assert shown["moderator"][DECISION] >= by_id | {"/v1/pairs/decisions"}
        assert shown["moderator"][QUOTED] == {"/v1/dead-letters"}
        nothing = {TEXT: set(), DECISION: set(), QUOTED: set(), "veiled": {"/v1/changes"}}  # there as deleted ids
        assert shown["reader"] == shown["rival"] == nothing
        assert shown["shop"] == nothing | {TEXT: by_id, "veiled": by_id | {"/v1/changes"}}

        verify = ["verify", "--url", system.url]
        monkeypatch.setenv("MOLVA_KEY", secrets["reader"])
        assert run(verify) == 2
        assert "needs the scope moderate" in capsys.readouterr().err
        monkeypatch.setenv("MOLVA_KEY", secrets["moderator"])
        assert run(verify) == 0

        clients["admin"].publish("reviews", [{"source": "shop:eu", "id": 5, "text": "Ours"}])
        assert clients["shop"].publish("reviews", [{"source": "shop", "id": "eu:5", "text": "Mine"}])["accepted"] == 0
        clients["shop"].settle()
        assert clients["reader"].find("reviews", "shop:eu:5")["text"] == "Ours"


@pytest.fixture
def clients(key_file, tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "_RELOAD_SECONDS", 0)
    with LocalSystem(tmp_path / "data", partitions=1, access={"keys_file": str(key_file[0])}) as system:
        yield fill(system, key_file[1])


def test_to_a_reader_an_unpublished_review_does_not_exist(clients):
    reader = clients["reader"]
    assert [reader.find("reviews", key) for key in UNPUBLISHED] == [None, None]
    with pytest.raises(ServiceError, match="404"):
        reader.get("/v1/reviews/shop:veiled/link")
    for path in ("/v1/reviews", "/v1/authors/shop:7/reviews"):
        listing = reader.get(path, limit=1)
        assert ([review["id"] for review in listing["items"]], listing["next"]) == (["shop:shown"], None)
    changes = reader.get("/v1/changes", type="review")["changes"]
    assert {change["id"] for change in changes if change["deleted"]} == UNPUBLISHED.keys()
    assert reader.get("/v1/stats")["reviews"]["total"] == 1
    assert reader.get("/v1/search", q="status:hidden")["total"] == 0
    with pytest.raises(ServiceError, match=r"403.*moderate"):
        reader.get("/v1/search", status="any")


def test_a_source_sees_its_own_reviews_and_a_snapshot_deletes_hidden_ones(clients, key_file, tmp_path, monkeypatch):
    listed = clients["shop"].items("/v1/authors/shop:7/reviews")
    assert {review["id"]: review["status"] for review in listed} == {"shop:shown": "published"} | UNPUBLISHED
    (today := tmp_path / "today.csv").write_text("id,text\nshown,Soup\n")
    monkeypatch.setenv("MOLVA_KEY", key_file[1]["shop"])
    flags = ["--source", "shop", "--snapshot", "--force", "--wait", "--url", clients["shop"].url]
    assert run(["publish", "reviews", str(today), *flags]) == 0
    assert [review["id"] for review in clients["admin"].items("/v1/reviews")] == ["shop:shown"]


def test_an_export_says_what_it_leaves_out_until_the_key_is_given_the_scope(clients, key_file, monkeypatch, capsys):
    def export():
        assert run(["export", "reviews", "--url", clients["reader"].url]) == 0
        out, err = capsys.readouterr()
        return len(out.splitlines()), "scope moderate" in err

    monkeypatch.setenv("MOLVA_KEY", key_file[1]["reader"])
    assert export() == (1, True)
    assert run(["keys", "edit", "reader", "--scope", "moderate", "--file", str(key_file[0])]) == 0
    assert export() == (3, False)
