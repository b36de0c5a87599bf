"""Data in which one outcome has nearly all the rows, such as a pile with a few relevant texts.

The solver then gives both sides of a label the same total weight, at a low cost. Its decisions rank well but
are tiny and ignore how rare the label is, so Platt scaling on held-out rows turns them into log-odds.
"""

from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Targets
from keysift.methods.losses import log_loss, minimise
from keysift.methods.sift.fit.attention import START_LOG_TEMPERATURE
from keysift.methods.sift.fit.scales import row_sets

RARE_SHARE = 0.2  # the most that the rows outside the commonest outcome may have
MOST_LABELS = 16  # more than this are a long tail, whose labels compete with each other
RARE_COSTS = (0.03, 0.1, 0.3, 1.0)  # a higher cost must earn its place
FEWEST_TO_CHOOSE = 100  # rare rows; the held-out loss of fewer picks a recipe and a cost by chance
USUAL_SLOPE = 1.2  # log-odds for each standard deviation of the decisions
SLOPE_PENALTY, OFFSET_PENALTY, STEPS = 1.0, 0.1, 30


def count_rare_rows(targets: Targets) -> int:
    """The rows outside the commonest label (multi-label: those with any label), or 0 if they are not rare."""
    if targets.count > MOST_LABELS:
        return 0
    sizes = [len(rows) for rows in row_sets(targets)]
    rare = len(targets) - (sizes[-2] if targets.multilabel else max(sizes))
    return rare if rare <= RARE_SHARE * len(targets) else 0


def balanced_sides(signs: Array, weights: Array) -> Array:
    """The rows' weights, with those of the larger side lowered until both sides weigh the same."""
    smaller, larger = sorted((signs > 0, signs < 0), key=np.count_nonzero)
    if not larger.any():
        return weights
    wanted = weights[smaller].sum() if smaller.any() else weights[larger].mean()
    return np.where(larger, weights * (wanted / weights[larger].sum()), weights)


class PlattScaling(NamedTuple):
    """A factor and an offset for each column, after which attention starts from the right log-odds."""

    factors: Array
    offsets: Array

    def __call__(self, decisions: Array) -> Array:
        return np.asarray(decisions * self.factors + self.offsets, decisions.dtype)

    @classmethod
    def fit(cls, decisions: Array, targets: Targets, weights: Array) -> Self:
        """From held-out decisions. The factors are positive, so no few rows can turn a ranking over."""
        columns = decisions.shape[1]
        truth = np.ascontiguousarray(targets.table()[:, -columns:])
        mean, spread = decisions.mean(0, np.float64), decisions.std(0, np.float64)
        spread = np.where(spread > 1e-6, spread, 1)
        standard = (decisions - mean) / spread
        log_odds = np.log((truth.sum(0) + 0.5) / ((~truth).sum(0) + 0.5))
        centre = np.append(np.full(columns, np.log(USUAL_SLOPE)), log_odds)
        penalty = np.repeat([SLOPE_PENALTY, OFFSET_PENALTY], columns)

        def objective(parameters: Array) -> tuple[float, Array]:
            scaled, distance = standard * np.exp(parameters[:columns]), parameters - centre
            loss, slopes = log_loss(scaled + parameters[columns:], truth, weights, multilabel=True)
            gradient = np.append((slopes * scaled).sum(0), slopes.sum(0))
            return loss + (penalty * distance**2).sum(), gradient + 2 * penalty * distance

        best, _ = minimise(objective, centre, STEPS)
        factors = np.exp(best[:columns]) / spread
        # Under a softmax the commonest label falls as far as a rare one rises.
        unit = np.exp(START_LOG_TEMPERATURE) * (1 if targets.multilabel else 2)
        return cls(factors / unit, (best[columns:] - factors * mean) / unit)
