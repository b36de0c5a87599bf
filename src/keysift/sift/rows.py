"""The training rows in the order of their folds, shuffled within each, so any first few are a fair sample."""

import numpy as np

from keysift.folds import FOLDS
from keysift.method import TrainingSet

WHOLE = FOLDS  # the "fold" that holds out nothing
HELD_OUT_CELLS = 30_000_000


class Rows:
    def __init__(self, data: TrainingSet) -> None:
        self.seed, self.threads = data.seed, data.threads
        shuffled = np.random.default_rng(data.seed).permutation(len(data.folds))
        self.order = shuffled[np.argsort(data.folds[shuffled], kind="stable")]
        self.folds, self.targets = data.folds[self.order], data.targets.take(self.order)
        self.weights, self.held_out_weights = data.row_weights[self.order], data.held_out_weights[self.order]
        self.starts = np.searchsorted(self.folds, np.arange(WHOLE + 2))
        self.members = self.targets.rows_by_label()  # of each column of weights
        if self.targets.count == 2 and not self.targets.multilabel:
            del self.members[0]  # one column serves both labels
        self.columns = len(self.members)

    def scored(self, fold: int) -> slice:
        """The rows of a fold whose logits are kept: all of them, unless there are very many labels."""
        start = self.starts[fold]
        return slice(start, min(self.starts[fold + 1], start + HELD_OUT_CELLS // FOLDS // self.targets.count))
