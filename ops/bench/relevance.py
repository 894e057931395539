"""How well pages are ranked: nDCG@10 on collections in BEIR's layout.

A folder holds `corpus.jsonl`, `queries.jsonl` and `qrels/test.tsv` or `qrels.tsv`, any of them gzipped. The documents
go through every stage as pages, and each query is reduced to its words. With no folder a collection is generated, which
shows only that it works.
"""

import csv
import gzip
import math
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from ops.bench import Options
from ops.bench.harness.measure import agree
from ops.bench.harness.text import texts
from sinks.documents.sink import DocumentSink
from sinks.search.errors import Deadline
from sinks.search.query.search import search
from sinks.search.results import Request
from streams.local import LocalRunner
from topics.errors import MolvaError
from topics.settings import Settings

SIZE, QUICK_SIZE = 5000, 200
DEPTH, _BATCH = 10, 2000


class _Entry(msgspec.Struct):
    """A document or a query."""

    id: str | int = msgspec.field(name="_id")
    text: str
    title: str | None = None


class _Collection(NamedTuple):
    documents: Iterable[_Entry]
    queries: list[_Entry]
    gains: dict[str, dict[str, int]]  # by query and page


def run(options: Options) -> dict[str, Any]:
    if not options.files:
        figures = _measure(_generated(options), options.scratch)
        agree(figures["ndcg_at_10"] > 0.9, f"passages find their documents with {figures}")
        return figures
    return {name: _measure(_read(Path(name)), options.scratch / str(n)) for n, name in enumerate(options.files)}


def ndcg(ranked: list[str], gains: dict[str, int]) -> float:
    def discounted(values: Iterable[int]) -> float:
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(islice(values, DEPTH), 1))

    return discounted(gains.get(page, 0) for page in ranked) / discounted(sorted(gains.values(), reverse=True))


def _measure(collection: _Collection, folder: Path) -> dict[str, float]:
    pages = ({"url": _url(one.id), "title": one.title, "text": one.text} for one in collection.documents)
    with closing(LocalRunner(Settings({"kafka": {"partitions": 1}, "storage": {"data": str(folder)}}))) as runner:
        while batch := list(islice(pages, _BATCH)):
            runner.publish("page", batch)
            runner.settle()
        sink, scores = runner.sinks["documents"], []
        assert isinstance(sink, DocumentSink)
        for query in collection.queries:
            request = Request("page", " ".join(re.findall(r"\w+", query.text)), limit=DEPTH)
            ranked = [page.id for page in search(sink.search.read(), request, Deadline(math.inf)).records]
            scores.append(ndcg(ranked, collection.gains[str(query.id)]))
        documents = sum(sink.read().totals("page").values())
    return {"documents": documents, "queries": len(scores), "ndcg_at_10": round(mean(scores), 4)}


def _url(document: object) -> str:
    return f"http://corpus.test/{quote(str(document), safe='')}"


def _read(folder: Path) -> _Collection:
    """Only the queries that have a relevant document count, as BEIR's files also hold those of other splits."""
    gains: dict[str, dict[str, int]] = defaultdict(dict)
    try:
        for row in csv.DictReader(_lines(folder, "qrels/test.tsv", "qrels.tsv"), delimiter="\t"):
            if int(row["score"]) > 0:
                gains[row["query-id"]][_url(row["corpus-id"])] = int(row["score"])
    except (KeyError, TypeError, ValueError):
        raise MolvaError(f"{folder}: the qrels need the columns query-id, corpus-id and a whole score.") from None
    if not (queries := [query for query in _entries(folder, "queries.jsonl") if str(query.id) in gains]):
        raise MolvaError(f"{folder}: no query of queries.jsonl has a relevant document in the qrels.")
    return _Collection(_entries(folder, "corpus.jsonl"), queries, gains)


def _entries(folder: Path, name: str) -> Iterator[_Entry]:
    for number, line in enumerate(_lines(folder, name), 1):
        try:
            if line.strip():
                yield msgspec.json.decode(line, type=_Entry)
        except msgspec.DecodeError as error:
            raise MolvaError(f"{folder / name}, line {number}: {error}.") from None


def _lines(folder: Path, *names: str) -> Iterator[str]:
    paths = (folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz"))
    if not (path := next(filter(Path.is_file, paths), None)):
        raise MolvaError(f"{folder} is not a collection in BEIR's layout: it has no {names[0]}.")
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            yield from file
    except (OSError, EOFError, UnicodeError) as error:
        raise MolvaError(f"{path} cannot be read: {error}.") from None


def _generated(options: Options) -> _Collection:
    """Each query is some words of one document."""
    documents = [_Entry(n, text) for n, text in enumerate(texts(options.size, options.seed))]
    asked = random.Random(options.seed).sample(documents, min(options.size, 200))
    queries = [_Entry(one.id, " ".join(one.text.split()[:8])) for one in asked]
    return _Collection(documents, queries, {str(one.id): {_url(one.id): 1} for one in asked})
