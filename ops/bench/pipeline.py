"""Reviews and a tenth as many companies, from publish to searchable on real Kafka, beside a plain script.

Molva's rate counts the CPU time of all its processes and of the broker. The script runs at the same time and sleeps
whenever it is ahead, so that a change in the machine's speed affects both alike.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from ops.bench import Options
from ops.bench.harness.flow import flow, make_work
from ops.bench.harness.measure import agree, isolated, require
from ops.bench.harness.system import System, by_stage, running
from ops.client import Client
from ops.settings import load_settings
from processors.state.settings import StorageSettings
from topics.errors import MolvaError
from topics.reviews import DISPUTED_COPY

SIZE, QUICK_SIZE = 1_000_000, 1000


def run(options: Options) -> dict[str, object]:
    if options.peer:
        require("tantivy")
    work, script, finished = make_work(options), None, options.scratch / "finished"
    with ThreadPoolExecutor(1) as pool, running(options.scratch / "data", "--partitions", options.partitions) as system:
        if options.peer:
            from ops.bench.harness import plain_script

            keep_pace = partial(_wait_for_molva, system.url, finished)
            script = pool.submit(isolated, plain_script.run, work, options.scratch / "tantivy", keep_pace)
        try:
            figures = {"partitions": options.partitions} | flow(system, work) | _shares(system) | _disk(system)
            stats, sample = system.get("/v1/stats"), system.get("/v1/reviews", limit=1000)["items"]
            disputed = system.get("/v1/moderation", status="flagged", reason=DISPUTED_COPY, limit=1)["total"]
        finally:
            finished.touch()
    # A copy from another source that votes on another company stays published, with a flag.
    reviews, duplicates = stats["reviews"]["total"], stats["reviews"]["by_status"].get("duplicate", 0) + disputed
    if not options.files:
        agree(reviews == options.size, "some reviews are missing")
        agree(all(r.get("object_id") for r in sample if r["object"].get("id")), "a mention by id is not linked")
    figures["linked_share"] = sum(bool(review.get("object_id")) for review in sample) / max(1, len(sample))
    figures |= {"duplicates": duplicates, "clusters": stats["objects"]["total"]}
    figures["budget_mb"] = load_settings().get(StorageSettings).memory_mb
    if script:
        cost, totals = script.result()
        if not options.files:  # a user's files may hold edits and deletes, which the script does not apply
            agree(totals["clusters"] == figures["clusters"], "the two sides find different clusters")
            agree(abs(totals["duplicate"] - duplicates) <= 0.1 * duplicates, "the duplicates differ")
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
    seconds = by_stage(system, "molva_batch_cpu_seconds_total")
    return {f"percent_in_{stage}": 100 * spent / sum(seconds.values()) for stage, spent in seconds.items()}


def _disk(system: System) -> dict[str, float]:
    sizes = system.disk_mb()
    return {"disk_mb": sum(sizes.values()), **{f"disk_mb_{name}": mb for name, mb in sizes.items()}}
