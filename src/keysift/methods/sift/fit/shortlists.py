"""With many labels, each is solved on a shortlist: its own rows, and those that could be taken for them.

A row that is safely on the wrong side of a label adds nothing to its weights, so the work grows with the
rows, and not with the rows times the labels.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from keysift.core.arrays import Array, offsets_of
from keysift.core.kernels import kernel
from keysift.core.kernels.lanes import LANES, aligned_zeros, load, padded, store
from keysift.core.kernels.machine import get, prefetch, put
from keysift.core.threads import run_all
from keysift.methods.sift.fit.corpus import Bags
from keysift.methods.sift.fit.problems import WHOLE, OneVsRest
from keysift.methods.sift.weights import Columns

RANDOM_ROWS = 250  # that every label starts against
RIVALS = 12  # the labels that one search adds a row to
LEAST_FOUND = 250  # rows for each label; on small data that takes more rivals
DENSE_CELLS = 1 << 20  # for the commonest phrases, which have a weight for most labels
CELLS_AT_ONCE = 1 << 19
LOOK_AHEAD = 4


@kernel
def _copy_rows(
    offsets: Array,
    phrases: Array,
    values: Array,
    rows: Array,
    new_ids: Array,  # (phrases,) one more than the new id; 0 for a phrase that has none yet
    distinct: int,  # phrases that have one on the way in
    met: Array,  # out: the old ids of the others
    new_phrases: Array,
    new_values: Array,
) -> int:
    count, earlier = 0, distinct
    for turn in range(len(rows)):
        later = rows[min(turn + LOOK_AHEAD, len(rows) - 1)]
        prefetch(values, offsets[later])
        for entry in range(offsets[later], offsets[later + 1], 16):
            prefetch(phrases, entry)
        for entry in range(offsets[rows[turn]], offsets[rows[turn] + 1]):
            phrase = get(phrases, entry)
            known = np.int64(get(new_ids, phrase))
            if not (earlier and known):  # with none numbered yet, a branch on `known` would often be missed
                put(met, distinct - earlier, phrase)
                distinct += known == 0
                known += distinct * (known == 0)
                put(new_ids, phrase, known)
            put(new_phrases, count, known - 1)
            put(new_values, count, get(values, entry))
            count += 1
    return distinct - earlier


class Excerpts:
    """Copies rows with their phrases numbered anew, so that a label's weights take little room."""

    def __init__(self, size: int, phrases: Array | None = None) -> None:
        """Of the `size` old ids, `phrases` get the first new ones."""
        self.phrases = np.empty(0, np.intp) if phrases is None else phrases  # the old id of each new one
        self._new_ids = np.zeros(size, np.uint32)
        self._new_ids[self.phrases] = np.arange(1, len(self.phrases) + 1)

    def of(self, bags: Bags, rows: Array) -> Bags:
        offsets = offsets_of(bags.offsets[rows + 1] - bags.offsets[rows])
        new = Bags(offsets, np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.uint8))
        met = np.empty(min(offsets[-1], len(self._new_ids)) + 1, np.uint32)
        if added := _copy_rows(*bags, rows, self._new_ids, len(self.phrases), met, new.phrases, new.values):
            self.phrases = np.append(self.phrases, met[:added])
        return new


def shortlist_of(labels: Array, shortlists: list[Array]) -> Array:
    """A parent has the rows of all its labels."""
    lists = [shortlists[label] for label in labels.tolist()]
    return lists[0] if len(lists) == 1 else np.flatnonzero(np.bincount(np.concatenate(lists)))


