"""Logits to probabilities, the log loss, and its minimiser."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.exponential import exp_up_to_zero
from keysift.core.kernels.lanes import LANES, larger, largest, load, splat, total
from keysift.core.kernels.machine import get, keep_rolled, put
from keysift.data.labels import Targets

FACTOR_PENALTY = 2.0
SUREST = 50  # log-odds; far beyond, a float32 overflows or turns slow


@inline
def _row_sum(cells: Array, start: int, count: int) -> Any:
    in_lanes, sums = count // LANES * LANES, splat(cells.dtype.type(0))
    for cell in range(start, start + in_lanes, LANES):
        keep_rolled()
        sums += load(cells, cell)
    whole = total(sums)
    for cell in range(start + in_lanes, start + count):
        keep_rolled()
        whole += get(cells, cell)
    return whole


@kernel
def _softmax(logits: Array, out: Array) -> None:
    labels = logits.shape[1]
    in_lanes = labels // LANES * LANES
    for row in range(len(logits)):
        start = row * labels
        tops = splat(get(logits, start))
        for cell in range(start, start + in_lanes, LANES):
            keep_rolled()
            tops = larger(load(logits, cell), tops)
        top = largest(tops)
        for cell in range(start + in_lanes, start + labels):
            keep_rolled()
            top = larger(get(logits, cell), top)
        for cell in range(start, start + labels):
            put(out, cell, get(logits, cell) - top)
    for cell in range(out.size):
        put(out, cell, exp_up_to_zero(float(np.float64(get(out, cell)))))
    for row in range(len(logits)):
        start = row * labels
        whole = _row_sum(out, start, labels)
        for cell in range(start, start + labels):
            put(out, cell, get(out, cell) / whole)


@python_or_kernel
def softmax(logits: Array) -> Array:
    """Of each row of a contiguous array."""
    probabilities = np.empty(logits.shape, logits.dtype)
    _softmax(logits, probabilities)
    return probabilities


def probabilities_of(logits: Array, multilabel: bool) -> Array:
    """Softmax over each row, or for a multi-label task the sigmoid of each cell."""
    if multilabel:
        return np.asarray(1 / (1 + np.exp(-np.maximum(logits, -80))))
    return softmax(np.ascontiguousarray(logits))


def certainties_of(probabilities: Array, predicted: Targets) -> Array:
    """The probability that each text's whole prediction is right: all of its labels, and no other."""
    if predicted.multilabel:
        return np.asarray(np.where(predicted.table(), probabilities, 1 - probabilities).prod(1))
    return np.asarray(probabilities[np.arange(len(probabilities)), predicted.numbers])


@kernel
def _add_up(logits: Array, sums: Array) -> None:
    labels = logits.shape[1]
    for row in range(len(logits)):
        sums[row] = _row_sum(logits, row * labels, labels)


@python_or_kernel
def row_sums(logits: Array) -> Array:
    """Of a contiguous float64 array. NumPy adds in another order than a kernel, and so rounds otherwise."""
    sums = np.empty(len(logits), np.float64)
    _add_up(logits, sums)
    return sums


@python_or_kernel
def above_others(logit: Any, whole: Any, labels: int) -> Any:
    """A logit less the mean of the others, from the sum of all."""
    return logit - (whole - logit) / (labels - 1)


def scores_of(logits: Array, multilabel: bool, cells: tuple[Array, Array] | None = None) -> Array:
    """Each label's log-probability less the mean of the others'; multi-label: its log-odds.

    With `cells`, only of those rows and labels.
    """
    selected = logits if cells is None else logits[cells]
    if multilabel:
        return selected
    sums = row_sums(np.ascontiguousarray(logits, np.float64))
    return np.asarray(
        above_others(selected, sums[:, None] if cells is None else sums[cells[0]], logits.shape[1])
    )


def _odds(against: Array) -> Array:
    """From the log-odds against the truth, in place."""
    return np.asarray(np.exp(np.clip(against, -SUREST, SUREST, out=against), out=against))


def log_loss(logits: Array, truth: Array, row_weights: Array, multilabel: bool) -> tuple[float, Array]:
    """The weighted sum of log losses and its gradient. One column for two labels stands for (-z, z)."""
    if logits.shape[1] < truth.shape[1]:
        loss, slopes = log_loss(2 * logits, truth[:, 1:], row_weights, multilabel=True)
        return loss, 2 * slopes
    weights = row_weights.astype(logits.dtype)
    if multilabel:
        signs = 1 - 2 * truth.view(np.int8)
        slopes = _odds(logits * signs)
        totals = slopes + 1
        slopes /= totals
        slopes *= signs
        slopes *= weights[:, None]
        losses = np.einsum("tc->t", np.log(totals, out=totals))
    else:
        right = np.arange(len(truth)), truth.argmax(1)
        slopes = _odds(logits - logits[right][:, None])
        totals = np.einsum("tc->t", slopes)
        slopes *= (weights / totals)[:, None]
        slopes[right] -= weights
        losses = np.log(totals)
    return float((losses * row_weights).sum(dtype=np.float64)), slopes


def minimise(
    objective: Callable[[Array], tuple[float, Array]],
    start: Array,
    steps: int,
    memory: int = 30,
    tolerance: float = 1e-6,
) -> tuple[Array, float]:
    """The best parameters that L-BFGS finds, and their loss."""
    from scipy.optimize import minimize  # slow to import, and prediction never needs it

    options = {"maxiter": steps, "maxfun": 2 * steps, "maxcor": memory, "ftol": tolerance}
    result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return result.x, float(result.fun)


def fit_temperature(logits: Array, truth: Array, row_weights: Array, multilabel: bool) -> tuple[float, float]:
    """The factor on the logits with the least loss, held gently toward 1, and that loss."""

    def objective(log_factor: Array) -> tuple[float, Array]:
        # A line search may overshoot, where the held-out rows are all right.
        scaled = logits * logits.dtype.type(np.exp(min(log_factor[0], SUREST)))
        loss, slopes = log_loss(scaled, truth, row_weights, multilabel)
        slope = np.einsum("tc,tc->t", slopes, scaled).sum(dtype=np.float64) + 2 * FACTOR_PENALTY * log_factor
        return (loss + FACTOR_PENALTY * log_factor[0] ** 2) / rows, slope / rows

    rows = max(len(logits), 1)
    best, loss = minimise(objective, np.zeros(1), 12)
    return float(np.exp(best[0])), loss
