"""The peer of the whole system: the same steps in one in-memory script that keeps nothing safe and takes no edits."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
import tantivy
from datasketch import MinHash, MinHashLSH

from ops.bench.harness.flow import Work, chunks
from ops.bench.harness.measure import Cost, measure
from ops.bench.search.tantivy_peer import review_document, review_schema
from processors.matching.batch import Batch
from processors.records.analysis import analyze
from processors.rules import RuleSet
from processors.text.arrays import tokenize
from topics.events import Kind, parse_json, read_event
from topics.packing import pack

_SIMILARITY = 0.5
_NOW_MS = 2**42


def run(work: Work, folder: Path, keep_pace: Callable[[int], None]) -> tuple[Cost, Counter[str]]:
    """`keep_pace` is told how many reviews are done, and may wait."""
    folder.mkdir()
    rules, totals, stars = RuleSet(), Counter[str](), defaultdict[str, Counter[int]](Counter)
    lsh, signatures, linked = MinHashLSH(threshold=_SIMILARITY), list[Any](), dict[bytes, str | None]()
    with measure() as cost:
        batch = Batch((record for chunk in chunks(work.objects, 5000) for record in _read("object", chunk)), rules)
        heads = batch.heads()
        writer = tantivy.Index(review_schema(), str(folder)).writer(256_000_000, 1)
        for chunk in chunks(work.reviews, 5000):
            keep_pace(totals.total())
            reviews = _read("review", chunk)
            words = [review.full_text.lower().encode().split() for review in reviews]
            shingles = ([b" ".join(run) for run in zip(w, w[1:], w[2:], strict=False)] for w in words)
            for review, own, signature in zip(reviews, words, MinHash.bulk(shingles, hashfunc=crc32), strict=True):
                document = analyze(review, tokenize(review.full_text), rules)
                if len(own) >= 10:
                    if any(signature.jaccard(signatures[other]) >= _SIMILARITY for other in lsh.query(signature)):
                        document.status = "duplicate"
                    lsh.insert(len(signatures), signature, check_duplication=False)
                    signatures.append(signature)
                if review.object:
                    if (mention := pack(review.object)) not in linked:
                        linked[mention] = batch.link(review.object, heads)[0]
                    document.object_id = linked[mention]
                if document.status == "published" and document.object_id and document.stars:
                    stars[document.object_id][round(document.stars)] += 1
                totals[document.status] += 1
                writer.add_document(review_document(msgspec.structs.replace(document, rating=review.rating or 0)))
        writer.commit()
        writer.wait_merging_threads()
    totals["clusters"] = len(set(heads.values()))
    return cost, totals


def _read(kind: Kind, lines: list[bytes]) -> list[Any]:
    return [read_event(kind, parse_json(line), _NOW_MS).record for line in lines]
