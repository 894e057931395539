"""The latest change of every document, in the order in which this replica saw them."""

from collections.abc import Iterator

import msgspec

from processors.table import Tables


class Changed(msgspec.Struct):
    type: str
    id: str
    deleted: bool
    position: int  # microseconds since 1970, made unique


class Changes:
    def __init__(self, tables: Tables) -> None:
        self._log = tables.records("changes", Changed)
        self._latest = tables.records("changed", int)

    def note(self, kind: str, key: str, deleted: bool, now: int) -> None:
        position = max(now, (self._latest.get("") or 0) + 1)
        if last := self._latest.get(f"{kind}:{key}"):
            self._log.put(f"{kind}:{last:016x}", None)
        self._log.put(f"{kind}:{position:016x}", Changed(kind, key, deleted, position))
        self._latest.put(f"{kind}:{key}", position)
        self._latest.put("", position)

    def since(self, kind: str, position: int) -> Iterator[Changed]:
        return (change for _, change in self._log.scan(f"{kind}:", f"{kind}:{position:016x}"))
