import os
import random
import shutil
from contextlib import closing, suppress

import pytest

from processors.state.store import Store
from topics.errors import Damaged

KEYS = [b"a", b"b", b"c", b"missing"]


def write(store, value):
    store.write((b"t\0" + key, value) for key in KEYS[:3])


@pytest.mark.parametrize("scans", [True, False])
def test_a_view_keeps_its_moment_even_if_a_write_comes_during_a_batched_read(tmp_path, monkeypatch, scans):
    store = Store(tmp_path)
    write(store, b"old")
    table, read = store.view(scans=scans).table("t"), store.get_many
    assert table.get_many(KEYS) == [b"old"] * 3 + [None]

    monkeypatch.setattr(store, "get_many", lambda keys: write(store, b"new") or read(keys))
    assert table.get_many(KEYS) == [b"old"] * 3 + [None]
    monkeypatch.undo()
    assert table.get_many(KEYS) == [b"old"] * 3 + [None]
    assert store.view(scans=scans).table("t").get_many(KEYS) == [b"new"] * 3 + [None]

    del table
    store.close()


def cut(path, rng):
    os.truncate(path, rng.randrange(path.stat().st_size + 1))


def scribble(path, rng):
    with path.open("r+b") as file:
        file.seek(rng.randrange(path.stat().st_size + 1))
        file.write(rng.randbytes(8))


@pytest.mark.parametrize("harm", [cut, scribble, lambda path, rng: path.unlink()])
def test_after_harm_to_any_file_a_store_holds_exactly_what_its_mark_says(tmp_path, harm):
    rng = random.Random(1)
    with closing(Store(tmp_path / "live")) as store:
        for batch in range(1, 6):
            store.write([(b"t\0%d-%d" % (batch, n), rng.randbytes(50)) for n in range(100)], {"batches": batch})
            if batch < 5:
                store.db.flush()
        shutil.copytree(store.path, tmp_path / "crashed")

    def rows_and_batches(folder):
        with closing(Store(folder)) as store:
            return len(list(store.scan(b"t", b"u"))), store.checkpoint.get("batches", 0)

    outcomes = set()
    for trial, name in enumerate(sorted(path.name for path in (tmp_path / "crashed").iterdir()) * 3):
        harm(shutil.copytree(tmp_path / "crashed", folder := tmp_path / str(trial)) / name, rng)
        with suppress(Damaged):  # a block's checksum is tested only when it is read
            rows_and_batches(folder)
        rows, batches = rows_and_batches(folder)
        assert rows == 100 * batches, name
        outcomes.add(batches)
    assert {0, 5} <= outcomes
