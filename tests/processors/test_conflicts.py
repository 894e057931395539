"""Which version wins, whatever the order in which a stage meets the versions."""

import random
from datetime import UTC, datetime
from functools import reduce
from itertools import permutations

import pytest
from msgspec.structs import replace

from processors.records.conflicts import merge
from topics.events import Arrival, Change, read_event
from topics.packing import pack, unpack

NOW = 1_750_000_000_000
DAY, DELETE = "2025-03-04", {"deleted": True}


def ahead(hours):
    return datetime.fromtimestamp(NOW / 1000 + hours * 3600, UTC).isoformat()


def text(words, date=None, **fields):
    return {"text": words, "updated_at": date, **fields}


def row(words, date):
    return text(words, date, _snapshot=True)


def received(events, step=1):
    """The events as Kafka received them, `step` milliseconds apart."""
    return [read_event("review", {"id": 1, **event}, NOW + n * step, n) for n, event in enumerate(events)]


def current(changes):
    record = reduce(merge, changes).record
    return record and record.text


def as_released(change):
    """The four fields that the first release stored."""
    return unpack(pack([change.kind, change.id, change.version, change.record, ""]), Change)


@pytest.mark.parametrize("step", [0, 1000])
@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([text("a", DAY), text("b", DAY), text("a", DAY)], "a"),
        ([text("b", DAY), text("a", DAY), text("b", DAY)], "b"),
        ([text("a", DAY), DELETE | {"updated_at": DAY}], None),
        ([DELETE | {"updated_at": DAY}, text("a", DAY)], "a"),
        ([text("a"), DELETE, text("b")], "b"),
        ([text("a", ahead(3)), DELETE], None),
        ([text("a", ahead(3)), text("b")], "b"),
        ([text("a", ahead(3)), DELETE, text("b")], "b"),
        ([text("a", ahead(3)), DELETE, text("b", ahead(4))], "b"),
        ([text("a", ahead(3)), DELETE | {"updated_at": ahead(4)}, text("b")], "b"),
        ([text("a"), DELETE, text("b", DAY)], None),
        ([text("a", DAY), DELETE, row("a", DAY)], "a"),
        ([row("a", DAY), DELETE], None),
        ([row("a", DAY), DELETE, row("a", DAY), DELETE], None),
        ([text("newer", "2025-04-01"), row("a", DAY)], "newer"),
    ],
)
def test_any_order_of_processing_gives_the_result_of_kafkas_order(events, expected, step):
    assert {current(order) for order in permutations(received(events, step))} == {expected}


@pytest.mark.parametrize("late", [ahead(3), ahead(2), DAY])
def test_a_retry_or_an_older_version_does_not_undo_the_delete_of_a_future_one(late):
    first, delete, again = received([text("a", ahead(3)), DELETE, text("a", late)])
    assert {current(order) for order in ([first, delete, again], [delete, first, again], [first, again, delete])} == {
        None
    }


def test_a_row_that_a_snapshot_brought_back_takes_edits_that_are_older_than_its_delete():
    delete, back, edit = received([DELETE, row("a", DAY), text("b", "2025-03-05")])
    assert current([delete, back, edit]) == current([back, edit, delete]) == "b"


@pytest.mark.parametrize("seed", range(20))
def test_replaying_earlier_events_and_states_changes_nothing(seed):
    """A dead letter replays an event. A merged backup, or a rebuild that follows, sends a stored state."""
    rng = random.Random(seed)
    for _ in range(100):
        dates = [rng.choice([None, DAY, "2025-03-05", ahead(2), ahead(3)]) for _ in range(6)]
        events = [
            rng.choice([text(str(n), d), row(str(n), d), DELETE | {"updated_at": d}]) for n, d in enumerate(dates)
        ]
        changes = received(events, rng.choice((0, 1000)))
        states = [reduce(merge, changes[:n]) for n in range(1, 7)]
        for old in (*changes, *states):
            assert merge(states[-1], old).record == states[-1].record
        for old in states:
            assert merge(old, states[-1]).record == states[-1].record


def test_versions_of_the_first_release_keep_their_order_and_yield_to_new_events():
    a, b, delete = map(as_released, received([text("a", DAY), text("b", DAY), DELETE | {"updated_at": DAY}]))
    assert a.arrival == Arrival()
    assert current([a, b]) == current([b, a]) == max(a, b, key=lambda change: change.version).record.text
    assert current([a, delete]) is current([delete, a]) is None
    assert {current([old, *received([text("c", DAY)])]) for old in (a, b, delete)} == {"c"}
    future, gone = map(as_released, received([text("a", ahead(3)), DELETE]))
    assert current([future, *received([DELETE])]) is None
    assert current([gone, *received([row("a", DAY)])]) == "a"


@pytest.mark.parametrize(("letter", "edit"), [(text("old"), text("new")), (DELETE, text("new", ahead(1)))])
def test_a_dead_letter_does_not_undo_an_edit_that_the_first_release_stored(letter, edit):
    old, new = received([letter, edit], step=1000)
    assert current([as_released(new), replace(old, arrival=replace(old.arrival, replayed=True))]) == "new"
