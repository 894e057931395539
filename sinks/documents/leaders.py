"""Rated clusters in the order of their scores, by category and by city."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from processors.table import Tables
from processors.text.terms import keyword, term_id
from sinks.documents.ratings import Rating
from topics.objects import Cluster

_CATEGORIES = 16


class Leaders:
    """A cluster is listed by category and city, by each alone and by neither. Its row holds its kind."""

    def __init__(self, tables: Tables) -> None:
        self._rows = tables.records("leaders", str)

    def move(self, old: tuple[Cluster | None, Rating], new: tuple[Cluster | None, Rating]) -> None:
        for (cluster, rating), stays in ((old, False), (new, True)):
            if cluster and rating.score is not None:
                place = f"{99_999 - round(rating.score * 10_000):05}{cluster.id}"
                for category, city in product({"", *cluster.category[:_CATEGORIES]}, {"", cluster.city or ""}):
                    self._rows.put(_board(category, city) + place, keyword(cluster.kind) if stays else None)

    def best(self, kind: str, category: str, city: str, after: str | None) -> Iterator[tuple[str, str]]:
        """Heads from the best down, each with its place, after which a later call can go on."""
        board, kind = _board(category, city), keyword(kind)
        for key, own_kind in self._rows.scan(board, after and board + after):
            if kind in ("", own_kind):
                yield key[len(board) + 5 :], key[len(board) :]


@lru_cache(maxsize=20_000)
def _board(category: str, city: str) -> str:
    return f"{term_id(keyword(category) + chr(0) + keyword(city)):016x}"
