"""One search, from its request to its page of hits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from processors.text.terms import keyword
from processors.text.tokens import Array
from sinks.search.index.doc_values import LISTED, UNLISTED
from sinks.search.index.index import Index
from sinks.search.query.cursors import START, read_cursor, write_cursor
from sinks.search.query.errors import BadParameter, Deadline
from sinks.search.query.filters import Condition, Filter, kilometres
from sinks.search.query.kernels import best
from sinks.search.query.pruning import PruningScorer, worth_pruning
from sinks.search.query.scoring import NO_HITS, Reason, Scorer
from sinks.search.query.syntax import Clause, parse
from sinks.search.query.windows import contenders, count_bits, members
from sinks.search.records import Type
from sinks.search.rules import Schema
from sinks.search.snapshot import Snapshot
from topics.packing import digest, pack

FACET_VALUES = 100


class Request(NamedTuple):
    type: Type
    text: str = ""
    conditions: Sequence[Condition] = ()
    match_all: bool = False
    any_status: bool = False
    near: tuple[float, float] | None = None
    radius_km: float | None = None
    sort: str | None = None
    # What follows may change from page to page.
    limit: int = 10
    cursor: str | None = None
    facets: Sequence[str] = ()
    explain: bool = False
    published_only: bool = False  # whatever the conditions on `status` say

    def fingerprint(self) -> int:
        return digest(pack(self[: self._fields.index("limit")]))


class FacetValue(msgspec.Struct):
    value: str
    count: int


class Found(NamedTuple):
    total: int
    records: list[Any]
    scores: list[float]
    distances: list[float] | None
    reasons: list[list[Reason]] | None
    facets: dict[str, list[FacetValue]]
    next: str | None
    clauses: list[Clause]


def search(snapshot: Snapshot, request: Request, deadline: Deadline, head_of: Callable[[str], str] = str) -> Found:
    """`head_of` gives the cluster of an object's id, so that a filter may name any member."""
    index = snapshot.indexes[request.type]
    clauses, conditions = parse(request.text, index.schema, request.match_all)
    wordless = not clauses and not conditions and bool(request.text.strip())  # as is "?!", which nothing matches
    least = UNLISTED if request.any_status else LISTED
    conditions += request.conditions
    for n, one in enumerate(conditions):
        if one.field == "object_id":
            conditions[n] = one._replace(value=head_of(one.value))
        elif one.field == "status" and not one.negated:
            least = UNLISTED
    if request.published_only:
        least = LISTED
    roles = {clause.role for clause in clauses}
    scored = bool(roles - {"not"})
    sort = _check(index.schema, request, scored)
    after = read_cursor(request.cursor, request.fingerprint(), snapshot.rules.name) if request.cursor else START

    scorer, wanted = Scorer(index, snapshot.postings, least, deadline), Filter(index, snapshot.postings, conditions)
    total, first_suffice = None, not (request.facets or request.near)
    if first_suffice and scored and sort == "score" and worth_pruning(index, clauses):
        pruning = PruningScorer(index, snapshot.postings, least, deadline, clauses)
        total, documents, scores = pruning.top(wanted.bits(least), after, request.limit + 1)
    elif first_suffice and sort != "score" and not (clauses or wordless or wanted.narrowing):
        total, documents = _leading(index, wanted.bits(least), sort, after[0], request.limit + 1)
        scores = np.zeros(len(documents))
    else:
        if scored:
            documents, scores = scorer.match(clauses)
            if conditions:
                kept: Array = np.flatnonzero(wanted.keep(documents, np.ones(len(documents), np.bool_)))
                documents, scores = documents[kept], scores[kept]
        else:
            documents = NO_HITS if wordless else _filtered(index, wanted, least)
            scores = np.zeros(len(documents))
        if "not" in roles:
            kept = ~scorer.excluded(clauses)[documents]
            documents, scores = documents[kept], scores[kept]
    distances = None
    if request.near:
        distances = kilometres(index, documents, request.near)
        kept = distances <= (request.radius_km or np.inf)
        documents, scores, distances = documents[kept], scores[kept], distances[kept]
    deadline.check()

    values = scores if sort == "score" else _sort_values(index, sort, documents, distances)
    places = best(values, documents, index.doc_values.keys, *after, request.limit + 1).tolist()
    more, places = len(places) > request.limit, places[: request.limit]
    keys = list(map(index.doc_values.keys.item, map(documents.item, places)))
    return Found(
        len(documents) if total is None else total,
        snapshot.stored.get(request.type, keys),
        list(map(scores.item, places)),
        None if distances is None else distances[places].tolist(),
        scorer.explain(clauses, documents[places]) if request.explain else None,
        {name: _facet(index, name, documents) for name in request.facets},
        write_cursor(values[places[-1]], keys[-1], request.fingerprint(), snapshot.rules.name) if more else None,
        clauses,
    )


