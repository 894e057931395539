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

GO_FILE = "MOLVA_GO_FILE"
"""The variable that names a file for which a child waits, so that it can do its imports while the broker starts."""

_PR_SET_PDEATHSIG = 1
_STEADY_SECONDS = 30
_QUICK_DEATHS = 5


def wait_for_go() -> None:
    while GO_FILE in os.environ and not Path(os.environ[GO_FILE]).exists():
        time.sleep(0.05)


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    log_file: Path | None = None
    folder: Path | None = None  # its working directory
    niceness: int = 0  # above its parent's
    user: str | None = None  # if not its parent's
    process: "subprocess.Popen[bytes] | None" = None
    started: float = 0
    quick_deaths: int = 0

    def start(self) -> None:
        with (self.log_file or Path(os.devnull)).open("ab") as file:
            output = file if self.log_file else None
            self.process = subprocess.Popen(
                self.command,
                env=os.environ | self.environment,
                cwd=self.folder,
                user=self.user,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=_die_with_parent if _libc else None,
                process_group=0,  # Ctrl-C must reach the parent alone, which stops the broker last
            )
        if self.niceness:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, os.nice(0) + self.niceness)
        self.started = time.monotonic()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def status(self) -> int | None:
        """Its exit status, or minus the signal that ended it."""
        return self.process.poll() if self.process else None

    def last_words(self, lines: int = 12) -> str:
        text = self.log_file.read_text(errors="replace") if self.log_file else ""
        return "\n".join(line[:600] for line in text.splitlines()[-lines:])


def stop_children(children: list[Child], timeout: float | None = 20) -> None:
    """SIGTERM, and SIGKILL after `timeout` seconds. With None, SIGKILL alone."""
    processes = [(child.name, child.process) for child in children if child.process]
    for _, process in processes:
        process.send_signal(signal.SIGKILL if timeout is None else signal.SIGTERM)
    deadline = time.monotonic() + (timeout or 0)
    for name, process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            if timeout:
                log.warning("%s did not stop within %g seconds; killing it", name, timeout)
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

    def revive(self) -> list[int]:
        """Restart the children that have ended, and return their old pids."""
        ended = []
        for child in (child for group in self._groups for child in group):
            if child.process and not child.running:
                lived = time.monotonic() - child.started
                child.quick_deaths = child.quick_deaths + 1 if lived < _STEADY_SECONDS else 0
                if child.quick_deaths >= _QUICK_DEATHS:
                    where = child.log_file or "the lines above"
                    raise MolvaError(f"{child.name} ended {_QUICK_DEATHS} times in a row; see {where}.")
                log.warning("%s ended with status %d; restarting it", child.name, child.process.returncode)
                ended.append(child.process.pid)
                child.start()
                self._note_pids()
        return ended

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
