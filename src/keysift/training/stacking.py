"""Calibrated probabilities from names and labelled rows, quickly enough to ask after every answer.

Several scorers each score every text, and held-out rows say how far to trust each (Wolpert, 1992).
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.folds import FOLDS
from keysift.methods.losses import log_loss, minimise, probabilities_of
from keysift.training.label_scorers import some_of, standard, standard_by_label
from keysift.training.pseudo_labels import LABELLED_BOUNDS, LABELLED_SHARE, LEAST_EXPLAINED, PseudoLabeller

F = np.float32
MOST_EXACT = 400  # rows for which ridge regression is solved exactly
NAME_SHARPNESS, SHARPNESS = F(2), F(3)  # from scores with a spread of 1 to rough logits
# Ridge starts from this share of the names' guess, which counts as much as so many rows.
NAME_TRUST, TRUST_IN_ROWS = 0.5, 10
# Each scorer's weight before any row is held out, in the order of `scores`, and how firmly it is held there.
ONE_LABEL_WEIGHTS = (2.0, 1.0, 0.15, 0.2)
SEVERAL_LABELS_WEIGHTS = (4.0, 0.5, 0.3, 0.5, -2.5)
PULL = (0.2, 4, 4, 4, 1)
MOST_CELLS_TO_WEIGH = 40_000  # rows times labels


class KnownRows(NamedTuple):
    rows: Array
    truth: Array  # (rows, labels) bool

    def take(self, places: Array) -> "KnownRows":
        return KnownRows(self.rows[places], self.truth[places])


class StackedLabeller:
    """Like the `PseudoLabeller` beneath it, it holds no row's label, and can be asked again and again."""

    def __init__(self, labeller: PseudoLabeller, multilabel: bool) -> None:
        self._labeller, self._multilabel = labeller, multilabel
        self._usual_weights = np.array(SEVERAL_LABELS_WEIGHTS if multilabel else ONE_LABEL_WEIGHTS)

    @cached_property
    def _by_name(self) -> Array:
        labeller = self._labeller
        if self._multilabel or labeller.by_name.shape[1] == 1:
            return labeller.by_name_alone
        nothing = np.full(len(labeller.by_name), -1)
        if labeller.share_explained(nothing) < LEAST_EXPLAINED:
            return labeller.by_name
        return standard(labeller.by_name + labeller.self_trained(nothing))

    @cached_property
    def _named_shares(self) -> Array:
        """Rough probabilities by the names and keywords alone."""
        logits = NAME_SHARPNESS * self._by_name
        return probabilities_of(logits - 2 * NAME_SHARPNESS if self._multilabel else logits, self._multilabel)

    def _ridge_scores(self, known: KnownRows) -> Array:
        """Ridge regression starts from the names, as far as the labelled rows bear them out."""
        shares = self._named_shares
        centred = shares - shares.mean(0)
        spread, of_rows = TRUST_IN_ROWS * (centred * centred).sum(1).mean() + 1e-9, centred[known.rows]
        trust = ((of_rows * (known.truth - shares.mean(0))).sum() + spread) / (
            (of_rows * of_rows).sum() + spread
        )
        prior = shares.mean(0) + F(NAME_TRUST * np.clip(trust, 0, 2)) * centred
        if not len(known.rows):
            return np.asarray(prior)
        return self._labeller.ridge.corrected(prior, *known, self._multilabel, MOST_EXACT)

    def _self_trained(self, start: Array, known: KnownRows) -> Array:
        """One step. Where labelled rows anchor the start, more gain nothing."""
        is_labelled, shares = np.zeros(len(start), np.bool_), probabilities_of(SHARPNESS * start, False)
        is_labelled[known.rows] = True
        shares[known.rows] = np.clip(LABELLED_SHARE * len(start), *LABELLED_BOUNDS) * known.truth
        return self._labeller.combined_scores(shares, is_labelled)

    def scores(self, known: KnownRows) -> Array:
        """(texts, labels, scorers)"""
        ridge = self._ridge_scores(known)
        if self._multilabel:
            rates = (known.truth.sum(0) + 0.5) / (len(known.rows) + 4)
            sizes = np.log(rates / (1 - rates)) + 2
            columns = [ridge, standard_by_label(ridge), self._by_name, sizes, np.ones(1)]
        else:
            sizes = np.log(known.truth.sum(0) + 2)
            columns = [ridge, self._self_trained(standard(ridge), known), self._by_name, sizes - sizes.mean()]
        return np.stack(np.broadcast_arrays(*columns), 2, dtype=F)

    def _weights(self, scores: Array, truth: Array) -> Array:
        """Those with the least log loss on these held-out scores, near the usual ones."""
        some = some_of(len(truth), MOST_CELLS_TO_WEIGH // truth.shape[1])
        truth, usual = truth[some], self._usual_weights
        if not len(truth):
            return usual.astype(F)
        cells, pull = scores[some].reshape(truth.size, -1), np.array(PULL[: len(usual)])

        def objective(weights: Array) -> tuple[float, Array]:
            logits = (cells @ weights.astype(F)).reshape(truth.shape)
            loss, slopes = log_loss(logits, truth, np.ones(len(truth)), self._multilabel)
            moved = weights - usual
            return loss + float(pull @ moved**2) / 2, slopes.ravel() @ cells + pull * moved

        return minimise(objective, usual, 25, tolerance=1e-5)[0].astype(F)

    def logits(self, known: KnownRows, folds: Array) -> Array:
        """(FOLDS + 1, texts, labels) without each fold's labelled rows, and then with all.

        A fold's weights are fitted on the other folds' rows too.
        """
        whole = self.scores(known)
        by_fold = [
            self.scores(known.take(folds != fold)) if fold in folds else whole for fold in range(FOLDS)
        ]
        held = np.empty((len(folds), *whole.shape[1:]), F)
        for fold, scores in enumerate(by_fold):
            held[folds == fold] = scores[known.rows[folds == fold]]
        weights = [
            self._weights(held[folds != fold], known.truth[folds != fold]) for fold in range(FOLDS + 1)
        ]
        logits = [
            (scores.reshape(-1, len(of_fold)) @ of_fold).reshape(whole.shape[:2])
            for scores, of_fold in zip([*by_fold, whole], weights, strict=True)
        ]
        return np.array(logits)
