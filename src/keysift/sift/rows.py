"""The training rows in the order of their folds. Within each, the labelled ones come first, shuffled."""

import numpy as np

from keysift.folds import FOLDS
from keysift.labels import Targets
from keysift.method import TrainingSet

WHOLE = FOLDS  # the "fold" that holds out nothing
HELD_OUT_CELLS = 30_000_000


class Rows:
    def __init__(self, data: TrainingSet, guess_weight: float) -> None:
        self.seed, self.threads = data.seed, data.threads
        shuffled = np.random.default_rng(data.seed).permutation(len(data.folds))
        self.order = shuffled[np.lexsort((~data.is_labelled[shuffled], data.folds[shuffled]))]
        self.is_labelled, self.guess_weight = data.is_labelled[self.order], guess_weight
        self.folds, self.targets = data.folds[self.order], data.targets.take(self.order)
        self.weights = data.row_weights[self.order] * np.where(self.is_labelled, 1, guess_weight)
        self.held_out_weights = data.held_out_weights[self.order]
        self.starts = np.searchsorted(self.folds, np.arange(WHOLE + 2))
        by_fold = [self.targets.rows_by_label()] * (WHOLE + 1)
        self.sit_out = (self.folds == np.arange(WHOLE + 1)[:, None]) | (self.weights == 0)  # (folds, rows)
        if data.guesses is not None:
            guesses = data.guesses[:, self.order]
            by_fold = [Targets.of_numbers(own.clip(0), self.targets.count).rows_by_label() for own in guesses]
            self.sit_out |= guesses < 0
        unused = int(self.targets.count == 2 and not self.targets.multilabel)  # one column serves two labels
        self.members = [by_label[unused:] for by_label in by_fold]  # for each fold, each column's rows
        self.columns = self.targets.count - unused

    def scored(self, fold: int) -> slice:
        """The rows of a fold whose logits are kept: all of them, unless there are very many labels."""
        start = self.starts[fold]
        return slice(start, min(self.starts[fold + 1], start + HELD_OUT_CELLS // FOLDS // self.targets.count))
