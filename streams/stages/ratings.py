"""Rules on the ballots of this partition's clusters, and publishes each cluster's rating and incidents."""

from collections.abc import Sequence
from typing import Any

from processors.quality.rules import QualityRules
from processors.ratings.poll import Outcome, Poll
from processors.state.slices import RESCAN_SLICE
from streams.stage import Context, RowChange, Stage
from topics.catalogue import INCIDENTS, RATINGS
from topics.internal.requests import Request
from topics.internal.votes import Ballot
from topics.packing import unpack_optional
from topics.topic import Topic


class Ratings(Stage):
    subjects = ("quality",)
    revision = 1
    data_folders = ("quality",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._poll = Poll(context.tables, context.rules.get(QualityRules).object_burst)

    def process(self, topic: Topic[Any], records: Sequence[Request]) -> None:
        self._publish(self._poll.update({request.id: unpack_optional(request.body, Ballot) for request in records}))

    def failed(self, record: Any) -> None:
        if isinstance(record, Request) and record.role == "vote":
            self.context.notify("review", record.id, "vote", None)

    def rescan(self, cursor: bytes) -> bytes | None:
        outcome, heads = self._poll.rescan(cursor.decode(), RESCAN_SLICE)
        self._publish(outcome)
        return heads[-1].encode() if len(heads) == RESCAN_SLICE else None

    def reindex(self, table: str, rows: Sequence[RowChange]) -> None:
        if table == Poll.ENTRIES:
            self._poll.reindex(rows)

    def _publish(self, outcome: Outcome) -> None:
        for review, ruling in outcome.rulings.items():
            self.context.notify("review", review, "vote", ruling)
        for head, totals in outcome.totals.items():
            self.context.send(RATINGS, head, totals.rating(head) if totals else None)
        for key, incident in outcome.incidents.items():
            self.context.send(INCIDENTS, key, incident)


STAGE = Ratings
