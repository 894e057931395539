import gzip
import random
import re
from collections import deque
from datetime import UTC, datetime

import pytest

from processors.crawl.frontier import Crawl
from processors.crawl.pace import Pace, retry_after
from processors.crawl.robots import parse_robots
from processors.crawl.scope import Scope
from processors.crawl.sitemaps import is_sitemap, read_sitemap
from processors.state.table import Tables
from processors.urls import matches, resolver
from topics.errors import Refused
from topics.internal.crawls import CrawlRequest, Done, Found, Target
from topics.validation.page_ids import normalize_url

NOW = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        ("HTTP://Example.TEST:80/a/./b/../c#top", "http://example.test/a/c"),
        ("https://user:secret@a.test:443", "https://a.test/"),
        ("http://a.test/?UTM_Source=x&id=1&fbclid=2&", "http://a.test/?id=1"),
        ("http://пример.test/ü", "http://xn--e1afmkfd.test/%C3%BC"),
        ("http://a.test/%7eme/%2f;jsessionid=1?q=%d0%b0", "http://a.test/~me/%2F?q=%D0%B0"),
        ("http://a.test/@me?to=a@b", "http://a.test/@me?to=a@b"),
        ("javascript:void(0)", None),
        ("http://a.test/" + "x" * 2048, None),
    ],
)
def test_urls_are_normalised(given, normal):
    assert normalize_url(given) == normal


def test_normalising_twice_changes_nothing():
    rng, pieces = random.Random(1), [*"/.%?&=#;@ ü\\24e1", "%2e", "%25", "%41", "..", "utm_a", ";jsessionid=1"]
    for _ in range(5000):
        once = normalize_url("http://a.test/" + "".join(rng.choices(pieces, k=8)))
        assert normalize_url(once) == once


def test_the_short_cut_for_plain_links_agrees_with_the_normaliser():
    rng, base = random.Random(3), "http://a.test:81/x/y?z"
    pieces = [*"////ab.~_-?%\n", "..", "http://a.test:81", "http://a.test"]
    for _ in range(5000):
        href = "".join(rng.choices(pieces, k=rng.randrange(6)))
        assert resolver(base)(href) == normalize_url(href, base)


def test_patterns_match_as_their_regular_expressions_do():
    rng = random.Random(2)
    for _ in range(5000):
        pattern, text = ("".join(rng.choices(letters, k=rng.randrange(7))) for letters in ("ab*", "ab"))
        assert matches(pattern, text) == bool(re.fullmatch(pattern.replace("*", ".*"), text))


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("\ufeffUser-agent: *\rDisallow: /a # why", "/a/b", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b", True),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nDisallow: /*.php$", "/x.php", False),
        ("User-agent: *\nDisallow: /*.php$", "/x.php?y", True),
        ("User-agent: *\nDisallow: /отзывы", "/%D0%BE%D1%82%D0%B7%D1%8B%D0%B2%D1%8B/1", False),
        ("User-agent: *\nDisallow: /%7ea%2a", "/~a*", False),
        ("User-agent: *\nDisallow:", "/a", True),
        ("Disallow: /", "/a", True),
        ("User-agent: molva\nCrawl-delay: 1\nUser-agent: b\nDisallow: /a", "/a", False),
        ("User-agent: *\nDisallow: /\n\nUser-agent: MOLVA/1.0\nDisallow:", "/a", True),
        ("User-agent: molva\nUser-agent: b\nDisallow: /b\nUser-agent: molva\nDisallow: /a", "/b", False),
        ("User-agent: molva\nDisallow: /b\nUser-agent: molvabot\nDisallow: /", "/a", True),
    ],
)
def test_robots_txt_follows_rfc_9309(rules, path, allowed):
    assert parse_robots(rules.encode(), "Molva").allows(f"http://a.test{path}") == allowed


def test_crawl_delay_spaces_requests_on_one_connection():
    pace = Pace(0.25, 4, parse_robots(b"User-agent: *\nCrawl-delay: 2,5", "Molva").delay)
    pace.start(100)
    pace.answered(100.1, 0.1)
    assert (pace.ready_at, pace.connections) == (102.5, 1)


