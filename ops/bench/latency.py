"""The time from publish to searchable, at half the top rate.

The first half of the reviews goes in at once and gives the top rate. The second goes in on a schedule, ten requests a
second. One review of each request holds a word of its own, and is timed from its place in the schedule until a search
finds it.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import numpy as np

from ops.bench import Options
from ops.bench.harness.flow import chunks, make_work, ndjson, post, publish
from ops.bench.harness.measure import agree
from ops.bench.harness.system import System, running
from ops.bench.harness.text import texts

SIZE, QUICK_SIZE = 60_000, 600

_PERIOD, _TIMEOUT = 0.1, 300
_LETTERS = str.maketrans("0123456789", "bcfhjkmpqv")


def run(options: Options) -> dict[str, object]:
    work = make_work(options)
    lines = list(chain.from_iterable(chunks(work.reviews, 10_000)))
    burst, steady = lines[: len(lines) // 2], lines[len(lines) // 2 :]
    with running(options.scratch / "data", "--partitions", options.partitions) as system:
        publish(system, "objects", work.objects)
        post(system, "reviews", [_probe(len(lines))])  # the top rate does not include loading kernels
        system.settle()
        started = time.perf_counter()
        for start in range(0, len(burst), 2000):
            post(system, "reviews", burst[start : start + 2000])
        system.settle()
        top = len(burst) / (time.perf_counter() - started)
        size = max(1, round(top / 2 * _PERIOD))
        requests = [[*steady[start : start + size], _probe(n)] for n, start in enumerate(range(0, len(steady), size))]
        with ThreadPoolExecutor(1) as pool:
            started = time.perf_counter()
            sending = pool.submit(_send, system, requests, started)
            delays = _watch(system, len(requests), started)
            sending.result()
    median, tail = np.percentile(delays, (50, 99)).tolist()
    return {
        "top_reviews_per_s": top,
        "reviews_per_s": size / _PERIOD,
        "probes": len(delays),
        "median_s": median,
        "p99_s": tail,
    }


def _word(n: int) -> str:
    """Letters only. A word with digits is cut into parts, and every probe would match the others' searches."""
    return f"probe{n}x".translate(_LETTERS)


def _probe(n: int) -> bytes:
    """Long enough to pass through dedup, and with a mention, so that it waits for every stage."""
    text = f"{next(texts(1, 1_000_000 + n, median_words=80))} {_word(n)}"
    return ndjson({"id": n, "source": "probe", "text": text, "object": {"name": "The Probe"}})


def _send(system: System, requests: list[list[bytes]], started: float) -> None:
    for n, lines in enumerate(requests):
        time.sleep(max(0, started + n * _PERIOD - time.perf_counter()))
        post(system, "reviews", lines)


def _watch(system: System, count: int, started: float) -> list[float]:
    waiting, delays = dict.fromkeys(range(count)), []
    while waiting:
        agree(time.perf_counter() - started < count * _PERIOD + _TIMEOUT, "a review never became searchable")
        time.sleep(0.05)
        due = [n for n in islice(waiting, 40) if n * _PERIOD <= time.perf_counter() - started]
        words = " ".join(map(_word, due))
        # A word that has not arrived would be corrected to another probe's.
        hits = system.get("/v1/search", q=words, type="review", limit=40, correct="false")["hits"] if due else []
        for n in (int(hit["id"].partition(":")[2]) for hit in hits if hit["id"].startswith("probe:")):
            if n in waiting:
                del waiting[n]
                delays.append(time.perf_counter() - started - n * _PERIOD)
    return delays
