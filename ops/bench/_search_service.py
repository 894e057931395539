"""The query service on the benchmark's index, with a thread that feeds its sinks as Kafka's consumers would."""

import asyncio
import threading
import time
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path

from aiohttp import web

from ops.bench._measure import Cost, measure
from ops.bench._search_molva import feed, settings_for
from ops.bench._search_work import batches, objects_for, reviews
from ops.claims import listen
from sinks.api.server import make_app
from sinks.api.service import Service
from sinks.search.warmup import prepare_to_serve
from sinks.sink import Sink, make_sink, open_store
from streams.local import LocalGateway, LocalRunner
from topics.catalogue import CLUSTERS
from topics.objects import Cluster

EVENTS_PER_SECOND, _EVENT_BATCH = 500, 100


def serve(work: Path, folder: Path, size: int, parent: Connection) -> None:
    """Sends its port, serves until the parent sends or goes, and then sends its peak memory and its rate of events."""
    settings = settings_for(folder)
    sinks = {name: make_sink(name, open_store(name, settings), settings) for name in ("documents", "search")}
    for batch in batches(work, Cost()):
        feed(sinks["documents"], batch)
    heads = [f"o{n}" for n in range(objects_for(size))]
    for sink in sinks.values():
        sink.apply(CLUSTERS, [(h, Cluster(id=h, name=f"Place {h}", kind="company", members=[h])) for h in heads])
        sink.commit()
    prepare_to_serve()
    service = Service(settings, LocalGateway(LocalRunner(settings, stages=(), sinks=())), sinks)
    stop, fed = threading.Event(), [0]
    writer = threading.Thread(target=_write, args=(list(sinks.values()), size, stop, fed))

    async def answer() -> None:
        runner = web.AppRunner(make_app(service), access_log=None)
        await runner.setup()
        with listen("127.0.0.1", 0) as listener:
            await web.SockSite(runner, listener).start()
            parent.send(listener.getsockname()[1])
            await asyncio.to_thread(parent.poll, None)
            await runner.cleanup()

    with measure() as cost:
        writer.start()
        try:
            asyncio.run(answer())
        finally:
            stop.set()
            writer.join()
    parent.send((cost.peak_mb, fed[0] / cost.wall))


def _write(sinks: list[Sink], size: int, stop: threading.Event, fed: list[int]) -> None:
    """Every other event replaces a review, and the rest are new."""
    edits = reviews(range(size), objects_for(size), seed=101)
    new = reviews(range(size, size + 10**6), objects_for(size), seed=103)
    began = time.monotonic()
    while not stop.wait(began + fed[0] / EVENTS_PER_SECOND - time.monotonic()):
        batch = list(islice(edits, _EVENT_BATCH // 2))
        batch += islice(new, _EVENT_BATCH - len(batch))
        for sink in sinks:
            feed(sink, batch)
        fed[0] += len(batch)
