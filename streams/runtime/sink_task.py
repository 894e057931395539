"""Applying a batch to a sink, for the poll loop on Kafka and for the in-process runner."""

from collections.abc import Callable, Sequence
from typing import Any

from sinks.sink import Sink
from streams.monitoring import metrics
from streams.runtime.dead_letters import Bisection
from streams.runtime.error_limit import ErrorLimit
from topics.graph import Node
from topics.topic import Message, Topic


def apply_batch(
    node: Node,
    sink: Sink,
    messages: Sequence[Message],
    checkpoint: dict[str, Any] | None,
    send_to_dead_letters: Callable[[list[Message]], object],
    limit: ErrorLimit | None = None,
) -> None:
    """The checkpoint is stored last, so a crash can only make a sink see records again, which does it no harm."""

    def attempt(topic: Topic[Any], records: Sequence[Any]) -> None:
        try:
            sink.apply(topic, records)
            sink.commit()
        except Exception:
            sink.discard()
            raise

    bisection = Bisection(node, limit)
    bisection.run(messages, attempt)
    if bisection.letters:
        send_to_dead_letters(list(bisection.messages()))
    sink.commit(checkpoint)
    count_batch(node, bisection)


def count_batch(node: Node, bisection: Bisection) -> None:
    """Call it once a sink's batch is stored."""
    metrics.EVENTS_IN.labels(node.name).inc(bisection.count)
    for letter in bisection.letters:
        metrics.DEAD_LETTERS.labels(node.name, letter.reason).inc()
