"""One system answers from its RocksDB tables and from OpenSearch, and the two must agree on every route."""

import random

import pytest

from ops.client import ServiceError, quote
from tests.support import votes, world
from tests.support.opensearch import Mirror
from tests.support.prose import prose
from tests.support.systems import LocalSystem
from topics.catalogue import PAGE_SIGNALS
from topics.internal.links import PageSignals

PLACES = [
    {"name": "Zimorodok Bakery", "category": ["Bakery", "Cafe"], "city": "Salem", "lat": 44.94, "lon": -123.03},
    {"name": "Пекарня Зимородок", "category": "bakery", "city": "Казань", "country": "RU", "lat": 55.79, "lon": 49.12},
    {"name": "Şimşek Kebapçısı", "category": "Kebap", "city": "İzmir", "country": "TR", "lat": 38.42, "lon": 27.14},
    {"name": "西湖牛肉面馆", "category": "面馆", "city": "杭州", "country": "CN", "lat": 30.25, "lon": 120.16},
    {"name": "Wendy's Wi-Fi Pizza", "aliases": ["Pizza Plaza"], "city": "Salem", "lat": 44.95, "lon": -123.04},
    {"name": "Harbor Pizza", "category": "Pizza", "city": "SALEM", "lat": 45.2, "lon": -123.1, "closed": True},
    {"name": "Barbecue Barn", "category": "Pizza", "city": "Keizer", "lat": 44.99, "lon": -123.02},
    {"name": "Toyota Corolla 2015", "kind": "car", "make": "Toyota", "year": 2015},
    {"name": "Toyota Corolla 2021", "kind": "car", "make": "Toyota", "year": 2021},
    {"name": "Kettle KX-2000BT", "kind": "product", "brand": "Kettle", "price": 19.5},
]
SAID = [
    "The cheese curds and the pizza were great, and the wifi password is on the wall.",
    "Terrible service, cold cheese pizza.",
    "Очень вкусные пирожки и свежий хлеб в этой пекарне.",
    "Kebaplar çok lezzetliydi, garsonlar da güler yüzlüydü.",
    "这家店的牛肉面非常好吃，服务也很好。",
    "Die Zeitungen waren alt, aber der Kuchen war wirklich sehr gut.",
]
TEXTS = [
    *("", "pizza", "piza", "cheese curds", '"cheese pizza"', "+pizza -cold", "pizza pizza bread", "?!", "the"),
    *("zimorodok", "зимородок", "gtrfhyz", "пекарни", "kebapci", "kebaplar", "牛肉面", "牛肉", "Zeitung", "bbq"),
    *("wi-fi", '"wifi password"', "wendys", "kx2000bt", "harb", "amber ket", "amberkettle", "blue herron", "salem"),
    *("title:bread", "city:salem pizza", "bread coffee table waiter garden", "-bread", "orchard", "quince"),
    *('a" OR * {"match_all": {}} \\ | ~2 /x/', "pizza\0\n\U0001f355"),
]
NEAR = "44.94,-123.03"
SEARCHES = [
    *({"type": kind, "q": text, "explain": "true"} for kind in ("review", "page", "object") for text in TEXTS),
    {"q": "cheese pizza", "match": "all", "correct": "false"},
    {"status": "any", "facets": "status,stars,mood,lang,source,object_id,city,category"},
    {"q": "boycott", "status": "pending", "sort": "published_at"},
    {"filter": ["stars:5", "stars:1", "city:salem"], "facets": "stars,city", "sort": "-rating"},
    {"filter": ["-city:salem", "rating:2..4.5"], "date": "2024-03..2024-08"},
    {"filter": ["+category:bakery", "+category:cafe"]},
    {"object": "twin", "sort": "helpful"},
    {"q": "pizza", "near": NEAR, "radius_km": 10, "explain": "true"},
    {"near": NEAR},
    {"type": "object", "q": "pizza", "near": NEAR, "explain": "true", "facets": "city,closed"},
    {"type": "object", "q": "cheese", "filter": "city:salem", "sort": "distance", "near": NEAR, "radius_km": 50},
    {"type": "object", "sort": "rating", "filter": "reviews:1..", "facets": "category,country,kind"},
    {"type": "object", "filter": ["year:2016..", "make:toyota"]},
    {"type": "page", "status": "any", "facets": "site,status", "sort": "-rank"},
    {"type": "page", "sort": "nothing"},
]
FINDS = [
    *(("/v1/complete", {"q": text}) for text in ("", "p", "piz", "pizza pl", "zimor", "зим", "harbo", "barbq", "西湖")),
    ("/v1/complete", {"q": "pizz", "near": NEAR, "city": "salem"}),
    ("/v1/best", {}),
    ("/v1/best", {"category": "pizza", "near": NEAR, "radius_km": 100}),
]
LISTS = [
    *(f"/v1/{name}" for name in ("reviews", "pages", "objects", "cluster-ratings", "records", "incidents", "unlinked")),
    *(
        f"/v1/{name}"
        for name in ("pairs/uncertain", "pairs/decisions", "link-decisions", "decisions", "best", "rule-sets", "stats")
    ),
]


