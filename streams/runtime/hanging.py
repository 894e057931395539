"""Ending a transaction whose marker never reached a partition, or was cut off its log.

The coordinator takes such a transaction for finished, and the partition's readers wait at it for ever. The next marker
from the same producer ends it. So a stage that finds one in its outputs writes a padding message there, and commits.
"""

import logging
import time
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from streams.runtime.reader import Reader
from topics.topic import PADDING_KEY, Form, Message, Topic

log = logging.getLogger(__name__)

_SHUFFLE_SECONDS = 3
_ABORT_SECONDS = 15  # a broker looks for transactions that have timed out every ten seconds


class HangingTransactions:
    """The transactions that were open in a stage's outputs when it took over. Most are others', and soon end."""

    def __init__(self, reader: Reader, outputs: Iterable[Topic[Any]]) -> None:
        self._kafka, forms = reader.kafka, {topic.name: topic.form for topic in outputs}
        timeout = int(self._kafka.client.get("transaction.timeout.ms", 60_000)) / 1000 + _ABORT_SECONDS
        # Outsiders may read the other topics, so those get padding only once no live transaction can be the cause.
        self._open = {
            tp: (offset, time.monotonic() + (_SHUFFLE_SECONDS if forms[tp[0]] is Form.SHUFFLE else timeout))
            for tp, offset in reader.open_transactions(forms).items()
        }

    @property
    def due(self) -> bool:
        return any(time.monotonic() >= deadline for _, deadline in self._open.values())

    def padding(self) -> list[Message]:
        """A message for each partition that is still held up at the same offset after its time."""
        if not self.due:
            return []
        with closing(Reader(self._kafka)) as reader:
            still = reader.open_transactions({topic for topic, _ in self._open})
        held = {tp: entry for tp, entry in self._open.items() if still.get(tp) == entry[0]}
        now = time.monotonic()
        self._open = {tp: entry for tp, entry in held.items() if now < entry[1]}
        overdue = sorted(held.keys() - self._open.keys())
        for topic, partition in overdue:
            log.info("Writing to %s/%d, to end a transaction that may hang there.", topic, partition)
        return [Message(topic, partition, PADDING_KEY, None) for topic, partition in overdue]
