"""Weighted logistic regression on dense vectors, single- and multi-label."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.methods.losses import log_loss, minimise

F = np.float32
BIAS_PENALTY = 0.01  # against a weight's; it keeps the bias of a label with no rows finite
CURVATURE = 0.1  # of the log loss in a logit, near its minimum; divided by the number of labels
MEMORY, TOLERANCE = 6, 2e-5  # with so many parameters, a longer memory costs more than the steps it saves


class LinearHead(NamedTuple):
    weights: Array  # (size, labels) float32
    biases: Array  # (labels,) float32

    def __call__(self, vectors: Array) -> Array:
        """(rows, labels) logits."""
        return np.asarray(vectors @ self.weights + self.biases)


def fit_logistic(
    vectors: Array,  # (rows, size)
    truth: Array,  # (rows, labels) bool
    row_weights: Array,  # (rows,) a row with 0 is left out
    multilabel: bool,
    cost: float,
    start: LinearHead | None = None,
    prior: Array | None = None,  # (size, labels)
    steps: int = 100,
) -> LinearHead:
    """Minimise `cost` times the weighted log loss, plus half the weights' squared distance from `prior`.

    `cost` is scikit-learn's C, and the prior is 0 by default. `start` only saves time. Call this under
    `one_blas_thread`, or the result may depend on the number of cores.
    """
    size, labels = vectors.shape[1], truth.shape[1]
    centre = np.zeros((size + 1, labels), F)  # the last row is for the biases, here and below
    if prior is not None:
        centre[:size] = prior
    rows = np.flatnonzero(row_weights > 0)
    if not len(rows):
        return LinearHead(centre[:size], centre[size])
    truth, weights = truth[rows], row_weights[rows].astype(F)
    mean = (weights @ vectors[rows] / weights.sum()).astype(F)
    inputs = np.column_stack([vectors[rows] - mean, np.ones(len(rows))]).astype(F)
    penalties = np.r_[np.ones(size), BIAS_PENALTY].astype(F)[:, None] / F(cost)

    # L-BFGS needs far fewer steps in a basis where the loss is about as curved in every direction.
    curvatures = (inputs.T * weights) @ inputs * F(CURVATURE / labels) + np.diagflat(penalties)
    stretch = np.linalg.cholesky(curvatures.astype(np.float64) + 1e-6 * np.diag(np.diag(curvatures))).T
    basis = np.linalg.inv(stretch).astype(F)

    def objective(flat: Array) -> tuple[float, Array]:
        moved = basis @ flat.reshape(-1, labels).astype(F)
        loss, slopes = log_loss(inputs @ (centre + moved), truth, weights, multilabel)
        pull = penalties * moved
        slope = basis.T @ (inputs.T @ slopes + pull)
        return loss + float((pull * moved).sum(dtype=np.float64)) / 2, slope.ravel().astype(np.float64)

    first = np.zeros((size + 1, labels))
    if start is not None:
        first = stretch @ (np.vstack([start.weights, start(mean)]) - centre)
    found, _ = minimise(objective, first.ravel(), steps, MEMORY, TOLERANCE)
    best = centre + basis @ found.reshape(-1, labels).astype(F)
    return LinearHead(best[:size], best[size] - mean @ best[:size])
