"""The solver, on shards: CoCoA+ (Ma, Smith, Jaggi, Jordan, Richtárik and Takáč, 2015).

In a round each partition goes through its rows from the same weights, and the changes are added up. To make
that safe, a partition takes its own change to count as many times as there are partitions. That is the plain
solver with the costs and duals so many times larger. With one partition, a round is one pass of that solver.
"""

import math
import operator
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels.lanes import LANES
from keysift.data.row_roles import learnt_rows
from keysift.data.shards import Shards
from keysift.methods.sift.fit.corpus import Bags
from keysift.methods.sift.fit.problems import OneVsRest, ProblemKey
from keysift.methods.sift.fit.sharded import BaggedShard
from keysift.methods.sift.fit.solver import COLD_PASSES, Block, BlockSolution, RowState, SvmProblem

ROUNDS_A_DOUBLING = 2  # of the partitions


class Duals(NamedTuple):
    """Of one block of problems, on one shard."""

    duals: Array  # (problems, rows)
    safe: Array  # (rows,)


def _round(
    blocks: Sequence[Sequence[ProblemKey]],
    squares: Array,
    weights: Array,
    partitions: int,
    seed: int,
    rounds_left: int,
    shards: Iterator[tuple[BaggedShard, list[Duals] | None]],
) -> Generator[list[Duals], None, Array]:
    """`weights` is (problems, phrases + 1), with the bias last. Gives this partition's change to them."""
    shuffler, solving = np.random.default_rng([seed, rounds_left]), _blocks(blocks, squares, weights)
    for shard, earlier in shards:
        sides, states = OneVsRest.of(shard.targets, learnt_rows(shard.folds, shard.roles), shard.weights), []
        for number, (keys, block) in enumerate(zip(blocks, solving, strict=True)):
            duals = earlier[number].duals if earlier else [None] * len(keys)
            problems = [
                SvmProblem(sides.signs(key), sides.costs(key) * partitions, squares[key.fold], start)
                for key, start in zip(keys, duals, strict=True)
            ]
            rows = RowState(problems)
            if earlier:
                rows.safe[:] = earlier[number].safe
            block.run_pass(shard.bags, None, rows, shuffler.permutation(rows.due(rounds_left)))
            states.append(Duals(rows.duals.copy(), rows.safe))
        yield states
    changes = np.empty_like(weights)
    for first, block in zip(range(0, len(weights), LANES), solving, strict=True):
        changes[first : first + LANES, :-1], changes[first : first + LANES, -1] = block.weights, block.biases
    changes -= weights
    changes /= partitions
    return changes


def _blocks(blocks: Sequence[Sequence[ProblemKey]], squares: Array, weights: Array) -> list[Block]:
    solving = [Block([squares[key.fold] for key in keys]) for keys in blocks]
    for first, block in zip(range(0, len(weights), LANES), solving, strict=True):
        block.weights[:] = weights[first : first + LANES, :-1]
        block.biases[:] = weights[first : first + LANES, -1]
    return solving


def solve_shards(
    shards: Shards[BaggedShard],
    blocks: Sequence[Sequence[ProblemKey]],
    squares: Array,
    sample: Bags,
    seed: int,
) -> Iterator[BlockSolution]:
    """Every block but the last is full. The decisions are those on the `sample`, and no duals are given."""
    weights, states = np.zeros((sum(map(len, blocks)), squares.shape[1] + 1), np.float32), None
    for rounds_left in reversed(range(COLD_PASSES + round(ROUNDS_A_DOUBLING * math.log2(shards.partitions)))):
        work = partial(_round, blocks, squares, weights, shards.partitions, seed, rounds_left)
        states, changes = shards.sweep(work, operator.iadd, states)
        weights = np.add(weights, changes, out=changes)
    held_out = np.zeros(len(sample.offsets) - 1, np.float32)
    for keys, block in zip(blocks, _blocks(blocks, squares, weights), strict=True):
        rows = RowState([SvmProblem(held_out, held_out + 1, squares[key.fold]) for key in keys])
        block.run_pass(sample, None, rows, np.arange(len(held_out)))
        yield block.solved(rows)
