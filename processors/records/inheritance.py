"""Passing decisions on a review that was found on a page from its former id to its present one.

Only the owner of a decision knows whether there is one. The order to copy it travels on the topic of changes, so in a
restore it arrives after the decisions. The copy keeps the version, so a later decision under the new id outranks it.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from topics.decisions import Decision
from topics.events import Change


def inheritance(page: Change, former: str, present: str) -> Iterator[Change]:
    """The orders, each under the id of a decision that may exist."""
    for prefix in ("moderation/", "erasure/review/"):
        yield Change("decision", prefix + former, page.version, Decision(id=prefix + present), page.id)


def is_order(change: Change) -> bool:
    """No decision is ever found on a page."""
    return bool(change.origin) and change.kind == "decision"


def inherited(order: Change, decided: Change | None) -> Change | None:
    """The copy that an order asks for, if the decision stands."""
    if not (decided and isinstance(decided.record, Decision) and isinstance(order.record, Decision)):
        return None
    return replace(decided, id=order.record.id, record=replace(decided.record, id=order.record.id))
