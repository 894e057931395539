"""Applying a batch to a sink. Both runners are built on it."""

from collections.abc import Callable, Sequence
from typing import Any

from sinks.sink import Sink
from streams import metrics
from streams.error_limit import ErrorLimit
from streams.isolation import Decode, Isolation
from topics.graph import Node
from topics.topic import Message, Topic


def apply_batch(
    node: Node,
    sink: Sink,
    messages: Sequence[Message],
    mark: dict[str, Any] | None,
    bury: Callable[[list[Message]], object],
    decode: Decode = Topic.decode,
    limit: ErrorLimit | None = None,
) -> None:
    """The mark is stored last, so a crash can only make a sink see records again, which does it no harm."""

    def attempt(topic: Topic[Any], records: Sequence[Any]) -> None:
        try:
            sink.apply(topic, records)
            sink.commit()
        except Exception:
            sink.discard()
            raise

    isolation = Isolation(node, decode, limit)
    isolation.run(messages, attempt)
    if isolation.letters:
        bury(list(isolation.messages()))
    sink.commit(mark)
    metrics.EVENTS_IN.labels(node.name).inc(isolation.count)
    for letter in isolation.letters:
        metrics.DEAD_LETTERS.labels(node.name, letter.reason).inc()
