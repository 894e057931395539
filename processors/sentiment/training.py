"""Fitting the sentiment model: logistic regression with NBSVM's feature scaling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from processors.sentiment.features import SLOTS, features
from processors.sentiment.model import Model, quantize
from processors.text.arrays import tokenize

Vector = NDArray[np.float64]

_PENALTY = 0.3
_STEPS = 60
_HALVING = 1
"""A feature found in this many of the texts keeps half of its prior weight, as their own evidence takes over."""


def fit(texts: Sequence[str], positive: Sequence[bool], prior: Model | None) -> Model:
    """With a prior only corrections are learnt, so a few reviews cannot make the model forget the rest."""
    rows = [features(*tokenize(text)[1:])[0] for text in texts]
    sizes = np.array([len(row) for row in rows])
    used, columns = np.unique(np.concatenate(rows), return_inverse=True)
    values = np.repeat(1 / np.sqrt(np.maximum(sizes, 1)), sizes)
    matrix = sparse.csr_array((values, columns, np.r_[0, sizes.cumsum()]), (len(rows), len(used)))
    matrix.sum_duplicates()
    labels = np.array(positive)
    weights: Vector = prior.weights.astype(np.float64) * prior.scale if prior else np.zeros(SLOTS)
    bias = prior.bias if prior else 0.0
    weights[used] /= 1 + np.bincount(matrix.indices) / _HALVING
    freedom = _freedom(matrix, labels)
    known = matrix @ weights[used] + bias
    matrix.data *= freedom[matrix.indices]
    learnt = _regress(matrix, labels, known)
    weights[used] += learnt[:-1] * freedom
    return quantize(weights, bias + float(learnt[-1]))


def _freedom(matrix: sparse.csr_array, labels: NDArray[np.bool_]) -> Vector:
    """Naive Bayes' log-count ratio of each feature, as in Wang and Manning's NBSVM, above a floor."""
    good, bad = (np.bincount(matrix[chosen].indices, minlength=matrix.shape[1]) + 1.0 for chosen in (labels, ~labels))
    ratio: Vector = 0.2 + np.abs(np.log(good / good.sum() * bad.sum() / bad))
    return ratio


def _regress(matrix: sparse.csr_array, labels: NDArray[np.bool_], known: Vector) -> Vector:
    """The weights, and last the bias. Both classes count alike, however few the complaints are."""
    signs = np.where(labels, 1.0, -1.0)
    counts = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean()))

    def loss(point: Vector) -> tuple[float, Vector]:
        margins = signs * (matrix @ point[:-1] + point[-1] + known)
        errors = -signs * counts * special.expit(-margins)
        value = counts @ np.logaddexp(0, -margins) + _PENALTY / 2 * point @ point
        return value, np.r_[errors @ matrix, errors.sum()] + _PENALTY * point

    start = np.zeros(matrix.shape[1] + 1)
    best: Vector = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
    return best
