"""Counts the votes on this partition's clusters, and publishes each cluster's rating."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from processors.ratings.totals import ClusterTotals, Totals
from processors.state.slices import RESCAN_SLICE
from streams.stage import Context, RowChange, Stage
from topics.catalogue import RATINGS
from topics.internal.requests import Request
from topics.packing import unpack_optional
from topics.ratings import Vote
from topics.topic import Topic


class Ratings(Stage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._votes, self._totals = context.tables.table("votes"), ClusterTotals(context.tables)  # votes by review

    def process(self, topic: Topic[Any], records: Sequence[Request]) -> None:
        votes = {request.id.encode(): request.body for request in records}
        stored = self._votes.get_many(list(votes))
        self._votes.writes.update(votes)
        self._publish(self._count(zip(stored, votes.values(), strict=True)).items())

    def rescan(self, cursor: bytes) -> bytes | None:
        rows = list(islice(self._totals.rows.scan(after=cursor.decode()), RESCAN_SLICE))
        self._publish(rows)
        return rows[-1][0].encode() if len(rows) == RESCAN_SLICE else None

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        if table == "votes":
            self._count((row.old, row.new) for row in rows)

    def _count(self, rows: Iterable[tuple[bytes | None, bytes | None]]) -> dict[str, Totals | None]:
        return self._totals.move((unpack_optional(old, Vote), unpack_optional(new, Vote)) for old, new in rows)

    def _publish(self, totals: Iterable[tuple[str, Totals | None]]) -> None:
        for head, own in totals:
            self.context.send(RATINGS, head, own.rating(head) if own else None)


STAGE = Ratings
