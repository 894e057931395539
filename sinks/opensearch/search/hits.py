"""Asking for one page of hits in an order, and reading it."""

import math
from typing import Any, NamedTuple

from sinks.opensearch.client import Json
from sinks.opensearch.documents.reader import Fetcher, decoded
from sinks.opensearch.indexes import data_of
from sinks.opensearch.search.dictionary import Session
from sinks.opensearch.search.formulas import Formula
from sinks.search.cursors import Place, read_cursor, write_cursor
from sinks.search.records import Type, linked_page
from sinks.search.results import Found, Request
from sinks.search.understanding.plan import Plan
from topics.internal.links import PageSignals
from topics.objects import Cluster
from topics.pages import PageDocument
from topics.reviews import ReviewDocument


class Order(NamedTuple):
    """By a field, by `_score` or by a formula. A document with no value comes last in either direction."""

    by: str | Formula
    falling: bool = True

    @property
    def clause(self) -> Json:
        order = {"order": "desc" if self.falling else "asc"}
        if isinstance(self.by, Formula):
            return {"_script": order | {"type": "number", "script": self.by.script}}
        return {self.by: order}


class Page(NamedTuple):
    found: Found
    keys: list[int]
    values: list[dict[str, float]]  # of the formulas that were asked for
    aggregations: Json


class Pager(NamedTuple):
    session: Session
    fetcher: Fetcher
    generation: str  # the name of the index rules, which a cursor is tied to

    def page(self, request: Request, plan: Plan, body: Json, order: Order, formulas: dict[str, Formula]) -> Page:
        """Hits come in the order and then by key, and closed objects after all others.

        Each formula is evaluated for each hit. That named `kilometres` gives the distances.
        """
        closing, sign = request.type == "object", 1 if order.falling else -1
        body = body | {
            "sort": [*["closed"] * closing, order.clause, "key"],
            "size": request.limit + 1,
            "track_total_hits": True,
            "stored_fields": ["data"],
            "docvalue_fields": ["id"],
            "script_fields": {f"of_{name}": {"script": formula.script} for name, formula in formulas.items()},
        }
        if request.cursor:
            value, key, closed = read_cursor(request.cursor, request.fingerprint(), self.generation)
            body["search_after"] = [*[int(closed)] * closing, _in_json(sign * value), key]
        answer = self.session.search(request.type, body)
        hits, cursor = answer["hits"]["hits"], None
        if len(hits) > request.limit:
            *closed_flag, value, key = (hits := hits[: request.limit])[-1]["sort"]
            last = Place(sign * float(value), key, any(closed_flag))
            cursor = write_cursor(last, request.fingerprint(), self.generation)
        for hit in hits:
            self.fetcher.note(hit)
        values = [{name: hit["fields"][f"of_{name}"][0] for name in formulas} for hit in hits]
        records, scores = [_record(request.type, data_of(hit)) for hit in hits], [hit["_score"] or 0.0 for hit in hits]
        distances = [own.get("kilometres") for own in values]
        found = Found(answer["hits"]["total"]["value"], records, scores, cursor, plan, distances)
        return Page(found, [hit["sort"][-1] for hit in hits], values, answer.get("aggregations", {}))


def _in_json(value: float) -> float | str:
    return value if math.isfinite(value) else "Infinity" if value > 0 else "-Infinity"


def _record(kind: Type, data: str | None) -> Any:
    if kind == "page" and (page := decoded(data, "page", PageDocument)):
        return linked_page(page, decoded(data, "signals", PageSignals))
    return decoded(data, kind, ReviewDocument if kind == "review" else Cluster)
