"""Whatever a write holds, it is refused with a reason or it takes effect in every store."""

import copy
import json
import random

import pytest

from ops.cli import run
from ops.client import ServiceError, quote
from sinks.archive.columns import table_of
from sinks.archive.files import LAYOUTS
from tests.support.systems import LocalSystem
from topics.events import parse_json, read_event

NOW_MS = 2_000_000_000_000


def nested(depth, wrap=lambda inner: [inner]):
    value = "deep"
    for _ in range(depth):
        value = wrap(value)
    return value


NUMBERS = [
    0,
    -0.0,
    -1,
    1,
    4.5,
    5e-324,
    1e-308,
    1e15,
    3.5e38,
    1e308,
    -1e308,
    2**53 + 1,
    2**63,
    2**64 - 1,
    -(2**63),
    10**30,
]
TEXTS = [
    *map(str, NUMBERS),
    *("", " ", ".", "..", "%", "%2F", "a/b?c#d", "a:b", "a,b", "{x}", "\0", "a\0b", "\x1f", "\x85", "\u2028", "\ufeff"),
    *(
        "\ud800",
        "\uffff",
        "\U0010ffff",
        "İ",
        "ß",
        "ﷺ",
        "²",
        "٣",
        "①",
        "\u0301",
        "茶",
        "😀",
        "nan",
        "inf",
        "1e999",
        "9" * 5000,
    ),
    *(
        "x" * 512,
        "я" * 3000,
        "a " * 3000,
        "0001-01-01",
        "0001-01-01T00:00:00+23:59",
        "1969-12-31T23:59:59.999999",
        "9999",
    ),
    *(
        "http://[",
        "http://a.test/%",
        "http://xn--/",
        "//",
        "RU",
        "tr",
        "zh",
        "car",
        "product",
        "company",
        "+" + "1" * 30,
    ),
]
VALUES = [*NUMBERS, *TEXTS, None, True, float("nan"), float("inf"), [], {}, [[]], [None], {"": ""}, {"\0": 1}]
VALUES += [nested(depth) for depth in (30, 63, 200, 600)] + [nested(60, lambda inner: {"a": inner})]

PLACE = {"name": "Osprey Tools", "address": "4 Kiln Road", "city": "Dayton", "country": "US", "phone": "937 555 0142"}
OBJECTS = [
    PLACE | {"lat": 39.7, "lon": -84.2, "url": "osprey.test", "category": "tools", "region": "OH", "kind": "company"},
    {
        "name": "Elm Kettle K2 1.7 l",
        "kind": "product",
        "brand": "Elm",
        "model": "K2",
        "price": 30,
        "gtin": "4006381333931",
    },
    {"name": "Elm GT II 2015", "kind": "car", "make": "Elm", "model": "GT", "generation": "II", "year": 2015},
]
DATED = {"source": "shop", "updated_at": "2024-01-01", "attributes": {"size": 1}}
REVIEW = {"text": "Sharp saws", "rating": 4, "best": 5, "title": "Good", "pros": "Price", "cons": "Queue", "lang": "en"}
REVIEW |= {
    "author": "Ann",
    "author_id": 7,
    "published_at": "2024-01-01T10:00:00Z",
    "url": "http://a.test/",
    "kind": "company",
}
MARKUP = {"@type": "Review", "author": "Ann", "reviewBody": "Sharp saws", "datePublished": "2024-01-01"}
MARKUP |= {"reviewRating": {"ratingValue": 4, "bestRating": 5}, "itemReviewed": {"@type": "Store", **PLACE}}
EVENTS = {
    "objects": [{"id": 0} | DATED | one for one in OBJECTS],
    "reviews": [{"id": 0} | DATED | REVIEW | {"object": one} for one in [*OBJECTS, {"id": "shop:0"}]],
    "pages": [
        DATED | {"url": 0, "title": "Saws", "text": "Sharp", "lang": "en", "status": 200, "fetched_at": "2024-01-01"}
    ],
}


def mutated(rng, template):
    """A copy with one to three values replaced, at any depth."""
    event = copy.deepcopy(template)
    places = [(event, name) for name in event]
    for holder, name in places:
        if isinstance(inner := holder[name], dict | list):
            places += [(inner, key) for key in (inner if isinstance(inner, dict) else range(len(inner)))]
    number = rng.choice(NUMBERS)  # the same in each place, so that a rating stays on its scale
    for holder, name in rng.choices(places, k=rng.randint(1, 3)):
        alike = rng.choice(TEXTS) if isinstance(holder[name], str) else number
        holder[name] = alike if rng.random() < 0.7 else rng.choice([*VALUES, [alike]])
    return event


def events(rng, kinds, count):
    for n in range(count):
        own = {"url": f"http://a.test/{n}"} if kinds == "pages" else {"id": n}
        event = rng.choice(EVENTS[kinds]) | own
        if kinds == "pages" and n % 2:
            yield event | {"html": f'<script type="application/ld+json">{json.dumps(mutated(rng, MARKUP))}</script>'}
        else:
            yield mutated(rng, event)


