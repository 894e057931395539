"""A running `molva up`, and what its processes cost."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

from ops.bench.harness.measure import megabytes, peak_mb
from ops.broker.local import LocalBroker
from ops.client import Client
from ops.local.claims import free_port
from ops.local.supervisor import stop_children
from ops.settings import UpSettings, load_settings
from topics.errors import MolvaError


class System(Client):
    def __init__(self, data: Path, port: int) -> None:
        super().__init__(f"http://127.0.0.1:{port}")
        self._data = data
        self.seconds_to_ready = 0.0

    def processes(self) -> dict[str, psutil.Process]:
        pids = json.loads((self._data / "pids.json").read_text())
        return {name: psutil.Process(pid) for name, (pid, _) in pids.items()}

    def cpu(self) -> dict[str, float]:
        """The CPU-seconds of each process so far, with those of its children."""
        seconds = dict.fromkeys(processes := self.processes(), 0.0)
        for name, process in processes.items():
            for one in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    seconds[name] += sum(one.cpu_times()[:4])
        return seconds

    def cpu_since(self, before: dict[str, float]) -> dict[str, float]:
        return {name: seconds - before[name] for name, seconds in self.cpu().items()}

    def rest(self, timeout: int = 120) -> None:
        """Wait for compactions and the like to end."""
        for _ in range(timeout):
            before = self.cpu()
            time.sleep(1)
            if sum(self.cpu_since(before).values()) < 0.3:
                return

    def disk_mb(self) -> dict[str, float]:
        """The size of each process's data directory."""
        return {name: megabytes(self._data / name) for name in self.processes()}

    def memory_mb(self) -> dict[str, float]:
        return {name: process.memory_info().rss / 2**20 for name, process in self.processes().items()}

    def peak_mb(self) -> dict[str, float]:
        """Outside Linux, the present size."""
        if sys.platform != "linux":
            return self.memory_mb()
        return {name: peak_mb(process.pid) for name, process in self.processes().items()}


def by_stage(client: Client, metric: str) -> dict[str, float]:
    """The values of a metric that has the label `stage`."""
    families = text_string_to_metric_families(client.get("/metrics"))
    return {s.labels["stage"]: s.value for family in families for s in family.samples if s.name == metric}


@contextmanager
def local_broker(folder: Path, properties: dict[str, str] | None = None) -> Iterator[str]:
    """Run a Kafka broker, and give its address."""
    broker = LocalBroker(folder, load_settings().get(UpSettings), properties)
    broker.child.start()
    try:
        broker.wait_until_ready()
        yield broker.address
    finally:
        stop_children([broker.child])


@contextmanager
def running(data: Path, *flags: object) -> Iterator[System]:
    """Run `molva up` with these flags."""
    system, log = System(data, port := free_port()), data.with_suffix(".log")
    command = [sys.executable, "-P", "-m", "ops", "up", "--data", str(data), "--port", str(port), *map(str, flags)]
    started = time.perf_counter()
    with log.open("ab") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            while not system.seconds_to_ready:
                if process.poll() is not None:
                    raise MolvaError(f"molva up ended: {log.read_text()[-500:]}")
                time.sleep(0.1)
                with suppress(MolvaError):
                    system.get("/readyz")
                    system.seconds_to_ready = time.perf_counter() - started
            system.settle()
            yield system
        finally:
            process.terminate()
