"""The classifiers of self-training. Each scores a text by the current labels of the *other* texts.

`shares` is (texts, labels): how much each text counts as an example of each label.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import WordTable, unit
from keysift.methods.losses import fit_temperature, probabilities_of

DAMPING = 0.4  # 0.5 would make all axes alike
FEW_TEXTS = 20  # a centre of so few texts is taken to lie about as far out as the others
COMMON_RATE, ADDED_COUNT = 2.0, 0.5  # smoothing: every label has each word's overall rate too
MOST_WORDS = 20_000
# The weights of the encoder's kernel and the words': for subjects, for both, and for tones.
MIXES = ((1.0, 0.25), (0.5, 1.0), (0.15, 1.5))
RIDGE, POOLED_SHARE = 0.4, 0.2  # the second is of the mean word vectors, beside the words themselves
MULTILABEL_SLOPE = 8  # from a score to about its log-odds
SOLVER_STEPS = 12
F = np.float32


class LabelScorer(Protocol):
    rows: Array  # the texts that it can see

    def scores(self, shares: Array, is_labelled: Array) -> Array:
        """(rows, labels)"""


def standard(scores: Array) -> Array:
    """With a mean of 0 in each row and a spread of 1 in all, so that scorers can be added."""
    centred = scores - scores.mean(1, keepdims=True)
    return np.asarray(centred / (centred.std() + F(1e-9)), F)


def standard_by_label(scores: Array) -> Array:
    """With a mean of 0 and a spread of 1 for each label."""
    return np.asarray((scores - scores.mean(0)) / (scores.std(0) + F(1e-6)), F)


def some_of(count: int, most: int) -> Array:
    """At most so many places, rising. Not at even steps, as answers come in patterns."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


class CentroidScorer:
    """Nearest centroid, leaving the scored text out, on partly whitened vectors."""

    def __init__(self, rows: Array, vectors: Array) -> None:
        self.rows, self._plain = rows, unit(vectors - vectors.mean(0))
        variances, axes = np.linalg.eigh(self._plain.T @ self._plain / len(rows))
        self._variances = np.maximum(variances[::-1], 0)
        # The widest axes are damped, or they would decide whatever the labels are about.
        damping = (np.maximum(variances, 0) + variances.mean() + F(1e-9)) ** -F(DAMPING)
        self._vectors = unit(self._plain @ (axes * damping))

    def scores(self, shares: Array, is_labelled: Array) -> Array:
        weights = shares[self.rows]
        sums, sizes, squares = self._vectors.T @ weights, weights.sum(0), (weights * weights).sum(0)
        # The centres' squared lengths, without each text's product with itself, which is only noise.
        pairs, products = np.maximum(sizes * sizes - squares, 0), (sums * sums).sum(0) - squares
        usual, doubt = np.median(products / (pairs + F(1e-6))), F(FEW_TEXTS**2)
        lengths = (products + doubt * usual) / (pairs + doubt)
        return np.asarray(
            (self._vectors @ sums - weights) / np.maximum(sizes - weights, F(0.5)) - lengths / 2
        )

    def share_explained(self, labels: Array, count: int) -> float:
        """The variance between the labels, over the most that so many labels could have."""
        members = labels[self.rows, None] == np.arange(count)
        sums = self._plain.T @ members.astype(F)
        between = ((sums * sums).sum(0) / np.maximum(members.sum(0), 1)).sum() / len(self.rows)
        return float(between / (self._variances[: count - 1].sum() + 1e-9))


class NaiveBayesScorer:
    """Out-of-fold naive Bayes: each part is scored by the other parts, and by the labelled texts."""

    def __init__(self, words: WordTable, parts: Array) -> None:
        presence = words.presence[:, : max(min(MOST_WORDS, int((words.text_counts > 1).sum())), 1)]
        self.rows = np.arange(presence.shape[0])
        damping = (presence.sum(1) + 1) ** -0.5
        self._presence = csr_array(presence * (damping / damping.mean())[:, None], dtype=F)
        part_rows = (np.flatnonzero(parts == part) for part in np.unique(parts))
        self._parts = [(rows, self._presence[rows]) for rows in part_rows]

    def scores(self, shares: Array, is_labelled: Array) -> Array:
        guessed, scores = shares * ~is_labelled[:, None], np.empty_like(shares)
        whole = self._presence.T @ shares
        for rows, part in self._parts:
            counts = np.maximum(whole - part.T @ guessed[rows], 0)
            sizes = counts.sum(0) + F(1e-3)
            rates = counts / sizes
            rates += F(COMMON_RATE) * rates.mean(1, keepdims=True) + F(ADDED_COUNT) / sizes.mean()
            scores[rows] = part @ np.log(rates / rates.sum(0))
        return scores


