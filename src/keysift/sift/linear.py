"""The phrases' weights, for every fold: solve, prune, and choose the recipe and the cost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keysift.arrays import Array, offsets_of
from keysift.folds import FOLDS
from keysift.kernels.lanes import LANES
from keysift.losses import fit_temperature
from keysift.sift.cocoa import solve_shards
from keysift.sift.corpus import Bags, Corpus
from keysift.sift.phrases import RECIPES
from keysift.sift.prior import Prior
from keysift.sift.relevance import Scales
from keysift.sift.rows import WHOLE, Key, Rows
from keysift.sift.sharded import AT_ONCE, Sharded
from keysift.sift.solver import STATE, Problem, Solved, solve
from keysift.sift.weights import Columns
from keysift.threads import run_all, thread_count

# A later recipe or cost must win by this share of the loss. Attention favours a higher cost, and tone loses
# more where it is wrong than it gains where it is right.
CLEAR_GAIN = 0.005
ALL_FOLDS_UP_TO = 60_000_000  # words times labels; past that, one fold chooses the recipe and the cost
LEAST_PRUNED, MOST_PRUNED, PRUNING_SAMPLE = 0.001, 0.05, 20_000
UNMET = 0.05  # what a phrase that no text holds counts for, in texts
SWEEPS_AT_ONCE = 2
WEIGHTS_FOR_A_LABEL, WEIGHTS_IN_ALL = 140_000, 1_200_000


class Solution(NamedTuple):
    """One problem's answer, with the zeros left out."""

    phrases: Array
    weights: Array
    bias: float
    supports: Array
    duals: Array
    held_out: Array  # the decisions on its fold's scored rows


@dataclass(frozen=True)
class Candidate:
    """A recipe and a cost, as far as they are solved."""

    corpus: Corpus
    bags: Bags
    vectors: Array  # (rows, size) each text's summed word vectors; the size may be 0
    prior: Prior | None
    scales: Scales
    solutions: dict[Key, Solution]
    cost: float
    sharded: Sharded | None = None  # every row, if the corpus is of a sample

    def of_fold(self, fold: int, columns: int) -> tuple[Columns, Array]:
        """A fold's weights and biases."""
        solved = [self.solutions[Key(self.cost, fold, column)] for column in range(columns)]
        phrases, weights = (np.concatenate([solution[field] for solution in solved]) for field in (0, 1))
        offsets = offsets_of([len(solution.phrases) for solution in solved])
        return Columns(offsets, phrases, weights), np.array([solution.bias for solution in solved])


