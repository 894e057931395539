"""Evaluating a match model, which is linear weights plus boosted trees, on batches of feature rows."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import chain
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
        tables = self._roots, self._depth, self._steps, self._above, self._leaf
        found: list[float] = _apply(values, float(self._model.bias), self._weights, *tables).tolist()
        return found

    def contributions(self, row: Row) -> tuple[float, dict[str, float]]:
        """A row's log-odds, as a base and a share per feature. A split is credited with the change that it makes."""
        model, values = self._model, dict(zip(self._columns, row, strict=True))
        shares = {name: model.weights.get(name, 0) * value for name, value in values.items()}
        for tree in model.trees:
            node: Split | float = tree
            while isinstance(node, Split):
                child = node.then if values[node.feature] > node.above else node.otherwise
                shares[node.feature] += _mean(child) - _mean(node)
                node = child
        return model.bias + sum(map(_mean, model.trees)), shares


@njit(cache=True)
def _apply(
    values: Array, bias: float, weights: Array, roots: Array, depth: int, steps: Array, above: Array, leaf: Array
) -> Array:
    scores, nodes = np.empty(len(values)), np.empty_like(roots)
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
        odds = min(30.0, max(-30.0, total / _UNIT + bias))
        scores[n] = np.rint(10_000 / (1 + np.exp(-odds))) / 10_000
    return scores


def _mean(node: Split | float) -> float:
    if not isinstance(node, Split):
        return node
    return (_mean(node.then) + _mean(node.otherwise)) / 2 if node.mean is None else node.mean
