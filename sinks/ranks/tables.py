"""Seeds, rules and the current generation. Replicas and the rank job both keep these tables."""

from collections.abc import Sequence
from typing import Any, Protocol

from processors.rules import RuleSet
from processors.state.store import Store
from processors.state.table import Tables
from sinks.links.backlinks import NO_LINKS, Checksum
from sinks.ranks.generation import Generation
from sinks.ranks.generations import Generations
from topics.catalogue import RANKS
from topics.internal.links import Seeds
from topics.packing import digest, pack
from topics.topic import Topic

RANK_REVISION = 1
"""Raise it with any change of code or default rules that would rank the same links differently."""

_INPUTS = "inputs"


class RankInputs:
    """The seeds and rules at one moment."""

    def __init__(self, rows: dict[str, dict[str, Any]]) -> None:
        self._rows = rows

    def seeds(self) -> Seeds:
        lists = {key: value["sites"] for key, value in self._rows.items() if key != "rules"}
        trusted = lists.pop("trusted", [])
        return Seeds(trusted, {key.removeprefix("topic/"): sites for key, sites in lists.items()})

    def rules(self) -> RuleSet:
        return RuleSet({"rank": self._rows.get("rules", {})})

    def fingerprint(self, links: Checksum) -> int:
        """A hash of all that ranks depend on. It is the same in every store that holds the same."""
        return digest(pack([RANK_REVISION, links, self._rows]))


class RankReader(Protocol):
    """Any thread may call it."""

    def inputs(self) -> RankInputs: ...
    def generation(self) -> Generation | None: ...

    def is_stale(self, links: Checksum) -> bool:
        """Whether links, seeds or rules have changed since the current generation was computed."""
        generation = self.generation()
        return self.inputs().fingerprint(links) != generation.fingerprint if generation else links != NO_LINKS


class RankTables(RankReader):
    def __init__(self, store: Store, tables: Tables) -> None:
        self._store, self._inputs = store, tables.records(_INPUTS, dict[str, Any])
        self.generations = Generations(store, tables)

    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        if topic is RANKS:
            self.generations.apply(records)
        else:
            for key, value in records:
                self._inputs.put(key, value)

    def generation(self) -> Generation | None:
        return self.generations.current

    def inputs(self) -> RankInputs:
        return RankInputs(dict(Tables(self._store).records(_INPUTS, dict[str, Any]).scan()))
