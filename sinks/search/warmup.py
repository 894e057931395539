"""Compiling the kernels before a user waits for them. Numba caches them, so later starts only load them."""

import gc
from functools import cache

import numpy as np

from processors.state.table import Tables
from processors.text.tokens import Tokenizer
from sinks.search.index.budget import MemoryBudget
from sinks.search.index.doc_values import LISTED
from sinks.search.index.generation import Generation, Manifest, postings_table
from sinks.search.query.cursors import START
from sinks.search.query.errors import Deadline
from sinks.search.query.pruning import PruningScorer
from sinks.search.query.search import Request, search
from sinks.search.query.syntax import Clause
from sinks.search.records import LinkedPage, key_of
from sinks.search.rules import load_rules
from sinks.search.snapshot import Snapshot
from sinks.search.stored import StoredRecords


@cache
def warm_up() -> None:
    tables, rules = Tables(), load_rules()
    generation = Generation(tables, Manifest(0, rules), MemoryBudget())
    generation.update("page", [key_of("")], [LinkedPage(id="", text="warm up")], Tokenizer())
    snapshot = Snapshot(rules, generation.indexes, postings_table(tables, 0), StoredRecords(tables), None)
    unranked = Request("page"), Request("page", "-up"), Request("object")
    for request in (Request("page", "warm up"), Request("page", 'warm "warm up"'), *unranked):
        search(snapshot, request, Deadline(np.inf))
    pages = generation.indexes["page"]
    pruning = PruningScorer(pages, snapshot.postings, LISTED, Deadline(np.inf), [Clause(("warm",), "may")])
    pruning.top(pages.listed_bits, START, 1)


def prepare_to_serve() -> None:
    """Compile the kernels and freeze the heap, or each full GC would stall requests to scan Numba's objects."""
    warm_up()
    gc.collect()
    gc.freeze()
