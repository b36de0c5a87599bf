"""Ragged data is one flat array plus offsets: row r is flat[offsets[r] : offsets[r + 1]]."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def offsets_of(lengths: ArrayLike) -> Array:
    counts = np.asarray(lengths)
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=offsets[1:])  # cumsum, without its wrappers
    return offsets


def owners(offsets: Array) -> Array:
    """For each flat item, its row."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def take_rows(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The flat places of some rows' items, and the offsets of those rows among them."""
    lengths = offsets[rows + 1] - offsets[rows]
    taken = offsets_of(lengths)
    return np.arange(taken[-1]) + np.repeat(offsets[rows] - taken[:-1], lengths), taken


def cut(offsets: Array, size: int) -> list[tuple[int, int]]:
    """Runs of whole rows that hold about `size` items each."""
    rows = len(offsets) - 1
    edges = [0, *np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist(), rows]
    return [(edges[j], edges[j + 1]) for j in range(len(edges) - 1) if edges[j] < edges[j + 1]]


def look_up_sorted(keys: Array, values: Array, wanted: Array, missing: int) -> Array:
    """The value of each wanted key, or `missing`. `keys` is sorted and not empty."""
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], missing)
