"""Too many reviews in too short a time, by one author or on one object.

Time is cut into spans by `published_at`, never by arrival. A review is in a burst when its span and the fuller of the
two beside it hold more than the limit together.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import msgspec

from processors.quality.rules import Action, QualityRules
from processors.state.table import Tables
from topics.internal.requests import Request
from topics.packing import decoder, digest
from topics.reviews import Review

ROLES = ("author_burst", "object_burst")

_SPAN_BYTES = 15
_Filed = dict[int, list[tuple[str, Action]]]
"""Postings by span. A span is one number, of its subject, limit and time, so its neighbours differ from it by 1."""


class Posting(msgspec.Struct, array_like=True, gc=False):
    subject: int  # a digest of the author or the object, and of the rule, so that new rules count afresh
    span: int
    limit: int
    action: Action


_read = decoder(Posting).decode


def postings(review: Review, rules: QualityRules) -> Iterator[tuple[str, Posting]]:
    if not review.published_at:
        return
    seconds = int(datetime.fromisoformat(review.published_at).timestamp())
    if not seconds % 86_400:  # a date with no time of day would put a whole day's reviews into one minute
        return
    author, mention = review.author_key, review.object
    place = mention and (mention.id or f"{mention.name}\0{mention.city}\0{mention.address}".casefold())
    for role, subject, rule in ((ROLES[0], author, rules.author_burst), (ROLES[1], place, rules.object_burst)):
        if subject and rule.action != "off":
            name = digest(f"{role} {rule.reviews} {rule.minutes} {subject}".encode())
            yield role, Posting(name, seconds // (60 * rule.minutes), rule.reviews, rule.action)


class Bursts:
    POSTINGS = "postings"

    def __init__(self, tables: Tables) -> None:
        self._postings = tables.records(self.POSTINGS, Posting)  # by role, a colon and the review's id
        self._members = tables.table("spans", logged=False)
        self._counts = tables.table("span-counts", logged=False)

    def update(self, requests: Sequence[Request]) -> Iterator[tuple[str, str, Action | None]]:
        """Yield role, review and action for each review that is in a burst now, or None if it no longer is."""
        bodies = {f"{request.role}:{request.id}": request.body for request in requests}
        old = _by_span(zip(bodies, self._postings.get_many(bodies), strict=True))
        new = _by_span((key, _read(body)) for key, body in bodies.items() if body)
        self._postings.table.writes.update(zip(map(str.encode, bodies), bodies.values(), strict=True))
        before, after = self._move(old, new)
        # At the edge of what was read a neighbour may be missing, but there nothing has changed either.
        were, are = _bursting(before), _bursting(after)
        answers: dict[str, Action | None] = {key: None for filed in old.values() for key, _ in filed}
        for span in were ^ are:
            keys = [row[_SPAN_BYTES:].decode() for row, _ in self._members.scan(span.to_bytes(_SPAN_BYTES))]
            found = zip(keys, self._postings.get_many(keys), strict=True)
            answers |= {key: posting.action if span in are else None for key, posting in found if posting}
        answers |= {key: action for span in are for key, action in new.get(span, ())}
        for key, action in answers.items():
            role, _, review = key.partition(":")
            yield role, review, action

    def reindex(self, rows: Sequence[tuple[bytes, bytes | None, bytes | None]]) -> None:
        old = _by_span((key.decode(), _read(row)) for key, row, _ in rows if row)
        self._move(old, _by_span((key.decode(), _read(row)) for key, _, row in rows if row))

    def _move(self, old: _Filed, new: _Filed) -> tuple[dict[int, int], dict[int, int]]:
        """Refile postings. Returns the counts before and after, of their spans and those within two of them."""
        changed = old.keys() | new.keys()
        near = {span + step for span in changed for step in (-1, 0, 1)}
        before = self._read_counts(near)
        # An empty span ends a burst, so there is no need to look beyond it.
        before |= self._read_counts({span + step for span in before for step in (-1, 1)} - near)
        after = dict(before)
        for sign, filed in ((-1, old), (1, new)):
            for span in sorted(filed):
                after[span] = count = after.get(span, 0) + sign * len(filed[span])
                self._counts.writes[row := span.to_bytes(_SPAN_BYTES)] = count.to_bytes(4) if count else None
                for key, _ in filed[span]:
                    self._members.writes[row + key.encode()] = b"" if sign > 0 else None
        return before, after

    def _read_counts(self, spans: set[int]) -> dict[int, int]:
        rows = self._counts.get_many([span.to_bytes(_SPAN_BYTES) for span in spans])
        return {span: int.from_bytes(row) for span, row in zip(spans, rows, strict=True) if row}


def _by_span(postings: Iterable[tuple[str, Posting | None]]) -> _Filed:
    filed: _Filed = {}
    for key, posting in postings:
        if posting:
            span = (posting.subject << 56 | posting.limit << 40) + 2**39 + posting.span
            filed.setdefault(span, []).append((key, posting.action))
    return filed


def _bursting(counts: dict[int, int]) -> set[int]:
    count = counts.get
    return {
        span
        for span, own in counts.items()
        if own and own + max(count(span - 1, 0), count(span + 1, 0)) > span >> 40 & 0xFFFF
    }
