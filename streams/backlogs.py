"""In a bulk load a stage lets the later stages of its process catch up, so that results show from the start."""

import threading
from collections.abc import Sequence

from topics.graph import STAGES

_PATIENCE_SECONDS = 10  # a later stage that is stuck slows the earlier ones, and does not stop them


class Backlogs:
    def __init__(self, order: Sequence[str]) -> None:
        self._later = {stage: set(order[n + 1 :]) for n, stage in enumerate(order)}
        self._behind: set[str] = set()
        self._changed = threading.Condition()

    def note(self, stage: str, *, behind: bool) -> None:
        with self._changed:
            if behind:
                self._behind.add(stage)
            elif stage in self._behind:
                self._behind.remove(stage)
                self._changed.notify_all()

    def give_way(self, stage: str) -> None:
        """Only a stage with a backlog of its own waits, so a trickle of events is never held up."""
        with self._changed:
            if stage in self._behind:
                self._changed.wait_for(lambda: self._behind.isdisjoint(self._later.get(stage, ())), _PATIENCE_SECONDS)


backlogs = Backlogs([node.name for node in STAGES])
