"""The hits that follow a cursor's place."""

import numpy as np

from processors.text.tokens import Array
from sinks.search.cursors import Place
from sinks.search.index.index import Index
from sinks.search.query.kernels import best


def top(index: Index, documents: Array, values: Array, after: Place, count: int) -> list[int]:
    """The positions of the first `count` documents after a place."""
    keys = index.doc_values.keys
    if index.schema.type != "object":
        return list(best(values, documents, keys, after.value, after.key, count).tolist())
    found, closed = list[int](), index.doc_values.closed[documents]
    for start in (after,) if after.closed else (after, Place(closed=True)):
        if len(found) < count:
            own = np.flatnonzero(closed == start.closed)
            found += own[best(values[own], documents[own], keys, start.value, start.key, count - len(found))].tolist()
    return found
