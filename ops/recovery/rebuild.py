"""Recomputing everything under a second prefix, while the first goes on serving."""

import time
from collections.abc import Callable
from contextlib import closing
from itertools import chain

from ops.recovery.snapshot import open_snapshot
from streams.recovery.crawl_log import CrawlLog, carry_over
from streams.recovery.replay import in_chunks
from streams.runtime.reader import Reader
from topics.errors import Unavailable
from topics.kafka.publisher import Publisher
from topics.settings import KafkaSettings


def copy_records(
    old: KafkaSettings, new: KafkaSettings, caught_up: Callable[[int], None], *, follow: bool, scratch: str | None
) -> None:
    """Send the old prefix's records and live crawls to the new one; with `follow`, also later ones, for ever."""
    publisher = Publisher(new, timeout=120)
    with open_snapshot(old, scratch) as snapshot, closing(Reader(old)) as here, closing(Reader(new)) as there:
        crawls, carried = CrawlLog(here), CrawlLog(there)

        def copy() -> int:
            sent = 0
            # Unread events are copied too, so it does not matter whether the old workers still run.
            for changes, messages in in_chunks(chain(snapshot.changes(), snapshot.unread()), new.partitions):
                publisher.send(messages)
                sent += len(changes)
            publisher.send(carry_over(crawls.crawls().values(), carried.crawls(), new.partitions))
            return sent

        try:
            caught_up(copy())
            while follow:
                time.sleep(1)
                copy()
        except Unavailable as error:
            raise Unavailable(f"{error} Run the same command with --merge to go on.") from None
