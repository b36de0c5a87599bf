"""The phrases that end at each word, and a perfect hash table that finds the known ones.

Each word has three phrases: itself, the pair that it ends, and a third that the recipe picks. For *tone* that
is the triple that it ends, for *topic* its stem. Phrases stay inside a sentence. The hashes and the table's
layout are part of the model format.
"""

from typing import NamedTuple

import numpy as np

from keysift.arrays import Array, offsets_of
from keysift.kernels import kernel, step
from keysift.kernels.hashing import MIX, extend
from keysift.kernels.machine import prefetch
from keysift.text.scanner import Scan

RECIPES = ("tone", "topic")
PER_WORD = 3
# Ids below this stand for "no known phrase" and weigh nothing. There are several so that the scoring kernel's
# tallies of them do not all wait on one memory cell.
BLANKS = 16
RECORD = 4  # 32-bit fields of a phrase's record, of which the first is the check

U = np.uint64
HALF, LOW_HALF = U(32), U(0xFFFFFFFF)
KEYS_PER_BUCKET = 3
PILOTS = 1 << 16
BATCH = 256  # phrases whose records are asked for before the first is needed


class Layout(NamedTuple):
    """Where the keys went. Each bucket's pilot is the number that sends its keys to free slots."""

    pilots: Array  # (buckets,) uint16
    ids: Array  # (keys,)
    size: int  # ids in all, blanks and free slots included


@step
def _bucket(key: np.uint64, buckets: int) -> np.uint64:
    return (key >> HALF) * U(buckets) >> HALF


@step
def _id(key: np.uint64, pilot: np.uint16, size: int) -> np.uint64:
    scrambled = (key ^ U(pilot) * MIX) * MIX
    return ((scrambled >> HALF) * U(size - BLANKS) >> HALF) + U(BLANKS)


@kernel
def _phrase_keys(hashes: Array, sentence_words: Array, stems: bool, keys: Array) -> None:
    word = pair = U(0)
    for place in range(len(hashes)):
        here = hashes[place, 0]
        keys[place, 2] = hashes[place, 1] if stems else extend(pair, here)
        pair, word = extend(word, here), here
        keys[place, 0], keys[place, 1] = word, pair
    for sentence in range(len(sentence_words) - 1):
        first = U(sentence_words[sentence])
        keys[first, 1] = 0
        if not stems:
            keys[first, 2] = keys[min(first + U(1), U(len(keys) - 1)), 2] = 0


def phrase_keys(scan: Scan, recipe: str) -> Array:
    """(words, PER_WORD) hashes; 0 where there is no phrase."""
    keys = np.empty((len(scan.kinds), PER_WORD), np.uint64)
    _phrase_keys(scan.hashes, scan.sentence_words, recipe == "topic", keys)
    return keys


@kernel
def _look_up(keys: Array, pilots: Array, records: Array, ids: Array) -> None:
    for start in range(0, len(keys), BATCH):
        batch, found = keys[start : start + BATCH], ids[start : start + BATCH]
        for place in range(len(batch)):
            phrase = _id(batch[place], pilots[_bucket(batch[place], len(pilots))], len(records))
            found[place] = phrase
            prefetch(records, phrase * U(RECORD))
        for place in range(len(batch)):
            # Arithmetic and not a branch: whether a phrase is known cannot be foreseen.
            known = U(0) - U(records[found[place], 0] == batch[place] & LOW_HALF)
            found[place] = found[place] & known | U(place % BLANKS) & ~known


def look_up(keys: Array, pilots: Array, records: Array) -> Array:
    """Each key's id, or a blank. `records` is (ids, RECORD) uint32. A free slot's check is 0, as is its weight."""
    ids = np.empty(keys.shape, np.uint32)
    _look_up(keys.ravel(), pilots, records, ids.ravel())
    return ids


@kernel
def _place(keys: Array, starts: Array, order: Array, taken: Array, pilots: Array, ids: Array) -> bool:
    for bucket in order:
        first, last = starts[bucket], starts[bucket + 1]
        placed, pilot = first, 0
        while placed < last:
            ids[placed] = _id(keys[placed], np.uint16(pilot), len(taken))
            if taken[ids[placed]]:
                for undone in range(first, placed):
                    taken[ids[undone]] = False
                placed, pilot = first, pilot + 1
                if pilot == PILOTS:
                    return False
            else:
                taken[ids[placed]] = True
                placed += 1
        pilots[bucket] = pilot
    return True


def lay_out(keys: Array) -> Layout:
    """Give each of the distinct `keys` an id of its own, fullest buckets first."""
    buckets = len(keys) // KEYS_PER_BUCKET + 1
    by_key = np.argsort(keys)  # and so by bucket
    sizes = np.bincount(_bucket.py_func(keys, buckets).astype(np.int64), minlength=buckets)  # type: ignore[attr-defined]
    order = np.argsort(-sizes, kind="stable")
    pilots, placed, ids = (
        np.zeros(buckets, np.uint16),
        np.empty(len(keys), np.int64),
        np.empty(len(keys), np.int64),
    )
    size = BLANKS + len(keys) * 33 // 32 + 8
    while not _place(keys[by_key], offsets_of(sizes), order, np.zeros(size, np.bool_), pilots, placed):
        size += size // 8
    ids[by_key] = placed
    return Layout(pilots, ids, size)
