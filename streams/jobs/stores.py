"""Measuring this process's RocksDB stores, and seeing to it that what they let go of leaves memory and the disk."""

import asyncio
import logging
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from prometheus_client import Gauge

from processors.state.settings import StorageSettings
from processors.state.store import open_stores
from sinks.api.service import Service
from streams.allocator import Trimmer
from streams.app import App
from streams.runtime.takeover import REPLACED
from topics.errors import Unavailable
from topics.graph import JOBS, SINKS, STAGES
from topics.kafka.provision import TOMBSTONE_MS
from topics.settings import Settings

log = logging.getLogger(__name__)

ROLE = "any"

SIZE = Gauge("molva_rocksdb_bytes", "Size of the tables.", ["stage"], multiprocess_mode="livesum")
STALLED = Gauge("molva_rocksdb_stalled", "Stores that hold writes back.", ["stage"], multiprocess_mode="livesum")
DISK_FREE = Gauge("molva_disk_free_ratio", "Free share of the data directory's disk.", multiprocess_mode="mostrecent")
MEMORY = Gauge("molva_memory_used_ratio", "Private memory over its budget.", ["role"], multiprocess_mode="livemax")


def install(app: App, owner: Settings | Service, *_: object) -> None:
    role, settings = ("serve", owner.settings) if isinstance(owner, Service) else ("worker", owner)
    storage, trim = settings.get(StorageSettings), Trimmer()
    data = Path(storage.data)

    def measure_memory() -> None:
        MEMORY.labels(role).set(trim() / 2**20 / storage.memory_mb)

    async def measure_stores() -> None:
        await asyncio.to_thread(measure, data)
        await asyncio.to_thread(measure_memory)

    async def tidy_stores() -> None:
        await asyncio.to_thread(tidy, data)

    measure(data)
    measure_memory()
    app.timer(10.0)(measure_stores)
    app.timer(3600.0)(tidy_stores)


def measure(data: Path) -> None:
    sizes, stalls = Counter[str](), Counter[str]()
    for store in open_stores():
        stage = store.path.name.rpartition("-")[0] if store.path.parent.name == "stages" else store.path.name
        size, stalled = store.health()
        sizes[stage] += size
        stalls[stage] += stalled
    for node in (*STAGES, *SINKS):
        SIZE.labels(node.name).set(sizes[node.name])
        STALLED.labels(node.name).set(stalls[node.name])
    with suppress(OSError):
        disk = shutil.disk_usage(data)
        DISK_FREE.set(disk.free / disk.total)


def tidy(data: Path) -> None:
    stores = open_stores()
    for store in stores:
        with suppress(Unavailable):  # its own writer meets the same failure, and deals with it
            store.flush()
    # A partition that moved to another worker left a store that no delete reaches, and that is too old to be of use.
    # So did a long job, a checkpoint that a crash cut short, and a move to another cluster or to OpenSearch.
    patterns = (
        "stages/*",
        "sinks/.checkpoint-*",
        f"{REPLACED}/*/stages/*",
        *(f"sinks/{n.name}" for n in (*JOBS, *SINKS)),
    )
    for folder in {path for pattern in patterns for path in data.glob(pattern)} - {store.path for store in stores}:
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > TOMBSTONE_MS / 1000:
                log.info("Removing %s, which has long been out of use", folder)
                shutil.rmtree(folder.rename(folder.with_name(f"{folder.name}.old")))
