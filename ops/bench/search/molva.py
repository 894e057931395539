"""Molva's side of the search benchmark: the sink as the service runs it, with its default rules."""

import time
from collections.abc import Sequence
from pathlib import Path

from ops.bench.harness.measure import Cost, measure, megabytes
from ops.bench.search.work import Answers, Query, Turns, ask, batches
from sinks.documents.sink import DocumentSink
from sinks.search.index.generation import BACKLOG_PATIENCE, QUIET_SECONDS
from sinks.search.query.errors import Deadline
from sinks.search.query.filters import Condition
from sinks.search.query.search import Request, search
from sinks.search.warmup import warm_up
from sinks.sink import Sink, open_store
from topics.catalogue import DOCUMENTS
from topics.reviews import ReviewDocument
from topics.settings import Settings


def settings_for(folder: Path) -> Settings:
    """Those that `molva up` in this folder gives its query service."""
    return Settings({"storage": {"data": str(folder / "serve")}})


def feed(sink: Sink, batch: Sequence[ReviewDocument]) -> None:
    sink.apply(DOCUMENTS, [(f"review:{review.id}", review) for review in batch])
    sink.commit()
    sink.maintain()


def run(
    work: Path, folder: Path, queries: dict[str, list[Query]], turns: Turns
) -> tuple[Cost, float, dict[str, Answers]]:
    settings = settings_for(folder)
    sink = DocumentSink(open_store("documents", settings), settings)
    warm_up()
    with measure() as cost:
        for batch in batches(work, cost):
            feed(sink, batch)
        time.sleep(QUIET_SECONDS * BACKLOG_PATIENCE)  # so that the merges which follow a backlog are paid for here
        while sink.maintain():
            pass
        sink.store.db.flush()

    def answer(query: Query) -> int:
        conditions = [
            Condition(field, False, value)
            for field, value in (("source", query.source), ("object_id", query.object_id))
            if value
        ]
        if query.least_rating:
            conditions.append(Condition("rating", False, low=query.least_rating))
        return search(sink.search.read(), Request("review", query.text, conditions), Deadline(60)).total

    answers = ask(answer, queries, turns)
    sink.close()
    return cost, megabytes(sink.store.path), answers
