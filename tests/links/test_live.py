"""Backlinks, seeds and generations through the API."""

import asyncio
import random
import threading
import time

import msgspec
import networkx as nx
import pytest

from ops.client import ServiceError
from processors.urls import site_of
from sinks.rank import building
from sinks.ranks.generation import Summary
from sinks.ranks.settings import RankSettings
from streams.jobs.rank import is_due, rank_if_due
from tests.support.kafka import eventually
from tests.support.systems import KafkaSystem, LocalSystem
from topics.catalogue import PAGE_SIGNALS, RANKS
from topics.errors import Unavailable
from topics.graph import RANK
from topics.internal.links import RankRequest


def page(url, *links):
    anchors = "".join(f'<a href="{target}">{text}</a> ' for target, text in links)
    return {"url": url, "html": f"<title>Notes</title><p>Some words. {anchors}</p>"}


def import_edges(system, edges):
    """Each edge is a source, a target, and perhaps an anchor and a rel."""
    sources = {}
    for source, *link in edges:
        sources.setdefault(source, []).append(dict(zip(("target", "anchor", "rel"), link, strict=False)))
    assert not system.publish("links", [{"source": s, "links": links} for s, links in sources.items()])["rejected"]


def rank(system):
    return system.request("POST", "/v1/ranks", b"")


def refusal(call, *arguments, **query):
    with pytest.raises(ServiceError) as raised:
        call(*arguments, **query)
    return raised.value.status, str(raised.value)


@pytest.fixture
def signals(local, monkeypatch):
    """What has been sent to search since the list was last cleared."""
    sent, send = [], local.runner.send

    def watch(messages):
        messages = list(messages)
        sent.extend(PAGE_SIGNALS.decode(message)[0] for message in messages if message.topic == PAGE_SIGNALS.name)
        return send(messages)

    monkeypatch.setattr(local.runner, "send", watch)
    return sent


def test_backlinks_page_through_a_site_a_host_and_a_page(local):
    targets = ["https://shop.co.uk/a", "https://blog.shop.co.uk/"]
    import_edges(local, [(f"s{n % 3}.test/{n}", target, "чай") for n in range(7) for target in targets])
    import_edges(local, [("https://blog.shop.co.uk/", targets[0])])
    local.settle()
    found, cursor = [], None
    while cursor or not found:
        answer = local.get("/v1/backlinks", site="WWW.shop.co.uk", limit=5, cursor=cursor)
        assert (answer["total"], answer["referring_sites"]) == (14, 3)
        found, cursor = found + answer["links"], answer["next"]
    assert found == local.get("/v1/backlinks", site="shop.co.uk")["links"]
    assert local.get("/v1/backlinks", site="shop.co.uk", host="blog.shop.co.uk")["total"] == 7
    assert local.get("/v1/backlinks", url=targets[0] + "#top")["total"] == 8
    first = local.get("/v1/backlinks/sites", site="shop.co.uk", limit=2)
    rest = local.get("/v1/backlinks/sites", site="shop.co.uk", cursor=first["next"])
    assert (first["total"], [site["links"] for site in first["sites"] + rest["sites"]]) == (3, [6, 4, 4])


def test_referring_sites_are_counted_exactly_and_paged_by_size(local):
    sizes = {f"s{n}.test": (1, 1, 1, 2, 11)[n % 5] for n in range(1250)}
    import_edges(local, [(site, f"shop.test/{n}") for site, size in sizes.items() for n in range(size)])
    local.settle()
    for answer in (local.get("/v1/backlinks", site="shop.test"), local.get("/v1/sites/shop.test")):
        assert (answer["referring_sites"], answer["referring_sites_capped"]) == (1250, False)
    found, cursor = [], None
    while cursor or not found:
        answer = local.get("/v1/backlinks/sites", site="shop.test", sort="links", limit=125, cursor=cursor)
        found, cursor = found + [(site["site"], site["links"]) for site in answer["sites"]], answer["next"]
    assert found == sorted(sizes.items(), key=lambda pair: (-pair[1], pair[0]))
    assert refusal(local.get, "/v1/backlinks/sites", site="shop.test", sort="links", cursor="s1.test")[0] == 400


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ({}, "site, url"),
        ({"site": "a.test", "url": "http://a.test/"}, "site, url"),
        ({"url": "ftp://a.test/"}, "url"),
        ({"site": "not a site"}, "site"),
        ({"site": "a.test", "host": "b.test"}, "host"),
        ({"site": "a.test", "cursor": "____"}, "cursor"),
        ({"site": "a.test", "cursor": "ч"}, "cursor"),
    ],
)
def test_a_bad_question_names_its_parameter(local, query, named):
    status, detail = refusal(local.get, "/v1/backlinks", **query)
    assert status == 400
    assert f"{named}:" in detail


