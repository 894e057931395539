"""Molva's side of the search benchmark: the sink as the service runs it, with its default rules."""

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from msgspec.structs import replace

from ops.bench.harness.measure import measure, megabytes
from ops.bench.search.work import Query, Side, Turns, ask, batches, milliseconds
from sinks.documents.sink import DocumentSink
from sinks.search.errors import Deadline
from sinks.search.index import generation
from sinks.search.query.search import search
from sinks.search.results import Request
from sinks.search.understanding.conditions import Condition
from sinks.search.warmup import prepare_to_serve
from sinks.sink import Sink, open_store
from streams.allocator import collect_seldom
from topics.catalogue import DOCUMENTS
from topics.reviews import ReviewDocument
from topics.settings import Settings

_EDIT_BATCHES, _EDITS = 200, 10


def settings_for(folder: Path) -> Settings:
    """Those that `molva up` in this folder gives its query service."""
    return Settings({"storage": {"data": str(folder / "serve")}})


def feed(sink: Sink, batch: Sequence[ReviewDocument]) -> None:
    sink.apply(DOCUMENTS, [(f"review:{review.id}", review) for review in batch])
    sink.commit()
    sink.maintain()


def run(work: Path, folder: Path, queries: dict[str, list[Query]], turns: Turns) -> Side:
    settings = settings_for(folder)
    sink = DocumentSink(open_store("documents", settings), settings)
    prepare_to_serve()
    collect_seldom()
    with measure() as cost:
        for batch in batches(work, cost):
            feed(sink, batch)
        _rest(sink)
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

    answers, disk = ask(answer, queries, turns), megabytes(sink.store.path)
    figures = {"disk_mb": disk, "edit_batch_ms": _edit_batch_ms(sink)}
    sink.close()
    return Side(cost, figures, answers)


def _rest(sink: DocumentSink) -> None:
    """Run the merges that follow a backlog, without the wait for it to end."""
    with patch.object(generation, "QUIET_SECONDS", 0):
        while sink.maintain():
            pass


def _edit_batch_ms(sink: DocumentSink) -> float:
    """The median CPU time in which a small batch of edits is stored and searchable. It must not grow with the index."""
    stored = [review for _, review in islice(sink.read().reviews.scan(), _EDIT_BATCHES * _EDITS)]
    seconds = []
    for start in range(0, len(stored), _EDITS):
        edits = [(f"review:{one.id}", replace(one, helpful=1)) for one in stored[start : start + _EDITS]]
        began = time.thread_time()
        sink.apply(DOCUMENTS, edits)
        sink.commit()
        seconds.append(time.thread_time() - began)
        sink.maintain()
    return milliseconds(seconds)["p50_ms"]
