"""Finding objects by what their published reviews say: a search of the reviews, aggregated by object."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sinks.opensearch.client import Json
from sinks.opensearch.documents.reader import decoded
from sinks.opensearch.indexes import all_of, any_of, data_of, term, terms
from sinks.opensearch.search.dictionary import Words
from sinks.opensearch.search.joins import rows
from sinks.opensearch.search.scoring import Scorer, room_beside
from sinks.search.records import LISTED
from sinks.search.results import Mentioned, Reason
from sinks.search.understanding.plan import Clause
from sinks.search.understanding.ranking import (
    CONFIRMED_WEIGHT,
    MENTION_WEIGHT,
    mention_strength,
    sought_in_reviews,
    words_needed,
)
from topics.reviews import ReviewDocument

MOST_OBJECTS = 10_000
"""Of those that reviews mention, the ones with the best-matching reviews are considered."""


class _Said(NamedTuple):
    reviews: int
    score: float  # the sum over those reviews
    clauses: list[bool]


class Mentions:
    """A review counts if it has the words of the query that its object's own fields lack, or most of a long query's."""

    def __init__(self, objects: Scorer, words: Words, clauses: Sequence[Clause], allowed: Sequence[Json]) -> None:
        """`allowed` are the search's filters on objects."""
        self._session, self._clauses = words.session, sought_in_reviews(clauses)
        self._reviews = Scorer(words, [clause for clause in self._clauses if clause.fields is None])
        self._sought = [clause for clause in self._clauses if clause.fields is None and self._reviews.finds(clause)]
        self._saying = [self._reviews.matching([c] if c in self._sought else []) for c in self._clauses]
        self._counted = [term("state", LISTED), self._reviews.matching(self._sought)]
        self.reasons: dict[int, list[Reason]] = {}  # by the key of each object that was found
        if not self._sought or not (said := self._candidates(allowed)):
            return
        about = [objects.matching([clause]) for clause in self._clauses]
        found = rows(
            self._session, "object", all_of(terms("key", list(said)), *allowed), ["key", "rated_reviews"], about
        )
        own = {row.values[0]: row for row in found or ()}
        if len(self._clauses) > 1:
            self._counted += [terms("parent", list(own)), self._covering({k: row.matches for k, row in own.items()})]
            said = self._aggregate()[0]
        keys, worth = [key for key in said if key in own], sum(map(self._reviews.worth, self._sought))
        evidence = np.array([said[key].score / worth for key in keys])
        strengths = mention_strength(evidence, np.array([own[key].values[1] for key in keys])).tolist()
        idfs = [objects.worth(clause) / clause.weight for clause in self._clauses]
        self._said = said
        for key, strength in zip(keys, strengths, strict=True):
            self.reasons[key], reviews = [], {"reviews": said[key].reviews}
            for clause, idf, says, has in zip(self._clauses, idfs, said[key].clauses, own[key].matches, strict=True):
                if says:
                    weight = clause.weight * strength * (CONFIRMED_WEIGHT if has else MENTION_WEIGHT)
                    reason = Reason(clause.variants[0].text, "mention", weight * idf, weight, idf, fields=reviews)
                    self.reasons[key].append(reason)

    def best_reviews(self, keys: Sequence[int]) -> list[Mentioned | None]:
        if not (found := [key for key in keys if key in self.reasons]):
            return [None] * len(keys)
        body = {"query": self._query(terms("parent", found)), "sort": ["_score", "key"], "size": len(found)}
        body |= {"collapse": {"field": "parent"}, "stored_fields": ["data"], "track_total_hits": False}
        hits = self._session.search("review", body)["hits"]["hits"]
        best = {hit["fields"]["parent"][0]: decoded(data_of(hit), "review", ReviewDocument) for hit in hits}
        return [Mentioned(self._said[key].reviews, review) if (review := best.get(key)) else None for key in keys]

    def _candidates(self, allowed: Sequence[Json]) -> dict[int, _Said]:
        """If the reviews mention too many objects, those that the filters leave out must not take the places."""
        said, whole = self._aggregate()
        if not whole and allowed and (found := rows(self._session, "object", all_of(*allowed), ["key"])) is not None:
            self._counted.append(terms("parent", [row.values[0] for row in found]))
            return self._aggregate()[0]
        return said

    def _covering(self, own: dict[int, list[bool]]) -> Json:
        covered = [
            any_of([saying, terms("parent", [key for key, matches in own.items() if matches[n]])])
            for n, saying in enumerate(self._saying)
        ]
        if must := [query for query, clause in zip(covered, self._clauses, strict=True) if clause.role == "must"]:
            return all_of(*must)
        return {"bool": {"should": covered, "minimum_should_match": words_needed(len(covered))}}

    def _query(self, *more: Json) -> Json:
        filters = [*self._counted, *more]
        addends = self._reviews.addends(self._sought, room_beside(self._counted) - 1, prefixes=False)
        return {"bool": {"filter": filters, "should": list(map(self._reviews.scoring, addends))}}

    def _aggregate(self) -> tuple[dict[int, _Said], bool]:
        """What the reviews that count say of each object, and whether that is all objects."""
        parts: Json = {str(n): {"filter": saying} for n, saying in enumerate(self._saying)}
        parts["scores"] = {"stats": {"script": "_score"}}
        by_object = {"field": "parent", "size": MOST_OBJECTS, "order": [{"scores.max": "desc"}, {"_key": "asc"}]}
        aggregations = {"objects": {"terms": by_object, "aggs": parts}}
        body = {"query": self._query(), "size": 0, "track_total_hits": False, "aggs": aggregations}
        found, clauses = self._session.search("review", body)["aggregations"]["objects"], range(len(self._saying))
        said = {
            one["key"]: _Said(one["doc_count"], one["scores"]["sum"], [one[str(n)]["doc_count"] > 0 for n in clauses])
            for one in found["buckets"]
        }
        return said, not found["sum_other_doc_count"]
