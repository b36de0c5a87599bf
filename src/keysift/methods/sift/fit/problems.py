"""The training rows in the order of their folds. Within each, the labelled ones come first, shuffled."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.data.folds import FOLDS
from keysift.data.labels import Targets
from keysift.data.row_roles import learnt_rows
from keysift.methods.contract import Guesses, TrainingSet
from keysift.methods.sift.fit.corpus import Bags, Corpus
from keysift.methods.sift.fit.marked import MarkedEvidence, has_telling_marks
from keysift.methods.sift.fit.parents import parents_of
from keysift.methods.sift.fit.rare_labels import Rarity, balanced_sides

WHOLE = FOLDS  # the "fold" that holds out nothing
POSITIVE_WEIGHT = 3  # of a label's own rows on its shortlist, where many others outweigh them
HELD_OUT_CELLS = 30_000_000


class ProblemKey(NamedTuple):
    """Names one problem of the solver."""

    cost: float
    fold: int
    column: int


class OneVsRest(NamedTuple):
    """The positive, negative and held-out rows of every one-vs-rest problem."""

    members: list[dict[int, Array]]  # for each fold, each column's rows
    sit_out: Array  # (folds, rows)
    weights: Array  # (rows,)
    positive_weight: int = 1
    balanced: frozenset[int] = frozenset()  # the columns whose two sides weigh the same

    @classmethod
    def of(cls, targets: Targets, is_learnt: Array, weights: Array, guesses: Guesses | None = None) -> Self:
        by_fold = [targets.rows_by_label()] * (WHOLE + 1)
        sit_out = ~is_learnt | (weights == 0)
        if guesses is not None:
            by_fold = [of_fold.rows_by_label() for of_fold in guesses.targets]
            sit_out |= ~guesses.is_trusted
        if targets.count == 2 and not targets.multilabel:  # one column serves both labels
            by_fold = [by_label[1:] for by_label in by_fold]
        members = [dict(enumerate(by_label)) for by_label in by_fold]
        if guesses is None:
            members = members[:1] * (WHOLE + 1)
        return cls(members, sit_out, np.where(weights, weights, 1))

    def of_column(self, column: int, labels: Array, rows: Array) -> "OneVsRest":
        """Only this column, on its shortlist. Its positives are the rows of all these labels."""

        def positives(members: dict[int, Array]) -> dict[int, Array]:
            own = np.concatenate([members[label] for label in labels.tolist()])
            return {column: np.searchsorted(rows, own)}

        whole = self.members[WHOLE]
        usual = positives(whole)  # only guessed labels differ by fold
        by_fold = [usual if members is whole else positives(members) for members in self.members]
        return OneVsRest(by_fold, self.sit_out.take(rows, 1), self.weights[rows], POSITIVE_WEIGHT)

    def rows_of(self, column: int) -> Array:
        """Those that are its positives in any fold."""
        return np.unique(np.concatenate([members[column] for members in self.members]))

    def signs(self, key: ProblemKey) -> Array:
        signs = np.full(len(self.weights), -1, np.float32)
        signs[self.members[key.fold][key.column]] = 1
        signs[self.sit_out[key.fold]] = 0
        return signs

    def costs(self, key: ProblemKey) -> Array:
        if key.column in self.balanced:
            whole_signs = self.signs(key._replace(fold=WHOLE))
            return key.cost * balanced_sides(self.signs(key), whole_signs, self.weights)
        costs = key.cost * self.weights
        costs[self.members[key.fold][key.column]] *= self.positive_weight
        return costs


class FoldedRows:
    def __init__(self, data: TrainingSet, guess_weight: float, rarity: Rarity) -> None:
        self.seed, self.threads = data.seed, data.threads
        shuffled = np.random.default_rng(data.seed).permutation(len(data.folds))
        self.order = shuffled[np.lexsort((~data.is_labelled[shuffled], data.folds[shuffled]))]
        self.is_labelled, self.guess_weight = data.is_labelled[self.order], guess_weight
        self.folds, self.targets = data.folds[self.order], data.targets.take(self.order)
        self.weights = data.row_weights[self.order] * np.where(self.is_labelled, 1, guess_weight)
        self.held_out_weights = data.held_out_weights[self.order]
        self.starts = np.searchsorted(self.folds, np.arange(WHOLE + 2))
        self.guesses = None if data.guesses is None else data.guesses.take(self.order)
        self.is_learnt = learnt_rows(self.folds, data.roles[self.order])
        self.marked = None
        if has_telling_marks(data):
            self.marked = MarkedEvidence(data, self.order, self.is_learnt)
        # The solver's rows are the texts, then the marked passages, each held out with its text.
        self._passages = self.marked if data.shards is None else None
        targets, is_learnt, weights, guesses = self.targets, self.is_learnt, self.weights, self.guesses
        if self._passages:
            rows = np.append(np.arange(len(self.order)), self._passages.rows)
            targets, is_learnt = targets.take(rows), is_learnt[:, rows]
            weights = np.append(weights, weights[self._passages.rows] * self._passages.shares)
            guesses = None if guesses is None else guesses.take(rows)
        self.rarity = rarity
        self.sides = OneVsRest.of(targets, is_learnt, weights, guesses)._replace(balanced=self.rarity.columns)
        self.columns, self.labels = len(self.sides.members[0]), data.labels

    @cached_property
    def parents(self) -> list[Array]:
        """The labels of each. They are solved as further columns, after the labels'."""
        return parents_of(self.labels)

    def labels_of(self, column: int) -> Array:
        return np.array([column]) if column < self.columns else self.parents[column - self.columns]

    def with_passages(self, corpus: Corpus, bags: Bags) -> Bags:
        """The bags of all the solver's rows, from those of the texts."""
        return self._passages.with_passages(corpus, bags) if self._passages else bags

    def scored(self, fold: int) -> slice:
        """The rows of a fold whose logits are kept: all of them, unless there are very many labels."""
        start = self.starts[fold]
        return slice(start, min(self.starts[fold + 1], start + HELD_OUT_CELLS // FOLDS // self.targets.count))
