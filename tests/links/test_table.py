"""The reverse-link table against a plain dictionary."""

import random
from collections import Counter

import pytest

from processors.state.store import Store
from processors.urls import host_of, site_of
from sinks.links.reverse import reclaim, runs, tree
from sinks.links.reverse.keys import Backlink
from sinks.links.reverse.packed import Packed, interleave
from sinks.links.sink import LinkSink
from sinks.links.view import Referrer, Selection
from tests.support.kafka import eventually
from topics.catalogue import IMPORTED_LINKS, LINKS
from topics.internal.links import Link
from topics.settings import Settings

ORIGINS = "http://a.test https://www.a.test http://a.test:81 http://ab.test https://b.co.uk http://10.0.0.1".split()
URLS = [f"{origin}/{path}" for origin in ORIGINS for path in ("", "p", "p1", "p/q")]


@pytest.fixture(autouse=True)
def tiny_blocks(monkeypatch):
    """So that a few links reach every edge between blocks, slices and ways of deleting."""
    monkeypatch.setattr(runs, "BLOCK_KEYS", 5)
    monkeypatch.setattr("sinks.links.view.COUNTED_REFERRERS", 2)
    monkeypatch.setattr(runs, "_MIXED_BYTES", 150)
    for name, value in {"BLOCK_KEYS": 2, "_SLICE_KEYS": 6, "_FEW_KEYS": 30, "_SMALL": 10, "_FAN_IN": 4}.items():
        monkeypatch.setattr(tree, name, value)


def open_sink(folder):
    return LinkSink(Store(folder), Settings())


def write(sink, records, topic=LINKS):
    sink.apply(topic, records)
    sink.commit()


def random_links(rng):
    anchors, rels = ["", "чай", "茶", "tea"], ["", "", "nofollow"]
    return [Link(rng.choice(URLS), rng.choice(anchors), rng.choice(rels)) for _ in range(rng.choice((0, 2, 12)))]


def paged(view, selection, limit):
    found, after = [], b""
    while after is not None:
        links, after = view.backlinks(selection, limit, after)
        assert len(links) == limit or after is None
        found += links
    assert view.total(selection) == len(found)
    return found


def assert_matches(view, pages, limit):
    links = {Backlink(url, k.target, k.anchor, k.rel) for url, own in pages.items() for k in own if k.target != url}
    links = sorted(links, key=lambda k: (site_of(k.source) == site_of(k.target), k.target, k.source, k.anchor, k.rel))
    outside = [link for link in links if site_of(link.source) != site_of(link.target)]
    for url in URLS:
        assert paged(view, Selection.page(url), limit) == [link for link in links if link.target == url]
    for host in {host_of(url) for url in URLS}:
        wanted = [link for link in outside if host_of(link.target) == host]
        assert paged(view, Selection.host(site_of(f"http://{host}/"), host), limit) == wanted
    for site in {site_of(url) for url in URLS}:
        wanted = [link for link in outside if site_of(link.target) == site]
        assert paged(view, Selection.site(site), limit) == wanted
        counts = Counter(site_of(link.source) for link in wanted)
        followed = Counter(site_of(link.source) for link in wanted if not link.rel)
        assert list(view.referrers(site)) == [Referrer(name, counts[name], followed[name]) for name in sorted(counts)]
        assert view.count_referrers(site) == len(counts)
        assert view.first_referrers(site) == (min(len(counts), 2), len(counts) > 2)
    assert list(view.pages()) == [(url, list(dict.fromkeys(pages[url]))) for url in sorted(pages)]


@pytest.mark.parametrize("seed", range(8))
def test_answers_do_not_depend_on_batches_merges_replays_or_restarts(tmp_path, seed):
    rng, sink, held = random.Random(seed), open_sink(tmp_path), {LINKS: {}, IMPORTED_LINKS: {}}
    for step in range(80):
        topic = rng.choice([LINKS, LINKS, IMPORTED_LINKS])
        batch = [
            (rng.choice(URLS), random_links(rng) if rng.random() < 0.8 else None) for _ in range(rng.randint(1, 9))
        ]
        if rng.random() < 0.1:
            sink.apply(topic, [(URLS[0], random_links(rng))])
            sink.discard()
        for _ in range(rng.choice((1, 1, 2))):
            write(sink, batch, topic)
        held[topic] = {url: links for url, links in (held[topic] | dict(batch)).items() if links is not None}
        for _ in range(rng.choice((0, 1, 1, 3, 40))):
            sink.maintain()
        if rng.random() < 0.05:
            sink.close()
            sink = open_sink(tmp_path)
        if step % 8 == 7:
            assert_matches(sink.read(), held[IMPORTED_LINKS] | held[LINKS], rng.choice((1, 4, 1000)))
    sink.close()


def test_a_reader_keeps_its_moment_while_everything_is_deleted_and_merged_away(tmp_path):
    rng, sink = random.Random(1), open_sink(tmp_path)
    pages = {url: random_links(rng) for url in URLS}
    for page in pages.items():
        write(sink, [page])
    view = sink.read()
    write(sink, [(url, None) for url in URLS])
    sink.reverse.merge_all()
    assert_matches(view, pages, 7)
    assert [key for key, _ in sink.store.scan(b"\1", b"\xff")] == [b"tree\0manifest"]
    del view
    sink.close()


