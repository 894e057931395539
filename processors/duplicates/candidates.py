"""The earlier texts that each text may be a copy of, kept right as texts come, change and go."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from struct import Struct
from typing import NamedTuple

from processors.duplicates.buckets import Buckets, Member, Placing
from processors.duplicates.sketch import PRECEDENCE_LENGTH, BucketKeys
from processors.duplicates.traces import review_id_of
from processors.state.table import Tables
from topics.internal.requests import Request
from topics.packing import decoder, unpack

SLICE = 1000
"""How many texts one step of a sweep or a rescan covers."""

Found = list[tuple[Request, list[str]]]
"""Requests, each with its text's candidates. A candidate is a precedence followed by a record's key."""

_REMEMBERED = 500_000
_key_bytes = Struct(">Q").pack
_read_keys = decoder(BucketKeys).decode


class _Text(NamedTuple):
    member: Member
    keys: list[bytes]
    request: Request


class CandidateIndex:
    """A text's candidates are the representatives of its LSH buckets that come before it.

    They are reported again whenever one of them has changed, since its text may have. When the representatives of a
    crowded bucket change, sweep() reports on the other members a slice at a time. A further change restarts the sweep,
    so a flood that arrives newest first costs no more than one that arrives oldest first.
    """

    TEXTS = "sketches"

    def __init__(self, tables: Tables) -> None:
        self._requests = tables.records(self.TEXTS, Request)
        self._sweeps = tables.table("sweeps")  # a bucket's key, and the last follower done
        self._buckets = Buckets(tables)
        self._swept = set[Member]()  # since any representatives last changed; a text's copies share all its buckets

    @property
    def sweeping(self) -> bool:
        return next(self._sweeps.scan(), None) is not None

    def update(self, requests: Sequence[Request]) -> Found:
        """Take in the keys of texts. Reports on each of them, and on each other text whose candidates they are."""
        latest = {request.key: request for request in requests}
        old = [
            _text(key, request) for key, request in zip(latest, self._requests.get_many(latest), strict=True) if request
        ]
        new = [_text(key, request) for key, request in latest.items() if request.body]
        due, crowded = self._buckets.move(_placings(old), _placings(new))
        for key, request in latest.items():
            self._requests.put(key, request if request.body else None)
        for bucket in crowded:
            self._sweeps.put(bucket, b"")
            self._swept.clear()
        alone: Found = [(text.request, []) for text in new if text.member not in due]
        return alone + self.find(map(_key_of, due))

    def find(self, keys: Iterable[str]) -> Found:
        """Report on those of the records that have a text here."""
        wanted = sorted(set(keys))
        stored = zip(wanted, self._requests.get_many(wanted), strict=True)
        texts = [_text(key, request) for key, request in stored if request]
        representatives = self._buckets.representatives(key for text in texts for key in text.keys)
        found = []
        for text in texts:
            earlier = {member for key in text.keys for member in representatives[key] if member < text.member}
            # A review that was published again is no copy of its erased self.
            others = (member for member in earlier if review_id_of(_key_of(member)) != text.request.key)
            found.append((text.request, sorted(member.decode() for member in others)))
        return found

    def sweep(self) -> Found:
        """Report on one slice of the followers whose representatives have changed."""
        due = set[Member]()
        for bucket, member in islice(self._unswept(), 20 * SLICE):
            self._sweeps.writes[bucket] = member
            if member and member not in self._swept:
                due.add(member)
                if len(due) == SLICE:
                    break
        if len(self._swept) > _REMEMBERED or not self.sweeping:
            self._swept.clear()
        else:
            self._swept |= due
        return self.find(map(_key_of, due))

    def rescan(self, after: str) -> tuple[Found, str | None]:
        """Report on one slice of all texts. Also returns where to go on."""
        keys = [key.decode() for key, _ in islice(self._requests.table.scan(after=after.encode()), SLICE)]
        return self.find(keys), keys[-1] if len(keys) == SLICE else None

    def reindex(self, old: Iterable[bytes | None], new: Iterable[bytes | None]) -> None:
        requests = ([unpack(row, Request) for row in rows if row] for rows in (old, new))
        self._buckets.move(*(_placings(_text(one.key, one) for one in some) for some in requests))

    def _unswept(self) -> Iterator[tuple[bytes, Member | None]]:
        """Each follower that a sweep has yet to reach, and None at the end of its bucket."""
        for bucket, after in self._sweeps.scan():
            while members := self._buckets.followers(bucket, after, SLICE):
                yield from ((bucket, member) for member in members)
                after = members[-1]
            yield bucket, None


def _text(key: str, request: Request) -> _Text:
    body = _read_keys(request.body or b"")
    return _Text((body.precedence + key).encode(), list(map(_key_bytes, set(body.keys))), request)


def _key_of(member: Member) -> str:
    return member[PRECEDENCE_LENGTH:].decode()


def _placings(texts: Iterable[_Text]) -> list[Placing]:
    return [text[:2] for text in texts]
