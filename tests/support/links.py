"""Random links, and what any LinkReader must answer about them."""

from collections import Counter

from processors.urls import host_of, site_of
from sinks.links.backlinks import Backlink, Referrer, Selection
from topics.internal.links import Link

ORIGINS = [
    *"http://a.test https://www.a.test http://a.test:81 http://ab.test https://b.co.uk".split(),
    *"http://10.0.0.1 http://[2001:db8::1]:81".split(),
]
URLS = [f"{origin}/{path}" for origin in ORIGINS for path in ("", "p", "p1", "p/q")]


def random_links(rng):
    anchors, rels = ["", "чай", "茶", "\uff54", "🍵", "tea"], ["", "", "nofollow"]
    return [Link(rng.choice(URLS), rng.choice(anchors), rng.choice(rels)) for _ in range(rng.choice((0, 2, 12)))]


def random_batch(rng):
    return [(rng.choice(URLS), random_links(rng) if rng.random() < 0.8 else None) for _ in range(rng.randint(1, 9))]


def paged(reader, selection, limit):
    found, after = [], b""
    while after is not None:
        links, after = reader.backlinks(selection, limit, after)
        assert len(links) == limit or after is None
        found += links
    assert reader.total(selection) == len(found)
    return found


def paged_referrers(reader, site, order, limit):
    found = []
    while more := reader.referrers(site, order, limit, found[-1] if found else None):
        assert len(more) <= limit
        found += more
    return found


def assert_matches(reader, pages, limit):
    links = {Backlink(url, k.target, k.anchor, k.rel) for url, own in pages.items() for k in own if k.target != url}
    links = sorted(links, key=lambda k: (site_of(k.source) == site_of(k.target), k.target, k.source, k.anchor, k.rel))
    outside = [link for link in links if site_of(link.source) != site_of(link.target)]
    for url in URLS:
        assert paged(reader, Selection.page(url), limit) == [link for link in links if link.target == url]
    for host in {host_of(url) for url in URLS}:
        wanted = [link for link in outside if host_of(link.target) == host]
        assert paged(reader, Selection(site_of(f"http://{host}/"), host), limit) == wanted
    for site in {site_of(url) for url in URLS}:
        wanted = [link for link in outside if site_of(link.target) == site]
        assert paged(reader, Selection(site), limit) == wanted
        counts = Counter(site_of(link.source) for link in wanted)
        followed = Counter(site_of(link.source) for link in wanted if not link.rel)
        by_name = [Referrer(name, counts[name], followed[name]) for name in sorted(counts)]
        assert paged_referrers(reader, site, "site", limit) == by_name
        assert paged_referrers(reader, site, "links", limit) == sorted(by_name, key=lambda found: -found.links)
        assert reader.count_referrers(site) == len(counts)
    listed = [(url, own) for url, own in reader.pages() if own]
    assert listed == [(url, list(dict.fromkeys(pages[url]))) for url in sorted(pages) if pages[url]]
