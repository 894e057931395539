"""The documents that a search has found so far, and the page that is cut from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from processors.text.tokens import Array
from sinks.search.cursors import Place, read_cursor, write_cursor
from sinks.search.query.cursors import top
from sinks.search.query.filters import kilometres, objects_of
from sinks.search.results import Found, Request
from sinks.search.snapshot import Snapshot
from sinks.search.understanding.plan import Plan


@dataclass(slots=True)
class Hits:
    documents: Array
    scores: Array
    distances: Array | None = None
    total: int | None = None  # if `documents` are only those that can reach the page

    def __getitem__(self, kept: Array) -> "Hits":
        return Hits(self.documents[kept], self.scores[kept], None if self.distances is None else self.distances[kept])

    def around(self, snapshot: Snapshot, request: Request) -> "Hits":
        """With distances, and without those that are too far or have no place. A review is where its object is."""
        if not request.near:
            return self
        if request.type == "review" and not snapshot.indexes["review"].schema.placed:
            objects = objects_of(snapshot, self.documents)
            distances = np.full(len(objects), np.nan)
            distances[objects >= 0] = kilometres(snapshot.indexes["object"], objects[objects >= 0], request.near)
        else:
            distances = kilometres(snapshot.indexes[request.type], self.documents, request.near)
        return replace(self, distances=distances)[distances <= (request.radius_km or np.inf)]

    def page(self, snapshot: Snapshot, request: Request, values: Array, plan: Plan) -> tuple[Found, list[int]]:
        """The hits with the highest values after the request's cursor, and their positions."""
        index = snapshot.indexes[request.type]
        places, cursor = top(index, self.documents, values, start_of(snapshot, request), request.limit + 1), None
        more, places = len(places) > request.limit, places[: request.limit]
        documents = list(map(self.documents.item, places))
        keys = list(map(index.doc_values.keys.item, documents))
        if more:
            last = Place(values.item(places[-1]), keys[-1], index.doc_values.closed.item(documents[-1]))
            cursor = write_cursor(last, request.fingerprint(), snapshot.rules.name)
        total = len(self.documents) if self.total is None else self.total
        distances: Any = [None] * len(places) if self.distances is None else self.distances[places].tolist()
        records, scores = snapshot.stored.get(request.type, keys), list(map(self.scores.item, places))
        return Found(total, records, scores, cursor, plan, distances), places


def start_of(snapshot: Snapshot, request: Request) -> Place:
    return read_cursor(request.cursor, request.fingerprint(), snapshot.rules.name) if request.cursor else Place()
