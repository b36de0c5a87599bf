"""Choose a peer's settings on held-out training rows. No test row is seen here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

FOLDS, ENOUGH_HELD_OUT = 5, 2000
MANY_LABELS = 100  # past this, one fold must do: a search on character n-grams would take half an hour
COSTS = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
THRESHOLDS = np.linspace(-3, 1, 41)  # on a margin or a logit


def folds(rows: int, labels: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The kept and the held-out rows of five folds, or of as many as hold out enough rows."""
    order = np.random.default_rng(0).permutation(rows)
    parts = np.array_split(order, min(FOLDS, rows))
    needed = 1 if labels > MANY_LABELS else -(-ENOUGH_HELD_OUT // len(parts[0]))
    return [(np.setdiff1d(order, held), held) for held in parts[:needed]]


def best_cost(score_of: Callable[[float], float], first: Sequence[float], may_fall: bool = True) -> float:
    """Try the `first` costs, and then go on for as long as the best has an untried neighbour."""
    scores = {COSTS.index(cost): score_of(cost) for cost in first}
    lowest = 0 if may_fall else min(scores)
    while True:
        best = max(scores, key=scores.get)  # of equals, the one tried first
        untried = [at for at in (best - 1, best + 1) if lowest <= at < len(COSTS) and at not in scores]
        if not untried:
            return COSTS[best]
        scores |= {at: score_of(COSTS[at]) for at in untried}


@dataclass(frozen=True)
class Targets:
    """The training labels as a table, and the way from a table of scores back to labels."""

    names: list[str]
    table: np.ndarray  # (rows, labels) bool
    multilabel: bool

    @classmethod
    def of(cls, labels: Sequence[Any]) -> Self:
        multilabel = isinstance(labels[0], list)
        rows = labels if multilabel else [[label] for label in labels]
        names = sorted({label for row in rows for label in row})
        columns, table = {name: at for at, name in enumerate(names)}, np.zeros((len(rows), len(names)), bool)
        for marks, row in zip(table, rows, strict=True):
            marks[[columns[label] for label in row]] = True
        return cls(names, table, multilabel)

    def found(self, scores: np.ndarray, threshold: float) -> np.ndarray:
        """(texts, labels) bool. If every training text has a label, so does every new one."""
        best = np.arange(len(self.names)) == scores.argmax(1)[:, None]
        if not self.multilabel:
            return best
        return (scores > threshold) | (best & self.table.any(1).all())

    def labels(self, scores: np.ndarray, threshold: float) -> list[Any]:
        if not self.multilabel:
            return [self.names[column] for column in scores.argmax(1)]
        return [
            [self.names[column] for column in np.flatnonzero(row)] for row in self.found(scores, threshold)
        ]

    def judge(self, scores: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
        """Micro-F1 on those training rows, which with one label a text is the accuracy, and its threshold."""
        truth = self.table[rows]

        def micro_f1(threshold: float) -> float:
            found = self.found(scores, threshold)
            return 2 * (found & truth).sum() / max(found.sum() + truth.sum(), 1)

        threshold = max(THRESHOLDS, key=micro_f1) if self.multilabel else 0.0
        return micro_f1(threshold), float(threshold)
