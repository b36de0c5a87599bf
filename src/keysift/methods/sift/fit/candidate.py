"""A point of the grid search, and the weights that were solved for it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.methods.sift.fit.corpus import Bags, Corpus
from keysift.methods.sift.fit.prior import Prior
from keysift.methods.sift.fit.problems import ProblemKey
from keysift.methods.sift.fit.rare_labels import PlattScaling
from keysift.methods.sift.fit.scales import Scales
from keysift.methods.sift.fit.sharded import ShardedBags
from keysift.methods.sift.fit.shortlists import (
    LinearScores,
)
from keysift.methods.sift.weights import Columns


class PrunedSolution(NamedTuple):
    """One problem's weights and duals, with the zeros left out."""

    phrases: Array
    weights: Array
    bias: float
    supports: Array  # rows, or places in its shortlist
    duals: Array
    held_out: Array  # the decisions on its fold's scored rows; none if it was solved on a shortlist


Solutions = dict[ProblemKey, PrunedSolution]


@dataclass(frozen=True)
class SvmCandidate:
    """A point of the grid search: a recipe and a cost, with the problems solved for them so far."""

    corpus: Corpus
    bags: Bags
    vectors: Array  # (rows, size) each text's summed word vectors; the size may be 0
    prior: Prior | None
    scales: Scales
    solutions: Solutions
    cost: float
    sharded: ShardedBags | None = None  # every row, if the corpus is of a sample
    shortlists: list[Array] | None = None  # for each column, the only rows that it is solved on
    platt: PlattScaling | None = None  # of the solutions, for rare labels

    @property
    def is_shortlisted(self) -> bool:
        return (self.sharded or self).shortlists is not None

    def with_shortlists_of(self, other: "SvmCandidate") -> "SvmCandidate":
        if self.sharded and other.sharded:
            return replace(self, sharded=replace(self.sharded, shortlists=other.sharded.shortlists))
        return replace(self, shortlists=other.shortlists)

    def of_fold(self, fold: int, columns: Iterable[int]) -> tuple[Columns, Array]:
        """A fold's weights and biases."""
        columns = list(columns)
        solved = [self.solutions[ProblemKey(self.cost, fold, column)] for column in columns]
        phrases = np.concatenate([solution.phrases for solution in solved])
        weights = np.concatenate([solution.weights for solution in solved])
        offsets = offsets_of([len(solution.phrases) for solution in solved])
        biases = np.array([solution.bias for solution in solved])
        if self.platt:
            weights *= np.repeat(self.platt.factors[columns], np.diff(offsets))
            biases = biases * self.platt.factors[columns] + self.platt.offsets[columns]
        return Columns(offsets, phrases, weights), biases

    def linear_scores(self, fold: int, columns: Iterable[int]) -> LinearScores:
        return LinearScores.of(*self.of_fold(fold, columns), self.scales.squares[fold])
