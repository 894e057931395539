"""The dedup stage's judge on a store of its own, for `molva dedup` and its benchmark."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import cast

from processors.duplicates.judge import Judge
from processors.duplicates.sketch import sketch_page, sketch_review
from processors.duplicates.verdicts import Verdict
from processors.rules import RuleSet
from processors.state.store import Store
from processors.state.table import Tables
from processors.text.arrays import tokenize
from topics.events import Kind
from topics.internal.parts import Part
from topics.packing import pack
from topics.pages import PageText
from topics.reviews import Review

BATCH = 5000


def find_duplicates(records: Iterable[Review | PageText], rules: RuleSet, folder: Path) -> dict[str, Verdict]:
    """The verdict on each duplicate, by its id."""
    store, parts = Store(folder), (_part(record, rules) for record in records)
    try:
        tables = Tables(store)
        judge = Judge(tables, rules)
        while (batch := list(islice(parts, BATCH))) or judge.sweeping:
            if batch:
                judge.update(batch)
            else:
                judge.sweep()
            store.write(tables.rows())
            tables.rollback()
        return {key.partition(":")[2]: verdict for key, verdict in judge.verdicts.scan()}
    finally:
        store.close()


def _part(record: Review | PageText, rules: RuleSet) -> Part:
    if isinstance(record, Review):
        kind, sketch = "review", sketch_review(record, tokenize(record.full_text), rules)
    else:
        kind, sketch = "page", sketch_page(record, rules)
    return Part(cast(Kind, kind), record.id, "sketch", 0, 0, pack(sketch) if sketch else None)
