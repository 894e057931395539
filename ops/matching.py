"""Clustering and linking files, for the commands and the benchmarks."""

import multiprocessing
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from typing import Any

from msgspec.structs import replace

from ops.files.progress import activity
from ops.files.reader import Rejections, read_rows
from ops.files.records import read_newest
from processors.matching.batch import Batch, by_catalog, no_collection
from processors.rules import RuleSet
from topics.errors import Refused
from topics.fields import public_id
from topics.objects import Mention, Object, read_mention
from topics.packing import pack, unpack

_WORTH_A_PROCESS = 20_000  # records


def read_objects(path: str, rejections: Rejections, args: Namespace | None = None) -> list[Object]:
    """With `--kind`, that is the kind of the records that give none."""
    with no_collection():
        records = [c.record for c in read_newest(path, "objects", rejections, args) if isinstance(c.record, Object)]
    if kind := getattr(args, "kind", None):
        return [replace(record, kind=kind) if record.kind == "company" else record for record in records]
    return records


def read_mentions(path: str, rejections: Rejections, args: Namespace | None = None) -> Iterator[tuple[str, Mention]]:
    """A row's `id` is its own, not its object's."""
    for line, row in read_rows(path, "mentions", rejections, args):
        try:
            key = public_id({"id": line} | row)
            fields = {name: value for name, value in row.items() if name not in ("id", "source", "updated_at")}
            mention = read_mention({"kind": getattr(args, "kind", None), "name": fields.get("text")} | fields)
        except Refused as refusal:
            rejections.add(path, line, refusal.detail.replace("object.", "").replace("an id or a name", "a name"))
        else:
            yield key, mention


def fitted(records: Sequence[Object], rules: RuleSet) -> tuple[Batch, dict[str, str]]:
    """The catalog as a clustering run would leave it, and the head of each record."""
    with no_collection(), activity(lambda: f"clustering {len(records):,} records"):
        batch = Batch(records, rules).fit()
        return batch, batch.heads()


def cluster_rows(records: Sequence[Object], rules: RuleSet) -> Iterator[dict[str, Any]]:
    """Catalogs share nothing, so a large file's are clustered side by side, the largest first."""
    with no_collection(), activity(lambda: f"clustering {len(records):,} records"):
        catalogs = sorted(by_catalog(records, rules).values(), key=len, reverse=True)
        workers = min(os.cpu_count() or 1, sum(len(catalog) >= _WORTH_A_PROCESS for catalog in catalogs))
        heads: dict[str, str] = {}
        if workers < 2:
            for catalog in catalogs:
                heads |= Batch(catalog, rules).fit().heads()
        else:
            with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
                for found in pool.map(_heads, map(pack, catalogs), repeat(rules.sections)):
                    heads |= found
    return ({"id": record.id, "cluster": heads.get(record.id, record.id)} for record in records)


def _heads(packed: bytes, sections: dict[str, Any]) -> dict[str, str]:
    """Of the records that are not their own."""
    with no_collection():
        heads = Batch(unpack(packed, list[Object]), RuleSet(sections)).fit().heads()
    return {key: head for key, head in heads.items() if key != head}


def link_rows(
    records: Sequence[Object], mentions: Iterator[tuple[str, Mention]], rules: RuleSet
) -> Iterator[dict[str, Any]]:
    batch, heads = fitted(records, rules)
    for key, mention in mentions:
        head, score = batch.link(mention, heads)
        yield {"id": key, "object_id": head, "score": score}
