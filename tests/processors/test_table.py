import random

import pytest

from ops.bench.harness.measure import isolated
from processors.records.versions import Versions
from processors.state.store import Store
from processors.state.table import Tables
from topics.errors import MolvaError
from topics.events import Change, Version
from topics.reviews import Review


@pytest.mark.parametrize("seed", range(5))
def test_a_table_over_a_store_behaves_like_a_dict(tmp_path, seed):
    rng, store, model, stored = random.Random(seed), Store(tmp_path), {}, {}
    tables = Tables(store)
    table = tables.table("t")
    for n in range(1500):
        key, prefix, after = (bytes(rng.choices(b"\0a\xff", k=rng.randint(low, 3))) for low in (1, 0, 0))
        action = rng.random()
        if action < 0.5:
            model[key] = bytes([n % 256])
            table.put(key, model[key])
            tables.table("u").put(key, b"a neighbour")
        elif action < 0.8:
            model.pop(key, None)
            table.delete(key)
        elif action < 0.85:
            store.write(tables.rows())
            stored = dict(model)
        if 0.8 <= action < 0.9:
            tables.rollback()
            model = dict(stored)
        assert (
            table.get_many([key, prefix]) == [table.get(key), table.get(prefix)] == [model.get(key), model.get(prefix)]
        )
        assert list(table.scan(prefix, after)) == sorted(
            r for r in model.items() if r[0].startswith(prefix) and r[0] > after
        )


def test_a_view_ignores_later_writes_and_its_scans_interleave(tmp_path):
    store = Store(tmp_path)
    store.write([(b"t\0a", b"1"), (b"t\0b", b"2")])
    table = store.view().table("t")
    store.write([(b"t\0a", None), (b"t\0c", b"3")])
    assert (table.get(b"a"), table.get(b"c")) == (b"1", None)
    assert [x + y for x, _ in table.scan() for y, _ in table.scan()] == [b"aa", b"ab", b"ba", b"bb"]


def test_a_store_that_another_process_uses_is_refused(tmp_path):
    store = Store(tmp_path)
    with pytest.raises(MolvaError, match="in use"):
        isolated(Store, store.path)


@pytest.mark.parametrize("seed", range(5))
def test_the_newest_live_slot_stands(seed):
    rng, versions, slots = random.Random(seed), Versions(Tables()), {}
    for _ in range(500):
        page, record = (
            rng.choice("abcdefghijklmnop"[: 4 + 3 * seed]),
            Review(id="r", rating=1) if rng.random() < 0.6 else None,
        )
        slots[page] = Change("review", "r", Version(rng.randrange(5), record is None, 0, 0), record, page)
        live = [slot for slot in slots.values() if slot.record]
        ((*_, current),) = versions.apply([slots[page]])
        assert current == max(live, key=lambda s: (s.version, s.origin), default=None)


class CountingStore(Store):
    rows = 0

    def get(self, key):
        self.rows += 1
        return super().get(key)

    def scan(self, start, end):
        for row in super().scan(start, end):
            self.rows += 1
            yield row


def slot(n, live=True):
    record = Review(id="r", rating=1) if live else None
    return Change("review", "r", Version(n, not live, 0, 0), record, f"http://a.test/{n}")


@pytest.mark.parametrize("released", [False, True])
def test_deleting_the_pages_of_one_review_newest_first_reads_few_rows(tmp_path, released):
    size, store = 512, CountingStore(tmp_path)
    tables = Tables(store)
    if released:  # the rows as the first release wrote them
        tables.records("records", list).put("review:r", [None, slot(size - 1)])
        for other in map(slot, range(size - 1)):
            tables.records("slots", Change).put(f"review:r\0{other.origin}", other)
    else:
        list(Versions(tables).apply(list(map(slot, range(size)))))
    for n in reversed(range(size)):
        store.write(tables.rows())
        tables.rollback()
        ((*_, current),) = Versions(tables).apply([slot(n, live=False)])
        assert current == (slot(n - 1) if n else None)
    assert store.rows < 30 * size  # a scan at each delete would read size / 2
    store.write(tables.rows())
    assert list(store.scan(b"a", b"\xff")) == []
