"""Indexing and searching beside tantivy, then the query service under load on the same index.

Both sides count every match exactly and fetch the ten best stored documents. A ratio is Molva's figure over tantivy's.
"""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor, as_completed
from statistics import mean

from ops.bench import Options
from ops.bench.harness.measure import agree, isolated, require
from ops.bench.search import load, molva
from ops.bench.search.work import REVIEWS_PER_EDIT, Turns, milliseconds, write_work
from topics.errors import MolvaError

SIZE, QUICK_SIZE = 1_000_000, 3000


def run(options: Options) -> dict[str, float]:
    if options.files or options.size < 100:
        raise MolvaError("This benchmark generates its own reviews, at least 100: give it no files, and --size.")
    sides = {"molva": molva.run}
    if options.peer:
        require("tantivy")
        from ops.bench.search import tantivy_peer

        sides["tantivy"] = tantivy_peer.run
    work, totals = options.scratch / "reviews", []
    figures: dict[str, float] = {}
    queries = write_work(work, options.size, options.seed, 30 if options.quick else 1200)
    with multiprocessing.get_context("spawn").Manager() as manager, ThreadPoolExecutor() as pool:
        barrier = manager.Barrier(len(sides))
        runs = {
            side: pool.submit(
                isolated, function, work, options.scratch / side, queries, Turns(barrier, side == "molva")
            )
            for side, function in sides.items()
        }
        for ended in as_completed(runs.values()):
            if failure := ended.exception():
                barrier.abort()  # or the other side would wait for its turn for ever
                raise failure
    for side, ended in runs.items():
        cost, own, answers = ended.result()
        own["docs_per_cpu_s"] = (options.size + options.size // REVIEWS_PER_EDIT) / cost.cpu
        own["typos_answered"] = mean(total > 0 for total in answers["typos"].totals)
        figures |= cost.figures(side) | {f"{side}_{name}": value for name, value in own.items()}
        for sort, answer in answers.items():
            figures |= {f"{side}_{sort}_{name}": ms for name, ms in milliseconds(answer.seconds).items()}
        totals.append([total for sort, answer in answers.items() if sort != "typos" for total in answer.totals])
        agree(
            all(answers["words"].totals + answers["phrases"].totals), f"{side} misses the review that a query is from"
        )
    if options.peer:
        # The two stem by different releases of Snowball, which part ways over a few words.
        figures["same_totals"] = sum(a == b for a, b in zip(*totals, strict=True)) / len(totals[0])
        agree(figures["same_totals"] >= 0.98, "Molva and tantivy count different matches")
        compared = ["docs_per_cpu_s", *(f"{sort}_{name}_ms" for sort in queries for name in ("p50", "p99"))]
        figures |= {f"{n.removesuffix('_ms')}_ratio": figures[f"molva_{n}"] / figures[f"tantivy_{n}"] for n in compared}
    mixed = [query for asked in queries.values() for query in asked]
    return figures | load.run(work, options.scratch / "molva", options.size, mixed, options.quick)
