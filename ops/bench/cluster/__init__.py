"""Clustering a file of companies, against Splink's batch; and the time of one further edit in the live stage."""

import os
import threading
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import orjson
import psutil

from ops.batch.clustering import cluster_file
from ops.batch.matching import read_objects
from ops.bench import Options
from ops.bench.cluster.edits import time_edits
from ops.bench.harness.companies import labelled_companies
from ops.bench.harness.measure import agree, isolated, measure, require
from ops.files.reader import Rejections
from ops.files.writer import write_rows
from processors.matching.evaluation import MatchCounts
from processors.rules import RuleSet

SIZE, QUICK_SIZE = 1_000_000, 2000


def run(options: Options) -> dict[str, Any]:
    if options.peer:
        require("splink")
    path, truth = options.scratch / "companies.ndjson", {}
    with path.open("wb") as file:
        for company, event in (
            _given(options.files[0]) if options.files else labelled_companies(options.size, options.seed)
        ):
            file.write(orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE))
            truth[f"{event['source']}:{event['id']}"] = company
    figures: dict[str, Any] = {"records": len(truth)}
    for side, work in {"molva": _molva, "splink": _splink}.items():
        if side == "molva" or options.peer:
            out = options.scratch / f"{side}.ndjson"
            figures |= isolated(work, path, out)
            with out.open("rb") as file:
                found = {row["id"]: row["cluster"] for row in map(orjson.loads, file)}
            agree(found.keys() == truth.keys(), f"{side} did not give every record a cluster")
            figures[f"{side}_clusters"] = len(set(found.values()))
            if not options.files:
                both = _pairs((company, found[key]) for key, company in truth.items())
                counts = MatchCounts(both, _pairs(found.values()), _pairs(truth.values()))
                figures[f"{side}_f1"] = counts.figures()["f1"]
    agree(figures.get("molva_f1", 1) > 0.85, "the clusters are far from the generated ones")
    if options.peer:
        figures |= {f"{t}_ratio": figures[f"molva_{t}_s"] / figures[f"splink_{t}_s"] for t in ("wall", "cpu")}
    return figures | isolated(time_edits, path, options)


def _given(path: str) -> Iterable[tuple[int, dict[str, Any]]]:
    """A user's file in the generated one's form, so that both sides read the same."""
    for n, record in enumerate(read_objects(path, Rejections())):
        event = {name: getattr(record, name) for name in ("name", "address", "city", "country", "lat", "lon")}
        lists = {name: values[0] for name in ("phone", "url", "category") if (values := getattr(record, name))}
        yield n, {"source": "file", "id": str(n), **event, **lists}


def _pairs(clusters: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(clusters).values())


def _molva(path: Path, out: Path) -> dict[str, float]:
    """Cluster the file with Molva. The cost includes its child processes."""
    own, done, peaks = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(psutil.Error):
                peaks.append(sum(process.memory_info().rss for process in (own, *own.children())))

    threading.Thread(target=watch, daemon=True).start()
    with measure() as cost, out.open("w") as file, redirect_stdout(file):
        write_rows(cluster_file(str(path), RuleSet(), Rejections()), "ndjson")
    done.set()
    cost.cpu += os.times().children_user + os.times().children_system
    cost.peak_mb = max(cost.peak_mb, max(peaks) / 2**20)
    return cost.figures("molva")


def _splink(path: Path, out: Path) -> dict[str, float]:
    from ops.bench.cluster.splink_peer import cluster_with_splink

    with measure() as cost:
        sampling = cluster_with_splink(path, out)
    return cost.figures("splink") | {"splink_sampling_wall_s": sampling}
