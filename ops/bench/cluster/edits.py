"""One edit at a time in the match stage, on RocksDB and with no broker."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import orjson
from msgspec.structs import replace

from ops.bench import Options
from processors.matching.batch import Batch, no_collection
from processors.rules import RuleSet
from processors.state.store import Store
from streams.runtime.partition import StagePartition
from topics.catalogue import CATALOGS, RULES
from topics.graph import STAGES
from topics.internal.requests import Request
from topics.objects import Object, read_object
from topics.packing import pack
from topics.settings import Settings
from topics.topic import Message, bundle

_BATCH = 5000


def time_edits(path: Path, options: Options) -> dict[str, float]:
    """Catalogs share nothing, so only the largest is loaded."""
    with no_collection():
        records, rules, largest, fullest = _largest_catalog(path)
        task = StagePartition(
            next(node for node in STAGES if node.name == "match"), 0, Store(options.scratch / "match"), Settings()
        )
        task.compute(
            [Message(RULES.name, 0, None, RULES.encode(Request("decision", "", "rules", 0, 0, pack(rules.sections))))]
        )
        task.commit()
        loading = sum(_apply(task, records[start : start + _BATCH]) for start in range(0, len(records), _BATCH))
    rng, times = random.Random(options.seed), defaultdict[str, list[float]](list)
    for _ in range(5 if options.quick else 100):
        for name, among in [("any", records)] * 8 + [("largest", largest), ("fullest", fullest)]:
            record, other = rng.choice(among), rng.choice(records)
            field = rng.choice(("name", "address", "phone"))
            times[name].append(1000 * _apply(task, [replace(record, **{field: getattr(other, field)})]))
            _apply(task, [record])
    task.store.close()
    every = [ms for found in times.values() for ms in found]
    return {
        "live_records": len(records),
        "live_load_per_s": len(records) / loading,
        "edit_median_ms": float(np.median(every)),
        "edit_p99_ms": float(np.percentile(every, 99)),
        "largest_block": len(largest),
        "largest_block_edit_p99_ms": float(np.percentile(times["largest"], 99)),
        "largest_compared_block": len(fullest),
        "largest_compared_block_edit_p99_ms": float(np.percentile(times["fullest"], 99)),
    }


def _largest_catalog(path: Path) -> tuple[list[Object], RuleSet, list[Object], list[Object]]:
    """Its records, its fitted rules, its largest block, and its largest within the cap."""
    with path.open("rb") as file:
        ((country, _),) = Counter(orjson.loads(line)["country"] for line in file).most_common(1)
        file.seek(0)
        events = (event for event in map(orjson.loads, file) if event["country"] == country)
        batch = Batch((read_object({k: v for k, v in e.items() if v is not None}) for e in events), RuleSet()).fit()
    catalog, index = max(batch.indexes.items(), key=lambda found: len(found[1].ids))
    matcher, blocks = batch.matchers[catalog], defaultdict(list)
    for record in index.records:
        for key in set(matcher.pair_keys(index.items[record.id])):
            blocks[key].append(record)
    compared = (block for block in blocks.values() if len(block) <= matcher.settings.block_cap)
    return index.records, batch.rules, max(blocks.values(), key=len), max(compared, key=len, default=index.records)


def _apply(task: StagePartition, records: Iterable[Object]) -> float:
    requests = [pack(Request("object", record.id, "object", 0, 0, pack(record))) for record in records]
    messages, start = [Message(CATALOGS.name, 0, None, value) for value in bundle(requests)], time.perf_counter()
    task.compute(messages)
    task.commit()
    return time.perf_counter() - start
