"""Clusters by the beginnings of the words in their names."""

from itertools import islice

from processors.state.table import Tables
from processors.text.terms import folded_words, keyword
from topics.objects import Cluster

_STARTS, _LETTERS = 8, 80
_SCANNED, _CANDIDATES = 20_000, 500


class NamePrefixes:
    """A name has a row for each of its first words, keyed by the name from that word on."""

    def __init__(self, tables: Tables) -> None:
        self._rows = tables.records("names", tuple[int, str, str])  # which word of the name, the kind and the city

    def move(self, old: Cluster | None, new: Cluster | None) -> None:
        for cluster in filter(None, (old, new)):
            words, scope = folded_words(cluster.name), (keyword(cluster.kind), keyword(cluster.city or ""))
            for start in reversed(range(min(len(words), _STARTS))):
                key = f"{' '.join(words[start:])[:_LETTERS]}\0{cluster.id}"
                self._rows.put(key, (start, *scope) if cluster is new else None)

    def starting(self, text: str, kind: str, city: str) -> dict[str, bool]:
        """Heads whose name has the text at the start of a word, and for each whether that is its first word."""
        if not (typed := " ".join(folded_words(text))[:_LETTERS]):
            return {}
        found: dict[str, bool] = {}
        kind, city = keyword(kind), keyword(city)
        for key, (start, own_kind, own_city) in islice(self._rows.scan(typed), _SCANNED):
            if kind in ("", own_kind) and city in ("", own_city):
                head = key.partition("\0")[2]
                found[head] = found.get(head) or not start
                if len(found) == _CANDIDATES:
                    break
        return found
