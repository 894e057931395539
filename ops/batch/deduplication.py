"""The dedup stage's index on a store of its own, for `molva dedup` and its benchmark."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path

from processors.duplicates.candidates import CandidateIndex
from processors.duplicates.sketch import Sketch, sketch_of
from processors.duplicates.verdicts import Verdict, Verification, first_original, limits_for
from processors.rules import RuleSet
from processors.state.slices import slices
from processors.state.store import Store
from processors.state.table import Tables
from topics.events import Kind
from topics.internal.requests import Request
from topics.packing import pack, unpack
from topics.pages import PageText
from topics.reviews import Review

BATCH = 5000


def find_duplicates(records: Iterable[Review | PageText], rules: RuleSet, folder: Path) -> dict[str, Verdict]:
    """The verdict on each duplicate, by its id."""
    with closing(Store(folder)) as store:
        tables, requests, suspects = Tables(store), (_request(record, rules) for record in records), set[str]()
        index = CandidateIndex(tables)
        while batch := list(islice(requests, BATCH)):
            suspects.update(request.key for request, candidates in index.update(batch) if candidates)
            store.write(tables.rows())
            tables.rollback()
        return dict(_verify(sorted(suspects), tables, rules))


def _request(record: Review | PageText, rules: RuleSet) -> Request:
    """It carries the whole sketch, so that the index also stores what verification needs."""
    kind: Kind = "review" if isinstance(record, Review) else "page"
    sketch = sketch_of(record, rules)
    return Request(kind, record.id, "sketch", 0, 0, pack(sketch) if sketch else None)


def _verify(keys: list[str], tables: Tables, rules: RuleSet) -> Iterator[tuple[str, Verdict]]:
    index, texts = CandidateIndex(tables), tables.records(CandidateIndex.TEXTS, Request)

    @lru_cache(maxsize=BATCH)
    def sketch(key: str) -> Sketch | None:
        return unpack(found.body, Sketch) if (found := texts.get(key)) and found.body else None

    for some in slices(keys):
        for request, candidates in index.find(some):
            asked = Verification(unpack(request.body or b"", Sketch), limits_for(request.kind, rules), candidates)
            if verdict := first_original(asked, sketch):
                yield request.id, verdict