def test_an_import_skips_bad_links_and_yields_to_the_page_itself(local):
    def sources():
        local.settle()
        return [link["anchor"] for link in local.get("/v1/backlinks", site="b.test")["links"]]

    rows = [
        {"source": "a.test", "links": [{"target": "b.test", "anchor": "imported"}, "mailto:x@b.test", "/relative"]},
        {"source": "javascript:go()", "links": ["b.test"]},
        {"source": "a.test", "links": ["ftp://b.test"]},
    ]
    receipt = local.publish("links", rows)
    assert (receipt["accepted"], [r["line"] for r in receipt["rejected"]], len(receipt["skipped"])) == (1, [2, 3], 2)
    assert sources() == ["imported"]
    local.publish("pages", [page("http://a.test/", ("http://b.test/", "crawled"))])
    assert sources() == ["crawled"]
    local.delete("pages", "http://a.test/")
    assert sources() == ["imported"]
    local.publish("links", [{"source": "a.test", "links": []}])
    assert sources() == []


def test_malformed_decisions_are_dead_letters(local):
    local.decide("edges/HTTP://A.test", {"links": ["b.test"]})
    local.decide("seeds/rules", {"sites": ["b.test"]})
    local.decide("seeds/trusted", {"sites": "b.test"})
    local.settle()
    assert [letter.reason for letter in local.dead_letters()] == ["invalid_event"] * 3


def test_page_ranks_agree_with_networkx(local):
    rng, urls = random.Random(1), [f"http://s{n % 7}.test/{n}" for n in range(40)]
    edges = [(url, rng.choice(urls), rng.choice("ab"), rng.choice(["", "", "ugc"])) for url in urls[:30] * 5]
    import_edges(local, edges)
    rank(local)
    pages, sites = nx.DiGraph(), nx.DiGraph()
    pages.add_nodes_from(urls[:30])
    pages.add_edges_from((a, b) for a, b, _, rel in edges if a != b and not rel)
    sites.add_edges_from((site_of(a), site_of(b)) for a, b in pages.edges if site_of(a) != site_of(b))
    by_site = nx.pagerank(sites, tol=1e-12, max_iter=500)
    assert {s["site"]: s["rank"] for s in local.get("/v1/sites")["sites"]} == pytest.approx(by_site, rel=1e-4)
    homes = [site_of(url) for url in urls[:30]]
    jump = {url: by_site[site_of(url)] / homes.count(site_of(url)) for url in urls[:30]}
    wanted = nx.pagerank(pages, personalization=jump, tol=1e-12, max_iter=500)
    held = sum(wanted[url] for url in urls[:30])
    for url in urls[:30]:
        assert local.get("/v1/ranks/page", url=url)["rank"] == pytest.approx(wanted[url] / held, rel=1e-4)


def test_search_hears_only_of_changes_and_never_of_spam_or_nofollow_anchors(local, signals):
    shop = "http://shop.test/"
    honest = [(f"h{n}.test", f"h{(n + 1) % 60}.test") for n in range(60)] + [("h0.test", "h30.test")]
    honest += [("old.test", shop, "good tea"), ("old.test", shop, "ad", "sponsored"), (shop + "x", shop, "home")]
    import_edges(local, honest + [(f"s{n}.test", shop, "cheap pills") for n in range(12)] + [(shop, "h1.test")])
    rank(local)
    lifted = dict(signals)[shop]
    assert lifted.anchors == ["cheap pills", "good tea"]

    local.request("PUT", "/v1/seeds/trusted", {"sites": ["h0.test"]})
    assert rank(local)["spam_sites"] >= 12
    assert "cheap pills" not in dict(signals)[shop].anchors
    assert dict(signals)[shop].rank < lifted.rank
    satellite, target = local.get("/v1/sites/s0.test"), local.get("/v1/sites/shop.test")
    assert (satellite["spam"], satellite["rank"], target["spam"]) == (True, 0, False)
    assert [satellite["farm"]] == [target["farm"]] == local.get("/v1/ranks/farms")["farms"]
    assert not any(site["spam"] for site in local.get("/v1/sites", limit=1000)["sites"])

    signals.clear()
    generation = rank(local)["generation"]
    assert (signals, rank(local)["generation"]) == ([], generation)
    local.publish("links", [{"source": shop, "links": []}])
    rank(local)
    assert dict(signals)[shop] is None


