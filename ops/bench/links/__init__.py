"""The link tables beside an SQLite table that is clustered by target, and a rank generation over them.

Rates are per CPU-second of the whole process, RocksDB's own threads included. Writes include all compaction, until the
table is at rest. A read takes every link to one site from other sites, for sites drawn evenly from all.
The compared tables lie in shared memory if it has room, which spares SQLite an hour of waiting for a slow disk.
Above 50 million links, the comparison and the generation are made at 50 million, and Molva alone takes the full size.
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import msgspec
import psutil

from ops.bench import Options
from ops.bench.harness.measure import Cost, agree, isolated, measure
from ops.bench.links.sqlite_peer import SqliteLinks
from ops.bench.links.web import BATCH_PAGES, Batch, Web
from ops.files.edges import read_by_source
from ops.files.reader import Rejections
from processors.state.store import Store
from processors.state.table import Tables
from processors.urls import site_of
from sinks.job import JOB_STORAGE, Flow
from sinks.links.backlinks import Selection
from sinks.links.reverse import BACKLINKS
from sinks.links.sink import LinkSink
from sinks.rank.sink import RankSink
from sinks.ranks.generation import SITES
from topics.catalogue import LINKS, RANK_INPUTS, RANKS
from topics.internal.links import RankRequest
from topics.packing import digest, pack
from topics.settings import Settings
from topics.topic import Message

SIZE, QUICK_SIZE = 50_000_000, 30_000

_READ_SITES, _FIRST_PAGE = 20_000, 100
_SHARED_MEMORY, _SQLITE_BYTES, _SPARE_BYTES = Path("/dev/shm"), 300, 4 * 2**30


class LinkTable(Protocol):
    def write(self, batch: Batch) -> None: ...
    def rest(self) -> None: ...
    def read(self, site: str) -> Sequence[Any]: ...
    def count(self) -> int: ...
    def close(self) -> None: ...


class MolvaLinks:
    def __init__(self, folder: Path) -> None:
        self.sink = LinkSink(Store(folder), Settings())

    def write(self, batch: Batch) -> None:
        self.sink.apply(LINKS, batch)
        self.sink.commit()
        self.sink.maintain()

    def rest(self) -> None:
        """Wait for the compactions that RocksDB starts by itself. None is forced."""
        self.sink.maintain()  # lets go of the last reads' view, which pins replaced files
        (db := self.sink.store.db).flush()
        while any(map(db.property_int_value, ("rocksdb.compaction-pending", "rocksdb.num-running-compactions"))):
            time.sleep(0.1)

    def read(self, site: str) -> Sequence[Any]:
        return self.sink.shared_view().backlinks(Selection(site), sys.maxsize - 1)[0]

    def count(self) -> int:
        return sum(1 for _ in Tables(self.sink.store).table(BACKLINKS).scan())

    def first_page(self, site: str) -> float:
        """The milliseconds that GET /v1/backlinks spends in the tables."""
        began, view, selection = time.perf_counter(), self.sink.shared_view(), Selection(site)
        view.backlinks(selection, _FIRST_PAGE), view.total(selection), view.count_referrers(site)
        return 1000 * (time.perf_counter() - began)

    def close(self) -> None:
        self.sink.close()


def run(options: Options) -> dict[str, Any]:
    alone = options.size > SIZE and not options.files
    with _scratch_for_comparing(options) as scratch, ThreadPoolExecutor(1 + alone) as pool:
        compared = replace(options, size=min(options.size, SIZE), scratch=scratch)
        sides = {"molva_alone" if alone else "molva": options}
        if options.peer:
            sides |= {"molva": compared, "sqlite": compared}
        results = dict(zip(sides, pool.map(lambda side: isolated(_side, side, sides[side]), sides), strict=True))
    answers = {side: found.pop("answers") for side, found in results.items()}
    figures = {f"{side}_{name}": value for side, found in results.items() for name, value in found.items()}
    if options.peer:
        figures["compared_in_shared_memory"] = scratch != options.scratch
        agree(answers["molva"] == answers["sqlite"], "Molva and SQLite give different backlinks")
        figures["write_ratio"] = figures["molva_writes_per_cpu_s"] / figures["sqlite_writes_per_cpu_s"]
        figures["read_ratio"] = figures["molva_reads_per_cpu_s"] / figures["sqlite_reads_per_cpu_s"]
    return figures


@contextmanager
def _scratch_for_comparing(options: Options) -> Iterator[Path]:
    needed = _SQLITE_BYTES * min(options.size, SIZE)
    free = shutil.disk_usage(_SHARED_MEMORY).free if _SHARED_MEMORY.is_dir() else 0
    if options.files or min(free, psutil.virtual_memory().available - _SPARE_BYTES) < needed:
        yield options.scratch
    else:
        with tempfile.TemporaryDirectory(prefix="molva-bench-", dir=_SHARED_MEMORY) as folder:
            yield Path(folder)


def _side(side: str, options: Options) -> dict[str, Any]:
    folder, (sites, batches) = options.scratch / side, _input(options)
    table: LinkTable = SqliteLinks(folder) if side == "sqlite" else MolvaLinks(folder)
    sample = random.Random(options.seed).sample(sites, min(len(sites), _READ_SITES))
    given, growth, last = 0, list[dict[str, int]](), (0, time.process_time())
    generating = 0.0
    with measure() as writing:
        while True:
            began = time.thread_time()
            batch = next(batches, None)
            given += sum(len(own) for _, own in batch or ())
            generating += time.thread_time() - began
            if batch is None:
                break
            table.write(batch)
            if given >= (len(growth) + 1) * options.size / 5 and not options.files:
                began = time.thread_time()
                reads = _reads(table, sample[:1000])
                generating += time.thread_time() - began
                now = (given, time.process_time() - generating)
                rate = (now[0] - last[0]) / (now[1] - last[1])
                growth.append({"links": given, "writes_per_cpu_s": round(rate), "reads_per_cpu_s": round(reads)})
                print(f"{side}: {growth[-1]}", file=sys.stderr)
                last = now
        table.rest()
    links = table.count()  # without repeats on a page, or links from a page to itself
    figures: dict[str, Any] = {
        "links": links,
        "writes_per_cpu_s": links / (writing.cpu - generating),
        "write_wall_s": writing.wall,
        "reads_per_cpu_s": _reads(table, sample),
        "bytes_per_link": sum(path.stat().st_size for path in folder.iterdir()) / links,
        "while_loading": growth,
        "peak_mb": writing.peak_mb,
        "answers": digest(pack([links, *(sorted(map(_fields, table.read(site))) for site in sample[:2000])])),
    }
    if isinstance(table, MolvaLinks):
        figures |= _own_figures(table, sites, sample)
        if links <= SIZE:  # larger runs are for the table's rates
            figures |= _rank_figures(table, options, sample)
    table.close()
    shutil.rmtree(folder)
    print(f"{side}: {figures}", file=sys.stderr)  # the other sides may take an hour more
    return figures


def _input(options: Options) -> tuple[list[str], Iterator[Batch]]:
    """The sites, the most linked first if that is known, and the pages."""
    if not options.files:
        web = Web(options.size, options.seed)
        return web.sites, web.batches()

    def pages() -> Iterator[tuple[str, Any]]:
        return (page[1:] for path in options.files for page in read_by_source(path, Rejections()))

    counts, source = Counter(site_of(link.target) for _, links in pages() for link in links), pages()
    agree(bool(counts), "the files hold no link")
    return [site for site, _ in counts.most_common()], iter(lambda: list(islice(source, BATCH_PAGES)), [])


def _reads(table: LinkTable, sites: list[str]) -> float:
    began = time.thread_time()
    for site in sites:
        table.read(site)
    return len(sites) / (time.thread_time() - began)


def _fields(link: Any) -> tuple[str, ...]:
    return link if isinstance(link, tuple) else msgspec.structs.astuple(link)


def _own_figures(table: MolvaLinks, sites: list[str], sample: list[str]) -> dict[str, Any]:
    view = table.sink.read()
    totals = {site: view.total(Selection(site)) for site in (sites[0], *sample[:2000])}
    agree(all(len(table.read(site)) == totals[site] for site in sample[:200]), "totals differ from the links listed")
    small = min(totals, key=lambda site: abs(totals[site] - 50))
    return {
        "largest_site_backlinks": totals[sites[0]],
        "largest_site_referrers": view.count_referrers(sites[0]),
        "first_page_largest_ms": statistics.median(table.first_page(sites[0]) for _ in range(50)),
        "first_page_of_50_ms": statistics.median(table.first_page(small) for _ in range(50)),
    }


def _rank_figures(table: MolvaLinks, options: Options, sample: list[str]) -> dict[str, Any]:
    waits: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        ranking = pool.submit(isolated, _rank_job, options, sample[:50])
        while not waits or not ranking.done():
            waits.append(table.first_page(sample[len(waits) % len(sample)]))
            time.sleep(0.02)
    return ranking.result() | {
        "query_during_rank_median_ms": statistics.median(waits),
        "query_during_rank_p99_ms": sorted(waits)[len(waits) * 99 // 100],
    }


def _rank_job(options: Options, seeds: list[str]) -> dict[str, Any]:
    """Fill the job's own table and compute a first generation, with a list in place of Kafka."""
    from sinks.rank import job  # the other sides' memory must not include SciPy

    folder, (sites, batches), loading, published = options.scratch / "rank", _input(options), Cost(), list[Message]()
    sink = RankSink(Store(folder, JOB_STORAGE.tables_mb), Settings())
    sink.apply(RANK_INPUTS, [("trusted", {"sites": sites[:50]}), ("topic/sample", {"sites": seeds})])
    for batch in batches:
        with measure(loading):
            sink.apply(LINKS, batch)
            sink.commit()

    def send(messages: Sequence[Message]) -> None:
        published.extend(message for message in messages if message.topic == RANKS.name)

    with measure() as ranking:
        job.run(sink, RankRequest(), Flow(send, lambda: None, lambda: None))
    sink.apply(RANKS, [record for message in published for record in RANKS.decode(message)])
    sink.ranks.generations.load()
    generation = sink.ranks.generations.current
    assert generation
    agree(abs(generation.tables[SITES]["rank"].to_numpy().sum() - 1) < 1e-6, "the ranks of sites do not add up to 1")
    sink.close()
    shutil.rmtree(folder)
    return {
        "rank_sites": generation.summary.sites,
        "rank_pages": generation.summary.pages,
        "rank_load_cpu_s": loading.cpu,
        "rank_wall_s": ranking.wall,
        "rank_cpu_s": ranking.cpu,
        "rank_published_mb": sum(len(message.value or b"") for message in published) / 2**20,
        "peak_with_rank_mb": ranking.peak_mb,
    }
