"""Applying a model to many rows of features at once."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from weakref import WeakValueDictionary

import msgspec
import numpy as np

from processors.matching.features import Features
from processors.matching.rules import Model, Split

Row = Sequence[float]

_UNIT = 1_000_000  # log-odds add up as whole numbers, so a score does not depend on the rows beside it
_CHUNK = 512
_SHARED: WeakValueDictionary[int, "Scorer"] = WeakValueDictionary()


@cache
def bundled_model(kind: str) -> Model:
    return msgspec.json.decode((files("processors.matching") / "models" / f"{kind}.json").read_bytes(), type=Model)


class Scorer:
    def __init__(self, model: Model, features: Features) -> None:
        self._model, self._columns = model, {name: n for n, name in enumerate(features)}
        self._weights = np.array([model.weights.get(name, 0) * _UNIT for name in features])
        # All trees lie in one table. A leaf leads to itself, so every row can take the same number of steps.
        self._nodes: list[tuple[int, float, int, int, int]] = []
        self._depth = 0
        self._roots = np.array([self._add(tree, 0) for tree in model.trees], dtype=np.intp)
        table = np.array(self._nodes, dtype=float).reshape(-1, 5)
        self._feature, self._above = table[:, 0].astype(np.intp), table[:, 1].copy()
        self._next, self._leaf = table[:, 2:4].astype(np.intp).ravel(), table[:, 4].astype(np.int64)

    @staticmethod
    def shared(model: Model, features: Features) -> "Scorer":
        """One scorer for all the catalogs that use a model. It holds the model, so the id is not reused."""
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
        found: list[float] = []
        for start in range(0, len(rows), _CHUNK):
            values = np.array(rows[start : start + _CHUNK], dtype=float)
            flat, offsets = values.ravel(), np.arange(len(values))[:, None] * values.shape[1]
            nodes = np.broadcast_to(self._roots, (len(values), len(self._roots)))
            for _ in range(self._depth):
                above = flat.take(offsets + self._feature.take(nodes)) > self._above.take(nodes)
                nodes = self._next.take(2 * nodes + above)
            total = self._leaf.take(nodes).sum(axis=1) + (values * self._weights).astype(np.int64).sum(axis=1)
            odds = np.clip(total / _UNIT + self._model.bias, -30, 30)
            found += np.round(1 / (1 + np.exp(-odds)), 4).tolist()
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


def _mean(node: Split | float) -> float:
    if not isinstance(node, Split):
        return node
    return (_mean(node.then) + _mean(node.otherwise)) / 2 if node.mean is None else node.mean
