"""A one-vs-rest linear SVM with squared hinge loss, solved by dual coordinate descent.

The kernel solves eight such problems in one pass over the data, one in each lane. They may differ in label,
held-out fold, cost and scales, so the folds of a two-label task cost little more than one solve.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.lanes import LANES, aligned_zeros, larger, load, root, smaller, splat, store, total
from keysift.core.kernels.machine import get, prefetch
from keysift.methods.sift.fit.corpus import Bags

BIAS_FEATURE = np.float32(0.1)  # the square of the constant that every text has
COLD_PASSES, WARM_PASSES = 6, 3  # with four, one seed in ten lost several points on 1,200 reviews
SAFE_MARGIN = np.float32(0.15)
TILE = 4096  # phrases that are turned from lanes to rows at a time, inside the cache
STATE = 2 * LANES  # a phrase's weights, then its squared scales: one cache line
SIGN, SOFTNESS, DUAL, DECISION, ROW_FIELDS = range(0, 5 * LANES, LANES)
F = np.float32


class SvmProblem(NamedTuple):
    signs: Array  # (rows,) +1, -1, or 0 for a row that is held out
    costs: Array  # (rows,)
    squares: Array  # (phrases,) squared scales
    duals: Array | None = None  # (rows,) to start from
    prior: Array | None = None  # (phrases,) the weights are regularised toward these, and not toward 0
    direction: Array | None = None  # (size,) the same for the weights of the texts' vectors


class BlockSolution(NamedTuple):
    weights: Array  # (problems, phrases), scales included
    biases: Array  # (problems,)
    duals: Array  # (problems, rows)
    decisions: Array  # (problems, rows) for every row, held out or not
    directions: Array  # (problems, size)


@kernel
def _pass(
    offsets: Array,
    phrases: Array,
    values: Array,
    vectors: Array,  # (rows, size) more features, which add nothing to a text's length
    order: Array,
    directions: Array,  # (size, LANES) their weights
    state: Array,  # (phrases, STATE)
    rows: Array,  # (rows, ROW_FIELDS)
    biases: Array,
    safe: Array,  # out (rows,)
    replay: bool,  # only add up the weights that the duals stand for
) -> None:
    zero, bias = splat(F(0)), load(biases, 0)
    for turn in range(len(order)):
        row = order[turn]
        bag, strengths = phrases[offsets[row] : offsets[row + 1]], values[offsets[row] : offsets[row + 1]]
        # While a row is added up, the weights of the next are fetched, and the phrases of the one after that.
        coming = offsets[order[min(turn + 1, len(order) - 1)]]
        if turn + 2 < len(order):
            later = order[turn + 2]
            prefetch(rows, later * ROW_FIELDS)
            for entry in range(offsets[later], offsets[later + 1], 16):
                prefetch(phrases, entry)
                prefetch(values, entry)
        dot, length = zero, splat(F(1e-9))
        for entry in range(len(bag)):
            prefetch(state, get(phrases, min(coming + entry, len(phrases) - 1)) * STATE)
            strength = F(strengths[entry])
            dot += load(state, bag[entry] * STATE) * strength
            length += load(state, bag[entry] * STATE + LANES) * (strength * strength)
        vector, energy = vectors[row], F(0)
        for axis in range(len(vector)):
            dot += load(directions, axis * LANES) * vector[axis]
            energy += vector[axis] * vector[axis]
        at = row * ROW_FIELDS
        sign, softness, dual = load(rows, at + SIGN), load(rows, at + SOFTNESS), load(rows, at + DUAL)
        unit = F(1) / root(length)
        change = dual
        if not replay:
            decision = dot * unit + bias
            slope = sign * (decision - sign) + dual * softness
            curvature = softness + (F(1) + BIAS_FEATURE) + unit * unit * energy
            change = larger(zero - dual, (zero - slope) / curvature)
            store(rows, at + DUAL, dual + change)
            store(rows, at + DECISION, decision)
            safe[row] = total(dual - smaller(slope - sign * sign * SAFE_MARGIN, zero)) == 0
        if total(change * change) > 0:
            bias += change * sign * BIAS_FEATURE
            move = change * sign * unit
            for entry in range(len(bag)):
                at = bag[entry] * STATE
                store(state, at, load(state, at) + load(state, at + LANES) * (move * F(strengths[entry])))
            for axis in range(len(vector)):
                store(directions, axis * LANES, load(directions, axis * LANES) + move * vector[axis])
    store(biases, 0, bias)


class RowState:
    """What the solver keeps for each row, of up to LANES problems."""

    def __init__(self, problems: Sequence[SvmProblem]) -> None:
        self.fields = fields = aligned_zeros((len(problems[0].signs), ROW_FIELDS))
        for lane, problem in enumerate(problems):
            fields[:, SIGN + lane], fields[:, SOFTNESS + lane] = problem.signs, 0.5 / problem.costs
            if problem.duals is not None:
                fields[:, DUAL + lane] = problem.duals * (problem.signs != 0)
        self.duals = fields[:, DUAL : DUAL + len(problems)].T
        self.decisions = fields[:, DECISION : DECISION + len(problems)].T
        self.safe = np.zeros(len(fields), np.bool_)

    def due(self, passes_left: int) -> Array:
        """Shrinking: rows well beyond the margin are visited only in every third pass, and in the last."""
        return np.flatnonzero(~self.safe) if passes_left % 3 else np.arange(len(self.safe))


class Block:
    """The weights of up to LANES problems."""

    def __init__(self, squares: Sequence[Array], size: int = 0) -> None:
        used, state = len(squares), aligned_zeros((len(squares[0]), STATE))
        for start in range(0, len(state), TILE):
            tile = [of_lane[start : start + TILE] for of_lane in squares]
            state[start : start + TILE, LANES : LANES + used] = np.array(tile).T
        self._state, self._directions, self._biases = state, aligned_zeros((size, LANES)), np.zeros(LANES, F)
        self.weights, self.directions = state[:, :used].T, self._directions[:, :used].T
        self.biases = self._biases[:used]

    def run_pass(
        self, bags: Bags, vectors: Array | None, rows: RowState, order: Array, replay: bool = False
    ) -> None:
        vectors = np.zeros((len(rows.safe), 0), F) if vectors is None else vectors
        _pass(
            *bags, vectors, order, self._directions, self._state, rows.fields, self._biases, rows.safe, replay
        )

    def solved(self, rows: RowState) -> BlockSolution:
        return BlockSolution(self.weights, self.biases, rows.duals, rows.decisions, self.directions)


def solve(bags: Bags, vectors: Array, problems: Sequence[SvmProblem], seed: int) -> BlockSolution:
    """Solve up to LANES problems, on texts scaled to unit length."""
    block, rows = Block([problem.squares for problem in problems], vectors.shape[1]), RowState(problems)
    for lane, problem in enumerate(problems):
        if problem.prior is not None:
            block.weights[lane], block.directions[lane] = problem.prior, problem.direction
    is_warm = all(problem.duals is not None for problem in problems)
    if is_warm:
        block.run_pass(bags, vectors, rows, np.flatnonzero(rows.duals.any(0)), replay=True)
    shuffler = np.random.default_rng(seed)
    for passes_left in reversed(range(WARM_PASSES if is_warm else COLD_PASSES)):
        block.run_pass(bags, vectors, rows, shuffler.permutation(rows.due(passes_left)))
    return block.solved(rows)