def _check(schema: Schema, request: Request, scored: bool) -> str:
    """Reject parameters that the index rules do not support, and return the sort order."""
    for name in request.facets:
        if name not in schema.facets:
            raise BadParameter("facets", f"there is no facet {name[:40]!r}; there are {', '.join(schema.facets)}")
    if request.near and not {"lat", "lon"} <= set(schema.numbers):
        raise BadParameter("near", f"a {schema.type} has no lat and lon in the index")
    if request.radius_km and not request.near:
        raise BadParameter("radius_km", "needs near")
    if request.sort == "distance" and not request.near:
        raise BadParameter("sort", "distance needs near")
    if not request.sort:
        first_sortable = next((f"-{name}" for name in schema.named("sort")), "score")
        return "score" if scored else "distance" if request.near else first_sortable
    if request.sort not in ("score", "distance") and request.sort.removeprefix("-") not in schema.named("sort"):
        known = ", ".join(["score", "distance", *schema.named("sort")])
        raise BadParameter("sort", f"cannot sort by {request.sort[:40]!r}; there are {known}")
    return request.sort


def _filtered(index: Index, wanted: Filter, least: int) -> Array:
    if (documents := wanted.narrow()) is None:
        documents = np.empty(len(index.states), np.int64)
        return documents[: members(wanted.bits(least), documents)]
    kept: Array = documents[wanted.keep(documents, index.states[documents] >= least)]
    return kept


def _leading(index: Index, bits: Array, sort: str, after: float, count: int) -> tuple[int, Array]:
    """For a sorted listing: the number of documents in `bits`, and candidates for the top `count` after a cursor."""
    name, sign = sort.removeprefix("-"), 1 if sort.startswith("-") else -1
    documents = np.empty(total := count_bits(bits), np.int64)
    found = contenders(bits, index.highest(name, sign), index.column(name), sign, after, count, documents)
    return total, documents[:found]


def _sort_values(index: Index, sort: str, documents: Array, distances: Array | None) -> Array:
    """Sort keys, of which the highest comes first. A document with no value comes last in either direction."""
    if sort == "distance" and distances is not None:
        return -distances
    values = index.column(sort.removeprefix("-")).take(documents)
    if not sort.startswith("-"):
        np.negative(values, out=values)
    ranked: Array = np.fmax(values, -np.inf, out=values)
    return ranked


def _facet(index: Index, name: str, documents: Array) -> list[FacetValue]:
    """Count a facet's values. Spellings that filters treat as equal are merged under the most common one."""
    row = index.schema.facets.index(name)
    counts = np.bincount(index.doc_values.codes[row][documents])
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for code in np.flatnonzero(counts).tolist():
        for same, value in {keyword(value): value for value in index.ordinals[row].sets[code]}.items():
            spellings[same][value] += int(counts[code])
    values = [FacetValue(min(s, key=lambda value: (-s[value], value)), s.total()) for s in spellings.values()]
    return sorted(values, key=lambda one: (-one.count, one.value))[:FACET_VALUES]
