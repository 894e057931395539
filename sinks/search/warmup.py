"""Compiling the kernels before a user waits for them. Numba caches them, so later starts only load them."""

import gc
from functools import cache

import numpy as np

from processors.state.table import Tables
from processors.text.tokens import Tokenizer
from sinks.search.cursors import Place
from sinks.search.errors import Deadline
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.generation import Generation, Manifest, postings_table
from sinks.search.query.pruning import PruningScorer
from sinks.search.query.reader import Reader
from sinks.search.query.search import search
from sinks.search.records import LISTED, LinkedPage, keys_of
from sinks.search.results import Request
from sinks.search.rules import load_rules
from sinks.search.snapshot import Snapshot
from sinks.search.stored import StoredRecords
from sinks.search.understanding.plan import Clause, Variant


@cache
def warm_up() -> None:
    tables, (rules, synonyms), deadline = Tables(), load_rules(), Deadline(np.inf)
    generation = Generation(tables, Manifest(0, rules), MemoryBudget())
    generation.update("page", keys_of([""]), [LinkedPage(id="", text="warm up")], Tokenizer())
    snapshot = Snapshot(rules, synonyms, generation.indexes, postings_table(tables, 0), StoredRecords(tables), None)
    unranked = Request("page"), Request("page", "-up"), Request("object")
    for request in (Request("page", "warn up"), Request("page", 'warm "warm up"'), *unranked):
        search(snapshot, request, deadline)
    reader = Reader(pages := generation.indexes["page"], snapshot.postings, LISTED, deadline)
    PruningScorer(reader, [Clause((Variant(("warm",)),), "may")]).top(pages.listed_bits, Place()[:2], 1)


def prepare_to_serve() -> None:
    """Compile the kernels and freeze the heap, or each full GC would stall requests to scan Numba's objects."""
    warm_up()
    gc.collect()
    gc.freeze()
