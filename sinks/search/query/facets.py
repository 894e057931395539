"""Counting hits by the values of a field."""

from collections import Counter, defaultdict

import numpy as np

from processors.text.terms import keyword
from processors.text.tokens import Array
from sinks.search.query.filters import objects_of
from sinks.search.records import Type
from sinks.search.results import FACET_VALUES, FacetValue, merged_values
from sinks.search.snapshot import Snapshot


def facet(snapshot: Snapshot, kind: Type, name: str, documents: Array) -> list[FacetValue]:
    index = snapshot.indexes[kind]
    if name not in index.schema.facets:
        documents, index = objects_of(snapshot, documents), snapshot.indexes["object"]
        documents = documents[documents >= 0]
        if name == "object_id":
            return _objects(snapshot, documents)
    row = index.schema.facets.index(name)
    counts = np.bincount(index.doc_values.codes[row][documents])
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for code in np.flatnonzero(counts).tolist():
        for same, value in {keyword(value): value for value in index.ordinals[row].sets[code]}.items():
            spellings[same][value] += int(counts[code])
    return merged_values(spellings.values())


def _objects(snapshot: Snapshot, objects: Array) -> list[FacetValue]:
    counts = np.bincount(objects)
    objects = np.flatnonzero(counts)
    keys, counts = snapshot.indexes["object"].doc_values.keys[objects], counts[objects]
    most = np.lexsort((keys, -counts))[:FACET_VALUES]
    clusters = snapshot.stored.get("object", keys[most].tolist())
    values = [FacetValue(one.id, count, one.name) for one, count in zip(clusters, counts[most].tolist(), strict=True)]
    return sorted(values, key=lambda one: (-one.count, one.value))
