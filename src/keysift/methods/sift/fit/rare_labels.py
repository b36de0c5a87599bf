"""Rare labels: the few relevant texts of a pile, or a small label among large ones.

The solver gives such a label's rows the same total weight as all the others. Its decisions rank well but
are tiny and ignore how rare the label is, so Platt scaling on held-out rows turns them into log-odds.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Targets
from keysift.methods.contract import TrainingSet
from keysift.methods.losses import log_loss, minimise
from keysift.methods.sift.fit.attention import START_LOG_TEMPERATURE

RARE_SHARE = 0.2  # the most that the rows outside the commonest outcome may have
RARE_AMONG_OTHERS = 0.05  # the most rows that a rare label has where no outcome has nearly all
MOST_LABELS = 63  # more are solved on shortlists, which even the sides in their own way
MOST_TAGS = 3  # multi-label; with a dozen rare tags, balancing lowered the F1
RARE_COSTS = (0.03, 0.1, 0.3, 1.0)  # a higher cost must earn its place
FEWEST_TO_CHOOSE = 100  # rare rows
USUAL_SLOPE = 1.2  # log-odds for each standard deviation of the decisions
SLOPE_PENALTY, OFFSET_PENALTY, STEPS = 1.0, 0.1, 30


class Rarity(NamedTuple):
    columns: frozenset[int] = frozenset()  # those that are solved with balanced sides
    rows: int = 0  # outside the commonest outcome, if that one has nearly all rows; else 0

    @classmethod
    def of(cls, data: TrainingSet) -> Self:
        most = MOST_TAGS if data.targets.multilabel else MOST_LABELS
        if data.shards is not None or data.targets.count > most or not data.held_out_weights.any():
            return cls()
        targets = data.targets.take(np.flatnonzero(data.is_labelled))
        sizes = targets.sizes()
        commonest = np.count_nonzero(np.diff(targets.offsets) == 0) if targets.multilabel else sizes.max()
        others = len(targets) - int(commonest)
        if 0 < others <= RARE_SHARE * len(targets):
            return cls(frozenset(range(targets.count)), others)
        # Guesses fill up a small label. Among common tags, balancing costs a rare one its precision.
        if data.guesses is not None or targets.multilabel:
            return cls()
        is_rare = sizes <= min(RARE_AMONG_OTHERS * len(targets), RARE_SHARE * sizes.max())
        return cls(frozenset(np.flatnonzero(is_rare).tolist()))

    @property
    def is_scarce(self) -> bool:
        """Whether the rare rows are so few that held-out loss would choose by chance."""
        return 0 < self.rows < FEWEST_TO_CHOOSE

    @property
    def costs(self) -> Sequence[float]:
        return RARE_COSTS[:1] if self.is_scarce else RARE_COSTS


def balanced_sides(signs: Array, whole_signs: Array, weights: Array) -> Array:
    """A fold's row weights, with which both sides weigh about as much as the smaller one.

    At a low cost the decisions grow with that total, and the folds calibrate the final model. With the fold's
    own total its probabilities came out too low, and with that of all rows too high; this is halfway.
    """
    side = min(1, -1, key=lambda sign: np.count_nonzero(whole_signs == sign))
    total = np.sqrt(weights[signs == side].sum() * weights[whole_signs == side].sum()) or weights.mean()
    balanced = weights.copy()
    for rows in (signs > 0, signs < 0):
        if rows.any():
            balanced[rows] *= total / weights[rows].sum()
    return balanced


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
        standard = ((decisions - mean) / spread).astype(np.float32)
        log_odds = np.log((truth.sum(0) + 0.5) / ((~truth).sum(0) + 0.5))
        centre = np.append(np.full(columns, np.log(USUAL_SLOPE)), log_odds)
        penalty = np.repeat([SLOPE_PENALTY, OFFSET_PENALTY], columns)

        def objective(parameters: Array) -> tuple[float, Array]:
            log_factors, offsets = np.split(parameters.astype(np.float32), 2)
            scaled, distance = standard * np.exp(log_factors), parameters - centre
            loss, slopes = log_loss(scaled + offsets, truth, weights, multilabel=True)
            gradient = np.append(np.einsum("tc,tc->c", slopes, scaled), np.einsum("tc->c", slopes))
            return loss + (penalty * distance**2).sum(), gradient + 2 * penalty * distance

        best, _ = minimise(objective, centre, STEPS)
        factors = np.exp(best[:columns]) / spread
        # Under a softmax the commonest label falls as far as a rare one rises.
        unit = np.exp(START_LOG_TEMPERATURE) * (1 if targets.multilabel else 2)
        return cls(factors / unit, (best[columns:] - factors * mean) / unit)
