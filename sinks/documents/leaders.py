"""Rated clusters in the order of their scores, by category and by city."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import msgspec

from processors.state.table import Tables
from processors.text.terms import keyword, term_id
from topics.objects import Cluster
from topics.packing import pack

_CATEGORIES = 16


class BoardFields(msgspec.Struct, gc=False):
    """The fields of a stored cluster that decide which boards list it. Decoding skips the rest."""

    id: str
    kind: str
    category: tuple[str, ...] = ()
    city: str | None = None


class Leaderboards:
    """A cluster is on a board for its category and city, for each alone, and on the board of all clusters.

    A row's key is the board, the inverted score and the head, so a scan gives the best first. Its value is the kind.
    """

    def __init__(self, tables: Tables) -> None:
        self._rows = tables.records("leaders", str)

    def move(self, cluster: Cluster | BoardFields, old: float | None, new: float | None) -> None:
        """Move a cluster from its old score to its new one. None stands for not being listed."""
        boards, writes = _boards(tuple(cluster.category[:_CATEGORIES]), cluster.city or ""), self._rows.table.writes
        for score, row in ((old, None), (new, pack(keyword(cluster.kind)))):
            if score is not None:
                place = f"{99_999 - round(score * 10_000):05}{cluster.id}".encode()
                for board in boards:
                    writes[board + place] = row

    def best(self, kind: str, category: str, city: str, after: str | None) -> Iterator[tuple[str, str]]:
        """Heads from the best down, each with a cursor that a later call can pass as `after`."""
        board, kind = _board(category, city), keyword(kind)
        for key, own_kind in self._rows.scan(board, after and board + after):
            if kind in ("", own_kind):
                yield key[len(board) + 5 :], key[len(board) :]


@lru_cache(maxsize=20_000)
def _boards(categories: tuple[str, ...], city: str) -> list[bytes]:
    return [_board(*both).encode() for both in product({"", *categories}, {"", city})]


def _board(category: str, city: str) -> str:
    return f"{term_id(keyword(category) + chr(0) + keyword(city)):016x}"
