"""Child processes that are restarted when they die, and never outlive their parent."""

import ctypes
import json
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from topics.errors import MolvaError

log = logging.getLogger(__name__)

_PR_SET_PDEATHSIG = 1
_STEADY_SECONDS = 30
_QUICK_DEATHS = 5


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    log_file: Path | None = None
    process: "subprocess.Popen[bytes] | None" = None
    started: float = 0
    quick_deaths: int = 0

    def start(self) -> None:
        with (self.log_file or Path(os.devnull)).open("ab") as file:
            output = file if self.log_file else None
            self.process = subprocess.Popen(
                self.command,
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=_die_with_parent if _libc else None,
                process_group=0,  # Ctrl-C must reach the parent alone, which stops the broker last
            )
        self.started = time.monotonic()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None


def stop_children(children: list[Child], patience: float = 20) -> None:
    processes = [child.process for child in children if child.process]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + patience
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline - time.monotonic()))
        process.kill()
        process.wait()


class Supervisor:
    """Use it from the main thread, to whose life Linux ties the children's."""

    def __init__(self, pid_file: Path) -> None:
        self._pid_file = pid_file
        self._groups: list[list[Child]] = []
        self._end_leftovers()

    def start(self, *children: Child) -> None:
        """Start a group. Groups stop in the reverse order."""
        self._groups.append(list(children))
        for child in children:
            child.start()
        self._note_pids()

    def revive(self) -> None:
        for child in (child for group in self._groups for child in group):
            if child.process and not child.running:
                lived = time.monotonic() - child.started
                child.quick_deaths = child.quick_deaths + 1 if lived < _STEADY_SECONDS else 0
                if child.quick_deaths >= _QUICK_DEATHS:
                    where = child.log_file or "the lines above"
                    raise MolvaError(f"{child.name} ended {_QUICK_DEATHS} times in a row; see {where}.")
                log.warning("%s ended with status %d; restarting it", child.name, child.process.returncode)
                child.start()
                self._note_pids()

    def stop(self) -> None:
        while self._groups:
            stop_children(self._groups.pop())
        self._pid_file.unlink(missing_ok=True)

    def _note_pids(self) -> None:
        pids = {}
        for child in (child for group in self._groups for child in group):
            with suppress(psutil.Error):
                if child.process:
                    pids[child.name] = [child.process.pid, psutil.Process(child.process.pid).create_time()]
        self._pid_file.write_text(json.dumps(pids))

    def _end_leftovers(self) -> None:
        """Outside Linux, children survive a `kill -9` of their parent. The start time guards against a reused pid."""
        with suppress(FileNotFoundError, ValueError):
            for pid, created in json.loads(self._pid_file.read_text()).values():
                with suppress(psutil.Error):
                    if (process := psutil.Process(pid)).create_time() == created:
                        process.kill()
                        process.wait(2)


_libc = ctypes.CDLL(None) if sys.platform == "linux" else None


def _die_with_parent() -> None:
    if _libc:
        _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
