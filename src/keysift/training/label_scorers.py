"""The classifiers of self-training. Each scores a text by the current labels of the *other* texts.

`shares` is (texts, labels): how much each text counts as an example of each label.
"""

from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import WordTable, unit

DAMPING = 0.4  # 0.5 would make all axes alike
FEW_TEXTS = 20  # a centre of so few texts is taken to lie about as far out as the others
COMMON_RATE, ADDED_COUNT = 2.0, 0.5  # smoothing: every label has each word's overall rate too
MOST_WORDS = 20_000
F = np.float32


class LabelScorer(Protocol):
    rows: Array  # the texts that it can see

    def scores(self, shares: Array, is_labelled: Array) -> Array:
        """(rows, labels)"""


def standard(scores: Array) -> Array:
    """With a mean of 0 in each row and a spread of 1 in all, so that scorers can be added."""
    centred = scores - scores.mean(1, keepdims=True)
    return np.asarray(centred / (centred.std() + F(1e-9)), F)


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
