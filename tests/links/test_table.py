"""The link tables in RocksDB against a plain dictionary."""

import random
from collections import Counter

import numpy as np
import pytest

from processors.state.store import Store
from sinks.links import reverse
from sinks.links import sink as sink_module
from sinks.links.backlinks import Selection
from sinks.links.sink import LinkSink
from sinks.links.view import LinkView
from tests.support.links import URLS, assert_matches, random_batch, random_links
from topics.catalogue import IMPORTED_LINKS, LINKS
from topics.internal.links import Link
from topics.settings import Settings


@pytest.fixture(autouse=True)
def seeded_sampling(monkeypatch):
    rng = np.random.default_rng(1)
    monkeypatch.setattr(np.random, "default_rng", lambda: rng)


def open_sink(folder):
    return LinkSink(Store(folder), Settings())


def write(sink, records, topic=LINKS):
    sink.apply(topic, records)
    sink.commit()


@pytest.mark.parametrize("sample", [1, 5, 256])
@pytest.mark.parametrize("seed", range(4))
def test_answers_do_not_depend_on_batches_sampling_replays_or_restarts(tmp_path, monkeypatch, seed, sample):
    monkeypatch.setattr(reverse, "SAMPLE", sample)
    rng, sink, held = random.Random(seed), open_sink(tmp_path), {LINKS: {}, IMPORTED_LINKS: {}}
    for step in range(80):
        topic, batch = rng.choice([LINKS, LINKS, IMPORTED_LINKS]), random_batch(rng)
        if rng.random() < 0.1:
            sink.apply(topic, [(URLS[0], random_links(rng))])
            sink.discard()
        for _ in range(rng.choice((1, 1, 2))):
            sink.apply(topic, batch)
        held[topic] = {url: links for url, links in (held[topic] | dict(batch)).items() if links is not None}
        if step % 2:
            sink.commit()
        else:
            write(sink, batch := random_batch(rng))
            held[LINKS] = {url: links for url, links in (held[LINKS] | dict(batch)).items() if links is not None}
        if rng.random() < 0.05:
            sink.close()
            sink = open_sink(tmp_path)
        if step % 8 == 7:
            assert_matches(sink.read(), held[IMPORTED_LINKS] | held[LINKS], rng.choice((1, 4, 1000)))
    sink.close()


def test_a_reader_keeps_its_moment_and_deleted_links_leave_no_row(tmp_path, monkeypatch):
    monkeypatch.setattr(reverse, "SAMPLE", 3)
    rng, sink = random.Random(1), open_sink(tmp_path)
    pages = {url: random_links(rng) for url in URLS}
    for page in pages.items():
        write(sink, [page])
    view = sink.read()
    write(sink, [(url, None) for url in URLS])
    sink.store.compact()
    assert_matches(view, pages, 7)
    assert sink.store.empty
    del view
    sink.close()


class CountingCursor:
    def __init__(self, cursor):
        self.cursor, self.calls = cursor, Counter()

    def __getattr__(self, name):
        self.calls[name] += 1
        return getattr(self.cursor, name)


@pytest.mark.parametrize("batch", [1, 6000])
def test_first_pages_and_counts_of_a_large_site_read_few_rows(tmp_path, batch):
    sink, target = open_sink(tmp_path), "http://www.large.test/"
    pages = [(f"http://s{n % 5000}.test/{n}", [Link(target)]) for n in range(6000)]
    for start in range(0, len(pages), batch):
        write(sink, pages[start : start + batch])
    view = LinkView(cursor := CountingCursor(sink.store.db.iter()))
    for selection in (Selection("large.test"), Selection("large.test", "www.large.test"), Selection.page(target)):
        assert (view.total(selection), len(view.backlinks(selection, 20)[0])) == (6000, 20)
    assert view.count_referrers("large.test") == 5000
    assert [found.links for found in view.referrers("large.test", "links", 20)] == [2] * 20
    assert cursor.calls["next"] < 100
    del view, cursor
    sink.close()


def test_the_next_batch_waits_until_compaction_has_caught_up(tmp_path, monkeypatch):
    sink, pauses = open_sink(tmp_path), []
    monkeypatch.setattr(sink_module, "_MOST_FILES", 3)
    monkeypatch.setattr(sink_module.time, "sleep", lambda seconds: (pauses.append(seconds), sink.store.compact()))
    for files in (1, 2, 3):
        write(sink, [(URLS[0], [Link(URLS[files])])])
        sink.store.db.flush()
        sink.maintain()
        assert len(pauses) == (files == 3)
    sink.close()
