"""Pass what is known of the working set on to the rest of a large pile, by words alone."""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import WordTable
from keysift.methods.losses import probabilities_of

F = np.float32
MOST_TEXTS = 3000  # the time to set it up grows with their cube
RIDGE, VECTOR_SHARE = 0.3, 0.5  # the second is of the word vectors' part in the kernel
AT_ONCE, LARGEST_BLOCK = 500, 400
LARGEST_FACTOR, HALVINGS = 4.0, 10


def _inverse_factor(matrix: Array) -> Array:
    """The inverse of a positive definite matrix's Cholesky factor, by halves and in the matrix's place."""
    if len(matrix) <= LARGEST_BLOCK:
        matrix[:] = np.linalg.inv(np.linalg.cholesky(matrix))
        return matrix
    half = len(matrix) // 2
    top, side, bottom = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    below = side @ _inverse_factor(top).T
    bottom -= below @ below.T
    side[:] = -(_inverse_factor(bottom) @ (below @ top))
    matrix[:half, half:] = 0
    return matrix


def inverse_of(matrix: Array) -> Array:
    """Overwrites the positive definite `matrix`. SciPy's `inv` holds the GIL for most of a second."""
    factor = _inverse_factor(matrix)
    return np.asarray(factor.T @ factor)


class WordStudent:
    """Kernel ridge regression on fixed texts, so that the costly part is done once for all rounds."""

    def __init__(self, words: WordTable, rows: Array) -> None:
        self.rows = rows[:MOST_TEXTS]
        self._tfidf, self._vectors = words.tfidf(words.presence[self.rows]), words.vectors
        pooled = self._tfidf @ self._vectors
        pooled -= pooled.mean(0)
        scale = F(VECTOR_SHARE / ((pooled * pooled).sum(1).mean() + 1e-9))
        self._pooled = pooled * scale
        kernel = self._pooled @ pooled.T
        for start in range(0, len(kernel), AT_ONCE):
            kernel[:, start : start + AT_ONCE] += (
                self._tfidf @ self._tfidf[start : start + AT_ONCE].T.toarray()
            )
        kernel[np.diag_indices_from(kernel)] += RIDGE
        self._inverse = inverse_of(kernel)
        self._mean = self._tfidf.mean(0)

    def left_out(self, wanted: Array, places: Array | slice) -> Array:
        """What some of the rows would get if each had not been learnt. `wanted` is (rows, labels)."""
        duals = self._inverse[places] @ (wanted - wanted.mean(0))
        return np.asarray(wanted[places] - duals / self._inverse.diagonal()[places, None])

    def factor(self, wanted: Array, multilabel: bool) -> np.float32:
        """The factor that calibrates its logits for other texts, if the `wanted` ones are calibrated."""
        logits = self.left_out(wanted, slice(None))
        low, high, aim = 0.0, LARGEST_FACTOR, (probabilities_of(wanted, multilabel) * logits).sum()
        for _ in range(HALVINGS):  # the log loss's slope rises with the factor
            middle = (low + high) / 2
            if (probabilities_of(F(middle) * logits, multilabel) * logits).sum() < aim:
                low = middle
            else:
                high = middle
        return F((low + high) / 2)

    def weights(self, wanted: Array) -> tuple[Array, Array]:
        """(words, labels) to multiply a text's tf-idf with, and (labels,) to add."""
        duals = self._inverse @ (wanted - wanted.mean(0))
        by_vectors = self._vectors @ (self._pooled.T @ duals)
        return self._tfidf.T @ duals + by_vectors, wanted.mean(0) - self._mean @ by_vectors
