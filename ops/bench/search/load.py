"""Searches and rating reads together over HTTP, at several rates, while events flow in through Kafka and every stage.

`molva up` is started on the benchmark's index, with the ratings of its reviews put straight into its store.
"""

import asyncio
import random
import re
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count, islice
from pathlib import Path
from typing import cast
from urllib.parse import urlencode, urlsplit

import psutil

from ops.bench.harness.flow import ndjson, post
from ops.bench.harness.measure import Cost, agree, isolated
from ops.bench.harness.system import System, running
from ops.bench.search.molva import settings_for
from ops.bench.search.work import Query, batches, milliseconds, objects_for, reviews
from processors.ratings.totals import ClusterTotals
from processors.records.ballots import vote_of
from processors.state.table import Tables
from sinks.sink import make_sink, open_store
from topics import catalogue
from topics.reviews import ReviewDocument

SEARCHES, RATINGS = 100, 1000  # a second, times each step
EVENTS = 100  # in one request a second, at every step
_LOWER, _HIGHER = (0.75, 0.5, 0.25), (1.25, 1.5, 1.75, 2, 3, 4, 6, 8)  # the steps that may follow the first
_WARM_SECONDS = 30  # fills the caches, and lets the broker's JIT compile
_SECONDS, _STEP_SECONDS = 30, 10
_CONNECTIONS = 32  # for each of the two
_TICK_SECONDS = 0.004  # requests go out this late at most, which counts in their waits
_HOLDS_SECONDS = 0.5  # a step holds while 99 in 100 answers of each sort come within this
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def run(work: Path, folder: Path, size: int, queries: list[Query], quick: bool) -> dict[str, float]:
    isolated(_store_ratings, work, folder)
    heads, stop = [f"o{n}" for n in range(objects_for(size))], threading.Event()
    searches, ratings = list(map(search_path, queries)), [f"/v1/ratings?ids={head}" for head in heads]
    with running(folder) as system, ThreadPoolExecutor(1) as pool:
        post(system, "objects", [ndjson({"id": head, "name": f"Place {head}"}) for head in heads])
        post(system, "reviews", [_event(next(batches(work, Cost()))[0])])  # the worker loads its kernels
        system.settle()
        system.rest(0 if quick else 120)
        before = system.cpu()
        reads = len(asyncio.run(_offer(urlsplit(system.url).port or 0, ratings, 3 * RATINGS, 0.2 if quick else 5)))
        alone = {"http_ratings_per_cpu_s": reads / max(system.cpu_since(before)["serve"], 0.01)}
        began, writing = time.monotonic(), pool.submit(_write, system, work, size, stop)
        try:
            figures = asyncio.run(_steps(system, searches, ratings, quick))
        finally:
            stop.set()
        sent = writing.result()
        system.settle()
        figures["http_events_per_s"] = sent / (time.monotonic() - began)
        agree(system.get("/v1/stats")["reviews"]["total"] == size + sent // 2, "some events did not arrive")
        return figures | alone | {"http_service_peak_mb": system.peak_mb()["serve"]}


def _store_ratings(work: Path, folder: Path) -> None:
    totals, settings = ClusterTotals(Tables()), settings_for(folder)
    for batch in batches(work, Cost()):
        totals.move((None, vote_of(review)) for review in batch)
    sink = make_sink("documents", open_store("documents", settings), settings)
    sink.apply(catalogue.RATINGS, [(head, own.rating(head)) for head, own in totals.rows.scan()])
    sink.commit()
    sink.close()


def _write(system: System, work: Path, size: int, stop: threading.Event) -> int:
    """Every other event replaces a review, and the rest are new. Returns how many were sent."""
    old = chain.from_iterable(batch for _ in count() for batch in batches(work, Cost()))
    new = reviews(range(size, size + 10**6), objects_for(size), seed=103)
    events, began, sent = map(_event, chain.from_iterable(zip(old, new, strict=False))), time.monotonic(), 0
    while not sent or not stop.wait(began + sent / EVENTS - time.monotonic()):
        post(system, "reviews", list(islice(events, EVENTS)))
        sent += EVENTS
    return sent


def _event(review: ReviewDocument) -> bytes:
    event = {name: getattr(review, name) for name in ("source", "title", "text", "author_id", "published_at")}
    event |= {"id": review.id.partition(":")[2], "rating": 3, "object": {"id": review.object_id}}
    return ndjson(event)


def search_path(query: Query) -> str:
    given = {"q": query.text, "source": query.source, "object": query.object_id}
    given["rating"] = f"{query.least_rating}.." if query.least_rating else None
    return "/v1/search?" + urlencode({name: value for name, value in given.items() if value})


async def _steps(system: System, searches: list[str], ratings: list[str], quick: bool) -> dict[str, float]:
    port = urlsplit(system.url).port or 0

    async def step(factor: float, seconds: float) -> dict[str, dict[str, float]]:
        waits = await asyncio.gather(
            _offer(port, searches, SEARCHES * factor, seconds), _offer(port, ratings, RATINGS * factor, seconds)
        )
        return {sort: milliseconds(own) for sort, own in zip(("search", "rating"), waits, strict=True)}

    if not quick:
        await step(0.5, _WARM_SECONDS)
    factor, seconds = (0.2, 0.5) if quick else (1.0, _SECONDS)
    before, stolen, began = system.cpu(), _stolen(), time.monotonic()
    latency = await step(factor, seconds)
    figures = {f"http_{sort}_{name}": ms for sort, own in latency.items() for name, ms in own.items()}
    figures |= {
        f"http_cores_{name}": cpu / (time.monotonic() - began) for name, cpu in system.cpu_since(before).items()
    }
    figures["http_cores_stolen"] = (_stolen() - stolen) / (time.monotonic() - began)
    holds = {factor: _holds(latency)}
    for factor in () if quick else _HIGHER if holds[1] else _LOWER:
        holds[factor] = _holds(await step(factor, _STEP_SECONDS))
        if holds[factor] != holds[1]:
            break
    for name, pick, verdict in (("held", max, True), ("saturated", min, False)):
        if factors := [factor for factor, held in holds.items() if held is verdict]:
            figures[f"http_{name}_requests_per_s"] = (SEARCHES + RATINGS) * pick(factors)
    return figures


def _stolen() -> float:
    """The CPU-seconds that a virtual machine's host has kept from it."""
    return getattr(psutil.cpu_times(), "steal", 0.0)


def _holds(latency: dict[str, dict[str, float]]) -> bool:
    return all(own["p99_ms"] <= 1000 * _HOLDS_SECONDS for own in latency.values())


async def _offer(port: int, paths: list[str], rate: float, seconds: float) -> list[float]:
    """Requests fall due at a fixed rate. A wait counts from then, so a slow service cannot slow its own load."""
    loop, rng, load = asyncio.get_running_loop(), random.Random(int(rate)), _Load()
    head = f"GET {{}} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n"
    opened = [await loop.create_connection(lambda: _Connection(load), "127.0.0.1", port) for _ in range(_CONNECTIONS)]
    began, total, offered = time.perf_counter(), int(rate * seconds), 0
    # Past this deadline the step has failed, and need not go on.
    while len(load.waits) < total and (now := time.perf_counter()) < began + 2 * seconds + 5:
        while offered < total and (due := began + offered / rate) <= now:
            load.waiting.append((due, head.format(rng.choice(paths)).encode()))
            offered += 1
        load.send()
        await asyncio.sleep(_TICK_SECONDS)
    for transport, _ in opened:
        transport.close()
    agree(not load.refusals, f"the service answered {load.refusals[:1]}")
    return load.waits + [time.perf_counter() - began - n / rate for n in range(len(load.waits), total)]


class _Load:
    """The load generator's queue. It shares the cores with the service, so it uses callbacks, not asyncio streams."""

    def __init__(self) -> None:
        self.waiting, self.free = deque[tuple[float, bytes]](), deque[_Connection]()
        self.waits, self.refusals = list[float](), list[bytes]()

    def send(self) -> None:
        while self.waiting and self.free:
            connection = self.free.popleft()
            connection.due, request = self.waiting.popleft()
            connection.transport.write(request)


class _Connection(asyncio.Protocol):
    def __init__(self, load: _Load) -> None:
        self._load, self._answer, self.due = load, b"", 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._load.free.append(self)

    def data_received(self, data: bytes) -> None:
        self._answer += data
        head, gap, body = self._answer.partition(b"\r\n\r\n")
        if gap and len(body) == int(_LENGTH.findall(head)[0]):
            load, self._answer = self._load, b""
            load.waits.append(time.perf_counter() - self.due)
            if not head.startswith(b"HTTP/1.1 200"):
                load.refusals.append(body[:200])
            load.free.append(self)
            load.send()
