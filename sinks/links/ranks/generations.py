"""Which generation serves, and how the next takes its place."""

import logging
import shutil
import threading
import traceback
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from processors.state.disk import sync
from sinks.links import metrics
from sinks.links.ranks.generation import Generation
from sinks.links.view import LinkView
from topics.errors import Unavailable

log = logging.getLogger(__name__)


class Generations:
    """A generation is built under another name, and serves once its folder is renamed to its number."""

    def __init__(self, folder: Path, read: Callable[[], LinkView]) -> None:
        self._folder, self._read = folder, read
        self._building, self.closed = threading.Lock(), False
        self.current: Generation | None = None
        if numbers := [int(path.name) for path in folder.glob("*") if path.name.isdigit()]:
            try:
                self._serve(folder / str(max(numbers)))
            except Exception as error:  # ranks can be computed again, and backlinks need none
                log.warning("The ranks in %s cannot be read and will be computed again: %s", folder, error)
                shutil.rmtree(folder)

    def is_stale(self) -> bool:
        view = self._read()
        return view.stamp() != self.current.inputs if self.current else view.tally.manifest.batches > 0

    def refresh(self) -> Generation:
        """Build the next generation, unless nothing has changed since the last. Any thread may call it."""
        from sinks.links.ranks.building import build  # SciPy is slow to load

        with self._building:
            self._tick()
            if self.current and not self.is_stale():
                return self.current
            scratch, number = self._folder / "next", self.current.summary.generation + 1 if self.current else 1
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir(parents=True)
                build(self._read(), scratch, self.current, self._tick)
                for path in (*scratch.iterdir(), scratch):
                    sync(path)
                shutil.rmtree(self._folder / str(number), ignore_errors=True)
                folder = scratch.rename(self._folder / str(number))
                sync(self._folder)
                generation = self._serve(folder)
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # they hold the whole graph, and keep RocksDB open
                if isinstance(error, OSError):
                    raise Unavailable(f"A rank generation cannot be written to {self._folder}: {error}") from error
                raise
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
            for warning in generation.summary.warnings[:20]:
                log.warning("%s", warning)
            return generation

    def close(self) -> None:
        """Abandon a build that is under way."""
        self.closed = True
        with self._building:
            pass

    def _tick(self) -> None:
        if self.closed:
            raise Unavailable("The service is stopping.")

    def _serve(self, folder: Path) -> Generation:
        self.current = generation = Generation(folder)
        metrics.SECONDS.set(generation.summary.seconds)
        metrics.BUILT_AT.set(datetime.fromisoformat(generation.summary.built_at).timestamp())
        for other in self._folder.iterdir():
            if other != folder:
                shutil.rmtree(other, ignore_errors=True)
        return generation
