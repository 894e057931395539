"""The cap on dead letters that are Molva's own fault, so that a faulty release cannot discard a whole stream."""

from collections import defaultdict, deque
from collections.abc import Mapping

WINDOW = 200  # the latest records of one topic that are looked at, or a whole batch if that is larger
LEAST = 50  # different records must have failed, so that one bad event stops nothing however often it is sent


class TooManyErrors(Exception):
    """The batch must not be committed. The stage waits, and tries it again."""


class ErrorLimit:
    """One for each stage or sink of a process."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._recent: dict[str, deque[int | None]] = defaultdict(lambda: deque(maxlen=WINDOW))

    def admit(self, topic: str, count: int, failed: Mapping[int, int], cause: str) -> None:
        """Count a batch of records, or raise. `failed` has a digest of each that failed, by its index in the batch."""
        recent = self._recent[topic]
        outcomes = list(map(failed.get, range(count))) if failed else [None] * min(count, WINDOW)
        if failed:
            window = [*recent, *outcomes][-max(WINDOW, count) :]
            different = len(set(window) - {None})
            if different >= LEAST and different > self._share * len(window):
                raise TooManyErrors(
                    f"Molva failed on {different} of the last {len(window)} records of {topic} ({cause}), which is "
                    "over worker.max_error_share. They wait in Kafka for a release that can process them."
                )
        recent.extend(outcomes)
