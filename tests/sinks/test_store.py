import pytest

from sinks.store import Store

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
