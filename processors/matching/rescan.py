"""Which objects and mentions a new rule set, release or catalog concerns, a slice at a time."""

from itertools import islice

from processors.matching.blocking.index import Index
from processors.matching.catalog import admits, catalog_of
from processors.matching.linking.mentions import Mentions
from processors.rules import RuleSet
from topics.internal.requests import Lineage
from topics.objects import Object
from topics.packing import digest, pack

_OBJECTS, _MENTIONS = "o", "m"

RESCAN_SLICE = 200
"""Fewer rows than in the other stages, since each is compared with many. A write may wait for a slice at every hop."""


class Rescan:
    """A catalog whose own rules are unchanged is passed over, so a run for one country leaves the others alone."""

    def __init__(self, rules: RuleSet, index: Index, mentions: Mentions) -> None:
        self._sections, self._index, self._mentions = rules.sections, index, mentions
        self._catalogs = mentions.catalogs

    def forget(self) -> None:
        """Have the next rescan cover every catalog."""
        for name, _ in list(self._catalogs.scan()):
            self._catalogs.put(name, (0, True))

    def admit(self, catalogs: set[str]) -> tuple[set[str], bool]:
        """Note the catalogs of some objects.

        Returns the mentions that waited for a new one, and whether there are too many, so that a rescan is needed.
        """
        names, is_needed = set[str](), False
        for catalog in (name for name in catalogs if self._catalogs.get(name) is None):
            waiting = self._mentions.waiting_for(catalog, RESCAN_SLICE)
            self._catalogs.put(catalog, (self._digest(catalog), waiting is None))
            names.update(waiting or ())
            is_needed |= waiting is None
        return names, is_needed

    def slice(self, cursor: bytes) -> tuple[dict[str, Object | Lineage], set[str], bytes | None]:
        """The records to cluster again, the mentions to link again, and the next cursor."""
        if not cursor:
            for name, (known, _) in list(self._catalogs.scan()):
                if known != (now := self._digest(name)):
                    self._catalogs.put(name, (now, True))
        due = {name: known for name, (known, is_due) in self._catalogs.scan() if is_due}
        phase, after = cursor[:1].decode(), cursor[1:].decode()
        if due and phase != _MENTIONS:
            entries = list(islice(self._index.entries.scan(after=after), RESCAN_SLICE))
            following = _OBJECTS + entries[-1][0] if len(entries) == RESCAN_SLICE else _MENTIONS
            return {key: e.given for key, e in entries if catalog_of(e.record) in due}, set(), following.encode()
        rows = list(islice(self._mentions.waiting.scan(after=after), RESCAN_SLICE if due else 0))
        names = {name for name, row in rows if any(admits(row.mention, c) for c in due)}
        if len(rows) == RESCAN_SLICE:
            return {}, names, (_MENTIONS + rows[-1][0]).encode()
        for name, known in due.items():
            self._catalogs.put(name, (known, False))
        return {}, names, None

    def _digest(self, catalog: str) -> int:
        section = self._sections.get("matching", {})
        scopes = section.get("statistics", {}).items()
        own = {scope: counts for scope, counts in scopes if f"{scope}/".startswith(f"{catalog}/")}
        return digest(pack([section | {"statistics": own}, self._sections.get("sources", {})]))
