"""Measuring one side of a benchmark."""

import importlib.util
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from topics.errors import MolvaError

T = TypeVar("T")


@dataclass
class Cost:
    cpu: float = 0
    wall: float = 0
    peak_mb: float = 0

    def figures(self, side: str) -> dict[str, float]:
        return {f"{side}_cpu_s": self.cpu, f"{side}_wall_s": self.wall, f"{side}_peak_mb": self.peak_mb}


@contextmanager
def measure(cost: Cost | None = None) -> Iterator[Cost]:
    """Add a block's time, in all threads, to a cost. The peak is that of the whole process, so use isolated()."""
    cost, cpu, wall = cost or Cost(), time.process_time(), time.perf_counter()
    yield cost
    cost.cpu += time.process_time() - cpu
    cost.wall += time.perf_counter() - wall
    cost.peak_mb = peak_mb()


def isolated(function: Callable[..., T], *arguments: object) -> T:
    """Call a module-level function in a fresh process, so that one side's memory does not count for the other."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def require(*packages: str) -> None:
    if missing := [name for name in packages if not importlib.util.find_spec(name)]:
        raise MolvaError(f"This benchmark's peer needs {', '.join(missing)}: install '.[bench]', or pass --no-peer.")


def agree(condition: bool, what: str) -> None:
    if not condition:
        raise MolvaError(f"The benchmark's answers are wrong: {what}.")


def peak_mb(pid: int | str = "self") -> float:
    if sys.platform == "linux":  # getrusage() would include the parent's peak from before exec
        with Path(f"/proc/{pid}/status").open() as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def megabytes(folder: Path) -> float:
    """On disk. A file may vanish meanwhile, and Kafka's indexes are mostly holes."""
    blocks = 0
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):
            blocks += file.stat().st_blocks
    return blocks / 2048
