"""Evaluating a match model, which is linear weights plus boosted trees, on batches of feature rows."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import chain
from math import comb
from typing import Any
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from numba import njit
from numpy.typing import NDArray

from processors.matching.features import Features
from processors.matching.rules import Model, Split

Row = Sequence[float]
Array = NDArray[Any]

_UNIT = 1_000_000  # log-odds are summed in fixed point, so a score does not depend on its batch
_SHARED: WeakValueDictionary[int, "Scorer"] = WeakValueDictionary()


@cache
def bundled_model(kind: str) -> Model:
    return msgspec.json.decode((files("processors.matching") / "models" / f"{kind}.json").read_bytes(), type=Model)


class Scorer:
    def __init__(self, model: Model, features: Features) -> None:
        self._model, self._columns = model, {name: n for n, name in enumerate(features)}
        self._fields = [field for field, _ in features.values()]
        self._weights = np.array([model.weights.get(name, 0) * _UNIT for name in features], float)
        # All trees lie in one table. A leaf leads to itself, so every row can take the same number of steps.
        self._nodes: list[tuple[int, float, int, int, int]] = []
        self._depth = 0
        self._roots = np.array([self._add(tree, 0) for tree in model.trees], dtype=np.uint32)
        table = np.array(self._nodes, dtype=float).reshape(-1, 5)
        self._steps = table[:, (0, 2, 3)].astype(np.uint32, order="C")  # the feature, and the two next nodes
        self._above, self._leaf = table[:, 1].copy(), table[:, 4].astype(np.int64)

    @staticmethod
    def shared(model: Model, features: Features) -> "Scorer":
        """One scorer for all catalogs that use a model. It keeps the model alive, so its id() is not reused."""
        if not (scorer := _SHARED.get(id(model))):
            scorer = _SHARED[id(model)] = Scorer(model, features)
        return scorer

    def _add(self, node: Split | float, depth: int) -> int:
        self._depth = max(self._depth, depth)
        if isinstance(node, Split):
            children = self._add(node.otherwise, depth + 1), self._add(node.then, depth + 1)
            self._nodes.append((self._columns[node.feature], node.above, *children, 0))
        else:
            self._nodes.append((0, 0, len(self._nodes), len(self._nodes), round(node * _UNIT)))
        return len(self._nodes) - 1

    def scores(self, rows: Sequence[Row]) -> list[float]:
        if not rows:
            return []
        values = np.fromiter(chain.from_iterable(rows), float, len(rows) * len(self._columns)).reshape(len(rows), -1)
        found: list[float] = _chances(self._odds(values)).tolist()
        return found

    def contributions(self, row: Row) -> tuple[float, dict[str, float]]:
        """A row's log-odds, as those of a pair of which nothing is known and each field's Shapley value.

        A field whose features are all 0, as a missing one's are, so gets exactly 0.
        """
        fields = list(dict.fromkeys(self._fields))
        subsets = np.arange(2 ** len(fields))
        known = subsets[:, None] >> np.array([fields.index(field) for field in self._fields]) & 1
        odds, count = self._odds(known * np.array(row, float)).tolist(), len(fields)
        shares = dict.fromkeys(fields, 0.0)
        for n, field in enumerate(fields):
            for others in (subset for subset in range(len(odds)) if not subset >> n & 1):
                shares[field] += (odds[others | 1 << n] - odds[others]) / (count * comb(count - 1, others.bit_count()))
        return odds[0], shares

    def _odds(self, values: Array) -> Array:
        tables = self._roots, self._depth, self._steps, self._above, self._leaf
        return _apply(values, float(self._model.bias), self._weights, *tables)


@njit(cache=True)
def _chances(odds: Array) -> Array:
    """To four places. Most batches have a few rows, for which NumPy's six calls would cost more than the trees."""
    found = np.empty(len(odds))
    for n in range(len(odds)):
        found[n] = np.rint(10_000 / (1 + np.exp(-min(max(odds[n], -30.0), 30.0)))) / 10_000
    return found


@njit(cache=True)
def _apply(
    values: Array, bias: float, weights: Array, roots: Array, depth: int, steps: Array, above: Array, leaf: Array
) -> Array:
    odds, nodes = np.empty(len(values)), np.empty_like(roots)
    for n in range(len(values)):
        row, total = values[n], 0
        for tree in range(len(roots)):
            nodes[tree] = roots[tree]
        for _ in range(depth):  # all trees step together, since no step waits for another tree's
            for tree in range(len(roots)):
                node = nodes[tree]
                nodes[tree] = steps[node, 1 + (row[steps[node, 0]] > above[node])]
        for node in nodes:
            total += leaf[node]
        for column in range(len(weights)):
            total += int(row[column] * weights[column])
        odds[n] = total / _UNIT + bias
    return odds
