"""Applying batches to a feed, and knowing when OpenSearch has acknowledged all of one."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from sinks.opensearch.bulk import BulkWriter
from sinks.opensearch.client import Connection
from sinks.opensearch.feed import Update
from sinks.opensearch.feeds import FEEDS
from sinks.opensearch.indexes import Indexes
from streams.runtime.dead_letters import Bisection
from streams.runtime.error_limit import ErrorLimit
from streams.runtime.sink_task import count_batch
from topics.graph import Node
from topics.topic import Message, Topic

C = TypeVar("C")

_UPDATES_AT_ONCE = 1000  # so that OpenSearch indexes some of a batch while the rest is analysed


class _Updates(Topic[Any]):
    """A topic whose records keep their messages, from which their versions come."""

    def decode(self, message: Message) -> Sequence[Update]:
        return [Update(key, value, message) for key, value in super().decode(message)]


class _Written(NamedTuple, Generic[C]):
    requests: list[Future[list[bool]]]
    bisection: Bisection
    checkpoint: C


class FeedTask(Generic[C]):
    """After any failure it must be closed, since the feed counts on the writes that it has submitted."""

    def __init__(
        self,
        node: Node,
        connection: Connection,
        indexes: Indexes,
        send_to_dead_letters: Callable[[list[Message]], object],
        limit: ErrorLimit | None = None,
    ) -> None:
        self._topics, self._send, self._limit = {topic.name: topic for topic in node.reads}, send_to_dead_letters, limit
        self._node = replace(node, reads=tuple(_Updates(t.name, t.form, t.model) for t in node.reads))
        self._writer = BulkWriter(connection)
        self.feed = FEEDS[node.name](connection, indexes, self._writer)
        self._unacknowledged: deque[_Written[C]] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._unacknowledged)

    def start(self, messages: Sequence[Message], checkpoint: C) -> None:
        """Begin to write a batch. acknowledged() gives its checkpoint back once all of it is in OpenSearch."""
        (bisection := Bisection(self._node, self._limit)).run(messages, self._apply)
        self._unacknowledged.append(_Written(self._writer.take_submitted(), bisection, checkpoint))

    def acknowledged(self, *, leaving: int = 0) -> Iterator[C]:
        """Wait for the batches in their order, all but the last few. Raises Unavailable."""
        while len(self._unacknowledged) > leaving:
            requests, bisection, checkpoint = self._unacknowledged.popleft()
            for request in requests:
                request.result()
            if bisection.letters:
                self._send(list(bisection.messages()))
            count_batch(self._node, bisection)
            yield checkpoint

    def close(self) -> None:
        self._writer.close()

    def _apply(self, topic: Topic[Any], updates: Sequence[Update]) -> None:
        last = {update.key: n for n, update in enumerate(updates)}
        newest = map(updates.__getitem__, sorted(last.values()))
        while some := list(islice(newest, _UPDATES_AT_ONCE)):
            self.feed.apply(self._topics[topic.name], some)
