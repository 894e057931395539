"""Several sinks of a process read the same messages at nearly the same time, and need decode them only once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from topics.graph import Node
from topics.topic import Message, Topic

_MESSAGES, _LARGEST_BYTES = 8192, 4096


class SharedDecoding:
    """Its readers must not change a record. It needs no lock: a race only decodes a message again."""

    def __init__(self, readers: Iterable[Node]) -> None:
        self._readers = Counter(topic.name for node in readers for topic in node.reads)
        self._kept: dict[tuple[str, int, int], tuple[Sequence[Any], int]] = {}  # with the number of readers to come

    def __call__(self, topic: Topic[Any], message: Message) -> Sequence[Any]:
        tp = message.topic, message.partition, message.offset
        kept = self._kept.pop(tp, None)
        records, readers = kept or (topic.decode(message), self._readers[message.topic])
        if readers > 1 and len(message.value or b"") <= _LARGEST_BYTES:
            if len(self._kept) >= _MESSAGES:  # a reader is far from the others
                self._kept.clear()
            self._kept[tp] = records, readers - 1
        return records
