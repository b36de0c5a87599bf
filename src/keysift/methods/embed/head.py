"""What embed learns on top of the frozen encoder."""

from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.methods.losses import probabilities_of

LEAST_GATE = 1e-3


def gates_of(log_odds: Array) -> Array:
    """From the log-odds that each sentence is a key one. Squared, the likeliest few decide."""
    return np.asarray(np.maximum(probabilities_of(log_odds, multilabel=True), LEAST_GATE) ** 2)


class SentenceHead(NamedTuple):
    """A column for each label, and a last one for the gate, which tells how much a sentence counts."""

    weights: Array  # (size, labels + 1) float32
    biases: Array  # (labels + 1,) float32

    @classmethod
    def restore(cls, saved: Section, size: int, labels: int) -> Self:
        return cls(
            saved.array("weights", np.float32, size, labels + 1),
            saved.array("biases", np.float32, labels + 1),
        )

    def __call__(self, vectors: Array) -> Array:
        """Not by BLAS, whose rounding of a row depends on the other rows."""
        return np.asarray(np.einsum("sd,dl->sl", vectors, self.weights) + self.biases, np.float64)
