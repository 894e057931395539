"""Reading which reviews of a file are spam, from an export's decisions or from a `spam` field."""

from argparse import Namespace

import msgspec

from ops.batch.records import read_newest
from ops.files.reader import Rejections
from topics.errors import MolvaError
from topics.packing import digest
from topics.reviews import Review

_SIGNS_OF_SPAM = {"advertising", "disguise", "gibberish", "link", "phone", "scam", "spam_model"}
_NESTED = ("flags", "moderation")
_MOST_PRESUMED = 50_000


class _Decision(msgspec.Struct):
    action: str | None = None
    reason: str | None = None


class _Verdicts(msgspec.Struct):
    """The fields of an exported review that are no part of an event, and so were read as its attributes."""

    spam: bool | None = None
    status: str = "published"
    flags: list[str] = []
    moderation: _Decision | None = None


def read_decisions(args: Namespace, rejections: Rejections) -> list[tuple[Review, bool | None]]:
    """Each text once, in an order that does not depend on the file's. None marks a sample of the presumably honest."""
    decided, presumed = dict[str, tuple[Review, bool]](), dict[str, Review]()
    for change in read_newest(args.file, "reviews", rejections, args):
        if not isinstance(review := change.record, Review) or not (text := review.full_text).strip():
            continue
        said = _verdicts(review)
        if (spam := _decision(said, args.reason)) is not None:
            # Where moderators disagree on a text, it is honest.
            decided[text] = review, spam and decided.get(text, (review, True))[1]
        elif said.status == "published":
            presumed[text] = review
    sample = sorted(presumed.keys() - decided.keys(), key=_shuffled)[:_MOST_PRESUMED]
    return [*(decided[text] for text in sorted(decided, key=_shuffled)), *((presumed[text], None) for text in sample)]


def _verdicts(review: Review) -> _Verdicts:
    given = review.attributes
    try:
        # In CSV these two are cells of JSON.
        cells = {name: msgspec.json.decode(cell) for name in _NESTED if isinstance(cell := given.get(name), str)}
        return msgspec.convert(given | cells, _Verdicts, strict=False)
    except msgspec.MsgspecError as error:
        raise MolvaError(f"The decision on review {review.id!r} cannot be read: {error}.") from None


def _decision(said: _Verdicts, reason: str | None) -> bool | None:
    if said.spam is not None or not said.moderation or not said.moderation.action:
        return said.spam
    if said.moderation.action == "publish":
        return False
    if reason:
        return reason.casefold() in (said.moderation.reason or "").casefold() or None
    return not said.flags or not _SIGNS_OF_SPAM.isdisjoint(said.flags) or None


def _shuffled(text: str) -> int:
    return digest(text.encode(errors="replace"))
