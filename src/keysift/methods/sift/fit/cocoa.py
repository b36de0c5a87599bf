"""The solver, on shards: CoCoA+ (Ma, Smith, Jaggi, Jordan, Richtárik and Takáč, 2015).

In a round each partition goes through its rows from the same weights, and the changes are added up. To make
that safe, a partition takes its own change to count as many times as there are partitions. That is the plain
solver with the costs and duals so many times larger. With one partition, a round is one pass of that solver.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, cut, offsets_of
from keysift.data.shards import Shards
from keysift.methods.sift.fit.corpus import Bags
from keysift.methods.sift.fit.problems import ProblemKey
from keysift.methods.sift.fit.sharded import AT_ONCE, BaggedShard, ShardedBags
from keysift.methods.sift.fit.shortlists import Excerpts, shortlist_of
from keysift.methods.sift.fit.solver import STATE, Block, BlockSolution, RowState, SvmProblem

LEAST_ROUNDS, ROUNDS_A_DOUBLING = 6, 2  # the second is for each doubling of the partitions


class Problems(NamedTuple):
    """Up to LANES of them. On a shortlist they share one column."""

    keys: Sequence[ProblemKey]
    labels: Array | None = None  # of that column
    phrases: Array | None = None  # that its shortlist holds; only these have weights

    def block(self, squares: Array, weights: Array | None) -> Block:
        """`weights` is (problems, phrases + 1), with the bias last."""
        by_fold = [squares[key.fold] for key in self.keys]
        block = Block(by_fold if self.phrases is None else [some.take(self.phrases) for some in by_fold])
        if weights is not None:
            block.weights[:], block.biases[:] = weights[:, :-1], weights[:, -1]
        return block


class Duals(NamedTuple):
    """Of one block of problems, on one shard."""

    shortlist: Array | None
    duals: Array | None = None  # (problems, rows)
    safe: Array | None = None  # (rows,)


States = dict[ProblemKey, Duals]  # by each block's first key


def _round(
    batch: Sequence[Problems],
    squares: Array,
    weights: Sequence[Array | None],
    partitions: int,
    seed: int,
    rounds_left: int,
    shards: Iterator[tuple[BaggedShard, States | None]],
) -> Generator[States, None, list[Array]]:
    """Gives this partition's change to each block's weights."""
    shuffler = np.random.default_rng([seed, rounds_left])
    blocks = [some.block(squares, start) for some, start in zip(batch, weights, strict=True)]
    excerpts = [None if some.phrases is None else Excerpts(squares.shape[1], some.phrases) for some in batch]
    for shard, earlier in shards:
        all_sides, states = shard.sides(), {}
        for (keys, labels, _), block, excerpt in zip(batch, blocks, excerpts, strict=True):
            shortlist, duals, safe = earlier[keys[0]] if earlier else Duals(None)
            bags, sides = shard.bags, all_sides
            if excerpt and shortlist is not None and labels is not None:
                bags, sides = excerpt.of(bags, shortlist), sides.of_column(keys[0].column, labels, shortlist)
            problems = [
                SvmProblem(sides.signs(key), sides.costs(key) * partitions, squares[key.fold], start)
                for key, start in zip(keys, [None] * len(keys) if duals is None else duals, strict=True)
            ]
            rows = RowState(problems)
            if safe is not None:
                rows.safe[:] = safe
            block.run_pass(bags, None, rows, shuffler.permutation(rows.due(rounds_left)))
            states[keys[0]] = Duals(shortlist, rows.duals.copy(), rows.safe)
        yield states
    changes = []
    for start in weights:
        block = blocks.pop(0)  # to free its memory
        change = np.empty((len(block.biases), block.weights.shape[1] + 1), np.float32)
        change[:, :-1], change[:, -1] = block.weights, block.biases
        change -= 0 if start is None else start
        change /= partitions
        changes.append(change)
    return changes


def _add(sums: list[Array], more: Sequence[Array | None]) -> list[Array]:
    for whole, part in zip(sums, more, strict=True):
        whole += 0 if part is None else part
    return sums


def _solve(
    shards: Shards[BaggedShard],
    batch: Sequence[Problems],
    squares: Array,
    states: Shards[States] | None,
    seed: int,
) -> Sequence[Array | None]:
    weights: Sequence[Array | None] = [None] * len(batch)
    rounds = LEAST_ROUNDS + round(ROUNDS_A_DOUBLING * math.log2(shards.partitions))
    for rounds_left in reversed(range(rounds)):
        work = partial(_round, batch, squares, weights, shards.partitions, seed, rounds_left)
        states, changes = shards.sweep(work, _add, states)
        weights = _add(changes, weights)
    return weights


def solve_shards(
    shards: Shards[BaggedShard], batch: Sequence[Problems], squares: Array, sample: Bags, seed: int
) -> Iterator[tuple[BlockSolution, None]]:
    """On every row. The decisions are those on the `sample`, and no duals are given."""
    held_out = np.zeros(len(sample.offsets) - 1, np.float32)
    for some, weights in zip(batch, _solve(shards, batch, squares, None, seed), strict=True):
        block = some.block(squares, weights)
        rows = RowState([SvmProblem(held_out, held_out + 1, squares[key.fold]) for key in some.keys])
        block.run_pass(sample, None, rows, np.arange(len(held_out)))
        yield block.solved(rows), None


def _survey(
    batch: Sequence[Problems], size: int, shards: Iterator[tuple[BaggedShard, Any]]
) -> Generator[Any, None, list[Array]]:
    """From the labels' shortlists to the blocks' first States. Gives the phrases that each block meets."""
    excerpts = [Excerpts(size) for _ in batch]
    for shard, shortlists in shards:
        states = {}
        for (keys, labels, _), excerpt in zip(batch, excerpts, strict=True):
            assert labels is not None
            rows = shortlist_of(labels, shortlists)
            excerpt.of(shard.bags, rows)
            states[keys[0]] = Duals(rows.astype(np.int32))
        yield states
    return [np.sort(excerpt.phrases) for excerpt in excerpts]


def _unions(first: list[Array], second: list[Array]) -> list[Array]:
    return [np.union1d(*pair) for pair in zip(first, second, strict=True)]


def solve_shortlists(
    sharded: ShardedBags, batch: Sequence[Problems], squares: Array, seed: int
) -> Iterator[tuple[BlockSolution, Array]]:
    """Each block on its shortlist, with the phrase id of each weight. No duals or decisions are given."""
    survey = partial(_survey, batch, squares.shape[1])
    states: Shards[Any]
    states, phrases = sharded.bags.sweep(survey, _unions, sharded.shortlists)
    batch = [some._replace(phrases=met) for some, met in zip(batch, phrases, strict=True)]
    for run in cut(offsets_of([len(met) for met in phrases]), AT_ONCE // (STATE * 4)):
        part = slice(*run)
        for weights, met in zip(
            _solve(sharded.bags, batch[part], squares, states, seed), phrases[part], strict=True
        ):
            assert weights is not None
            nothing = np.zeros((len(weights), 0), np.float32)
            yield BlockSolution(weights[:, :-1], weights[:, -1], nothing, nothing, nothing), met