class RidgeScorer:
    """Kernel ridge regression on the labelled texts alone: on the encoder's vectors, and on the words.

    A subject shows in the vectors, and a tone in the words. Ridge gives each labelled text's score as if it
    had been left out, at no cost, so those scores can say which mix of the two suits the labels.
    """

    def __init__(self, words: WordTable, pooled: Array, encoded_rows: Array, encoded: Array) -> None:
        self._words = words.tfidf(words.presence)
        self._pooled = unit(pooled - pooled.mean(0)) * F(POOLED_SHARE**0.5)
        self._encoded = np.zeros((len(pooled), encoded.shape[1]), F)
        if len(encoded):
            self._encoded[encoded_rows] = unit(encoded - encoded.mean(0))

    def scores(self, rows: Array, truth: Array, multilabel: bool) -> Array:
        """(texts, labels) near 1 for a text's labels and 0 for the others. `truth` is that of the `rows`."""
        means = truth.mean(0, dtype=F)
        beliefs, duals, left_out = self._by_mix(rows, truth, truth - means, multilabel)
        scores = self._scored(rows, means, *np.einsum("m,mv,mrl->vrl", beliefs, np.array(MIXES, F), duals))
        scores[rows] = np.tensordot(beliefs, left_out, 1)
        return scores

    def corrected(self, prior: Array, rows: Array, truth: Array, multilabel: bool, most_exact: int) -> Array:
        """The `prior` scores of all texts, plus what the rows teach of its errors. A row's own are not fair.

        Of more than `most_exact` rows, some choose the mix, and the solution for all is approximate.
        """
        errors = truth - prior[rows]
        means = errors.sum(0) / F(len(rows) + 1)
        errors -= means
        some = some_of(len(rows), most_exact)
        beliefs, duals, _ = self._by_mix(rows[some], truth[some], errors[some], multilabel)
        mixes = np.array(MIXES, F)
        if len(rows) <= most_exact:
            return self._scored(rows, prior + means, *np.einsum("m,mv,mrl->vrl", beliefs, mixes, duals))
        of_encoder, of_words = beliefs @ mixes
        words = self._words[rows] * np.sqrt(of_words)
        dense = np.hstack([self._encoded[rows] * np.sqrt(of_encoder), self._pooled[rows] * np.sqrt(of_words)])
        dual = _conjugate_gradient(
            lambda x: dense @ (dense.T @ x) + words @ (words.T @ x) + RIDGE * x, errors
        )
        return self._scored(rows, prior + means, of_encoder * dual, of_words * dual)

    def _by_mix(
        self, rows: Array, truth: Array, wanted: Array, multilabel: bool
    ) -> tuple[Array, Array, Array]:
        """For each mix: its probability, the duals that give the `wanted` values, and the left-out scores."""
        encoded, words, pooled = self._encoded[rows], self._words[rows], self._pooled[rows]
        by_encoder, by_words = encoded @ encoded.T, (words @ words.T).toarray() + pooled @ pooled.T
        duals, left_out, losses = [], [], []
        for of_encoder, of_words in MIXES:
            inverse = np.linalg.inv(of_encoder * by_encoder + of_words * by_words + RIDGE * np.eye(len(rows)))
            duals.append((inverse @ wanted).astype(F))
            left_out.append((truth - duals[-1] / np.diag(inverse)[:, None]).astype(F))
            logits = MULTILABEL_SLOPE * (left_out[-1] - F(0.5)) if multilabel else standard(left_out[-1])
            losses.append(len(rows) * fit_temperature(logits, truth, np.ones(len(rows)), multilabel)[1])
        return probabilities_of(-np.array([losses], F) / 2, False)[0], np.array(duals), np.array(left_out)

    def _scored(self, rows: Array, base: Array, encoder_duals: Array, word_duals: Array) -> Array:
        scores = base + self._encoded @ (self._encoded[rows].T @ encoder_duals)
        by_words = self._words @ (self._words[rows].T @ word_duals)
        scores += by_words + self._pooled @ (self._pooled[rows].T @ word_duals)
        return np.asarray(scores, F)


def _conjugate_gradient(times: Callable[[Array], Array], wanted: Array) -> Array:
    """About the x with times(x) = wanted. SciPy's takes one column at a time, which is far slower."""
    found, left, direction = np.zeros_like(wanted), wanted.copy(), wanted
    squares = (left * left).sum(0)
    for _ in range(SOLVER_STEPS):
        moved = times(direction)
        step = squares / ((direction * moved).sum(0) + F(1e-12))
        found += step * direction
        left -= step * moved
        earlier, squares = squares, (left * left).sum(0)
        direction = left + squares / (earlier + F(1e-12)) * direction
    return found
