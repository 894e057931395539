"""Searches and rating reads together over HTTP, at rising rates, against a service of its own on loopback."""

import asyncio
import multiprocessing
import random
import re
import time
from pathlib import Path
from urllib.parse import urlencode

from ops.bench._measure import agree
from ops.bench._search_service import serve
from ops.bench._search_work import Query, milliseconds, objects_for

SEARCHES, RATINGS = 100, 1000  # a second, at the first step
_STEPS = (1, 1.5, 2, 3, 4, 6, 8)
_CONNECTIONS = 32  # for each of the two
_HOLDS_SECONDS = 0.5  # a step holds while 99 in 100 answers of each sort come within this
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def run(work: Path, folder: Path, size: int, queries: list[Query], quick: bool) -> dict[str, float]:
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    service = context.Process(target=serve, args=(work, folder, size, there))
    service.start()
    there.close()
    try:
        searches, ratings = list(map(_path, queries)), [f"/v1/ratings?ids=o{n}" for n in range(objects_for(size))]
        figures = asyncio.run(_steps(here.recv(), searches, ratings, quick))
        here.send(None)
        figures["http_service_peak_mb"], figures["http_events_per_s"] = here.recv()
    finally:
        service.kill()
        service.join()
    return figures


def _path(query: Query) -> str:
    given = {"q": query.text, "source": query.source, "object": query.object_id}
    given["rating"] = f"{query.least_rating}.." if query.least_rating else None
    return "/v1/search?" + urlencode({name: value for name, value in given.items() if value})


async def _steps(port: int, searches: list[str], ratings: list[str], quick: bool) -> dict[str, float]:
    figures = {"http_held_requests_per_s": 0.0}
    await _offer(port, searches, SEARCHES / 2, 0.2 if quick else 2)
    for factor in (0.2,) if quick else _STEPS:
        seconds = 0.5 if quick else 15 if factor == 1 else 5
        waits = await asyncio.gather(
            _offer(port, searches, SEARCHES * factor, seconds), _offer(port, ratings, RATINGS * factor, seconds)
        )
        latency = {sort: milliseconds(own) for sort, own in zip(("search", "rating"), waits, strict=True)}
        if factor <= 1:
            figures |= {f"http_{sort}_{name}": ms for sort, own in latency.items() for name, ms in own.items()}
        if any(own["p99_ms"] > 1000 * _HOLDS_SECONDS for own in latency.values()):
            return figures | {"http_saturated_requests_per_s": (SEARCHES + RATINGS) * factor}
        figures["http_held_requests_per_s"] = (SEARCHES + RATINGS) * factor
    return figures


async def _offer(port: int, paths: list[str], rate: float, seconds: float) -> list[float]:
    """Requests fall due at a fixed rate. A wait counts from then, so a slow service cannot slow its own load."""
    rng, began, waits = random.Random(int(rate)), time.perf_counter(), []
    due = (began + n / rate for n in range(int(rate * seconds)))

    async def connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for moment in due:
            await asyncio.sleep(moment - time.perf_counter())
            if time.perf_counter() < began + 2 * seconds + 5:  # past that the step has failed, and need not go on
                writer.write(f"GET {rng.choice(paths)} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(_LENGTH.findall(head)[0]))
                agree(head.startswith(b"HTTP/1.1 200"), f"the service answered {body[:200]!r}")
            waits.append(time.perf_counter() - moment)
        writer.close()

    await asyncio.gather(*(connection() for _ in range(_CONNECTIONS)))
    return waits