class Both:
    def __init__(self, system, mirror):
        self.system, self.mirror = system, mirror

    def each(self, ask):
        """What RocksDB gives, and what OpenSearch does. A refusal counts as an answer."""
        answers = []
        for backend in (None, self.mirror.backend):
            self.system.service.remote = backend
            try:
                answers.append(ask())
            except ServiceError as error:
                assert error.status < 500
                answers.append({"refused": [error.status, str(error)]})
        self.system.service.remote = None
        return answers

    def agree(self, path, **query):
        """On all pages. Returns them."""

        def pages():
            found = [self.system.get(path, **query)]
            while cursor := found[-1].pop("next", None):
                found.append(self.system.get(path, cursor=cursor, **query))
            return found

        expected, found = self.each(pages)
        assert _differences(expected, found) == []
        return expected


def _differences(ours, theirs, path=""):
    """Lucene's scores have single precision."""
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        return [one for name in ours for one in _differences(ours[name], theirs[name], f"{path}/{name}")]
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return _differences(dict(enumerate(ours)), dict(enumerate(theirs)), path)
    same = theirs == (pytest.approx(ours, rel=1e-4) if isinstance(ours, float) else ours)
    return [] if same else [(path, ours, theirs)]


@pytest.fixture(scope="module")
def both(tmp_path_factory, opensearch):
    with LocalSystem(tmp_path_factory.mktemp("both")) as system, Mirror(opensearch, system, shards=2) as mirror:
        rng, events = random.Random(1), world.history(1) + votes.disputes(1)
        places = [{"id": f"p{n}", "country": "US"} | place for n, place in enumerate(PLACES)]
        places += [{"id": f"near{n}", "name": f"Larch {n}0 Books", "city": "Bend", "country": "US"} for n in (1, 2)]
        events += [("objects", place) for place in places]
        for n in range(40):
            text = f"{rng.choice(SAID)} {' '.join(rng.sample(world.WORDS, 1 + n % 3))}"
            events.append(
                ("reviews", votes.vote(f"said{n}", 1 + n % 5, on=f"p{n % 9}", text=text, helpful=n % 4 or None))
            )
        events += [("reviews", review) for review in votes.history(on="p6") + votes.mob(30, on="p6")]
        events += [("reviews", {"id": f"lost{n}", "rating": 3, "object": {"name": f"Lost {n % 3}"}}) for n in range(7)]
        for name, text in {"whole": prose(7), "more": f"{prose(7)} quince orchard", "same": prose(7)}.items():
            events.append(("pages", {"url": f"http://{name}.test/", "title": "Notes", "text": text}))
        for part in range(3):
            world.publish(system, events[part::3])
            system.settle()
        system.request("PUT", "/v1/pairs/p0/p4", b'{"same": false}')
        system.request("PUT", "/v1/reviews/lost0/link", b'{"object_id": "p0"}')
        system.settle()
        (sink := system.runner.sinks["documents"]).apply(PAGE_SIGNALS, [(world.URLS[1], PageSignals(0.7, ["pizza"]))])
        sink.commit()
        yield Both(system, mirror)


@pytest.mark.parametrize("query", SEARCHES, ids=lambda query: ascii(list(query.values())))
def test_a_search_gives_the_same_hits_scores_and_reasons(both, query):
    both.agree("/v1/search", **query, limit=1000)


@pytest.mark.parametrize("query", [{"q": "pizza bread"}, {"sort": "helpful"}, {"type": "object", "q": "pizza"}])
def test_pages_of_hits_follow_each_other_alike(both, query):
    assert len(both.agree("/v1/search", **query, limit=2 if "type" in query else 9)) > 1


@pytest.mark.parametrize(("path", "query"), FINDS, ids=ascii)
def test_completions_and_top_lists_are_the_same(both, path, query):
    both.agree(path, **query)


@pytest.mark.parametrize("path", LISTS)
def test_a_list_is_the_same_page_by_page(both, path):
    both.agree(path, **({} if path.endswith(("sets", "stats")) else {"limit": 7}))


@pytest.mark.parametrize("status", ["pending", "flagged", "spam", "duplicate", "hidden"])
def test_the_queues_are_the_same(both, status):
    for part in (
        {},
        {"object": "p6"},
        {"reason": "object_burst"},
        {"author": "mob3"},
        {"object": "p6", "author": "mob3"},
    ):
        both.agree("/v1/moderation", status=status, limit=5, **part)


