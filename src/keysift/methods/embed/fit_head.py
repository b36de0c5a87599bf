"""Fit the head once for each fold and once for all rows, and choose its settings on the held-out ones."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS
from keysift.data.marks import MARKED, UNKNOWN
from keysift.data.row_roles import learnt_rows
from keysift.data.vectors.word_table import unit
from keysift.methods.cascade.blend import Blend
from keysift.methods.contract import HeldOut, TrainingSet
from keysift.methods.embed.head import SentenceHead, gates_of
from keysift.methods.embed.sample import ReadSample
from keysift.methods.logistic import LinearHead, fit_logistic
from keysift.methods.losses import log_loss

F = np.float32
# The search starts at the second of each, and walks for as long as the held-out loss falls.
COSTS, NAME_WEIGHTS = (3.0, 10.0, 30.0, 100.0), (0.0, 10.0, 20.0)
NAMES_MATTER_UP_TO = 100  # rows a label; with more, their weight is not worth a search
CENTRE_WEIGHT = 5  # the weights are pulled toward the label's name, and toward the mean of its rows
GATE_COST, MARKED_SENTENCE_WEIGHT = 1.0, 0.3  # the second against a row's
# sift's factor starts from half the encoder's, and from half of that with so many rows for each label.
SIFT_FACTOR, ROWS_FOR_HALF, BLEND_PULL = 0.5, 10, 4.0


class FoldData(NamedTuple):
    """What one fold's head learns from."""

    gate: LinearHead
    inputs: Array  # the sample's texts, and then the marked sentences that the fold may see
    truth: Array
    weights: Array  # 0 for a row that is held out
    centres: Array  # (size, labels) the direction from the mean of all rows to that of each label's

    @classmethod
    def of(cls, data: TrainingSet, sample: ReadSample, guess_weight: float, fold: int) -> Self:
        rows, read, vectors, targets = sample.drawn.rows, sample.read, sample.vectors, data.targets
        weights = data.row_weights * learnt_rows(data.folds, data.roles)[fold]
        if data.guesses is not None:
            targets = data.guesses.targets[fold]
            weights *= data.guesses.is_trusted[fold] * np.where(data.is_labelled, 1, guess_weight)
        truth, weights, texts = targets.take(rows).table(), weights[rows], owners(read.offsets)

        marks = np.full(len(texts), UNKNOWN) if data.marks is None else data.marks[read.sentences]
        is_marked = marks == MARKED
        gate = fit_logistic(vectors, is_marked[:, None], weights[texts] * (marks != UNKNOWN), True, GATE_COST)
        inputs = read.gated(gates_of(gate(vectors)[:, 0])).pooled(vectors)
        # In a text with several labels, nothing says which of them a marked sentence is for.
        extra = np.flatnonzero(is_marked & (weights[texts] > 0) & (truth.sum(1) == 1)[texts])
        inputs, truth = np.vstack([inputs, vectors[extra]]), np.vstack([truth, truth[texts[extra]]])
        weights = weights * sample.drawn.stands_for
        weights = np.append(weights, MARKED_SENTENCE_WEIGHT * weights[texts[extra]]).astype(F)

        mean = weights @ inputs / max(weights.sum(), F(1e-9))
        centres = unit((truth.T * weights) @ (inputs - mean)).T
        return cls(gate, inputs, truth, weights, centres)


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
        self._data, self._sift, self._names = data, sift, names.T
        self._places = np.searchsorted(sample.drawn.rows, sift.rows)
        self._folds = run_all(
            lambda fold: FoldData.of(data, sample, guess_weight, fold), range(FOLDS + 1), data.threads
        )
        self._truth, self._weights = data.targets.take(sift.rows).table(), data.held_out_weights[sift.rows]
        rows_a_label = np.count_nonzero(self._folds[FOLDS].weights[: len(sample.drawn.rows)]) / len(names)
        self._names_matter = bool(names.any()) and rows_a_label <= NAMES_MATTER_UP_TO
        self._prior_blend = Blend(SIFT_FACTOR * (rows_a_label + 1) / (rows_a_label + 1 + ROWS_FOR_HALF), 1.0)

    def _fit(self, fold: int, cost: float, name_weight: float, start: LinearHead | None) -> LinearHead:
        _, inputs, truth, weights, centres = self._folds[fold]
        prior = name_weight * self._names + CENTRE_WEIGHT * centres
        return fit_logistic(inputs, truth, weights, self._data.targets.multilabel, cost, start, prior)

    def _trial(self, cost: float, name_weight: float, starts: Sequence[LinearHead | None]) -> HeadTrial:
        """A fold starts from its own earlier head only: the others have seen its held-out rows."""
        data, sift, multilabel = self._data, self._sift, self._data.targets.multilabel
        heads = run_all(
            lambda fold: self._fit(fold, cost, name_weight, starts[fold]), range(FOLDS), data.threads
        )
        logits = np.zeros(sift.logits.shape)
        for fold, head in enumerate(heads):
            is_held = data.folds[sift.rows] == fold
            logits[is_held] = head(self._folds[fold].inputs[self._places[is_held]])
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
        for step, other in enumerate(NAME_WEIGHTS[::2], len(COSTS)):
            if best.name_weight == NAME_WEIGHTS[1] and self._names_matter:
                self._data.progress("Fitting the head", step, steps)
                best = min(best, self._trial(best.cost, other, best.heads), key=lambda trial: trial.loss)
        return best

    def final(self, chosen: HeadTrial) -> tuple[SentenceHead, Array]:
        """The head of all rows, and its logits for them."""
        head, whole = self._fit(FOLDS, chosen.cost, chosen.name_weight, chosen.heads[0]), self._folds[FOLDS]
        joined = SentenceHead(
            np.hstack([head.weights, whole.gate.weights]), np.append(head.biases, whole.gate.biases)
        )
        return joined, head(whole.inputs)