@kernel
def _decide(
    offsets: Array,
    phrases: Array,
    values: Array,
    dense: Array,
    starts: Array,
    columns: Array,
    weights: Array,
    squares: Array,
    decisions: Array,  # (rows, padded columns) zeros on the way in
) -> None:
    width = decisions.shape[1]
    for row in range(len(decisions)):
        out, length = decisions[row], np.float32(1e-9)
        for entry in range(offsets[row], offsets[row + 1]):
            length += get(squares, get(phrases, entry)) * np.float32(get(values, entry)) ** 2
        unit = np.float32(1) / np.sqrt(length)
        for entry in range(offsets[row], offsets[row + 1]):
            phrase, strength = np.int64(get(phrases, entry)), np.float32(get(values, entry)) * unit
            if phrase < len(dense):
                for block in range(0, width, LANES):
                    store(out, block, load(out, block) + load(dense, phrase * width + block) * strength)
            else:
                for pair in range(starts[phrase], starts[phrase + 1]):
                    column = get(columns, pair)
                    put(out, column, get(out, column) + get(weights, pair) * strength)


class LinearScores(NamedTuple):
    """The solver's decisions for all labels at once, on rows that it may not have seen."""

    dense: Array  # (commonest phrases, padded columns)
    starts: Array  # these three hold the (column, weight) pairs of each phrase
    columns: Array
    weights: Array
    squares: Array
    biases: Array

    @classmethod
    def of(cls, columns: Columns, biases: Array, squares: Array) -> Self:
        cells = columns.weights, columns.phrases, columns.offsets
        table = csc_array(cells, shape=(len(squares), len(biases))).tocsr()
        head = table[: DENSE_CELLS // len(biases)].toarray()
        dense = aligned_zeros((len(head), padded(len(biases))))
        dense[:, : len(biases)] = head
        pairs = table.indptr.astype(np.int64), table.indices.astype(np.uint16), table.data
        return cls(dense, *pairs, squares, biases.astype(np.float32))

    def __call__(self, bags: Bags, rows: slice) -> Array:
        """(rows, columns)"""
        offsets = bags.offsets[rows.start : rows.stop + 1]
        decisions = np.zeros((len(offsets) - 1, self.dense.shape[1]), np.float32)
        pairs = self.starts, self.columns, self.weights
        _decide(offsets, bags.phrases, bags.values, self.dense, *pairs, self.squares, decisions)
        return np.asarray(decisions[:, : len(self.biases)] + self.biases)


def first_shortlists(sides: OneVsRest, seed: int, share: float = 1) -> list[Array]:
    """Each label's own rows, and random ones. A shard has only a `share` of the rows."""
    chance, learnt = np.random.default_rng(seed), np.flatnonzero(~sides.sit_out[WHOLE])
    count = min(math.ceil(RANDOM_ROWS * share), len(learnt))
    return [
        np.union1d(sides.rows_of(column), chance.choice(learnt, count, replace=False))
        for column in sides.members[WHOLE]
    ]


def with_rivals(
    shortlists: list[Array], linear_scores: LinearScores, bags: Bags, learnt: int, threads: int | None
) -> list[Array]:
    """Hard-negative mining: add each row to the labels that score it highest, unless beyond the margin.

    `learnt` is the number of rows that teach, in all shards.
    """
    rows, columns = len(bags.offsets) - 1, len(shortlists)
    if not rows:
        return shortlists
    rivals = min(max(RIVALS, LEAST_FOUND * columns // max(learnt, 1)), columns - 1)
    step = CELLS_AT_ONCE // columns + 1

    def search(start: int) -> Array:
        decisions = linear_scores(bags, slice(start, start + step))
        least = np.partition(decisions, -rivals - 1, axis=1)[:, -rivals - 1, None]
        row, column = np.divmod(np.flatnonzero(decisions > np.maximum(least, -1)), columns)
        return np.asarray(column * rows + row + start)

    listed = [column * rows + shortlist for column, shortlist in enumerate(shortlists)]
    cells = np.sort(np.concatenate(listed + run_all(search, range(0, rows, step), threads)))
    cells = cells[np.diff(cells, prepend=-1) > 0]
    return np.split(cells % rows, np.searchsorted(cells, np.arange(1, columns) * rows))
