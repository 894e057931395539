"""One search, from its request to its page of hits."""

from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

from processors.text.tokens import Array
from sinks.search.errors import Deadline
from sinks.search.query.copies import repeat_their_originals
from sinks.search.query.facets import facet
from sinks.search.query.filters import Filter
from sinks.search.query.hits import Hits, start_of
from sinks.search.query.mentions import Mentions
from sinks.search.query.pruning import PruningScorer, worth_pruning
from sinks.search.query.reader import Reader
from sinks.search.query.scoring import NO_HITS, NO_SCORES, Scorer, among
from sinks.search.query.windows import contenders, count_bits
from sinks.search.records import LISTED, PARTIAL
from sinks.search.results import Found, Mentioned, Reason, Request
from sinks.search.snapshot import Snapshot
from sinks.search.understanding.conditions import Condition
from sinks.search.understanding.plan import Plan
from sinks.search.understanding.planner import Planner
from sinks.search.understanding.question import read_question
from sinks.search.understanding.ranking import closed_factor, closeness, rating_factor
from sinks.search.understanding.validation import checked_sort


def search(snapshot: Snapshot, request: Request, deadline: Deadline, head_of: Callable[[str], str] = str) -> Found:
    index = snapshot.indexes[request.type]
    pieces, conditions, wordless, least = read_question(index.schema, request, head_of)
    reader, objects = Reader(index, snapshot.postings, least, deadline), request.type == "object"
    reviews = Reader(snapshot.indexes["review"], snapshot.postings, LISTED, deadline) if objects else None
    planner = Planner(reader, snapshot.synonyms, request.correct, names=objects, mentions=reviews)

    def run(plan: Plan) -> Found:
        return _Execution(snapshot, request, conditions, plan, reader, reviews).run(wordless and not plan.clauses)

    return planner.search(pieces, run, lambda found: found.total > 0)