def test_topics_follow_their_seeds_and_an_unknown_seed_is_named(local):
    import_edges(local, [(f"{t}{n}.test", f"{t}{(n + 1) % 4}.test") for t in "ab" for n in range(4)])
    local.settle()
    receipt = local.request("PUT", "/v1/seeds/topics/%D1%87%D0%B0%D0%B9", {"sites": ["www.a0.test", "typo.test"]})
    assert [warning.split()[0] for warning in receipt["warnings"]] == ["typo.test"]
    assert local.get("/v1/sites", topic="чай", after=receipt["token"])["sites"] == []
    assert local.get("/v1/sites/a0.test")["rank"] is None
    assert "typo.test" in rank(local)["warnings"][0]
    first = local.get("/v1/sites", topic="чай", limit=3)
    rest = local.get("/v1/sites", topic="чай", cursor=first["next"])
    assert sorted(site["site"] for site in first["sites"] + rest["sites"]) == [f"a{n}.test" for n in range(4)]
    assert local.get("/v1/seeds") == {"trusted": [], "topics": {"чай": ["a0.test", "typo.test"]}}
    local.request("PUT", "/v1/seeds/topics/%D1%87%D0%B0%D0%B9", {"sites": []})
    assert rank(local)["topics"] == []
    assert refusal(local.get, "/v1/sites", topic="чай")[0] == refusal(local.get, "/v1/sites/typo.test")[0] == 404


def test_an_empty_system_can_be_ranked_and_then_grow(local):
    assert rank(local)["sites"] == 0
    assert local.get("/v1/sites")["sites"] == []
    import_edges(local, [("a.test", "b.test")])
    assert rank(local)["sites"] == 2


def test_a_site_with_only_nofollow_links_is_ranked_without_them_until_they_go(local):
    import_edges(local, [("a.test", "b.test", "", "nofollow")])
    assert [rank(local)[count] for count in ("sites", "site_links")] == [2, 0]
    import_edges(local, [("a.test", "a.test/about")])
    assert rank(local)["sites"] == 1


def test_a_release_that_ranks_differently_ranks_again(local, monkeypatch):
    assert rank(local)["generation"] == rank(local)["generation"] == 1
    monkeypatch.setattr("sinks.ranks.tables.RANK_REVISION", 0)
    assert rank(local)["generation"] == 2


def test_the_active_rule_set_decides_the_damping(local):
    import_edges(local, [("a.test", "b.test")])
    local.decide("rules/active", {"rank": {"damping": 0.5}})
    rank(local)
    assert local.get("/v1/sites/b.test")["rank"] == pytest.approx(0.6)


def test_the_last_generation_serves_during_a_build_after_its_failure_and_after_a_restart(tmp_path, monkeypatch):
    halfway, crash = threading.Event(), threading.Event()

    def stall(*arguments):
        halfway.set()
        crash.wait()
        raise Unavailable("No space left on device")

    def timer():
        asyncio.run(rank_if_due(system.service, time.time() + 600))
        system.settle()

    with LocalSystem(tmp_path) as system:
        import_edges(system, [("a.test", "b.test")])
        rank(system)
        before = system.get("/v1/sites")
        import_edges(system, [("b.test", "c.test")])
        system.settle()
        with monkeypatch.context() as patch:
            patch.setattr(building, "read_pages", stall)
            (builder := threading.Thread(target=timer)).start()
            assert halfway.wait(60)
            during = system.get("/v1/sites")
            crash.set()
            builder.join()
        assert before == during == system.get("/v1/sites")
    with LocalSystem(tmp_path) as system:
        assert system.get("/v1/sites") == before
        timer()
        assert (system.get("/v1/ranks")["generation"], system.get("/v1/ranks")["sites"]) == (2, 3)


