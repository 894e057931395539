"""Objects' ratings from the doc values of reviews, so that a new review does not index its object again."""

import numpy as np
from numba import njit

from processors.text.tokens import Array
from sinks.search.index.doc_values import DELETED, LISTED


def tally(keys: Array, states: Array, ratings: Array, review_states: Array) -> tuple[Array, Array]:
    """For each object, how many listed reviews rate it, and their average or NaN."""
    sums = np.zeros((len(states), 2), np.int64)
    _add_up(keys, states, ratings, review_states, np.zeros(2 << len(states).bit_length(), np.int64), sums)
    counts = sums[:, 0].astype(np.float64)
    return counts, np.round(sums[:, 1] / 1e6 / np.where(counts > 0, counts, np.nan), 4)


@njit(cache=True, nogil=True)
def _add_up(keys: Array, states: Array, ratings: Array, review_states: Array, table: Array, sums: Array) -> None:
    for place in range(len(states)):
        if states[place] != DELETED:
            table[_cell(table, keys, keys[place])] = place + 1
    for review in range(len(review_states)):
        if review_states[review] == LISTED and ratings[0, review]:
            found = table[_cell(table, keys, ratings[0, review])]
            if found:
                sums[found - 1, 0] += 1
                sums[found - 1, 1] += ratings[1, review]


@njit(cache=True)
def _cell(table: Array, keys: Array, key: int) -> int:
    cell = key & (len(table) - 1)
    while table[cell] and keys[table[cell] - 1] != key:
        cell = (cell + 1) & (len(table) - 1)
    return cell
