"""The phrases' weights, for every fold: solve, prune, and choose the recipe and the cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TypeVar

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels.lanes import LANES
from keysift.core.threads import run_all, thread_count
from keysift.data.folds import FOLDS
from keysift.data.labels import Targets
from keysift.methods.losses import fit_temperature
from keysift.methods.sift.fit.candidate import PrunedSolution, Solutions, SvmCandidate
from keysift.methods.sift.fit.cocoa import Problems, solve_shards, solve_shortlists
from keysift.methods.sift.fit.problems import WHOLE, FoldedRows, ProblemKey
from keysift.methods.sift.fit.pruning import prune
from keysift.methods.sift.fit.rare_labels import PlattScaling
from keysift.methods.sift.fit.sharded import AT_ONCE
from keysift.methods.sift.fit.shortlists import (
    Excerpts,
    LinearScores,
    first_shortlists,
    shortlist_of,
    with_rivals,
)
from keysift.methods.sift.fit.solver import STATE, BlockSolution, SvmProblem, solve
from keysift.methods.sift.phrases import RECIPES

# A later recipe or cost must win by this share of the loss. Attention favours a higher cost, and tone loses
# more where it is wrong than it gains where it is right.
CLEAR_GAIN = 0.005
ALL_FOLDS_UP_TO = 60_000_000  # words times labels; past that, one fold chooses the recipe and the cost
# Of many labels, a part chooses the recipe and the cost: at least so many, with so many held-out rows.
CHOOSING_COLUMNS, CHOOSING_ROWS = 24, 1000
SHORTLISTS_FROM = 64  # labels
SEARCHES = 2  # for the rows that a label could mistake
SWEEPS_AT_ONCE, BLOCKS_A_SWEEP = 2, 16  # each block stores its duals for every row
SHORTLISTS_A_SWEEP = 128

Item = TypeVar("Item")


def _keys(costs: Sequence[float], folds: Iterable[int], columns: Sequence[int]) -> list[ProblemKey]:
    return [ProblemKey(cost, fold, column) for fold in folds for cost in costs for column in columns]


def _runs(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _starting_duals(key: ProblemKey, earlier: Solutions, rows: int) -> Array | None:
    """For a warm start. A fold may use no other fold's duals, which have seen its held-out rows."""
    sources = [key._replace(fold=fold) for fold in range(FOLDS)] if key.fold == WHOLE else [key]
    if not all(source in earlier for source in sources):
        return None
    duals = np.zeros(rows, np.float32)
    for source in sources:
        duals[earlier[source].supports] += earlier[source].duals / max(len(sources) - 1, 1)
    return duals


