"""Fitting a model in which no feature can count against its sign."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from processors.matching.features import Features
from processors.matching.rules import Model, Split

Array = NDArray[Any]

_TREES, _DEPTH, _RATE = 150, 4, 0.1
_FEW = 500  # with fewer examples, trees would only learn them by heart


def fit(method: str | None, features: Features, rows: Array, labels: Array, weights: Array) -> Model:
    chosen = method or ("trees" if len(rows) >= _FEW else "weights")
    return (_fit_trees if chosen == "trees" else _fit_weights)(features, rows, labels, weights)


def best_threshold(scores: Array, labels: Array, weights: Array) -> float:
    """The one with the best F1; among equals, the nearest to one half."""

    def f1(threshold: float) -> float:
        claimed = scores >= threshold
        return float(2 * weights[claimed & labels].sum() / (weights[claimed].sum() + weights[labels].sum()))

    return max((n / 20 for n in range(4, 19)), key=lambda threshold: (round(f1(threshold), 3), -abs(threshold - 0.5)))


def _fit_weights(features: Features, rows: Array, labels: Array, weights: Array) -> Model:
    from scipy.optimize import minimize
    from scipy.special import expit

    ridge = 0.1

    def loss(point: Array) -> tuple[float, Array]:
        odds = rows @ point[1:] + point[0]
        errors = weights * (expit(odds) - labels)
        value = weights @ (np.logaddexp(0, odds) - labels * odds) + ridge * point[1:] @ point[1:] / 2
        return value, np.concatenate([[errors.sum()], rows.T @ errors + ridge * point[1:]])

    bounds = [(-100, 100), *((0 if sign > 0 else -100, 0 if sign < 0 else 100) for _, sign in features.values())]
    bias, *found = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(3).tolist()
    return Model(bias, {name: weight for name, weight in zip(features, found, strict=True) if weight})


def _fit_trees(features: Features, rows: Array, labels: Array, weights: Array) -> Model:
    import lightgbm

    settings = {
        "objective": "binary",
        "learning_rate": _RATE,
        "max_depth": _DEPTH,
        "num_leaves": 12,
        "monotone_constraints": [sign for _, sign in features.values()],
        "feature_fraction": 0.5,
        "lambda_l2": 3,
        "min_data_in_leaf": 10,
        "max_bin": 63,
        "deterministic": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(rows, labels, weight=weights), _TREES)
    names = list(features)

    def convert(node: dict[str, Any]) -> Split | float:
        if "leaf_value" in node:
            return round(float(node["leaf_value"]), 3)
        branches = convert(node["right_child"]), convert(node["left_child"])
        return Split(names[node["split_feature"]], round(node["threshold"], 4), *branches)

    trees = [convert(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return Model(sum(t for t in trees if not isinstance(t, Split)), {}, [t for t in trees if isinstance(t, Split)])