class _Execution:
    def __init__(
        self,
        snapshot: Snapshot,
        request: Request,
        conditions: list[Condition],
        plan: Plan,
        reader: Reader,
        reviews: Reader | None,
    ) -> None:
        self._snapshot, self._request, self._plan, self._clauses = snapshot, request, plan, plan.clauses
        self._index, self._reader, self._scorer = reader.index, reader, Scorer(reader)
        self._scored = any(clause.role != "not" for clause in plan.clauses)
        self._sort = checked_sort(snapshot.rules, request, self._scored)
        self._filter = Filter(snapshot, request.type, conditions)
        self._chosen = self._filter.take_out(request.facets)
        self._mentions = Mentions(self._scorer, Scorer(reviews), plan.clauses) if reviews and self._scored else None
        # A partial copy needs a word of its own, so a listing has none.
        self._least = LISTED if reader.least == PARTIAL and not self._scored else reader.least

    def run(self, hopeless: bool) -> Found:
        """`hopeless` is for a text with no word, such as "?!", which nothing matches."""
        snapshot, request = self._snapshot, self._request
        hits = Hits(NO_HITS, NO_SCORES) if hopeless else self._first_hits() or self._all_hits()
        hits, facets = hits.around(snapshot, request), {}
        # A field's own choice does not narrow its facet, or its other values would all count 0.
        passing = {name: own.keep(hits.documents) for name, own in self._chosen.items()}
        for name in request.facets:
            others = [flags for other, flags in passing.items() if other != name]
            counted = hits.documents[reduce(np.logical_and, others)] if others else hits.documents
            facets[name] = facet(snapshot, request.type, name, counted)
        if passing:
            hits = hits[reduce(np.logical_and, passing.values())]
        self._reader.deadline.check()

        factors = list(self._multiply(hits)) if self._scored else []
        found, places = hits.page(snapshot, request, self._sort_values(hits), self._plan)
        if not (facets or request.explain or self._mentions):
            return found
        documents = hits.documents[places]
        reasons = self._explain(documents, [(name, own[places]) for name, own in factors]) if request.explain else None
        return found._replace(reasons=reasons, facets=facets, mentions=self._mentioned(documents))

    def _first_hits(self) -> Hits | None:
        """The total and the candidates for the page alone, where that is possible and pays."""
        request, index = self._request, self._index
        if request.facets or request.near or request.type == "object":
            return None
        after, count = start_of(self._snapshot, request), request.limit + 1
        if self._scored and self._sort == "score" and worth_pruning(self._reader, self._clauses):
            pruning = PruningScorer(self._reader, self._clauses)
            total, documents, scores = pruning.top(self._filter.bits(self._least), after[:2], count)
            return Hits(documents, scores, total=total)
        if self._sort != "score" and not (self._clauses or self._filter.narrowing):
            name, sign = self._sort.removeprefix("-"), 1 if self._sort.startswith("-") else -1
            documents = np.empty(total := count_bits(bits := self._filter.bits(self._least)), np.int64)
            found = contenders(bits, index.highest(name, sign), index.column(name), sign, after.value, count, documents)
            return Hits(documents[:found], np.zeros(found), total=total)
        return None

    def _all_hits(self) -> Hits:
        scorer, clauses = self._scorer, self._clauses
        if self._scored:
            hits = self._with_mentions(Hits(*scorer.match(clauses)))
            if self._filter:
                hits = hits[np.flatnonzero(self._filter.keep(hits.documents))]
        else:
            documents = self._filter.documents(self._least)
            hits = Hits(documents, np.zeros(len(documents)))
        for clause in clauses:
            if clause.role == "not":
                hits = hits[~scorer.holds(clause, hits.documents)]
        if self._least == PARTIAL and (copies := self._index.states[hits.documents] == PARTIAL).any():
            copies[copies] = repeat_their_originals(scorer, clauses, hits.documents[copies])
            hits = hits[~copies]
        return hits

    def _with_mentions(self, hits: Hits) -> Hits:
        if not (mentions := self._mentions) or not len(mentions.objects):
            return hits
        more = mentions.objects[~among(mentions.objects, hits.documents)]
        documents = np.concatenate([hits.documents, more])
        hits = Hits(documents, np.concatenate([hits.scores, self._scorer.score(self._clauses, more)]))
        hits = hits[documents.argsort(kind="stable")]
        hits.scores[hits.documents.searchsorted(mentions.objects)] += mentions.scores
        return hits

    def _multiply(self, hits: Hits) -> Iterator[tuple[str, Array]]:
        """Multiply the scores by each factor in turn."""
        for name, factors in self._factors(hits):
            hits.scores *= factors
            yield name, factors

    def _factors(self, hits: Hits) -> Iterator[tuple[str, Array]]:
        yield from self._scorer.boosts(hits.documents)
        if hits.distances is not None:
            yield "distance", closeness(hits.distances)
        if self._request.type == "object":
            if hits.distances is not None:
                yield "rating", rating_factor(self._index.rating("rating.score")[hits.documents])
            if (closed := self._index.doc_values.closed[hits.documents]).any():
                yield "closed", np.where(closed, closed_factor(hits.scores[~closed], hits.scores[closed]), 1)

    def _sort_values(self, hits: Hits) -> Array:
        """Sort keys, of which the highest comes first. A document with no value comes last in either direction."""
        if self._sort == "score":
            return hits.scores
        if self._sort == "distance" and hits.distances is not None:
            return -hits.distances
        index, name = self._index, self._sort.removeprefix("-")
        by_rating = index.schema.fields[name].source == "rating.average"  # or one five-star review would lead
        values = (index.rating("rating.score") if by_rating else index.column(name)).take(hits.documents)
        if not self._sort.startswith("-"):
            np.negative(values, out=values)
        ranked: Array = np.fmax(values, -np.inf, out=values)
        return ranked

    def _explain(self, documents: Array, factors: list[tuple[str, Array]]) -> list[list[Reason]]:
        reasons = self._scorer.explain(self._clauses, documents)
        for n, own in enumerate(reasons):
            own += self._mentions.explain(documents.item(n)) if self._mentions else ()
            for name, values in factors:
                if (factor := values.item(n)) != 1:
                    own.append(Reason(name, "boost", sum(reason.score for reason in own) * (factor - 1), factor))
        return reasons

    def _mentioned(self, documents: Array) -> list[Mentioned | None] | None:
        if not self._mentions:
            return None
        found, stored = map(self._mentions.best_review, documents.tolist()), self._snapshot.stored
        return [one and Mentioned(one[0], stored.get("review", [one[1]])[0]) for one in found]
