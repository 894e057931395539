"""Which of two versions of one record wins.

The rules read only what the two versions carry, never the order in which a stage meets them. So a restore, a replayed
dead letter or a late hop between partitions gives the result that Kafka's own order gives.
"""

from msgspec.structs import replace

from topics.events import FUTURE_MS, NEVER, Change, Position


def winner(one: Change, other: Change) -> Change:
    """The later date wins, and at equal dates the later received, unless one of the two overrules the other."""
    for overrules in (_was_revived_after, _is_listed_after, _is_undated_after):
        if overrules(one, other):
            return one
        if overrules(other, one):
            return other
    if NEVER in (one.arrival.received, other.arrival.received) and (one.arrival.replayed or other.arrival.replayed):
        return max(one, other, key=lambda change: change.version)  # which came first is not known
    return max(one, other, key=_order)


def merge(stored: Change | None, arrived: Change) -> Change:
    """The winner, with what it must remember of the loser to be compared with further versions."""
    if stored is None:
        return arrived
    won = winner(stored, arrived)
    lost = arrived if won is stored else stored
    own, its, version = won.arrival, lost.arrival, won.version
    arrival = replace(own, listed=max(own.listed, its.listed), revived=max(own.revived, its.revived))
    if postdated := [found for found in (own.postdated, its.postdated) if found]:
        arrival = replace(arrival, postdated=max(postdated, key=lambda found: (found[0], -found[1])))
    if _is_listed_after(won, lost):
        arrival = replace(arrival, revived=own.listed)
    if own.undated:
        # It moves just past a future date that it has overruled, so that a retry of that version loses as well.
        version = version._replace(time=max(version.time, lost.version.time + (not its.undated)))
    elif version.time == lost.version.time and NEVER < first_received(lost) < first_received(won):
        arrival = replace(arrival, first=first_received(lost))
    erased_words = tuple(sorted({*won.erased_words, *lost.erased_words})) if lost.erased_words else won.erased_words
    return replace(won, version=version, arrival=arrival, erased_words=erased_words)


def first_received(change: Change) -> Position:
    """When the record first came with this version's date. A retry does not move it."""
    return change.arrival.received if change.arrival.first == NEVER else change.arrival.first


def _was_revived_after(one: Change, other: Change) -> bool:
    """What a record was before a snapshot brought it back does not count any more."""
    return one.arrival.revived > max(other.arrival.revived, other.arrival.received)


def _is_listed_after(one: Change, other: Change) -> bool:
    """A snapshot's row overrules an earlier delete, however old the row's date is."""
    later = one.arrival.listed > max(other.arrival.listed, other.arrival.received)
    return later and one.record is not None and other.record is None


def _is_undated_after(one: Change, other: Change) -> bool:
    """An undated event means "now". It overrules all that was received before it, even with a date in the future."""
    if not one.arrival.undated:
        return False
    if other.arrival.received != NEVER:
        return one.arrival.received > first_received(other)
    # Format 1 did not store when it received a version, but took none that was more than a day ahead.
    return not one.arrival.replayed and one.arrival.received[0] + FUTURE_MS >= other.version.time // 1000


def _order(change: Change) -> tuple[object, ...]:
    """Of two copies of one event, that from which more was erased wins."""
    erased = change.record is None, len(change.withheld)
    return change.version.time, change.arrival.received, change.version, change.origin, erased
