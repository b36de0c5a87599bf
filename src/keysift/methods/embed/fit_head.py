"""Fit the head once for each fold and once for all rows, and choose its settings on the held-out ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS
from keysift.methods.cascade.blend import Blend
from keysift.methods.contract import HeldOut, TrainingSet
from keysift.methods.embed.fold_data import FoldData
from keysift.methods.embed.head import SentenceHead
from keysift.methods.embed.sample import ReadSample
from keysift.methods.logistic import LinearHead
from keysift.methods.losses import log_loss

# The search starts at the second of each, and walks for as long as the held-out loss falls.
COSTS, NAME_WEIGHTS = (3.0, 10.0, 30.0, 100.0), (0.0, 10.0, 20.0)
NAMES_MATTER_UP_TO = 100  # rows a label; with more, only a lower weight is worth a trial
# sift's factor starts from half the encoder's, and from half of that with so many rows for each label.
SIFT_FACTOR, ROWS_FOR_HALF, BLEND_PULL = 0.5, 10, 4.0


class HeadTrial(NamedTuple):
    cost: float
    name_weight: float
    heads: Sequence[LinearHead | None]  # of the folds
    blend: Blend
    blended: Array  # the held-out rows' logits
    loss: float


class HeadSearch:
    def __init__(
        self, data: TrainingSet, sample: ReadSample, sift: HeldOut, names: Array, guess_weight: float
    ) -> None:
        """`sift` has rows of the sample only. `names` is (labels, size), and 0 for a label with none."""
        self._data, self._sift, self._names = data, sift, names
        self._places = np.searchsorted(sample.drawn.rows, sift.rows)
        self._folds = run_all(
            lambda fold: FoldData.of(data, sample, names, guess_weight, fold), range(FOLDS + 1), data.threads
        )
        self._truth, self._weights = data.targets.take(sift.rows).table(), data.held_out_weights[sift.rows]
        rows_a_label = np.count_nonzero(self._folds[FOLDS].rows.weights[: len(sample.drawn.rows)]) / len(
            names
        )
        self._other_name_weights = (
            NAME_WEIGHTS[::2] if rows_a_label <= NAMES_MATTER_UP_TO else NAME_WEIGHTS[:1]
        )
        self._prior_blend = Blend(SIFT_FACTOR * (rows_a_label + 1) / (rows_a_label + 1 + ROWS_FOR_HALF), 1.0)

    def _fit(self, fold: int, cost: float, name_weight: float, start: LinearHead | None) -> LinearHead:
        return self._folds[fold].rows.fit(cost, name_weight * self._names, start)

    def _trial(self, cost: float, name_weight: float, starts: Sequence[LinearHead | None]) -> HeadTrial:
        """A fold starts from its own earlier head only: the others have seen its held-out rows."""
        data, sift, multilabel = self._data, self._sift, self._data.targets.multilabel
        heads = run_all(
            lambda fold: self._fit(fold, cost, name_weight, starts[fold]), range(FOLDS), data.threads
        )
        logits = np.zeros(sift.logits.shape)
        for fold, head in enumerate(heads):
            is_held = data.folds[sift.rows] == fold
            logits[is_held] = head(self._folds[fold].rows.inputs[self._places[is_held]])
        blend = self._prior_blend.fitted(
            sift.logits, logits, self._truth, self._weights, multilabel, BLEND_PULL
        )
        blended = blend(sift.logits, logits)
        loss = log_loss(blended, self._truth, self._weights, multilabel)[0]
        return HeadTrial(cost, name_weight, heads, blend, blended, loss)

    def best(self, cost: float | None) -> HeadTrial:
        """With the given cost, if there is one."""
        steps = len(COSTS) + len(NAME_WEIGHTS)
        self._data.progress("Fitting the head", 0, steps)
        best = self._trial(cost or COSTS[1], NAME_WEIGHTS[1], [None] * FOLDS)
        if not self._weights.any():
            return best
        for step, other in enumerate([] if cost else [*COSTS[2:], COSTS[0]], 1):
            if abs(COSTS.index(other) - COSTS.index(best.cost)) == 1:
                self._data.progress("Fitting the head", step, steps)
                best = min(
                    best, self._trial(other, best.name_weight, best.heads), key=lambda trial: trial.loss
                )
        for step, other in enumerate(self._other_name_weights, len(COSTS)):
            if best.name_weight == NAME_WEIGHTS[1] and self._names.any():
                self._data.progress("Fitting the head", step, steps)
                best = min(best, self._trial(best.cost, other, best.heads), key=lambda trial: trial.loss)
        return best

    def final(self, chosen: HeadTrial) -> tuple[SentenceHead, Array]:
        """The head of all rows, and its logits for them."""
        head, whole = self._fit(FOLDS, chosen.cost, chosen.name_weight, chosen.heads[0]), self._folds[FOLDS]
        joined = SentenceHead(
            np.hstack([head.weights, whole.gate.weights]), np.append(head.biases, whole.gate.biases)
        )
        return joined, head(whole.rows.inputs)
