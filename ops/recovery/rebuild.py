"""Recomputing everything under a second prefix, while the first goes on serving."""

import time
from collections.abc import Callable
from itertools import chain

from ops.recovery.truth import in_chunks, open_truth
from topics.errors import Unavailable
from topics.publisher import Publisher
from topics.settings import KafkaSettings


def copy_truth(
    old: KafkaSettings, new: KafkaSettings, caught_up: Callable[[int], None], *, follow: bool, scratch: str | None
) -> None:
    """Send the old prefix's records to the new one; with `follow`, also those that come later, for ever."""
    publisher = Publisher(new, timeout=120)
    with open_truth(old, scratch) as truth:

        def copy() -> int:
            sent = 0
            # Unread events are copied too, so it does not matter whether the old workers still run.
            for changes, messages in in_chunks(chain(truth.changes(), truth.unread()), new.partitions):
                publisher.send(messages)
                sent += len(changes)
            return sent

        try:
            caught_up(copy())
            while follow:
                time.sleep(1)
                copy()
        except Unavailable as error:
            raise Unavailable(f"{error} Run the same command with --merge to go on.") from None
