"""Count right and wrong predictions for each label."""

from typing import Any, NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.data.labels import Targets


def _ratio(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom > 0, bottom, 1)


class Tally(NamedTuple):
    hits: Array  # (labels,)
    predicted: Array  # (labels,)
    support: Array  # (labels,)
    is_hit: Array  # for each predicted label of each row
    is_right: Array  # (rows,) all of the row's labels, and no other

    @classmethod
    def of(cls, truth: Targets, predicted: Targets, row_weights: Array | None = None) -> Self:
        """`truth` may have more labels than `predicted`."""
        count, rows = truth.count, owners(predicted.offsets)
        if truth.multilabel:
            is_hit = np.isin(rows * count + predicted.numbers, owners(truth.offsets) * count + truth.numbers)
        else:
            is_hit = truth.numbers == predicted.numbers
        weights = np.ones(len(rows)) if row_weights is None else row_weights[rows]
        row_hits = np.bincount(rows[is_hit], minlength=len(truth))
        return cls(
            np.bincount(predicted.numbers, weights * is_hit, count),
            np.bincount(predicted.numbers, weights, count),
            truth.sizes(row_weights),
            is_hit,
            (row_hits == np.diff(truth.offsets)) & (row_hits == np.diff(predicted.offsets)),
        )

    @property
    def precision(self) -> Array:
        return np.asarray(_ratio(self.hits, self.predicted))

    @property
    def recall(self) -> Array:
        return np.asarray(_ratio(self.hits, self.support))

    @property
    def f1(self) -> Array:
        return np.asarray(_ratio(2 * self.hits, self.predicted + self.support))

    @property
    def micro_f1(self) -> float:
        return float(_ratio(2 * self.hits.sum(), self.predicted.sum() + self.support.sum()))

    @property
    def macro_f1(self) -> float:
        """The mean over the labels that occur or were predicted."""
        return float(_ratio(self.f1.sum(), np.count_nonzero(self.predicted + self.support)))