def test_a_restart_drops_what_an_unfinished_merge_wrote(tmp_path):
    sink = open_sink(tmp_path)
    for source in URLS[:2]:
        write(sink, [(source, [Link(url) for url in URLS])])
    sink.maintain()
    before = list(sink.store.scan(b"~", b"\xff"))
    sink.maintain()
    assert len(list(sink.store.scan(b"~", b"\xff"))) > len(before)
    sink.close()
    sink = open_sink(tmp_path)
    assert list(sink.store.scan(b"~", b"\xff")) == before
    sink.close()


def test_a_first_page_opens_as_few_blocks_for_a_large_site_as_for_a_small_one(tmp_path, monkeypatch):
    sink, opened, plain = open_sink(tmp_path), [], runs._decode_block
    write(sink, [(f"http://s.test/{n}", [Link("http://large.test/")]) for n in range(5000)])
    write(sink, [(f"http://t.test/{n}", [Link("http://small.test/")]) for n in range(50)])
    monkeypatch.setattr(runs, "_decode_block", lambda value: opened.append(value) or plain(value))

    def first_page(site):
        opened.clear()
        view = sink.read()
        return view.total(Selection.site(site)), len(view.backlinks(Selection.site(site), 20)[0]), len(opened)

    large, small = first_page("large.test"), first_page("small.test")
    assert (large[:2], small[:2]) == ((5000, 20), (50, 20))
    assert large[2] <= small[2] + 2
    sink.close()


def test_the_shortcut_for_small_sites_gives_up_on_a_large_one_after_a_page(tmp_path, monkeypatch):
    sink, opened, plain = open_sink(tmp_path), [], runs.zstd.decompress
    write(sink, [(f"http://s.test/{n}", [Link("http://large.test/")]) for n in range(5000)])
    monkeypatch.setattr(runs.zstd, "decompress", lambda value: opened.append(value) or plain(value))
    assert sink.read().reverse.keys_if_few(*Selection.site("large.test").prefixes, 20) is None
    assert len(opened) == 20 // runs.BLOCK_KEYS + 1
    sink.close()


def test_control_characters_in_an_anchor_cannot_break_a_block(tmp_path):
    sink = open_sink(tmp_path)
    write(sink, [("http://a.test/", [Link("http://b.test/", "x\0y\1z\nw"), Link("http://b.test/", "x y z\nw")])])
    found, _ = sink.read().backlinks(Selection.site("b.test"), 10)
    assert found == [Backlink("http://a.test/", "http://b.test/", "x y z\nw", "")]
    sink.close()


def test_dropped_runs_leave_the_disk_and_a_compaction_does_not_hinder_closing(tmp_path, monkeypatch):
    def size():
        sink.store.db.flush()
        return sum(path.stat().st_size for path in tmp_path.glob("*.sst"))

    def load():
        for batch in range(4):
            write(sink, [(f"http://s.test/{batch}", [Link(f"http://t.test/{rng.random()}") for _ in range(1000)])])

    monkeypatch.setattr(reclaim, "_FEW_KEYS", 1)
    monkeypatch.setattr(tree, "_SLICE_KEYS", 1000)
    rng, sink = random.Random(1), open_sink(tmp_path)
    load()
    before = size()
    sink.reverse.merge_all()
    assert size() < 1.3 * before

    compact = reclaim.Reclaimer._compact
    monkeypatch.setattr(reclaim.Reclaimer, "_compact", lambda self: (eventually(lambda: self.cancelled), compact(self)))
    load()
    while sink.maintain():
        pass
    write(sink, [("http://last.test/", [Link("http://t.test/")])])
    sink.close()
    sink = open_sink(tmp_path)
    assert sink.read().total(Selection.site("t.test")) == 4001
    sink.close()


@pytest.mark.parametrize("seed", range(40))
def test_the_merging_kernel_agrees_with_a_plain_sum(seed):
    rng = random.Random(seed)
    keys = sorted({bytes(rng.choices(b"\0ab\xfe", k=rng.randint(1, 5))) for _ in range(40)})
    inputs = [
        {key: rng.choice((1, 1, -1, 2**32)) for key in sorted(rng.sample(keys, rng.choice((0, 1, 15))))}
        for _ in range(rng.randint(1, 9))
    ]
    parts, bound = [Packed.of(list(own), list(own.values())) for own in inputs], rng.choice([*keys, runs.END] * 2)
    found, taken = interleave([part.text.tobytes() for part in parts], [part.weights for part in parts], bound)

    sums = {key: sum(own.get(key, 0) for own in inputs) for key in keys if key <= bound}
    kept = [key for key in sums if sums[key]]
    assert [column.tolist() for column in found] == [c.tolist() for c in Packed.of(kept, [sums[key] for key in kept])]
    assert taken == [[sum(len(key) + 1 for key in own.keys() & sums), len(own.keys() & sums)] for own in inputs]
    heads = [key.partition(b"\0")[:2] for key in kept]
    assert found.groups() == [n for n in range(len(kept)) if not n or heads[n] != heads[n - 1]]
