"""With many labels, each is solved on a shortlist: its own rows, and those that could be taken for them.

A row that is safely on the wrong side of a label adds nothing to its weights, so the work grows with the
rows, and not with the rows times the labels.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from keysift.core.arrays import Array, offsets_of
from keysift.core.kernels import kernel
from keysift.core.kernels.lanes import LANES, aligned_zeros, load, padded, store
from keysift.core.kernels.machine import get, prefetch, put
from keysift.core.threads import run_all
from keysift.methods.sift.fit.corpus import Bags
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
    new_ids: Array,  # (phrases,) zeros on the way in; then one more than the new id
    met: Array,
    new_phrases: Array,
    new_values: Array,
) -> int:
    count = distinct = 0
    for turn in range(len(rows)):
        later = rows[min(turn + LOOK_AHEAD, len(rows) - 1)]
        prefetch(values, offsets[later])
        for entry in range(offsets[later], offsets[later + 1], 16):
            prefetch(phrases, entry)
        for entry in range(offsets[rows[turn]], offsets[rows[turn] + 1]):
            phrase = get(phrases, entry)
            known = np.int64(get(new_ids, phrase))
            put(met, distinct, phrase)
            distinct += known == 0
            known += distinct * (known == 0)
            put(new_ids, phrase, known)
            put(new_phrases, count, known - 1)
            put(new_values, count, get(values, entry))
            count += 1
    return distinct


def excerpt(bags: Bags, rows: Array, phrases: int) -> tuple[Bags, Array]:
    """Some rows with their phrases numbered anew, and the old id of each."""
    offsets = offsets_of(bags.offsets[rows + 1] - bags.offsets[rows])
    new = Bags(offsets, np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.uint8))
    met = np.empty(min(offsets[-1], phrases) + 1, np.uint32)
    distinct = _copy_rows(*bags, rows, np.zeros(phrases, np.uint32), met, new.phrases, new.values)
    return new, met[:distinct].astype(np.intp)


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


def first_shortlists(members: Iterable[Array], rows: int, seed: int) -> list[Array]:
    chance = np.random.default_rng(seed)
    return [np.union1d(some, chance.choice(rows, min(RANDOM_ROWS, rows), replace=False)) for some in members]


def with_rivals(
    shortlists: list[Array], linear_scores: LinearScores, bags: Bags, threads: int | None
) -> list[Array]:
    """Hard-negative mining: add each row to the labels that score it highest, unless beyond the margin."""
    rows, columns = len(bags.offsets) - 1, len(shortlists)
    rivals, step = min(max(RIVALS, LEAST_FOUND * columns // rows), columns - 1), CELLS_AT_ONCE // columns + 1

    def search(start: int) -> Array:
        decisions = linear_scores(bags, slice(start, start + step))
        least = np.partition(decisions, -rivals - 1, axis=1)[:, -rivals - 1, None]
        row, column = np.divmod(np.flatnonzero(decisions > np.maximum(least, -1)), columns)
        return np.asarray(column * rows + row + start)

    listed = [column * rows + shortlist for column, shortlist in enumerate(shortlists)]
    cells = np.sort(np.concatenate(listed + run_all(search, range(0, rows, step), threads)))
    cells = cells[np.append(True, cells[1:] != cells[:-1])]
    return np.split(cells % rows, np.searchsorted(cells, np.arange(1, columns) * rows))
