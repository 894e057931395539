"""Fitting a model: logistic regression with NBSVM's feature scaling."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from processors.classifier.features import SLOTS
from processors.classifier.model import Model, quantize
from processors.text.arrays import Array

Vector = NDArray[np.float64]

_STEPS = 60


class Example(NamedTuple):
    slots: Array
    gains: Vector  # how much each feature counts
    known: float  # the log-odds that come from elsewhere than the model
    label: bool
    weight: float  # how much an error on it costs


def fit(examples: Iterable[Example], prior: Model, penalty: float, *, forget: bool) -> Model:
    """Learn corrections to the prior's weights, so that a few texts cannot undo the rest. The bias stays.

    With `forget`, a feature that n texts have keeps 1/(n+1) of its prior weight, as their own evidence takes over.
    """
    slots, values, rows = [], [], []
    for example in examples:
        own, columns = np.unique(example.slots, return_inverse=True)
        value = np.bincount(columns, example.gains) / np.sqrt(max(len(columns), 1))
        slots.append(own[value > 0])
        values.append(value[value > 0].astype(np.float32))
        rows.append((example.label, example.weight, example.known))
    labels, costs, known = map(np.array, zip(*rows, strict=True))
    columns = np.concatenate(slots)
    counts = np.bincount(columns, minlength=SLOTS)
    used, starts = np.flatnonzero(counts), np.cumsum([0, *map(len, slots)])
    places = np.cumsum(counts > 0, dtype=np.int32) - 1
    matrix = sparse.csr_array((np.concatenate(values), places[columns], starts), (len(rows), len(used)))

    weights = prior.weights.astype(np.float64) * prior.scale
    if forget:
        weights /= 1 + counts
    known = known + matrix @ weights[used].astype(np.float32) + prior.bias
    freedom = _freedom(matrix, labels)
    matrix.data *= freedom[matrix.indices]
    weights[used] += _regress(matrix, labels, costs, known, penalty) * freedom
    return quantize(weights, prior.bias)


def blank(bias: float = 0) -> Model:
    return quantize(np.zeros(SLOTS), bias)


def _freedom(matrix: sparse.csr_array, labels: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Naive Bayes' log-count ratio of each feature, as in Wang and Manning's NBSVM, above a floor."""
    yes, no = (np.bincount(matrix[chosen].indices, minlength=matrix.shape[1]) + 1.0 for chosen in (labels, ~labels))
    ratio: NDArray[np.float32] = (0.2 + np.abs(np.log(yes / yes.sum() * no.sum() / no))).astype(np.float32)
    return ratio


def _regress(
    matrix: sparse.csr_array, labels: NDArray[np.bool_], costs: Vector, known: Vector, penalty: float
) -> Vector:
    signs = np.where(labels, 1.0, -1.0)

    def loss(point: Vector) -> tuple[float, Vector]:
        margins = signs * (matrix @ point.astype(np.float32) + known)
        errors = -signs * costs * special.expit(-margins)
        value = costs @ np.logaddexp(0, -margins) + penalty / 2 * point @ point
        return value, errors.astype(np.float32) @ matrix + penalty * point

    start = np.zeros(matrix.shape[1])
    best: Vector = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
    return best