@pytest.mark.parametrize("last_sent", [RANKS.name, PAGE_SIGNALS.name])
def test_a_job_that_dies_while_it_publishes_shows_no_ranks_and_the_next_cleans_up(local, monkeypatch, last_sent):
    def die(messages):
        messages = list(messages)
        if not any(message.topic == RANKS.name for message in messages):
            return send(messages)
        send(messages[: 1 + [message.topic for message in messages].index(last_sent)])
        raise Unavailable("killed")

    send = local.runner.send
    local.publish("pages", [page("http://shop.test/")])
    rank(local)
    before = local.get("/v1/sites")
    import_edges(local, [("blog.test", "shop.test", "samovar")])
    with monkeypatch.context() as patch:
        patch.setattr(local.runner, "send", die)
        assert refusal(rank, local)[0] == 503
    local.publish("links", [{"source": "blog.test", "links": []}])
    local.settle()
    assert local.get("/v1/sites") == before

    local.runner.submit(RANK, RankRequest()).result()
    local.settle()
    assert (local.get("/v1/sites")["sites"], local.search("samovar", "page")) == (before["sites"], [])
    assert not local.runner.sinks["ranks"].ranks.generations.has_leftovers()


def test_a_generation_travels_in_many_chunks_and_is_skipped_if_one_is_missing(local, monkeypatch):
    monkeypatch.setattr("sinks.ranks.generations.CHUNK_BYTES", 100)
    import_edges(local, [(f"s{n}.test", "b.test") for n in range(30)])
    assert (rank(local)["sites"], local.get("/v1/sites/b.test")["position"]) == (31, 1)
    send = local.runner.send
    monkeypatch.setattr(local.runner, "send", lambda all: send(m for m in all if b"/sites/" not in (m.key or b"")))
    import_edges(local, [("b.test", "c.test")])
    assert rank(local)["generation"] == 1


def test_the_timers_of_several_replicas_cause_one_generation(local):
    for source in ("a.test", "c.test"):
        import_edges(local, [(source, "b.test")])
        local.runner.submit(RANK, RankRequest(after=0)).result()
    local.settle()
    assert (local.get("/v1/ranks")["generation"], local.get("/v1/ranks")["sites"]) == (1, 2)


@pytest.mark.parametrize(
    ("seconds", "moment", "due"), [(1, 119, False), (1, 120, True), (30, 339, False), (30, 341, True)]
)
def test_a_generation_is_due_in_the_next_interval_unless_the_last_took_long(local, seconds, moment, due):
    last = msgspec.convert(rank(local) | {"built_at": "1970-01-01T00:01:10Z", "seconds": seconds}, Summary)
    assert is_due(last, RankSettings(interval_seconds=60, busy_share=0.1), moment) == due


def test_replicas_with_different_histories_give_the_same_ranks(tmp_path):
    rng = random.Random(2)
    edges = sorted((f"s{rng.randrange(50)}.test/{n % 3}", f"s{rng.randrange(60)}.test") for n in range(300))
    found = []
    for name, steps in (("warm", [rng.sample(edges, 100), edges]), ("cold", [edges[::-1]])):
        with LocalSystem(tmp_path / name) as system:
            system.request("PUT", "/v1/seeds/topics/t", {"sites": ["s1.test", "s2.test"]})
            for step in steps:
                import_edges(system, step)
                rank(system)
            found.append({site["site"]: site["score"] for site in system.get("/v1/sites", topic="t")["sites"]})
    assert list(found[0]) == list(found[1])
    assert found[0] == pytest.approx(found[1], rel=1e-4)


@pytest.mark.slow
def test_the_timer_ranks_and_a_replica_with_no_state_comes_to_the_same(tmp_path, brokers):
    def top():
        return system.ready() and [(site["site"], site["score"]) for site in system.get("/v1/sites")["sites"]]

    with KafkaSystem(tmp_path, brokers, partitions=2, rank={"interval_seconds": 0.5, "busy_share": 1}) as system:
        import_edges(system, [("a.test", "b.test", "tea"), ("b.test", "c.test")])
        eventually(lambda: len(top()) == 3 and system.read_topic("page-signals"))
        before = top()
        system.kill("serve")
        system.start("replica", "serve")
        eventually(lambda: top() == before)
        assert {message.key() for message in system.read_topic("page-signals")} == {b"http://b.test/"}


def test_a_page_is_found_by_the_words_that_other_sites_use_for_it(local):
    local.publish("pages", [page("http://shop.test/")])
    import_edges(local, [("blog.test", "shop.test", "samovar")])
    rank(local)
    assert local.search("samovar", "page") == ["http://shop.test/"]
    local.publish("links", [{"source": "blog.test", "links": []}])
    rank(local)
    assert local.search("samovar", "page") == []
