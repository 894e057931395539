"""The verdicts that follow from the buckets, kept right as texts come, change and go."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from struct import Struct
from typing import NamedTuple

from processors.duplicates.buckets import Buckets, Member, Placing
from processors.duplicates.rules import DuplicateRules
from processors.duplicates.sketch import Sketch
from processors.duplicates.traces import review_id_of
from processors.duplicates.verdicts import Verdict, compare
from processors.rules import RuleSet
from processors.state.table import Tables
from topics.internal.parts import Part
from topics.packing import decoder, unpack

SLICE = 1000
"""How many texts one step of a sweep or a rescan judges again."""

Answers = list[tuple[Part, Verdict | None]]

_PRECEDENCE = 17  # characters
_REMEMBERED = 500_000
_key_bytes = Struct(">Q").pack
_read_sketch = decoder(Sketch).decode


class _Text(NamedTuple):
    member: Member
    keys: list[bytes]
    part: Part
    sketch: Sketch


class Judge:
    """A text is a duplicate of the earliest leader of its buckets that comes before it and passes verification.

    When the leaders of a crowded bucket change, its followers are judged again by sweep(), a slice at a time. A further
    change restarts the sweep, so a flood that arrives newest first costs no more than one that arrives oldest first.
    """

    SKETCHES = "sketches"

    def __init__(self, tables: Tables, rules: RuleSet) -> None:
        self._rules = rules.get(DuplicateRules)
        self._parts = tables.records(self.SKETCHES, Part)
        self.verdicts = tables.records("verdicts", Verdict)
        self._sweeps = tables.table("sweeps")  # a bucket's key, and the last follower done
        self._buckets = Buckets(tables)
        self._swept = set[Member]()  # since any leaders last changed; the copies of a text share all its buckets

    @property
    def sweeping(self) -> bool:
        return next(self._sweeps.scan(), None) is not None

    def update(self, parts: Sequence[Part]) -> Answers:
        """Take sketches in. Answers each of them, and each other text whose verdict they change."""
        latest = {part.key: part for part in parts}
        old = [_text(part) for part in self._parts.get_many(latest) if part]
        new = {text.member: text for text in (_text(part) for part in latest.values() if part.body)}
        due, crowded = self._buckets.move(_placings(old), _placings(new.values()))
        for key, part in latest.items():
            self._parts.put(key, part if part.body else None)
        for text, verdict in zip(old, self.verdicts.get_many(text.part.key for text in old), strict=True):
            if verdict:
                self.verdicts.put(text.part.key, None)
        for bucket in crowded:
            self._sweeps.put(bucket, b"")
            self._swept.clear()
        changed = {part.key: (part, verdict) for part, verdict in self._judge(self._load(due, new), new)}
        return [*((part, None) for key, part in latest.items() if key not in changed), *changed.values()]

    def sweep(self) -> Answers:
        """Judge one slice of the followers whose leaders have changed."""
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
        return list(self._judge(self._load(due, {}), {}))

    def rejudge(self, after: str) -> tuple[Answers, str | None]:
        """Judge one slice of all texts under new rules. Also returns where to go on."""
        rows = list(islice(self._parts.scan(after=after), SLICE))
        answers = list(self._judge({text.member: text for text in (_text(part) for _, part in rows)}, {}))
        return answers, rows[-1][0] if len(rows) == SLICE else None

    def reindex(self, old: Iterable[bytes | None], new: Iterable[bytes | None]) -> None:
        self._buckets.move(*(_placings(_text(unpack(row, Part)) for row in rows if row) for rows in (old, new)))

    def _unswept(self) -> Iterator[tuple[bytes, Member | None]]:
        """Each follower that a sweep has yet to reach, and None at the end of its bucket."""
        for bucket, after in self._sweeps.scan():
            while members := self._buckets.followers(bucket, after, SLICE):
                yield from ((bucket, member) for member in members)
                after = members[-1]
            yield bucket, None

    def _load(self, members: set[Member], at_hand: dict[Member, _Text]) -> dict[Member, _Text]:
        """Those of the members that still stand."""
        found = {member: at_hand[member] for member in members if member in at_hand}
        stored = self._parts.get_many(member[_PRECEDENCE:].decode() for member in members if member not in found)
        return found | {text.member: text for text in map(_text, filter(None, stored))}

    def _judge(self, due: dict[Member, _Text], at_hand: dict[Member, _Text]) -> Iterator[tuple[Part, Verdict | None]]:
        """The verdicts that are not what they were."""
        leaders = self._buckets.leaders(key for text in due.values() for key in text.keys)
        texts = self._load({member for members in leaders.values() for member in members}, at_hand | due)
        before = self.verdicts.get_many(text.part.key for text in due.values())
        for text, last in zip(due.values(), before, strict=True):
            earlier = {member for key in text.keys for member in leaders[key] if member < text.member}
            verdict = self._first_original(text, (texts[member] for member in sorted(earlier)))
            if verdict != last:
                self.verdicts.put(text.part.key, verdict)
                yield text.part, verdict

    def _first_original(self, text: _Text, candidates: Iterable[_Text]) -> Verdict | None:
        limits = self._rules.pages if text.part.kind == "page" else self._rules.reviews
        for other in candidates:
            if other.part.kind != text.part.kind or review_id_of(other.part.id) == text.part.id:
                continue  # a review that was published again is no copy of its erased self
            if found := compare(text.sketch, other.sketch, limits):
                return Verdict(other.sketch.precedence, other.part.id, *found)
        return None


def _text(part: Part) -> _Text:
    sketch = _read_sketch(part.body or b"")
    return _Text(f"{sketch.precedence}{part.key}".encode(), list(map(_key_bytes, set(sketch.keys))), part, sketch)


def _placings(texts: Iterable[_Text]) -> list[Placing]:
    return [text[:2] for text in texts]
