"""The decision `pair/["a","b"]` says that two records are one, or are not. Either may be in any partition."""

from collections.abc import Iterator

from streams.fanout._notes import note_share
from streams.shares import Share, to_all
from streams.stage import Context
from topics.catalogue import CATALOGS
from topics.decisions import Decision
from topics.internal.identity import pair_name, pair_of
from topics.validation.fields import invalid


def fan_out(decision: Decision, context: Context) -> Iterator[Share]:
    try:
        a, b = pair_of(decision.subject)
        sound = isinstance(a, str) and a != b and "\0" not in a + b and pair_name(a, b) == decision.subject
    except (ValueError, TypeError):
        sound = False
    if not sound:
        raise invalid("id", 'must be pair/["a","b"], with two different ids in order and no spaces')
    if not isinstance(same := decision.value.get("same"), bool):
        raise invalid("value.same", "must be true or false")
    yield note_share(decision, context)
    yield from to_all(context, CATALOGS, "pair", same)
