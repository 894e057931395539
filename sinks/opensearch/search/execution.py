"""Running one plan of a search."""

import numpy as np

from sinks.opensearch.client import Json
from sinks.opensearch.indexes import all_of, any_of, none_of, term, terms
from sinks.opensearch.search import formulas
from sinks.opensearch.search.copies import without_repeats
from sinks.opensearch.search.dictionary import Words, at_least
from sinks.opensearch.search.explaining import explain
from sinks.opensearch.search.facets import facet
from sinks.opensearch.search.fields import number_field, rating_field
from sinks.opensearch.search.filters import filters_of
from sinks.opensearch.search.formulas import Formula
from sinks.opensearch.search.hits import Order, Page, Pager
from sinks.opensearch.search.mentions import Mentions
from sinks.opensearch.search.scoring import Addend, Scorer, room_beside
from sinks.search.records import LISTED, PARTIAL
from sinks.search.results import Found, Reason, Request
from sinks.search.rules import IndexRules
from sinks.search.understanding.plan import Plan
from sinks.search.understanding.question import Question
from sinks.search.understanding.ranking import closed_factor
from sinks.search.understanding.validation import checked_sort


class Execution:
    """`reviews` are the words of the reviews, in a search for objects."""

    def __init__(
        self, rules: IndexRules, request: Request, question: Question, plan: Plan, words: Words, reviews: Words | None
    ) -> None:
        self._request, self._plan, self._schema, self._session = request, plan, words.schema, words.session
        clauses, scorer = plan.clauses, Scorer(words, plan.clauses)
        self._scorer, self._scored = scorer, any(clause.role != "not" for clause in clauses)
        self._sort = checked_sort(rules, request, self._scored)
        # A partial copy needs a word of its own, so a listing has none.
        least = LISTED if words.least == PARTIAL and not self._scored else words.least
        banned = [clause for clause in clauses if clause.role == "not"]
        kept = [at_least(least), *([none_of(scorer.matching(banned))] if banned else [])]
        found = [scorer.hits(clauses)] if self._scored or (question.wordless and not clauses) else []
        self._filters = filters_of(self._session, rules, request, question.conditions, all_of(*found, *kept))
        self._mentions = Mentions(scorer, reviews, clauses, self._filters.always) if reviews and self._scored else None
        if self._mentions and self._mentions.reasons:
            found = [any_of([*found, terms("key", list(self._mentions.reasons))])]
        self._hits = [*found, *kept, *self._filters.always]
        if least == PARTIAL:
            self._hits.append(without_repeats(scorer, clauses, all_of(*self._hits)))

    def run(self, pager: Pager) -> Found:
        request, chosen, kilometres = self._request, self._filters.chosen, self._filters.kilometres
        filters, factors = [*self._hits, *chosen.values()], self._factors() if self._scored else {}
        addends = self._scorer.addends(self._plan.clauses, room_beside(filters) - 1)
        wanted = ({"kilometres": kilometres} if kilometres else {}) | (factors if request.explain else {})
        page = pager.page(request, self._plan, self._body(filters, addends, factors), self._order(), wanted)
        closed = self._closed_factors(page)
        return page.found._replace(
            scores=[score * factor for score, factor in zip(page.found.scores, closed, strict=True)],
            reasons=self._explain(page, addends, list(factors), closed) if request.explain else None,
            facets={name: facet(self._session, self._schema, name, self._counted(name)) for name in request.facets},
            mentions=self._mentions.best_reviews(page.keys) if self._mentions else None,
        )

    def _body(self, filters: list[Json], addends: list[Addend], factors: dict[str, Formula]) -> Json:
        if not self._scored:
            return {"query": all_of(*filters)}
        scoring = list(map(self._scorer.scoring, addends))
        if self._mentions and (reasons := self._mentions.reasons):
            added = formulas.looked_up("key", {key: sum(one.score for one in own) for key, own in reasons.items()})
            scoring.append({"script_score": {"query": terms("key", list(reasons)), "script": added.script}})
        query: Json = {"bool": {"filter": filters, "should": scoring}}
        if factors:
            product = formulas.SCORE
            for factor in factors.values():
                product = product.times(factor)
            query = {"script_score": {"query": query, "script": product.script}}
        body = {"query": query, "track_scores": True}
        if self._request.type == "object":
            scores = {"scores": {"stats": {"script": "_score"}}}
            body["aggs"] = {
                name: {"filter": term("closed", n), "aggs": scores} for n, name in enumerate(("open", "closed"))
            }
        return body

    def _factors(self) -> dict[str, Formula]:
        schema = self._schema
        factors = {name: formulas.boost(number_field(schema, name), weight) for name, weight in schema.boosts.items()}
        if kilometres := self._filters.kilometres:
            factors["distance"] = formulas.closeness(kilometres)
            if schema.type == "object":
                factors["rating"] = formulas.rating_factor()
        return factors

    def _order(self) -> Order:
        if self._sort == "score":
            return Order("_score")
        if self._sort == "distance" and self._filters.kilometres:
            return Order(self._filters.kilometres, falling=False)
        name = self._sort.removeprefix("-")
        by_rating = self._schema.fields[name].source == "rating.average"  # or one five-star review would lead
        return Order(
            rating_field("rating.score") if by_rating else number_field(self._schema, name), self._sort != name
        )

    def _closed_factors(self, page: Page) -> list[float]:
        if not page.aggregations or not (highest := page.aggregations["closed"]["scores"]["max"]):
            return [1] * len(page.keys)
        lowest = page.aggregations["open"]["scores"]["min"]
        factor = float(closed_factor(np.array([] if lowest is None else [lowest]), np.array([highest])))
        return [factor if cluster.closed else 1 for cluster in page.found.records]

    def _counted(self, facet_name: str) -> Json:
        return all_of(*self._hits, *(query for name, query in self._filters.chosen.items() if name != facet_name))

    def _explain(
        self, page: Page, addends: list[Addend], factors: list[str], closed: list[float]
    ) -> list[list[Reason]]:
        reasons = explain(self._scorer, addends, page.keys, page.found.records)
        for own, key, values, last in zip(reasons, page.keys, page.values, closed, strict=True):
            own += self._mentions.reasons.get(key, ()) if self._mentions else ()
            for name, factor in (*((name, values[name]) for name in factors), ("closed", last)):
                if factor != 1:
                    own.append(Reason(name, "boost", sum(reason.score for reason in own) * (factor - 1), factor))
        return reasons