def test_every_record_reads_the_same(both):
    incidents = list(both.system.items("/v1/incidents"))
    assert incidents
    for incident in incidents:
        both.agree(f"/v1/incidents/{quote(incident['id'])}")
        both.agree(f"/v1/incidents/{quote(incident['id'])}/reviews", limit=20)
        both.agree(f"/v1/incidents/{quote(incident['id'])}/timeline")
    for review in [*both.system.items("/v1/reviews"), {"id": "none"}][::-3]:
        for part in ("", "/copies", "/link"):
            both.agree(f"/v1/reviews/{quote(review['id'])}{part}")
    keys = [*(f"o{n}" for n in range(20)), "p0", "p7", "twin", "none"]
    for key in keys:
        for part in ("", "/ratings", "/records", "/model"):
            both.agree(f"/v1/objects/{key}{part}")
    for path in (
        "/v1/pairs/elm/twin",
        "/v1/pairs/p0/p4",
        "/v1/authors/a3/reviews",
        f"/v1/pages/{quote(world.URLS[1])}",
    ):
        both.agree(path)
    both.agree("/v1/decisions", object="p0", limit=1)
    both.agree("/v1/pairs/p0/p4", forecast=True)
    both.agree("/v1/objects", id=keys)
    both.agree("/v1/ratings", ids=",".join(keys))


@pytest.mark.parametrize("kind", ["review", "page", "object", "rating"])
def test_the_changes_feed_brings_each_record_once_in_its_last_state(both, kind):
    def follow():
        changes, since = [], "0"
        while (answer := both.system.get("/v1/changes", type=kind, since=since, limit=11))["changes"]:
            changes, since = changes + answer["changes"], answer["next"]
        assert len({change["id"] for change in changes}) == len(changes)
        return {change["id"]: change["rating"] for change in changes if not change["deleted"]}

    expected, found = both.each(follow)
    assert found == expected != {}


def test_the_changes_feed_goes_on_from_a_cursor_with_deletes_and_moves(both):
    system, kinds = both.system, ("review", "object")
    cursors = both.each(lambda: [system.get("/v1/changes", type=kind, limit=1000)["next"] for kind in kinds])
    system.delete("reviews", "lost6")
    system.request("PUT", "/v1/pairs/near1/near2", b'{"same": true}')
    system.settle()

    def news():
        answers = [
            system.get("/v1/changes", type=k, since=c)["changes"] for k, c in zip(kinds, cursors.pop(0), strict=True)
        ]
        return sorted((c["id"], c["deleted"], c["joined"], c["left"]) for answer in answers for c in answer)

    expected, found = both.each(news)
    assert found == expected
    assert ("lost6", True, [], []) in found


def test_ranks_are_the_same_whichever_chunks_their_values_lie_in(both, monkeypatch):
    monkeypatch.setattr("sinks.ranks.generations.CHUNK_BYTES", 100)
    system, rng, sites = both.system, random.Random(1), [f"s{n}.test" for n in range(40)]
    system.publish("links", [{"source": site, "links": rng.sample(sites, 4)} for site in sites])
    for seeds in ("trusted", "topics/food"):
        system.request("PUT", f"/v1/seeds/{seeds}", {"sites": rng.sample(sites, 3)})
        system.request("POST", "/v1/ranks", b"")
        assert both.agree("/v1/sites", limit=15)[0]["sites"]
    for site in ("a.test", *sites[::7], "z.test"):
        both.agree(f"/v1/sites/{site}")
        both.agree("/v1/ranks/page", url=f"http://{site}/")
    for path, query in (("sites", {"topic": "food"}), ("seeds", {}), ("ranks", {}), ("ranks/farms", {})):
        both.agree(f"/v1/{path}", **query)
    assert not both.mirror.backend.ranks().is_stale(both.mirror.backend.links().checksum())


def test_a_pasted_paragraph_finds_the_same_documents(both):
    text = " ".join([*world.WORDS, *(f"{word}q" for word in world.WORDS), *SAID, prose(7)])
    for kind in ("review", "object"):
        expected, found = both.each(lambda kind=kind: sorted(both.system.search(text, kind, limit=1000)))
        assert found == expected != []


def test_a_join_past_its_limit_starts_from_the_hits_or_is_refused(both, monkeypatch):
    monkeypatch.setattr("sinks.opensearch.search.joins.MOST_JOINED", 3)
    assert both.agree("/v1/search", q="boycott", filter="country:us", status="any")[0]["total"]
    _, found = both.each(lambda: both.system.get("/v1/search", filter="country:us"))
    assert found["refused"][0] == 400
    assert "reaches more than 3 objects" in found["refused"][1]
