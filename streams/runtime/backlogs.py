"""In a bulk load a stage lets those that it feeds in its process catch up, so that results show from the start."""

import threading
import time
from collections.abc import Sequence

from topics.graph import STAGES, Node

_TIMEOUT_SECONDS = 10  # a later stage that is stuck slows the earlier ones, and does not stop them


class Backlogs:
    def __init__(self, stages: Sequence[Node]) -> None:
        """The stages are in the order of the flow."""
        self._fed: dict[str, set[str]] = {}
        for n, stage in reversed(list(enumerate(stages))):
            readers = [later.name for later in stages[n + 1 :] if set(later.reads) & set(stage.writes)]
            self._fed[stage.name] = set(readers).union(*(self._fed[name] for name in readers))
        self._behind: set[str] = set()
        self._waiting_since: dict[str, float] = {}
        self._changed = threading.Condition()

    def note(self, stage: str, *, behind: bool) -> None:
        with self._changed:
            self._waiting_since.pop(stage, None)
            if behind:
                self._behind.add(stage)
            elif stage in self._behind:
                self._behind.remove(stage)
                self._changed.notify_all()

    def gives_way(self, stage: str, seconds: float) -> bool:
        """Wait up to `seconds`, and tell whether to wait on. A stage with no backlog of its own never waits."""
        with self._changed:
            if stage not in self._behind:
                return False
            now, fed = time.monotonic(), self._fed.get(stage, ())
            timeout = self._waiting_since.setdefault(stage, now) + _TIMEOUT_SECONDS - now
            clear = self._changed.wait_for(lambda: self._behind.isdisjoint(fed), min(seconds, timeout))
            return not clear and timeout > seconds


# A crawl goes at the pace of its hosts, which a load of something else must not slow.
backlogs = Backlogs([node for node in STAGES if node.name != "crawl"])
