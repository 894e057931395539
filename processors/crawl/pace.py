"""Per-host rate limiting. Times are seconds on any monotonic clock."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

MAX_PAUSE = 24 * 3600
_MAX_BACKOFF = 30
_SLOW = 1.0  # seconds to an answer, above which a host gets one connection


@dataclass
class Pace:
    """A host that slows down or fails is given fewer connections and longer gaps, until it recovers."""

    delay: float
    max_connections: int
    crawl_delay: float = 0
    latency: float = _SLOW  # a moving average
    failures: int = 0  # in a row
    _answers: int = 0
    _started: float = float("-inf")
    _paused_until: float = float("-inf")

    @property
    def connections(self) -> int:
        return 1 if self.failures or self.crawl_delay or self.latency >= _SLOW else self.max_connections

    @property
    def ready_at(self) -> float:
        gap = max(self.delay, min(self.crawl_delay, MAX_PAUSE), self.latency / self.connections if self._answers else 0)
        return max(self._started + gap, self._paused_until)

    def start(self, now: float) -> None:
        self._started = now

    def answered(self, now: float, seconds: float) -> None:
        self.latency = 0.7 * self.latency + 0.3 * seconds if self._answers else seconds
        self._answers, self.failures = self._answers + 1, 0
        if seconds >= _SLOW:  # pause for half of the response time
            self._paused_until = max(self._paused_until, now + seconds / 2)

    def failed(self, now: float, retry_after: float = 0) -> None:
        self.failures += 1
        backoff = min(max(self.delay, 0.05) * 2 ** min(self.failures, 20), _MAX_BACKOFF)
        self._paused_until = max(self._paused_until, now + max(backoff, min(retry_after, MAX_PAUSE)))


def retry_after(header: str | None, now: datetime) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    with suppress(ValueError, OverflowError):
        if header and header.strip().isdecimal():
            return float(header)
        moment = parsedate_to_datetime(header or "")
        return max(0, ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - now).total_seconds())
    return 0
