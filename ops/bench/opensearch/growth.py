"""Two sinks load a tenth of the reviews and then the rest. One replica runs throughout, and is measured twice."""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from ops.bench import Options
from ops.bench.harness.measure import Cost, agree, megabytes
from ops.bench.harness.system import by_stage
from ops.bench.opensearch.installation import Installation, Role, cpu_seconds, message_of, process_of
from ops.bench.search.load import search_path
from ops.bench.search.work import batches, milliseconds, write_work
from ops.client import quote
from ops.local.supervisor import Child, stop_children
from topics.reviews import ReviewDocument

_TRANSACTION = 10_000
_QUERIES, _QUICK_QUERIES = 200, 6


def run(own: Installation, options: Options) -> dict[str, float]:
    work, count = options.scratch / "reviews", _QUICK_QUERIES if options.quick else _QUERIES
    queries = write_work(work, options.size, options.seed, count)
    paths = {sort: list(map(search_path, asked)) for sort, asked in queries.items()}
    paths["by_id"] = [f"/v1/reviews/{quote(one.id)}" for one in next(batches(work, Cost()))[:count]]
    stream = (review for review in chain.from_iterable(batches(work, Cost())) if not review.updated_at)
    figures, loaded = dict[str, float](), 0
    for name, size in (("small", options.size // 10), ("large", options.size)):
        found = {"reviews": size} | _load(own, islice(stream, size - loaded), size - loaded)
        agree(own.replica.client.get("/v1/stats")["reviews"]["total"] == size, "some reviews did not arrive")
        found |= _disk(own, size) | _ask(own, paths, complete=size == options.size) | _new_replica(own, name)
        found["serve_memory_mb"] = _own_memory_mb(own.replica)
        found["serve_resident_mb"] = process_of(own.replica).memory_info().rss / 2**20
        found["serve_disk_mb"] = megabytes(own.replica.data)
        figures, loaded = figures | {f"{name}_{key}": value for key, value in found.items()}, size
        print(f"{size} reviews are measured", file=sys.stderr)
    for what in ("memory", "disk"):
        figures[f"serve_{what}_ratio"] = figures[f"large_serve_{what}_mb"] / figures[f"small_serve_{what}_mb"]
    owned = own.partitions_by_sink()
    for n, sink in enumerate(own.sinks):
        figures[f"sink_{n}_partitions"] = owned[sink.name]
        figures[f"sink_{n}_reviews"] = int(by_stage(sink.client, "molva_events_in_total")["documents"])
        figures[f"sink_{n}_memory_mb"] = _own_memory_mb(sink)
    return figures


def _own_memory_mb(child: Child) -> float:
    """On Linux without the pages of libraries and other mapped files, which the system takes back when it likes."""
    memory = process_of(child).memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) / 2**20


def _load(own: Installation, reviews: Iterator[ReviewDocument], count: int) -> dict[str, float]:
    """The node's time includes the merges that follow."""
    sides: dict[str, Sequence[Child]] = {"node": own.cluster.nodes, "sinks": own.sinks, "serve": [own.replica]}
    before = {name: cpu_seconds(*children) for name, children in sides.items()}
    while some := [message_of(review, own.kafka.partitions) for review in islice(reviews, _TRANSACTION)]:
        with own.publishing(some):
            pass
    with own.waiting_for_sinks() as wait:
        wait()
    own.replica.client.settle()
    own.rest()
    spent = {name: cpu_seconds(*children) - before[name] for name, children in sides.items()}
    return {f"{name}_cpu_us_per_review": 1e6 * seconds / count for name, seconds in spent.items()}


def _disk(own: Installation, size: int) -> dict[str, float]:
    indexes = own.generations.indexes(own.generation)
    with own.cluster.connection.client() as client:
        client.indices.flush(index=f"{own.name}-*", request_timeout=600)
        own.rest()
        stats = client.indices.stats(index=f"{own.name}-*", metric="docs,store")["indices"]
    reviews, words = (stats[indexes.name(short)]["primaries"] for short in ("reviews", "words"))
    return {
        "index_bytes_per_review": reviews["store"]["size_in_bytes"] / size,
        "words": words["docs"]["count"],
        "words_mb": words["store"]["size_in_bytes"] / 2**20,
    }


def _ask(own: Installation, paths: dict[str, list[str]], *, complete: bool) -> dict[str, float]:
    """Half of the requests warm the caches. The others are timed over HTTP, one at a time, when they are first made."""
    figures: dict[str, float] = {}
    for sort, asked in paths.items():
        seconds, used = [], list[float]()
        for n, path in enumerate(asked):
            if n == len(asked) // 2:
                used = [cpu_seconds(*own.cluster.nodes), cpu_seconds(own.replica)]
            began = time.perf_counter()
            answer = own.replica.client.get(path)
            seconds.append(time.perf_counter() - began)
            agree(not complete or sort not in ("words", "phrases") or answer["total"] > 0, f"{path} finds nothing")
        timed = seconds[len(asked) // 2 :]
        figures |= {f"{sort}_{name}": ms for name, ms in milliseconds(timed).items()}
        figures[f"{sort}_node_cpu_ms"] = 1000 * (cpu_seconds(*own.cluster.nodes) - used[0]) / len(timed)
        figures[f"{sort}_serve_cpu_ms"] = 1000 * (cpu_seconds(own.replica) - used[1]) / len(timed)
    return figures


def _new_replica(own: Installation, name: str) -> dict[str, float]:
    """From the start of a process with an empty data directory until it is ready."""
    own.children.append(replica := Role(f"replica-{name}", "serve", own.settings, own.folder))
    replica.start()
    own.until(lambda: replica.client.get("/readyz"), "a new replica")
    figures = {"serve_start_s": time.monotonic() - replica.started, "serve_start_cpu_s": cpu_seconds(replica)}
    stop_children([own.children.pop()])
    return figures
