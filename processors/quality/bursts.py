"""One author rating too many objects in too short a time. Bursts on one object are found in the ratings stage.

Time is cut into spans by `published_at`, never by arrival. A review is in a burst when its span and the fuller of the
two beside it hold more objects than the limit together.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec

from processors.quality.rules import Action, AuthorBurst
from processors.state.table import Tables
from processors.text.arrays import WEIGHT, Tokens
from topics.internal.requests import Request
from topics.packing import decoder, digest
from topics.reviews import Review

ROLE = "author_burst"

_SPAN_BYTES = 15


class Posting(msgspec.Struct, array_like=True, gc=False):
    subject: int  # a digest of the author and of the rule, so that new rules count afresh
    span: int
    limit: int
    action: Action
    object: int = 0  # a digest


_Filed = dict[int, list[tuple[str, Posting]]]
"""Postings by span. A span is one number, of its subject, limit and time, so its neighbours differ from it by 1."""

_read = decoder(Posting).decode


def posting_of(review: Review, tokens: Tokens, rule: AuthorBurst) -> Posting | None:
    if not (review.author_id and review.published_at) or rule.action == "off":
        return None
    if tokens.words.shape[1] >= 2 * rule.words or tokens.words[WEIGHT].sum() >= 2 * rule.words:
        return None
    seconds = int(datetime.fromisoformat(review.published_at).timestamp())
    if not seconds % 86_400:  # a date with no time of day would put a whole day's reviews into one minute
        return None
    mention = review.object
    place = (mention.id or f"{mention.name}\0{mention.city}\0{mention.address}".casefold()) if mention else review.id
    author = digest(f"{rule.reviews} {rule.minutes} {review.author_key}".encode())
    return Posting(author, seconds // (60 * rule.minutes), rule.reviews, rule.action, digest(place.encode()))


class AuthorBursts:
    POSTINGS = "author-postings"

    def __init__(self, tables: Tables) -> None:
        self._postings = tables.records(self.POSTINGS, Posting)  # by review
        self._members = tables.table("author-spans", logged=False)
        self._counts = tables.table("author-counts", logged=False)  # of a span's objects, and of each one's reviews

    def update(self, requests: Sequence[Request]) -> dict[str, Action | None]:
        """The action for each review that is in a burst now, and None for one that may have left it."""
        bodies = {request.id: request.body for request in requests}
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
        return answers | {key: posting.action for span in are for key, posting in new.get(span, ())}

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
            for span, postings in filed.items():
                row = span.to_bytes(_SPAN_BYTES)
                for key, posting in postings:
                    self._members.writes[row + key.encode()] = b"" if sign > 0 else None
                    had = int.from_bytes(self._counts.get(place := row + posting.object.to_bytes(8)) or b"")
                    self._put_count(place, had + sign)
                    after[span] = after.get(span, 0) + bool(had + sign) - bool(had)
                self._put_count(row, after[span])
        return before, after

    def _put_count(self, row: bytes, count: int) -> None:
        self._counts.writes[row] = count.to_bytes(4) if count else None

    def _read_counts(self, spans: set[int]) -> dict[int, int]:
        rows = self._counts.get_many([span.to_bytes(_SPAN_BYTES) for span in spans])
        return {span: int.from_bytes(row) for span, row in zip(spans, rows, strict=True) if row}


def _by_span(postings: Iterable[tuple[str, Posting | None]]) -> _Filed:
    filed: _Filed = {}
    for key, posting in postings:
        if posting:
            span = (posting.subject << 56 | posting.limit << 40) + 2**39 + posting.span
            filed.setdefault(span, []).append((key, posting))
    return filed


def _bursting(counts: dict[int, int]) -> set[int]:
    count = counts.get
    return {
        span
        for span, own in counts.items()
        if own and own + max(count(span - 1, 0), count(span + 1, 0)) > span >> 40 & 0xFFFF
    }
