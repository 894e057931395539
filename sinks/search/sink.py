"""An inverted index with BM25."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from processors.text.terms import terms
from sinks.sink import Sink
from topics.catalogue import CLUSTERS
from topics.objects import Cluster
from topics.reviews import ReviewDocument
from topics.topic import Topic

_K1, _B = 1.2, 0.75


class SearchSink(Sink):
    def apply(self, topic: Topic[Any], records: Sequence[tuple[str, Any]]) -> None:
        indexed = self.tables.records("terms", dict[str, int])
        postings = self.tables.records("postings", tuple[int, int])
        totals = self.tables.records("totals", tuple[int, int])
        for key, document in dict(records).items():
            kind, record_id = ("object", key) if topic is CLUSTERS else key.split(":", 1)
            old, new = indexed.get(f"{kind}:{record_id}") or {}, Counter(terms(_text(document)))
            if old == new:
                continue
            for term in old.keys() - new.keys():
                postings.put(f"{kind}:{term}\0{record_id}", None)
            length = new.total()
            for term, count in new.items():
                postings.put(f"{kind}:{term}\0{record_id}", (count, length))
            indexed.put(f"{kind}:{record_id}", dict(new) or None)
            documents, words = totals.get(kind) or (0, 0)
            totals.put(kind, (documents + bool(new) - bool(old), words + length - sum(old.values())))

    def search(self, kind: str, query: str) -> list[tuple[str, float]]:
        """Every match with its score, the best first."""
        view, scores = self.store.view(), defaultdict[str, float](float)
        documents, words = view.records("totals", tuple[int, int]).get(kind) or (0, 0)
        for term in sorted(set(terms(query))):
            found = list(view.records("postings", tuple[int, int]).scan(f"{kind}:{term}\0"))
            rarity = math.log(1 + (documents - len(found) + 0.5) / (len(found) + 0.5))
            for key, (count, length) in found:
                norm = _K1 * (1 - _B + _B * length * documents / words)
                scores[key.partition("\0")[2]] += rarity * count * (_K1 + 1) / (count + norm)
        return sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))


def _text(document: Any) -> str:
    if isinstance(document, Cluster):
        fields = [document.name, document.address, document.city, *document.category]
    elif document is None or document.duplicate_of:
        fields = []
    elif isinstance(document, ReviewDocument):
        fields = [document.title, document.text, document.pros, document.cons] if document.status == "published" else []
    else:
        fields = [document.title, document.text]
    return " ".join(filter(None, fields))


SINK = SearchSink
