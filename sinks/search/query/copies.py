"""Pages that are partly copies. Such a page is a hit only for a word that its original lacks."""

from collections.abc import Sequence

import numpy as np

from processors.text.tokens import Array
from sinks.search.query.scoring import Scorer
from sinks.search.records import UNLISTED
from sinks.search.understanding.plan import Clause

_EXACT_COPIES = 4  # in a chain between a page and its listed original


def repeat_their_originals(scorer: Scorer, clauses: Sequence[Clause], copies: Array) -> Array:
    """For each partial copy, whether its original has all the words of the query that it has."""
    index, repeats = scorer.index, np.ones(len(copies), np.bool_)
    originals = index.find(index.doc_values.parents[copies])
    for _ in range(_EXACT_COPIES):
        hidden = (originals >= 0) & (index.states[originals] == UNLISTED)
        originals[hidden] = index.find(index.doc_values.parents[originals[hidden]])
    both = np.concatenate([copies, np.maximum(originals, 0)])
    for clause in clauses:
        if clause.telling:
            in_copy, in_original = scorer.holds(clause, both).reshape(2, -1)
            repeats &= ~in_copy | (in_original & (originals >= 0))
    return repeats
