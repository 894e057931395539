"""The peer of the whole system: the same steps in one in-memory script, with no durability and no edits."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tantivy

from ops.bench.harness.flow import Work, chunks
from ops.bench.harness.measure import Cost, measure
from ops.bench.harness.minhash_peer import MinHashIndex
from ops.bench.search.tantivy_peer import review_json, review_schema
from processors.matching.batch import Batch
from processors.records.analysis import analyze, draft_document
from processors.rules import RuleSet
from processors.text.arrays import tokenize
from topics.events import Kind, parse_json, read_event
from topics.packing import pack

_NOW_MS = 2**42


def run(work: Work, folder: Path, keep_pace: Callable[[int], None]) -> tuple[Cost, Counter[str]]:
    """`keep_pace` is called with the number of reviews done so far, and may sleep."""
    folder.mkdir()
    rules, totals, stars = RuleSet(), Counter[str](), defaultdict[str, Counter[int]](Counter)
    copies, linked = MinHashIndex(), dict[bytes, str | None]()
    with measure() as cost:
        batch = Batch((record for chunk in chunks(work.objects, 5000) for record in _read("object", chunk)), rules)
        heads = batch.heads()
        writer = tantivy.Index(review_schema(), str(folder)).writer(256_000_000, 1)
        for chunk in chunks(work.reviews, 5000):
            keep_pace(totals.total())
            reviews = _read("review", chunk)
            for review, original in zip(reviews, copies.add(r.full_text for r in reviews), strict=True):
                document = draft_document(review, analyze(review, tokenize(review.full_text), rules), rules)
                if original is not None:
                    document.status = "duplicate"
                if review.object:
                    if (mention := pack(review.object)) not in linked:
                        linked[mention] = batch.link(review.object, heads)[0]
                    document.object_id = linked[mention]
                if document.status == "published" and document.object_id and document.stars:
                    stars[document.object_id][round(document.stars)] += 1
                totals[document.status] += 1
                writer.add_json(review_json(document))
        writer.commit()
        writer.wait_merging_threads()
    totals["clusters"] = len(set(heads.values()))
    return cost, totals


def _read(kind: Kind, lines: list[bytes]) -> list[Any]:
    return [record for line in lines if (record := read_event(kind, parse_json(line), _NOW_MS).record)]