def test_a_host_is_spared_while_it_is_slow_or_failing():
    pace = Pace(0.25, 4)
    pace.start(0)
    pace.answered(0.1, 0.1)
    assert (pace.ready_at, pace.connections) == (0.25, 4)
    pace.answered(8, 8)
    assert (pace.ready_at, pace.connections) == (12, 1)
    for _ in range(5):
        pace.answered(13, 0.1)
    assert pace.connections == 4
    pace.failed(20, retry_after("Wed, 01 Jan 2025 00:02:00 GMT", NOW))
    assert (pace.ready_at, pace.connections) == (140, 1)
    assert [retry_after(header, NOW) for header in ("7", "soon", None)] == [7, 0, 0]


@pytest.mark.parametrize(
    ("sites", "url", "reason"),
    [
        ([], "http://blog.shop.test/a", None),
        ([], "https://shop.test:8443/", "other_site"),
        ([], "https://myshop.test/", "other_site"),
        (["www.shop.test", "cdn.test"], "https://a.cdn.test/", None),
        (["www.shop.test"], "https://blog.shop.test/", "other_site"),
        ([], "https://shop.test/a.JPG?v=1", "not_a_page"),
        ([], "https://shop.test/?a=1&a=1&a=1&a=1", "trap"),
    ],
)
def test_scope(sites, url, reason):
    assert Scope(CrawlRequest(seeds=["https://www.shop.test/"], sites=sites)).why_not(Target(url), 1) == reason


@pytest.mark.parametrize("seed", range(20))
def test_any_order_of_answers_reaches_what_a_plain_search_does(seed):
    rng = random.Random(seed)
    urls = [f"http://a.test/{n}" for n in range(150)]
    links = {url: rng.sample(urls, rng.randrange(1, 7)) for url in urls}
    request = CrawlRequest(seeds=urls[:1], depth=rng.randint(1, 6), max_pages=rng.choice([20, 1000]))
    depths, queue = {urls[0]: 0}, deque(urls[:1])
    while queue:
        for target in links[url := queue.popleft()]:
            if target not in depths and depths[url] < request.depth:
                depths[target] = depths[url] + 1
                queue.append(target)
    tables, fetched = Tables(), []
    crawl = Crawl.start(tables, "c", request, NOW)
    out = crawl.advance(NOW)
    while out:
        fetched.append(url := out.pop(rng.randrange(len(out))).url)
        crawl = Crawl.load(tables, "c")
        crawl.found(Found("c", url, [Target(target) for target in links[url]]))
        crawl.done(Done("c", url, "page"))
        out += crawl.advance(NOW)
    assert crawl.status.state == "finished" and len(set(fetched)) == len(fetched)
    assert [depths[url] for url in fetched] == sorted(depths.values())[: request.max_pages]


@pytest.mark.parametrize(
    "text",
    [
        '\n<?xml version="1.0"?><urlset xmlns:i="i"><url><loc> /a?x=1&copy=2 </loc><i:image><i:loc>/i</i:loc>',
        "<s:urlset xmlns:s='s'><s:url><s:loc><![CDATA[/a?x=1&copy=2]]></s:loc></s:url></s:urlset>",
        "<rss><channel><link>/</link><item><b>&nbsp;\1</b><link>/a?x=1&amp;copy=2</link></item></channel></rss>",
        '<feed><link href="/"/><entry><link rel="edit" href="/e"/><link href="/a?x=1&amp;copy=2"/></entry></feed>',
        "http://a.test/a?x=1&copy=2\n",
    ],
)
def test_every_kind_of_sitemap_gives_its_urls(text):
    for body in (text.encode(), gzip.compress(text.encode())):
        assert is_sitemap(body)
        assert read_sitemap(body, "http://a.test/") == [Target("http://a.test/a?x=1&copy=2", "link")]


def test_a_page_is_no_sitemap_and_a_dtd_or_a_bomb_is_refused():
    assert not is_sitemap(b"<html><body><feed >")
    bomb = gzip.compress(b"<urlset>" + bytes(51 * 2**20), 1)
    for body, reason in (
        (b'<!DOCTYPE a [<!ENTITY e "x">]><urlset>&e;', "has_dtd"),
        (bomb, "too_large"),
        (b"<rss>" + b"&" * 2**22, "too_large"),
    ):
        with pytest.raises(Refused) as refusal:
            read_sitemap(body, "http://a.test/")
        assert refusal.value.reason == reason
