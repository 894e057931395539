"""Reviews and a tenth as many companies, from publish to searchable on real Kafka, beside a plain script.

The two run at the same time, and the script sleeps whenever it is ahead, so that a change in the machine's speed
touches both alike. Their rates are per CPU-second.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from ops.bench import Options
from ops.bench.harness.flow import chunks, flow, make_work
from ops.bench.harness.measure import agree, isolated, megabytes, require
from ops.bench.harness.system import System, running
from ops.client import Client
from ops.settings import load_settings
from processors.state.settings import StorageSettings
from topics.errors import MolvaError

SIZE, QUICK_SIZE = 1_000_000, 1000


def run(options: Options) -> dict[str, object]:
    if options.peer:
        require("tantivy")
    work, script, finished = make_work(options), None, options.scratch / "finished"
    with ThreadPoolExecutor(1) as pool, running(options.scratch / "data") as system:
        if options.peer:
            from ops.bench.harness import plain_script

            keep_pace = partial(_wait_for_molva, system.url, finished)
            script = pool.submit(isolated, plain_script.run, work, options.scratch / "tantivy", keep_pace)
        figures = flow(system, work) | _shares(system) | _disk(options.scratch / "data")
        stats = system.get("/v1/stats")
        finished.touch()
    reviews, duplicates = stats["reviews"]["total"], stats["reviews"]["by_status"]["duplicate"]
    if not options.files:
        agree(reviews == sum(map(len, chunks(work.reviews, 10_000))), "some reviews are missing")
    figures |= {"duplicates": duplicates, "clusters": stats["objects"]["total"]}
    figures["budget_mb"] = load_settings().get(StorageSettings).memory_mb
    if script:
        cost, totals = script.result()
        agree(totals["clusters"] == figures["clusters"], "the two sides find other clusters")
        agree(options.files != [] or abs(totals["duplicate"] - duplicates) <= 0.1 * duplicates, "the duplicates differ")
        rate = work.events / cost.cpu
        figures |= {"peer_events_per_cpu_s": rate, **cost.figures("peer"), "ratio": figures["events_per_cpu_s"] / rate}
    return dict(figures)


def _wait_for_molva(url: str, finished: Path, reviews: int) -> None:
    try:
        molva = Client(url)
        while not finished.exists() and molva.get("/v1/stats")["reviews"]["total"] < reviews:
            time.sleep(1)
    except MolvaError:
        if not finished.exists():
            raise


def _shares(system: System) -> dict[str, float]:
    """Each stage's and sink's share of the CPU time spent in batches."""
    families = text_string_to_metric_families(system.get("/metrics"))
    samples = (s for family in families for s in family.samples if s.name == "molva_batch_cpu_seconds_total")
    seconds = {sample.labels["stage"]: sample.value for sample in samples}
    return {f"percent_in_{stage}": 100 * spent / sum(seconds.values()) for stage, spent in seconds.items()}


def _disk(data: Path) -> dict[str, float]:
    return {f"disk_mb_{name}": megabytes(data / name) for name in ("kafka", "worker-0", "serve")}
