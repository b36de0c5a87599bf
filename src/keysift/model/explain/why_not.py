"""Why not another label: compare the predicted label with one rival, and not with the mean of all others."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.methods.contract import Evidence, Reading


class Rivals(NamedTuple):
    labels: Array  # (texts,)
    probabilities: Array  # (texts,)


def rivals_of(asked: int, winners: Array, logits: Array, probabilities: Array) -> Rivals:
    """The label that was asked about, or the runner-up for a text where that label won."""
    texts, losers = np.arange(len(winners)), logits.copy()
    losers[texts, winners] = -np.inf
    labels = np.where(winners == asked, losers.argmax(1), asked)
    return Rivals(labels, probabilities[texts, labels])


def contrast(reading: Reading, labels: Array, rivals: Array, scales: Array, with_words: bool) -> Evidence:
    """As `reading.evidence`, but for the gap between each label's logit and its rival's.

    A reading whose weights are not linear in the logits has a `contrast` of its own.
    """
    if hasattr(reading, "contrast"):
        own: Evidence = reading.contrast(labels, rivals, scales, with_words)
        return own
    # Of n labels, two scores lie n / (n - 1) times as far apart as their logits.
    count = reading.logits.shape[1]
    scales = scales * (count - 1) / count
    winner = reading.evidence(labels, scales, with_words)
    rival = reading.evidence(np.where(labels < 0, -1, rivals), scales, with_words)
    return Evidence(winner.words - rival.words, winner.sentences - rival.sentences)
