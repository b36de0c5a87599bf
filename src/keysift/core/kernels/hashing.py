"""Hashes of phrases, and a hash table with linear probing. The hashes are part of the model format."""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel

MIX = np.uint64(0x9E3779B97F4A7C15)


@inline
def extend(phrase: np.uint64, word: np.uint64) -> np.uint64:
    """The hash of a phrase with one more word."""
    return ((phrase >> np.uint64(29)) ^ (phrase * MIX)) + word


@inline
def home(keys: Array, key: np.uint64) -> np.uint64:
    """Where the search for `key` starts, in a table whose size is a power of two."""
    return (key >> np.uint64(24)) & np.uint64(len(keys) - 1)


@inline
def find(keys: Array, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or else the empty one (0) where it belongs."""
    slot = home(keys, key)
    while (keys[slot] != key) & (keys[slot] != 0):
        slot = (slot + np.uint64(1)) & np.uint64(len(keys) - 1)
    return slot


@kernel
def _insert(table: Array, keys: Array, slots: Array) -> None:
    for index in range(len(keys)):
        slot = find(table, keys[index])
        table[slot] = keys[index]
        slots[index] = slot


def build_table(keys: Array, values: Array, size: int = 0) -> tuple[Array, Array]:
    """Slots for `find`, and each slot's value. An empty slot's value is 0."""
    least_size = 1 << (2 * len(keys) + 8).bit_length()  # a power of two, at most half full
    table = np.zeros(max(size, least_size), np.uint64)
    slots = np.empty(len(keys), np.int64)
    _insert(table, np.array(keys, np.uint64), slots)
    by_slot = np.zeros(len(table), values.dtype)
    by_slot[slots] = values
    return table, by_slot
