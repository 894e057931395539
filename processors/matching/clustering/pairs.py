"""The pairs that match, those that are uncertain, and those on which a person has decided."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import msgspec

from processors.matching.blocking.index import DELETED, FORMER, LIVE, Held, Index
from processors.matching.clustering.grouping import Pair, ordered
from processors.matching.former import former_score
from processors.matching.matcher import NEAR_MISS
from processors.state.table import Tables
from topics.internal.identity import UncertainPair

_MEETS = {LIVE: (FORMER, DELETED), FORMER: (LIVE, DELETED), DELETED: (LIVE, FORMER)}


class Ties(msgspec.Struct, array_like=True):
    """One record's side of its pairs, by the other's id."""

    matches: dict[str, float] = {}
    uncertain: dict[str, float] = {}
    former: dict[str, float] = {}  # those that match only by a former identity


class Pairs:
    def __init__(self, tables: Tables, index: Index) -> None:
        self._index, self._ties = index, tables.records("ties", Ties)
        self._decided = tables.records("decided", bool)  # under both orders of the ids

    def ties(self, key: str) -> Ties:
        return self._ties.get(key) or Ties()

    def decide(self, pair: Pair, same: bool | None) -> None:
        for a, b in (pair, pair[::-1]):
            self._decided.put(f"{a}\0{b}", same)
            # A row under the bare id spares the scan for the many records that have no decision.
            self._decided.put(a, True if next(self._decided.scan(f"{a}\0"), None) else None)

    def decisions(self, key: str) -> dict[str, bool]:
        rows = self._decided.scan(f"{key}\0") if self._decided.get(key) else ()
        return {name[len(key) + 1 :]: same for name, same in rows}

    def score(self, pairs: Sequence[Pair]) -> list[float]:
        """For pairs of one catalog."""
        held = self._index.load({key for pair in pairs for key in pair})
        matcher = self._index.matchers[held[pairs[0][0]].catalog]
        return matcher.scores([(held[a].item, held[b].item) for a, b in pairs])

    def examine(self, ids: Collection[str]) -> tuple[set[str], dict[Pair, UncertainPair | None]]:
        """Compare records with all their candidates. Returns those whose matches changed, and the uncertain pairs."""
        held, fresh = self._index.load(ids), {key: Ties() for key in ids}
        blocks, candidates = self._index.open_blocks(held.values(), pairs_only=True), defaultdict[str, set[Pair]](set)
        represented = self._index.represented_by(held.values())
        for key, one in held.items():
            others = {other for block in one.entry.keys for other in blocks.get((block, one.catalog), ())} - {key}
            others.update(one.entry.representatives, represented.get(key, ()))
            candidates[one.catalog].update(ordered(key, other) for other in others)
        low, high = self._index.matchers.rules.uncertain
        for catalog, found in candidates.items():
            threshold, pairs = self._index.matchers[catalog].threshold, list(found)
            for (a, b), score in zip(pairs, self.score(pairs) if pairs else (), strict=True):
                for own, other in ((a, b), (b, a)) if score >= min(low, threshold) or score == NEAR_MISS else ():
                    if own in fresh and score >= threshold:
                        fresh[own].matches[other] = score
                    if own in fresh and (low <= score < high or score == NEAR_MISS):
                        fresh[own].uncertain[other] = max(score, low)
        if any("\0" in label for _, label in blocks):
            self._tie_former(held, blocks, fresh)
        return self._store(fresh, {key: one.catalog for key, one in held.items()})

    def _tie_former(
        self, held: Mapping[str, Held], blocks: Mapping[tuple[int, str], list[str]], fresh: dict[str, Ties]
    ) -> None:
        """Compare former identities with live records. A pair needs a key under which the blocks of both are open."""
        pairs = set[Pair]()
        for key, one in held.items():
            for side, keys in one.entry.sides:
                for block in (block for block in keys if (block, one.catalog + side) in blocks):
                    others = (other for met in _MEETS[side] for other in blocks.get((block, one.catalog + met), ()))
                    pairs.update(ordered(key, other) for other in others if other not in fresh[key].matches)
        loaded = self._index.load({key for pair in pairs for key in pair})
        for a, b in pairs:
            matcher = self._index.matchers[loaded[a].catalog]
            score = former_score(matcher, loaded[a].identities, loaded[b].identities) if a != b else 0
            for own, other in ((a, b), (b, a)) if score >= matcher.threshold else ():
                if own in fresh:
                    fresh[own].former[other] = score

    def _store(
        self, fresh: dict[str, Ties], catalogs: dict[str, str]
    ) -> tuple[set[str], dict[Pair, UncertainPair | None]]:
        touched, uncertain, rows = set[str](), dict[Pair, UncertainPair | None](), dict[str, Ties]()

        def mirror(other: str, side: str, key: str, score: float | None) -> None:
            if other not in fresh:
                if other not in rows:
                    rows[other] = self._ties.get(other) or Ties()
                scores = getattr(rows[other], side)
                scores.pop(key, None)
                scores.update({} if score is None else {key: score})

        for (key, new), stored in zip(fresh.items(), self._ties.get_many(fresh), strict=True):
            old = stored or Ties()
            for side, before, now in (("matches", old.matches, new.matches), ("former", old.former, new.former)):
                for other in {other for other, _ in before.items() ^ now.items()} if before != now else ():
                    touched.update((key, other))
                    mirror(other, side, key, now.get(other))
            # An uncertain pair is sent again even if its score stands, since both records may have changed catalog.
            for other in old.uncertain | new.uncertain:
                score = new.uncertain.get(other)
                uncertain[ordered(key, other)] = None if score is None else UncertainPair(score, catalogs[key])
                mirror(other, "uncertain", key, score)
            if new != old:
                rows[key] = new
        for key, ties in rows.items():
            self._ties.put(key, ties if ties.matches or ties.uncertain or ties.former else None)
        return touched, uncertain