def _prune(weights: Array, texts: Array, budget: int, share: float | None) -> Array:
    """The phrases to keep: all but the faintest, which together have `share` of the weights' energy.

    By default that share is as small as fits the budget, within bounds: a small table is a fast one.
    """
    energy = weights * weights * np.sqrt(np.where(texts, texts, UNMET))
    stride = len(energy) // PRUNING_SAMPLE + 1
    ranked = np.sort(energy[::stride])
    running = np.cumsum(ranked, dtype=np.float64)
    if share is None:
        over_budget = running[max(len(ranked) - budget // stride - 1, 0)] / max(running[-1], 1e-30)
        share = min(max(over_budget, LEAST_PRUNED), MOST_PRUNED)
    least = ranked[np.searchsorted(running, share * running[-1])]
    return np.flatnonzero(energy >= max(least, 1e-12)).astype(np.uint32)


@dataclass(frozen=True)
class Linear:
    rows: Rows
    costs: Sequence[float]  # tried in this order, for as long as each beats the last
    prune: float | None

    def solve(self, candidate: Candidate, folds: Iterable[int], earlier: Mapping[Key, Solution]) -> None:
        """Fill in the candidate's solutions for these folds, starting from `earlier` ones where they fit."""
        self._solve([candidate], self._keys([candidate.cost], folds), earlier)

    def choose(self, candidates: Sequence[Candidate]) -> tuple[Candidate, float]:
        """The candidate and cost with the least held-out loss, and that loss."""
        rows, costs = self.rows, self.costs
        is_small = candidates[0].corpus.texts.sentence_words[-1] * rows.columns <= ALL_FOLDS_UP_TO
        folds = range(FOLDS) if is_small else [FOLDS - 1]
        scored = np.r_[*map(rows.scored, folds)]
        truth, weights = rows.targets.take(scored).table(), rows.held_out_weights[scored]

        def loss(option: Candidate) -> float:
            by_fold = [
                [option.solutions[key].held_out for key in self._keys([option.cost], [f])] for f in folds
            ]
            decisions: Array = np.ascontiguousarray(np.concatenate(by_fold, axis=1).T)
            _, held_out_loss = fit_temperature(decisions, truth, weights, rows.targets.multilabel)
            return held_out_loss * (
                1 + CLEAR_GAIN * (costs.index(option.cost) + RECIPES.index(option.corpus.recipe))
            )

        self._solve(candidates, self._keys(costs[:2], folds), {})
        options = [replace(candidate, cost=cost) for candidate in candidates for cost in costs[:2]]
        losses = run_all(loss, options, rows.threads)
        best, least = options[int(np.argmin(losses))], min(losses)
        for previous, cost in pairwise(costs[1:]):
            if best.cost == previous:
                option = replace(best, cost=cost)
                self.solve(option, folds, {})
                if (tried := loss(option)) < least:
                    best, least = option, tried
        solutions = {key: solved for key, solved in best.solutions.items() if key.cost == best.cost}
        return replace(best, solutions=solutions), least

    def _keys(self, costs: Iterable[float], folds: Iterable[int]) -> list[Key]:
        columns = range(self.rows.columns)
        return [Key(cost, fold, column) for fold in folds for cost in costs for column in columns]

    def _problem(self, candidate: Candidate, key: Key, earlier: Mapping[Key, Solution]) -> Problem:
        signs = self.rows.sides.signs(key)
        # A fold starts only from its own duals: the others' have seen the rows that it holds out.
        sources = [key._replace(fold=fold) for fold in range(FOLDS)] if key.fold == WHOLE else [key]
        duals = None
        if all(source in earlier for source in sources):
            duals = np.zeros(len(signs), np.float32)
            for source in sources:
                duals[earlier[source].supports] += earlier[source].duals / max(len(sources) - 1, 1)
        prior = candidate.prior.of_column(key.column) if candidate.prior else ()
        return Problem(signs, self.rows.sides.costs(key), candidate.scales.squares[key.fold], duals, *prior)

    def _solved(
        self, candidate: Candidate, keys: list[Key], earlier: Mapping[Key, Solution]
    ) -> Iterator[Solved]:
        if candidate.sharded:
            blocks = [keys[start : start + LANES] for start in range(0, len(keys), LANES)]
            yield from solve_shards(
                candidate.sharded.bags, blocks, candidate.scales.squares, candidate.bags, self.rows.seed
            )
            return
        problems = [self._problem(candidate, key, earlier) for key in keys]
        solved = solve(candidate.bags, candidate.vectors, problems, self.rows.seed)
        if candidate.prior:
            candidate.prior.fold(solved.directions, solved.weights)
        yield solved

    def _solve(
        self, candidates: Sequence[Candidate], keys: list[Key], earlier: Mapping[Key, Solution]
    ) -> None:
        budget = min(WEIGHTS_FOR_A_LABEL, WEIGHTS_IN_ALL // self.rows.columns)

        def solve_some(job: tuple[Candidate, list[Key]]) -> None:
            candidate, some = job
            lanes = (
                lane
                for solved in self._solved(candidate, some, earlier)
                for lane in zip(*solved, strict=True)
            )
            for key, (lane, bias, duals, decisions, _) in zip(some, lanes, strict=True):
                weights, supports = lane.copy(), np.flatnonzero(duals).astype(np.uint32)
                kept = _prune(weights, candidate.scales.texts[key.fold], budget, self.prune)
                held_out = decisions[self.rows.scored(key.fold)].copy()
                candidate.solutions[key] = Solution(
                    kept, weights[kept], bias, supports, duals[supports], held_out
                )

        jobs, threads = [], self.rows.threads
        for candidate in candidates:
            missing, step = [key for key in keys if key not in candidate.solutions], LANES
            if candidate.sharded:  # a sweep is costly, and so is the memory of each that runs at once
                step *= max(AT_ONCE // (len(candidate.corpus.keys) * STATE * 4), 1)
                threads = min(thread_count(threads), SWEEPS_AT_ONCE)
            jobs += [(candidate, missing[start : start + step]) for start in range(0, len(missing), step)]
        run_all(solve_some, jobs, threads)
