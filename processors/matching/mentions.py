"""Linking mentions to clusters, and again whenever the catalog changes under them."""

from collections.abc import Iterator, Sequence

from processors.matching.clusters import Clusters
from processors.matching.compare import fits, name_key
from processors.table import Tables
from topics.objects import Mention
from topics.packing import unpack
from topics.parts import Part


def choose_object(answers: Sequence[bytes]) -> str | None:
    """The one head that the partitions offer. With two the review stays unlinked: a wrong link is worse than none."""
    heads = {head for body in answers for head in unpack(body, list[str])}
    return heads.pop() if len(heads) == 1 else None


class Mentions:
    def __init__(self, tables: Tables, clusters: Clusters) -> None:
        self._clusters = clusters
        self._parts = tables.records("mentions", Part)
        self._waiting = tables.sets("waiting")

    def update(self, parts: Sequence[Part], changed_keys: set[str]) -> Iterator[tuple[Part, list[str]]]:
        """Yield the candidate heads of these mentions, and of those filed under the keys that changed."""
        due = {part.id: part for part in parts}
        for review, part in due.items():
            if (old := self._parts.get(review)) and old.body:
                self._waiting.remove(_key(unpack(old.body, Mention)), review)
            if part.body:
                self._waiting.add(_key(unpack(part.body, Mention)), review)
            self._parts.put(review, part if part.body else None)
        stale = {review for key in changed_keys for review in self._waiting.members(key)} - due.keys()
        linked: dict[bytes | None, list[str]] = {None: []}
        for part in (*due.values(), *filter(None, self._parts.get_many(stale))):
            if part.body and part.body not in linked:
                linked[part.body] = self._candidates(unpack(part.body, Mention))
            yield part, linked[part.body]

    def _candidates(self, mention: Mention) -> list[str]:
        members = [mention.id] if mention.id else self._clusters.named(name_key(mention))
        records = (record for record in self._clusters.objects.get_many(members) if record)
        heads = self._clusters.heads.get_many(r.id for r in records if mention.id or fits(mention, r))
        return sorted(set(filter(None, heads)))[:2]


def _key(mention: Mention) -> str:
    return f"id:{mention.id}" if mention.id else name_key(mention)
