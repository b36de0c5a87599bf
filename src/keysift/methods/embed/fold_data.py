"""What one fold's head learns from. Neither the labels nor the marks of its held-out rows reach any of it."""

from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.data.marks import MARKED, UNKNOWN
from keysift.data.row_roles import learnt_rows
from keysift.data.vectors.word_table import unit
from keysift.methods.contract import TrainingSet
from keysift.methods.embed.head import gates_of
from keysift.methods.embed.sample import ReadSample
from keysift.methods.logistic import LinearHead, fit_logistic

F = np.float32
CENTRE_WEIGHT = 5  # the head's weights are pulled toward the mean of each label's rows, and toward its name
GATE_COST, MARKED_SENTENCE_WEIGHT = 1.0, 0.3  # the second against a row's
# Without marks, a first head picks this share of the sentences to stand in for them.
TELLING_SHARE, FIRST_COST, FIRST_NAME_WEIGHT = 0.3, 3.0, 10.0
FEWEST_TO_GATE = 1.5  # sentences a text


class HeadRows(NamedTuple):
    inputs: Array  # (rows, size)
    truth: Array  # (rows, labels)
    weights: Array  # 0 for a row that is held out
    multilabel: bool

    def fit(self, cost: float, names: Array, start: LinearHead | None = None) -> LinearHead:
        """`names` is (labels, size), and as long as the weights are to be pulled along it."""
        weights = self.weights.astype(F)
        mean = weights @ self.inputs / max(weights.sum(), F(1e-9))
        prior = names + CENTRE_WEIGHT * unit((self.truth.T * weights) @ (self.inputs - mean))
        return fit_logistic(self.inputs, self.truth, weights, self.multilabel, cost, start, prior.T)


def _telling_sentences(sample: ReadSample, rows: HeadRows, names: Array) -> Array:
    """Whether each key sentence is among those that speak most for a label of their text."""
    texts, head = owners(sample.read.offsets), rows.fit(FIRST_COST, FIRST_NAME_WEIGHT * names)
    weights = head.weights if rows.multilabel else head.weights - head.weights.mean(1, keepdims=True)
    is_learnt = rows.weights[texts] > 0
    sentences, labels = np.nonzero(rows.truth[texts] & is_learnt[:, None])
    scores = np.einsum("sd,sd->s", sample.vectors[sentences], weights.T[labels])
    # Each label by its own standard, or a rare one would have no telling sentence.
    scores -= np.bincount(labels, scores)[labels] / np.bincount(labels)[labels]
    is_telling = np.zeros(len(texts), bool)
    if len(scores):
        is_telling[sentences[scores > np.quantile(scores, 1 - TELLING_SHARE)]] = True
    return is_telling


class FoldData(NamedTuple):
    gate: LinearHead
    rows: HeadRows  # the sample's texts, and then the marked sentences that the fold may see

    @classmethod
    def of(cls, data: TrainingSet, sample: ReadSample, names: Array, guess_weight: float, fold: int) -> Self:
        drawn, read, vectors, targets = sample.drawn, sample.read, sample.vectors, data.targets
        weights = data.row_weights * learnt_rows(data.folds, data.roles)[fold]
        if data.guesses is not None:
            targets = data.guesses.targets[fold]
            weights *= data.guesses.is_trusted[fold] * np.where(data.is_labelled, 1, guess_weight)
        truth, texts = targets.take(drawn.rows).table(), owners(read.offsets)
        weights, sentence_weights = weights[drawn.rows] * drawn.stands_for, weights[drawn.rows[texts]]

        is_key, extra = np.zeros(len(texts), bool), np.zeros(0, np.int64)
        if data.marks is not None:
            marks = data.marks[read.sentences]
            is_key, sentence_weights = marks == MARKED, sentence_weights * (marks != UNKNOWN)
            # In a text with several labels, nothing says which of them a marked sentence is for.
            extra = np.flatnonzero(is_key & (sentence_weights > 0) & (truth.sum(1) == 1)[texts])
        elif len(texts) >= FEWEST_TO_GATE * len(truth):
            ungated = HeadRows(read.pooled(vectors), truth, weights, targets.multilabel)
            is_key = _telling_sentences(sample, ungated, names)
        gate = fit_logistic(vectors, is_key[:, None], sentence_weights * is_key.any(), True, GATE_COST)

        inputs = np.vstack([read.gated(gates_of(gate(vectors)[:, 0])).pooled(vectors), vectors[extra]])
        truth = np.vstack([truth, truth[texts[extra]]])
        weights = np.append(weights, MARKED_SENTENCE_WEIGHT * weights[texts[extra]])
        return cls(gate, HeadRows(inputs, truth, weights, targets.multilabel))
