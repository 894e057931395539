"""What it costs to start and to stand idle. The size is the number of idle seconds watched."""

import subprocess
import sys
import time

from ops.bench import Options
from ops.bench.harness.system import running
from ops.broker.jars import classpath
from ops.settings import UpSettings, load_settings

SIZE, QUICK_SIZE = 30, 1


def run(options: Options) -> dict[str, object]:
    classpath(load_settings().get(UpSettings))
    repeats = 1 if options.quick else 15
    bare, helped = _fastest(["-c", "import asyncio"], repeats), _fastest(["-P", "-m", "ops", "--help"], repeats)
    with running(options.scratch / "data") as system:
        time.sleep(options.size / 2)  # the work of starting dies down
        before = system.cpu()
        time.sleep(options.size)
        idle, memory = system.cpu_since(before), system.memory_mb()
    return {
        "ready_s": system.seconds_to_ready,
        "idle_percent_of_a_core": 100 * sum(idle.values()) / options.size,
        **{f"idle_percent_{name}": 100 * seconds / options.size for name, seconds in idle.items()},
        "idle_mb": sum(memory.values()),
        **{f"idle_mb_{name}": mb for name, mb in memory.items()},
        "help_s": helped,
        "help_over_bare_interpreter": helped / bare,
    }


def _fastest(arguments: list[str], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - started)
    return min(times)