@dataclass(frozen=True)
class GridSearch:
    rows: FoldedRows
    costs: Sequence[float]  # tried in this order, for as long as each beats the last
    prune: float | None

    def solve(self, candidate: SvmCandidate, folds: Iterable[int], earlier: Solutions) -> None:
        """Fill in the candidate's solutions for these folds, starting from `earlier` ones where they fit."""
        self._solve([candidate], _keys([candidate.cost], folds, range(self.rows.columns)), earlier)

    def with_platt_scaling(self, candidate: SvmCandidate) -> SvmCandidate:
        """For rare labels, once every fold is solved."""
        rows = self.rows
        if not rows.rarity.columns:
            return candidate
        by_fold = [_keys([candidate.cost], [fold], range(rows.columns)) for fold in range(FOLDS)]
        decisions = np.hstack([[candidate.solutions[key].held_out for key in keys] for keys in by_fold]).T
        scored = np.r_[*map(rows.scored, range(FOLDS))]
        platt = PlattScaling.fit(decisions, rows.targets.take(scored), rows.held_out_weights[scored])
        return replace(candidate, platt=platt)

    def solve_parents(self, candidate: SvmCandidate) -> None:
        columns = range(self.rows.columns, self.rows.columns + len(self.rows.parents))
        self._solve([candidate], _keys([candidate.cost], range(WHOLE + 1), columns), {})

    def _mined(self, candidate: SvmCandidate, scores: LinearScores | None) -> SvmCandidate:
        """Unsolved, on the first shortlists; or with `scores`, on longer ones."""
        rows, sharded, candidate = self.rows, candidate.sharded, replace(candidate, solutions={})
        if sharded:
            return replace(candidate, sharded=replace(sharded, shortlists=sharded.mined(scores, rows.seed)))
        if scores is None or candidate.shortlists is None:
            return replace(candidate, shortlists=first_shortlists(rows.sides, rows.seed))
        learnt = np.count_nonzero(~rows.sides.sit_out[WHOLE])
        longer = with_rivals(candidate.shortlists, scores, candidate.bags, int(learnt), rows.threads)
        return replace(candidate, shortlists=longer)

    def shortlisted(self, candidates: Sequence[SvmCandidate]) -> Sequence[SvmCandidate]:
        """The same, with shortlists if there are many labels. The first candidate finds them for all."""
        if self.rows.columns < SHORTLISTS_FROM:
            return candidates
        first = self._mined(candidates[0], None)
        for _ in range(SEARCHES):
            self.solve(first, [WHOLE], {})
            first = self._mined(first, first.linear_scores(WHOLE, range(self.rows.columns)))
        return [candidate.with_shortlists_of(first) for candidate in candidates]

    def _choosing_columns(self, held_out: Targets) -> list[int]:
        """All, or every so many by size."""
        stride = min(self.rows.columns // CHOOSING_COLUMNS, len(held_out.numbers) // CHOOSING_ROWS)
        if stride < 2 or self.rows.columns < SHORTLISTS_FROM:
            return list(range(self.rows.columns))
        return sorted(np.argsort(-self.rows.targets.sizes(), kind="stable")[::stride].tolist())

    def choose(
        self, candidates: Sequence[SvmCandidate], costs: Sequence[float], some_folds: range | None = None
    ) -> tuple[SvmCandidate, float]:
        """The candidate and the one of these costs with the least held-out loss, and that loss."""
        rows = self.rows
        is_small = candidates[0].corpus.texts.sentence_words[-1] * rows.columns <= ALL_FOLDS_UP_TO
        folds = some_folds or (range(FOLDS) if is_small else range(FOLDS - 1, FOLDS))
        scored = np.r_[*map(rows.scored, folds)]
        targets, weights = rows.targets.take(scored), rows.held_out_weights[scored]
        columns = self._choosing_columns(targets.take(np.flatnonzero(weights)))
        is_part = len(columns) < rows.columns  # then each label is scored by itself
        truth = targets.table()[:, columns] if is_part else targets.table()

        def decisions_of(option: SvmCandidate, fold: int) -> Array:
            if option.is_shortlisted:
                return option.linear_scores(fold, columns)(option.bags, rows.scored(fold))
            keys = _keys([option.cost], [fold], columns)
            return np.array([option.solutions[key].held_out for key in keys]).T

        def loss(option: SvmCandidate) -> float:
            decisions = np.ascontiguousarray(np.concatenate([decisions_of(option, fold) for fold in folds]))
            if rows.rarity.columns:
                decisions = PlattScaling.fit(decisions, targets, weights)(decisions)
            _, held_out_loss = fit_temperature(decisions, truth, weights, is_part or targets.multilabel)
            rank = self.costs.index(option.cost) + RECIPES.index(option.corpus.recipe)
            return held_out_loss * (1 + CLEAR_GAIN * rank)

        # The candidates compete at the first cost, and at the second too if the solver has lanes to spare.
        problems = len(folds) * (1 if candidates[0].is_shortlisted else len(columns))
        at_once = 2 if 2 * problems <= LANES else 1
        self._solve(candidates, _keys(costs[:at_once], folds, columns), {})
        options = [replace(candidate, cost=cost) for candidate in candidates for cost in costs[:at_once]]
        losses = run_all(loss, options, rows.threads)
        best, least = options[int(np.argmin(losses))], min(losses)
        for previous, cost in pairwise(costs[at_once - 1 :]):
            if best.cost == previous:
                option = replace(best, cost=cost)
                self._solve([option], _keys([cost], folds, columns), {})
                if (tried := loss(option)) < least:
                    best, least = option, tried
        solutions = {key: solved for key, solved in best.solutions.items() if key.cost == best.cost}
        return replace(best, solutions=solutions), least

    def _solve_block(
        self, candidate: SvmCandidate, keys: list[ProblemKey], earlier: Solutions
    ) -> tuple[BlockSolution, Array | None]:
        """In memory. On a shortlist, also the phrase id of each weight."""
        bags, vectors, prior = candidate.bags, candidate.vectors, candidate.prior
        sides, phrases = self.rows.sides, None
        squares = {key.fold: candidate.scales.squares[key.fold] for key in keys}
        columns = {key.column: self.rows.labels_of(key.column) for key in keys}
        starts = {column: prior.of_labels(labels) for column, labels in columns.items()} if prior else {}
        if candidate.shortlists:
            [(column, labels)] = columns.items()
            rows = shortlist_of(labels, candidate.shortlists)
            excerpts = Excerpts(len(candidate.corpus.keys), prior.phrases if prior else None)
            bags, phrases = excerpts.of(bags, rows), excerpts.phrases
            sides, vectors = sides.of_column(column, labels, rows), vectors[rows]
            squares = {fold: of_fold.take(phrases) for fold, of_fold in squares.items()}
            starts = {column: (weights[phrases], axes) for column, (weights, axes) in starts.items()}
        problems = []
        for key in keys:
            duals, start = _starting_duals(key, earlier, len(sides.weights)), starts.get(key.column, ())
            problems.append(SvmProblem(sides.signs(key), sides.costs(key), squares[key.fold], duals, *start))
        solved = solve(bags, vectors, problems, self.rows.seed)
        if prior:
            prior.fold(solved.directions, solved.weights, is_excerpt=phrases is not None)
        return solved, phrases

    def _solve_blocks(
        self, candidate: SvmCandidate, blocks: list[list[ProblemKey]], earlier: Solutions
    ) -> Iterable[tuple[BlockSolution, Array | None]]:
        sharded, squares, seed = candidate.sharded, candidate.scales.squares, self.rows.seed
        if not sharded:
            return (self._solve_block(candidate, keys, earlier) for keys in blocks)
        if not candidate.is_shortlisted:
            return solve_shards(sharded.bags, list(map(Problems, blocks)), squares, candidate.bags, seed)
        batch = [Problems(keys, self.rows.labels_of(keys[0].column)) for keys in blocks]
        return solve_shortlists(sharded, batch, squares, seed)

    def _solve(self, candidates: Sequence[SvmCandidate], keys: list[ProblemKey], earlier: Solutions) -> None:
        def solve_some(job: tuple[SvmCandidate, list[list[ProblemKey]]]) -> None:
            candidate, blocks = job
            for some, (block, phrases) in zip(
                blocks, self._solve_blocks(candidate, blocks, earlier), strict=True
            ):
                for key, weights, bias, duals, decisions, _ in zip(some, *block, strict=True):
                    texts = candidate.scales.texts[key.fold]
                    kept = prune(weights, phrases, texts, self.rows.columns, self.prune)
                    supports = np.flatnonzero(duals > 0).astype(np.uint32)
                    held_out = decisions[self.rows.scored(key.fold) if phrases is None else slice(0)].copy()
                    candidate.solutions[key] = PrunedSolution(
                        *kept, bias, supports, duals[supports], held_out
                    )

        jobs, threads = [], self.rows.threads
        for candidate in candidates:
            missing = [key for key in keys if key not in candidate.solutions]
            blocks, column, step = _runs(missing, LANES), attrgetter("column"), 1
            if candidate.is_shortlisted:  # a label's folds and costs share its rows
                blocks = [list(group) for _, group in groupby(sorted(missing, key=column), column)]
            if candidate.sharded:  # a sweep is costly, and so is the memory of each that runs at once
                fitting = max(AT_ONCE // (len(candidate.corpus.keys) * 4), 1)  # tables of the phrases
                step = min(max(fitting // STATE, 1), BLOCKS_A_SWEEP)
                if candidate.is_shortlisted:
                    step = min(fitting, SHORTLISTS_A_SWEEP)
                threads = min(thread_count(threads), SWEEPS_AT_ONCE)
            jobs += [(candidate, run) for run in _runs(blocks, step)]
        run_all(solve_some, jobs, threads)