@pytest.mark.parametrize("seed", range(2))
def test_an_accepted_event_can_be_read_exported_archived_and_deleted(local, seed, capfdbinary):
    rng, held = random.Random(seed), {}
    for kinds in EVENTS:
        sent = list(events(rng, kinds, 500))
        receipt = local.request("POST", f"/v1/{kinds}", json.dumps(sent).encode(), max_rejected=len(sent))
        refused = {one["line"] for one in receipt["rejected"]}
        changes = [
            read_event(kinds[:-1], parse_json(json.dumps(event).encode()), NOW_MS)
            for n, event in enumerate(sent, 1)
            if n not in refused
        ]
        held[kinds] = {change.id for change in changes}
        assert 100 < len(changes) == receipt["accepted"] < len(sent)
    local.settle()
    assert [letter.detail for letter in local.dead_letters()] == []
    for kinds, ids in held.items():
        assert [key for key in ids if not local.find(kinds, key)] == []
        listed = list(local.items(f"/v1/{kinds}"))
        assert table_of(listed, LAYOUTS[kinds].schema).num_rows == len(listed)
        found = local.get("/v1/search", type=kinds[:-1], limit=1000, **{} if kinds == "objects" else {"status": "any"})
        assert found["total"] == len(listed)
        for form in ("ndjson", "csv", "parquet"):
            assert run(["export", kinds, "--format", form, "--url", local.url]) == 0
        capfdbinary.readouterr()
    for kinds, ids in held.items():
        deletes = [{"url" if kinds == "pages" else "id": key, "deleted": True} for key in ids]
        assert local.publish(kinds, deletes)["rejected"] == []
    local.settle()
    assert [row["id"] for kinds in held for row in local.items(f"/v1/{kinds}")] == []
    assert [letter.detail for letter in local.dead_letters()] == []


WRAPPER = {"url": ["http://a.test/*"], "review": "div.review", "fields": {"text": "p"}}
WRITES = [
    ("POST", "/v1/reviews/shop:1/moderation", {"action": "hide", "reason": "Rude", "moderator": "Ann"}),
    ("DELETE", "/v1/reviews/{}/moderation", {}),
    ("POST", "/v1/reviews/{}/erasure", {}),
    ("POST", "/v1/authors/{}/erasure", {}),
    ("DELETE", "/v1/reviews/{}", {}),
    ("DELETE", "/v1/pages/{}", {}),
    ("PUT", "/v1/pairs/{}/shop:2", {"same": True, "note": "One door"}),
    ("PUT", "/v1/seeds/topics/{}", {"sites": ["a.test", "b.test"]}),
    (
        "POST",
        "/v1/links",
        {"source": "a.test", "updated_at": "2024-01-01", "links": [{"target": "b.test", "anchor": "b", "rel": "ugc"}]},
    ),
    ("PUT", "/v1/wrappers/shop", WRAPPER),
    ("POST", "/v1/reextract", {"url": "http://a.test/*"}),
    (
        "POST",
        "/v1/rule-sets",
        {"matching": {"cohesion": 0.3, "uncertain": [0.3, 0.7]}, "sources": {"priority": ["shop"]}},
    ),
]


@pytest.mark.parametrize("seed", range(2))
def test_a_decision_that_is_accepted_passes_every_stage(local, seed):
    rng, accepted = random.Random(seed), set()
    local.publish("reviews", [{"source": "shop", "id": 1, "text": "Sharp saws"}])
    local.settle()
    for method, path, template in WRITES * 60:
        target = path.format(quote(rng.choice(TEXTS).encode(errors="surrogatepass")) if rng.random() < 0.7 else "a")
        body = mutated(rng, template) if template and rng.random() < 0.8 else template
        try:
            local.request(method, target, json.dumps(body).encode())
            accepted.add(path)
        except ServiceError as error:
            assert error.status < 500, (target[:99], str(body)[:300])
    local.settle()
    assert [letter.detail for letter in local.dead_letters()] == []
    assert accepted >= {path for _, path, _ in WRITES} - {"/v1/pages/{}"}


def test_what_a_stage_could_not_store_or_a_parser_not_follow_is_refused_at_once(tmp_path):
    with LocalSystem(tmp_path, partitions=1, kafka={"message_bytes": 500_000}) as system:
        growing = b'{"id": 1, "text": "x", "sizes": [%s]}' % b",".join([b"1e15"] * 50_000)
        assert "the limit is" in system.request("POST", "/v1/reviews", growing)["rejected"][0]["reason"]
        for method, path, body in (
            ("POST", "/v1/rule-sets", b"a = " + b"[" * 2000),
            ("PUT", "/v1/wrappers/shop", WRAPPER | {"next": {"match": "a{99999999999999999999}"}}),
        ):
            with pytest.raises(ServiceError, match="400"):
                system.request(method, path, body)
