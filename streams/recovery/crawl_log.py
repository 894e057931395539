"""The crawls of a prefix, for carrying those that run or are scheduled over to another."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from streams.runtime.changelog import last_input_offsets
from streams.runtime.reader import Reader, TopicPartitionId
from topics.catalogue import CRAWLS, FRONTIER, changelog
from topics.errors import Refused
from topics.internal.crawls import Cancel, CrawlStatus, Start
from topics.kafka.clients import partition_of
from topics.topic import Message, Topic
from topics.validation.fields import iso


class CrawlLog:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._crawls = reader, dict[str, CrawlStatus]()
        # Taken before any status is read, so that no order falls between the two.
        self._read: dict[TopicPartitionId, int] = {
            (FRONTIER.name, p): last_input_offsets(reader, changelog("crawl").name, p).positions.get(FRONTIER.name, 0)
            for p in range(reader.kafka.partitions)
        }

    def crawls(self) -> dict[str, CrawlStatus]:
        """Every crawl by its id, with the starts and cancellations that no worker has read yet."""
        self._crawls |= {key: status for key, status in self._news(CRAWLS) if status}
        for step in self._news(FRONTIER):
            if isinstance(step, Start) and step.crawl not in self._crawls:
                new = CrawlStatus(id=step.crawl, request=step.request, started_at=iso(datetime.now(UTC)))
                self._crawls[step.crawl] = step.status or new
            elif isinstance(step, Cancel) and step.crawl in self._crawls:
                self._crawls[step.crawl] = replace(self._crawls[step.crawl], state="cancelled")
        return self._crawls

    def _news(self, topic: Topic[Any]) -> Iterator[Any]:
        for tp, span in self._reader.spans([topic.name]).items():
            for batch in self._reader.read(tp, range(max(span.start, self._read.get(tp, 0)), span.stop)):
                for message in batch:
                    with suppress(Refused):
                        yield from topic.decode(message)
            self._read[tp] = span.stop


def carry_over(crawls: Iterable[CrawlStatus], target: Mapping[str, CrawlStatus], partitions: int) -> list[Message]:
    """The orders that start the live crawls that the target lacks, and cancel there what has been cancelled here."""
    orders: list[Start | Cancel] = []
    for crawl in crawls:
        if crawl.live and crawl.id not in target:
            orders.append(Start(crawl.id, crawl.request, crawl))
        elif crawl.state == "cancelled" and crawl.id in target and target[crawl.id].live:
            orders.append(Cancel(crawl.id))
    return [Message(FRONTIER.name, partition_of(it.crawl, partitions), None, FRONTIER.encode(it)) for it in orders]
