"""Too many reviews in too short a time, by one author or on one object.

Time is cut into spans by `published_at`, never by arrival. A review is in a burst when its span and the fuller of the
two beside it hold more than the limit together.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from processors.quality.rules import Action, Rules
from processors.table import Tables
from topics.packing import digest, unpack
from topics.parts import Part
from topics.reviews import Review

ROLES = ("author_burst", "object_burst")

_Span = tuple[str, int, int]


class Posting(msgspec.Struct, array_like=True, gc=False):
    subject: str  # a digest of the author or the object, and of the rule, so that new rules count afresh
    span: int
    limit: int
    action: Action


def postings(review: Review, rules: Rules) -> Iterator[tuple[str, Posting]]:
    if not review.published_at:
        return
    author, mention = review.author_key, review.object
    place = mention and (mention.id or f"{mention.name}\0{mention.city}\0{mention.address}".casefold())
    seconds = int(datetime.fromisoformat(review.published_at).timestamp())
    for role, subject, rule in ((ROLES[0], author, rules.author_burst), (ROLES[1], place, rules.object_burst)):
        # A date with no time of day would put a whole day's reviews into one minute.
        if subject and rule.action != "off" and seconds % 86_400:
            name = digest(f"{role} {rule.reviews} {rule.minutes} {subject}".encode())
            yield role, Posting(f"{name:016x}", seconds // (60 * rule.minutes), rule.reviews, rule.action)


class Bursts:
    POSTINGS = "postings"

    def __init__(self, tables: Tables) -> None:
        self._postings = tables.records(self.POSTINGS, Posting)  # by role, a colon and the review's id
        self._members = tables.table("spans", logged=False)
        self._counts = tables.records("span-counts", int, logged=False)

    def update(self, parts: Sequence[Part]) -> Iterator[tuple[str, str, Action | None]]:
        """Yield role, review and action for each review that is in a burst now, or None if it no longer is."""
        new = {f"{part.role}:{part.id}": unpack(part.body, Posting) if part.body else None for part in parts}
        old = dict(zip(new, self._postings.get_many(new), strict=True))
        for key, posting in new.items():
            self._postings.put(key, posting)
        before, after = self._move(old, new, reach=2)
        answers: dict[str, Action | None] = {}
        for key, posting in old.items():
            if posting and _bursts(before, _span(posting)):
                answers[key] = None
        for span, count in after.items():
            # At the edge of what was read a neighbour may be missing, but there nothing has changed either.
            if count and (now := _bursts(after, span)) != _bursts(before, span):
                keys = [row.partition(b"\0")[2].decode() for row, _ in self._members.scan(_row(span, ""))]
                found = zip(keys, self._postings.get_many(keys), strict=True)
                answers |= {key: posting.action if now else None for key, posting in found if posting}
        for key, posting in new.items():
            if posting and _bursts(after, _span(posting)):
                answers[key] = posting.action
        for key, action in answers.items():
            role, _, review = key.partition(":")
            yield role, review, action

    def reindex(self, rows: Sequence[tuple[bytes, bytes | None, bytes | None]]) -> None:
        old = {key.decode(): unpack(row, Posting) if row else None for key, row, _ in rows}
        self._move(old, {key.decode(): unpack(row, Posting) if row else None for key, _, row in rows}, reach=0)

    def _move(
        self, old: dict[str, Posting | None], new: dict[str, Posting | None], reach: int
    ) -> tuple[Counter[_Span], Counter[_Span]]:
        """Refile postings. Returns the counts before and after, of the spans within reach of theirs."""
        change = Counter[_Span]()
        for sign, given in ((-1, old), (1, new)):
            for key, posting in given.items():
                if posting:
                    change[span := _span(posting)] += sign
                    self._members.writes[_row(span, key)] = b"" if sign > 0 else None
        before = Counter[_Span]()
        asked, edge = set[_Span](), set(change)
        for _ in range(reach + 1):  # an empty span ends a burst, so there is no need to look beyond it
            spans = list(edge)
            counts = self._counts.get_many([f"{subject}{n}" for subject, n, _ in spans])
            before.update({span: count for span, count in zip(spans, counts, strict=True) if count})
            asked |= edge
            filled = (span for span in spans if span in change or span in before)
            edge = {(subject, n + step, limit) for subject, n, limit in filled for step in (-1, 1)} - asked
        after = before.copy()
        after.update(change)
        for span in change:
            self._counts.put(f"{span[0]}{span[1]}", after[span] or None)
        return before, after


def _span(posting: Posting) -> _Span:
    return posting.subject, posting.span, posting.limit


def _row(span: _Span, key: str) -> bytes:
    return f"{span[0]}{span[1]}\0{key}".encode()


def _bursts(counts: Counter[_Span], span: _Span) -> bool:
    subject, n, limit = span
    return (
        counts.get(span, 0) + max(counts.get((subject, n - 1, limit), 0), counts.get((subject, n + 1, limit), 0))
        > limit
    )
