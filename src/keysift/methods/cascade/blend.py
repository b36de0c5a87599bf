"""Which texts go to the encoder, and how its logits join sift's."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Targets
from keysift.methods.losses import FACTOR_PENALTY, certainties_of, log_loss, minimise, probabilities_of

EVERY_TEXT = 2.0  # a threshold above any confidence


def predicted_by(logits: Array, multilabel: bool) -> Targets:
    if multilabel:
        return Targets.of_table(logits > 0, True)
    return Targets.of_numbers(logits.argmax(1), logits.shape[1])


def confidences_of(logits: Array, multilabel: bool) -> Array:
    return certainties_of(probabilities_of(logits, multilabel), predicted_by(logits, multilabel))


def threshold_for(effort: float, confidences: Array) -> float:
    """The confidence below which this share of the texts lies."""
    if effort == 1:
        return EVERY_TEXT
    return float(np.quantile(confidences, effort)) if effort else 0.0


def expected_gains(better: Array, worse: Array, multilabel: bool) -> Array:
    """How much more often each text's labels are right by the `better` logits, going by their probabilities.

    This needs no true labels, so it is far steadier than a count of the few rows that change.
    """
    probabilities = probabilities_of(better, multilabel)
    if multilabel:
        return np.asarray((np.abs(2 * probabilities - 1) * ((better > 0) != (worse > 0))).sum(1))
    return np.asarray(probabilities.max(1) - probabilities[np.arange(len(worse)), worse.argmax(1)])


class Blend(NamedTuple):
    """A factor on each tier's logits."""

    sift: float
    encoder: float

    def __call__(self, sift: Array, encoder: Array) -> Array:
        return self.sift * sift + self.encoder * encoder

    def fitted(
        self,
        sift: Array,
        encoder: Array,
        truth: Array,
        weights: Array,
        multilabel: bool,
        pull: float = FACTOR_PENALTY,
    ) -> "Blend":
        """By log loss on held-out rows, with the factors pulled toward this blend's."""
        tiers, rows = np.stack([sift, encoder]), max(len(truth), 1)

        def objective(logs: Array) -> tuple[float, Array]:
            scaled = tiers * (np.exp(logs) * self)[:, None, None]
            loss, slopes = log_loss(scaled.sum(0), truth, weights, multilabel)
            slope = np.einsum("tc,ktc->k", slopes, scaled) + 2 * pull * logs
            return (loss + pull * (logs**2).sum()) / rows, slope / rows

        return Blend(*(np.exp(minimise(objective, np.zeros(2), 30)[0]) * self).tolist())
