"""The confidence that each label needs before a prediction is sure, and the reasons why one is not."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.data.labels import Targets
from keysift.model.report import wilson_bound

Z = 1.28  # a threshold must show the wanted precision with 90% confidence
LEAST_ROWS = 30  # a label predicted less often than this takes the threshold of all labels together
UNCHECKED_UNSURE = (0.25, 0.75)  # bounds on the share that a threshold marks, where no labels can check it
NEVER = 2.0  # a threshold that no confidence reaches
COIN_TOSS = 0.6  # a confidence under this is never sure, however well the other texts make up for it

# Arrays hold a reason's number, or 0 for a sure text. Of the first three, the highest that applies is given.
Reason = Literal["low confidence", "unfamiliar", "too long", "possible miss"]
LOW_CONFIDENCE, UNFAMILIAR, TOO_LONG, POSSIBLE_MISS = 1, 2, 3, 4
REASONS: tuple[Reason | None, ...] = (None, "low confidence", "unfamiliar", "too long", "possible miss")


def _threshold(certainties: Array, is_right: Array, weights: Array, precision: float) -> float:
    """The least certainty above which the rows are right often enough."""
    order = np.argsort(-certainties, kind="stable")
    ranked = certainties[order]
    bounds = wilson_bound(np.cumsum((is_right * weights)[order]), np.cumsum(weights[order]), -Z)
    ends_tie = np.append(ranked[1:] < ranked[:-1], True)[: len(ranked)]
    passing = np.flatnonzero((bounds >= precision) & ends_tie)
    if not len(passing):
        return NEVER
    return float(ranked[passing[-1]])


@dataclass(frozen=True)
class Thresholds:
    by_label: Array  # (labels,)

    @classmethod
    def fit(
        cls, certainties: Array, likeliest: Targets, is_right: Array, weights: Array, precision: float
    ) -> Self:
        """From held-out rows."""
        by_label = np.full(likeliest.count, _threshold(certainties, is_right, weights, precision))
        for label, rows in enumerate(likeliest.rows_by_label()):
            if weights[rows].sum() >= LEAST_ROWS:
                by_label[label] = _threshold(certainties[rows], is_right[rows], weights[rows], precision)
        return cls(by_label)

    @classmethod
    def unchecked(cls, certainties: Array, labels: int, precision: float) -> Self:
        """With no fair rows to check against, the certainties of unlabelled texts are taken at their word."""
        if not len(certainties):
            return cls(np.full(labels, precision))
        least = _threshold(certainties, certainties, np.ones(len(certainties)), precision)
        return cls(np.full(labels, np.clip(least, *np.quantile(certainties, UNCHECKED_UNSURE))))

    @classmethod
    def restore(cls, saved: Section, labels: int) -> Self:
        return cls(saved.array("by_label", np.float64, labels))

    def raised(self, held_out: tuple[Array, Array], learnt: tuple[Array, Array]) -> "Thresholds":
        """So high that as many texts are unsure when `learnt` as when held out.

        Each is the texts' certainties and their likeliest labels.
        """
        by_label = self.least.copy()
        (before, labels_before), (after, labels_after) = held_out, learnt
        for label in np.intersect1d(labels_before, labels_after):
            share = np.mean(before[labels_before == label] < by_label[label])
            if share:
                by_label[label] = max(by_label[label], np.quantile(after[labels_after == label], share))
        return Thresholds(by_label)

    def saved(self) -> Section:
        return Section({}, {"by_label": self.by_label})

    @cached_property
    def least(self) -> Array:
        return np.asarray(np.maximum(self.by_label, COIN_TOSS))
