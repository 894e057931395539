"""Comparing the answers of two systems."""

import heapq
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

from processors.urls import site_of
from topics.packing import digest, pack

Key = tuple[str, str]
"""A table, and the id of a row in it."""

_LISTINGS = ("reviews", "pages", "objects", "cluster-ratings", "links")
_SEARCHED = {"reviews": ("review", "text"), "objects": ("object", "name")}  # pages also match by their anchors
_PROBES = 100
_WORD = re.compile(r"[^\W\d_]{3,20}")


class Answers(Protocol):
    def get(self, path: str, /, **query: object) -> Any: ...
    def items(self, path: str, /) -> Iterator[dict[str, Any]]: ...


class Difference(NamedTuple):
    what: str
    stamp: int  # of both sides, to tell whether a later look finds the same
    distance: int = 0  # between two counts


class Comparison:
    """Every row of every listing, and the indexes by a sample of counts. The sample stays the same between runs."""

    def __init__(self, expected: Answers, live: Answers) -> None:
        self._expected, self._live = expected, live
        self._probes: dict[str, list[str]] = {}
        self.compared = Counter[str]()

    def run(self) -> dict[Key, Difference]:
        self.compared.clear()
        found: dict[Key, Difference] = {}
        for table in _LISTINGS:
            sample = _Sample()
            for key, expected, live in self._pairs(table):
                self.compared[table] += 1
                sample.offer(expected or live)
                if expected != live:
                    found[table, key] = Difference(_describe(expected, live), digest(pack([expected, live])))
            self._choose_probes(table, sample.rows)
        for table, probes in self._probes.items():
            for probe in probes:
                self.compared[table] += 1
                due, given = _count(self._expected, table, probe), _count(self._live, table, probe)
                if due != given:
                    what = f"counts {given} and should count {due}"
                    found[table, probe] = Difference(what, digest(pack([due, given])), abs(due - given))
        return found

    def _pairs(self, table: str) -> Iterator[tuple[str, Any, Any]]:
        def rows(side: int, system: Answers) -> Iterator[tuple[str, int, Any]]:
            listed = system.items(f"/v1/{table}")
            if table == "links":
                listed = ({"id": key, "links": list(own)} for key, own in groupby(listed, itemgetter("source")))
            return ((row["id"], side, row) for row in listed)

        # Code points sort as their UTF-8 does, which is the order of the listings.
        merged = heapq.merge(rows(0, self._expected), rows(1, self._live), key=lambda row: row[:2])
        for key, both in groupby(merged, key=lambda row: row[0]):
            sides = {side: row for _, side, row in both}
            yield key, sides.get(0), sides.get(1)

    def _choose_probes(self, table: str, rows: list[Any]) -> None:
        if table in _SEARCHED:
            kind, field = _SEARCHED[table]
            words = (max(_WORD.findall(row[field] or ""), key=len, default="").lower() for row in rows)
            self._probes.setdefault(f"{kind} search", sorted(set(words) - {""}))
        elif table == "links":
            sites = {site_of(link["target"]) for row in rows for link in row["links"][:1]}
            self._probes.setdefault("backlinks", sorted(sites))


class _Sample:
    """A reservoir. It is not seeded, so that runs on different days cover different rows."""

    def __init__(self) -> None:
        self.rows: list[Any] = []
        self._seen = 0

    def offer(self, row: Any) -> None:
        self._seen += 1
        if len(self.rows) < _PROBES:
            self.rows.append(row)
        elif (slot := random.randrange(self._seen)) < _PROBES:
            self.rows[slot] = row


def _count(system: Answers, table: str, probe: str) -> int:
    """A search must depend on the records of its own type alone, each of which moves the count by one at most.

    So it takes no corrections, and does not find objects by their reviews.
    """
    if table == "backlinks":
        return int(system.get("/v1/backlinks", site=probe, limit=1)["total"])
    kind = table.partition(" ")[0]
    words = f"name:{probe}" if kind == "object" else probe
    return int(system.get("/v1/search", q=words, type=kind, correct="false", limit=1)["total"])


def _describe(expected: Any, live: Any) -> str:
    if expected is None or live is None:
        return "is missing" if live is None else "should not exist"
    fields = [name for name in expected | live if expected.get(name) != live.get(name)]
    return "; ".join(f"{name} is {live.get(name)!r:.80} and should be {expected.get(name)!r:.80}" for name in fields)
