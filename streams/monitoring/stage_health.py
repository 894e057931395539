"""Telling the log, Prometheus and `molva status` why a stage cannot go on."""

import logging
from collections.abc import Collection
from contextlib import suppress

from streams.monitoring import metrics
from streams.runtime.error_limit import TooManyErrors
from streams.runtime.takeover import InputExpired
from topics.errors import Unavailable
from topics.kafka.notices import report_problem
from topics.settings import KafkaSettings

log = logging.getLogger(__name__)

_PASSING_FAILURES = 2  # a rebalance or a broker's restart causes as many in a row


class StageHealth:
    """Of one stage in one worker."""

    def __init__(self, stage: str, kafka: KafkaSettings) -> None:
        self._stage, self._kafka = stage, kafka
        self._failures, self._too_many_errors = 0, False
        self._cleared = False  # no notice stands for these partitions, also none from their last worker

    def reset(self) -> None:
        """The stage has been given other partitions."""
        self._failures, self._too_many_errors, self._cleared = 0, False, False
        self._set_gauges(None)

    def waits(self, cause: InputExpired | TooManyErrors, partitions: Collection[int]) -> None:
        log.error("%s waits. %s", self._stage, cause, extra={"stage": self._stage})
        self._too_many_errors = isinstance(cause, TooManyErrors)
        self._set_gauges(cause)
        self._report(str(cause), partitions)

    def failed(self, error: Exception, partitions: Collection[int]) -> None:
        log.warning("%s: restoring after a failure: %s", self._stage, error, extra={"stage": self._stage})
        self._failures += 1
        if self._failures > _PASSING_FAILURES:
            self._report(f"It has failed {self._failures} times in a row: {error}", partitions)

    def committed(self, partitions: Collection[int], *, records: bool) -> None:
        """A commit with no records does not show that records can be processed again."""
        self._failures = 0
        if not self._cleared and (records or not self._too_many_errors):
            self._too_many_errors = False
            self._set_gauges(None)
            self._report("", partitions)

    def _set_gauges(self, cause: Exception | None) -> None:
        metrics.BLOCKED.labels(self._stage).set(isinstance(cause, InputExpired))
        metrics.FAILING.labels(self._stage).set(isinstance(cause, TooManyErrors))

    def _report(self, problem: str, partitions: Collection[int]) -> None:
        self._cleared = False
        with suppress(Unavailable):
            report_problem(self._kafka, self._stage, partitions, problem)
            self._cleared = not problem
