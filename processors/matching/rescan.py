"""Which objects and mentions a new rule set or release concerns, a slice at a time."""

from itertools import islice

from processors.matching.blocking.index import Index
from processors.matching.catalog import admits, catalog_of
from processors.matching.linking.mentions import Mentions
from processors.rules import RuleSet
from processors.state.table import Tables
from topics.objects import Object
from topics.packing import digest, pack

_SLICE = 1000
_OBJECTS, _MENTIONS = "o", "m"
_REVISION = 1  # raise it when the code would match stored records differently; they are then matched again


class Rescan:
    """A catalog whose own rules are unchanged is passed over, so a run for one country leaves the others alone."""

    def __init__(self, tables: Tables, rules: RuleSet, index: Index, mentions: Mentions) -> None:
        self._sections, self._index, self._mentions = rules.sections, index, mentions
        self._catalogs = tables.records("catalogs", tuple[int, bool])  # a digest of its rules, and whether it is due

    @property
    def outdated(self) -> bool:
        """Whether a catalog was matched under other rules, or by an earlier revision of the code."""
        return any(stamp != self._stamp(name) for name, (stamp, _) in self._catalogs.scan())

    def admit(self, catalogs: set[str]) -> None:
        for name in catalogs:
            if self._catalogs.get(name) is None:
                self._catalogs.put(name, (self._stamp(name), False))

    def slice(self, cursor: bytes) -> tuple[dict[str, Object], set[str], bytes | None]:
        """The records to cluster again, the mentions to link again, and the next cursor."""
        if not cursor:
            for name, (stamp, _) in list(self._catalogs.scan()):
                if stamp != (now := self._stamp(name)):
                    self._catalogs.put(name, (now, True))
        due = {name: stamp for name, (stamp, is_due) in self._catalogs.scan() if is_due}
        phase, after = cursor[:1].decode(), cursor[1:].decode()
        if due and phase != _MENTIONS:
            entries = list(islice(self._index.entries.scan(after=after), _SLICE))
            following = _OBJECTS + entries[-1][0] if len(entries) == _SLICE else _MENTIONS
            return {key: e.record for key, e in entries if catalog_of(e.record) in due}, set(), following.encode()
        rows = list(islice(self._mentions.waiting.scan(after=after), _SLICE if due else 0))
        names = {name for name, row in rows if row.mention.id or any(admits(row.mention, c) for c in due)}
        if len(rows) == _SLICE:
            return {}, names, (_MENTIONS + rows[-1][0]).encode()
        for name, stamp in due.items():
            self._catalogs.put(name, (stamp, False))
        return {}, names, None

    def _stamp(self, catalog: str) -> int:
        section = self._sections.get("matching", {})
        scopes = section.get("statistics", {}).items()
        own = {scope: counts for scope, counts in scopes if f"{scope}/".startswith(f"{catalog}/")}
        return digest(pack([section | {"statistics": own}, self._sections.get("sources", {}), _REVISION]))
