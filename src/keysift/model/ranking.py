"""How well a label's probability sorts its texts to the top, whatever the decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Label, Targets

READING_STEPS = 20
MOST_CELLS, FEWEST_RANKED = 30_000_000, 20  # texts times labels; and labels, however many the texts


@dataclass(frozen=True, slots=True)
class Ranking:
    auc: float
    average_precision: float
    reading: list[float]  # the share of all texts to read, likeliest first, to find 5%, 10%, ... 100%

    def to_find(self, recall: float) -> float:
        """The share of all texts to read for this recall, which is rounded up to a step of 5%."""
        step = int(np.ceil(round(recall * len(self.reading), 6)))
        return self.reading[min(step, len(self.reading)) - 1] if step > 0 else 0.0

    @classmethod
    def of(cls, scores: Array, own: Array) -> Self:
        """`own` are the rows that have the label. Texts of equal score are read together."""
        every, positives = np.sort(scores), np.sort(scores[own])
        rows, count = len(every), len(positives)
        below, through = (np.searchsorted(every, positives, side) for side in ("left", "right"))
        found, read = count - np.searchsorted(positives, positives), rows - below
        beaten = (below + through).sum() / 2 - count * count / 2
        needed = -(-count * np.arange(1, READING_STEPS + 1) // READING_STEPS)
        reading = read[count - needed] / rows
        return cls(float(beaten / (count * (rows - count))), float(np.mean(found / read)), reading.tolist())


def labels_to_rank(truth: Targets, known: int) -> Array:
    """Those of the `known` labels that some rows have and some lack; the commonest, if memory is short."""
    sizes = truth.sizes()[:known]
    numbers = np.flatnonzero((sizes > 0) & (sizes < len(truth)))
    most = max(MOST_CELLS // max(len(truth), 1), FEWEST_RANKED)
    return np.sort(numbers[np.argsort(-sizes[numbers], kind="stable")[:most]])


def rankings(truth: Targets, ranked: Array, scores: Array, labels: Sequence[Label]) -> dict[Label, Ranking]:
    """`scores` has a column for each of the labels `ranked`."""
    by_label = truth.rows_by_label()
    return {
        labels[number]: Ranking.of(scores[:, column], by_label[number])
        for column, number in enumerate(ranked.tolist())
    }
