"""LSH buckets in order of precedence, and the verdicts that follow from them."""

from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
import numpy as np

from processors.duplicates.sketch import Sketch
from processors.rules import RuleSet
from processors.table import Tables
from topics.packing import unpack
from topics.parts import Part

_LEADERS = 8
"""A text is compared with the first few of each bucket, which keeps the cost of a flood linear."""


class Verdict(msgspec.Struct, array_like=True, order=True):
    precedence: tuple[int, str]
    original: str
    relation: str


def best_verdict(answers: Sequence[bytes]) -> Verdict | None:
    """The earliest original that any partition found."""
    return min((verdict for body in answers for verdict in unpack(body, list[Verdict])), default=None)


class Judge:
    SKETCHES = "sketches"

    def __init__(self, tables: Tables, rules: RuleSet) -> None:
        self._parts = tables.records(self.SKETCHES, Part)
        self._buckets = tables.table("buckets", logged=False)

    def update(self, parts: Sequence[Part]) -> Iterator[tuple[Part, list[Verdict]]]:
        """Take sketches in, and yield a verdict, or none, for each text that they may affect."""
        latest = {part.key: part for part in parts}
        old = self._parts.get_many(latest)
        bands = {band for part in (*old, *latest.values()) for band, _ in _rows(part)}
        leaders = {band: self._members(band, _LEADERS) for band in bands}
        for before, part in zip(old, latest.values(), strict=True):
            self._move(before, part)
            self._parts.put(part.key, part if part.body else None)
        affected = set(latest)
        for band, before_keys in leaders.items():
            if not latest.keys().isdisjoint([*before_keys, *self._members(band, _LEADERS)]):
                affected.update(self._members(band, None))
        for key in sorted(affected):
            judged = latest.get(key) or self._parts.get(key)
            if judged:
                yield judged, self._judge(judged)

    def reindex(self, old: bytes | None, new: bytes | None) -> None:
        self._move(unpack(old, Part) if old else None, unpack(new, Part) if new else None)

    def _move(self, old: Part | None, new: Part | None) -> None:
        for _, row in _rows(old):
            self._buckets.delete(row)
        for _, row in _rows(new):
            self._buckets.put(row, b"")

    def _members(self, band: bytes, limit: int | None) -> list[str]:
        return [row.rpartition(b"\0")[2].decode() for row, _ in islice(self._buckets.scan(band), limit)]

    def _judge(self, part: Part) -> list[Verdict]:
        if not part.body:
            return []
        sketch, verdicts = unpack(part.body, Sketch), []
        candidates = {key for band, _ in _rows(part) for key in self._members(band, _LEADERS)} - {part.key}
        for other in self._parts.get_many(candidates):
            if other and other.body:
                theirs = unpack(other.body, Sketch)
                earlier = (theirs.precedence, other.id) < (sketch.precedence, part.id)
                if earlier and _jaccard(sketch, theirs) >= sketch.threshold:
                    relation = "exact" if sketch.shingles == theirs.shingles else "near"
                    verdicts.append(Verdict(theirs.precedence, other.id, relation))
        return sorted(verdicts)[:1]


def _rows(part: Part | None) -> Iterator[tuple[bytes, bytes]]:
    """A sketch's buckets, and its row in each."""
    if part and part.body:
        sketch = unpack(part.body, Sketch)
        tail = sketch.precedence[0].to_bytes(2) + f"{sketch.precedence[1]}\0{part.key}".encode()
        for band in sketch.bands:
            yield band.to_bytes(8), band.to_bytes(8) + tail


def _jaccard(a: Sketch, b: Sketch) -> float:
    left, right = np.frombuffer(a.shingles, "<u4"), np.frombuffer(b.shingles, "<u4")
    shared = len(np.intersect1d(left, right, assume_unique=True))
    return shared / (len(left) + len(right) - shared)
