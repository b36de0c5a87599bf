"""Find the commonest phrases of any number of texts, in bounded memory.

A full table drops its rarest. Shards are random draws, so a common phrase is met early, and stays.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import find, home
from keysift.core.kernels.machine import prefetch
from keysift.data.text.containers import from_chunk
from keysift.data.text.scanner import scan
from keysift.data.text.word_ids import LOOK_AHEAD
from keysift.methods.contract import Shard
from keysift.methods.sift.fit.corpus import STEM
from keysift.methods.sift.phrases import has_stems, phrase_keys

MOST_SLOTS, FULLEST, MOST_KEPT = 1 << 24, 0.65, 5_000_000
KEY, TALLY = 0, 1  # a slot's fields
U = np.uint64
TEXT_BITS, COUNT_BITS = U(30), U(32)  # a tally: the count, the phrase's length, the last text that held it


class PhraseCounts(NamedTuple):
    keys: Array
    lengths: Array  # in words; see STEM
    text_counts: Array

    def where(self, is_kept: Array) -> "PhraseCounts":
        return PhraseCounts(*(column[is_kept] for column in self))

    def commonest(self, most: int) -> "PhraseCounts":
        """At most so many. Of those with the same count, the hash decides."""
        if len(self.keys) <= most:
            return self
        ranks = self.text_counts.astype(U) << COUNT_BITS | self.keys >> COUNT_BITS
        return self.where(ranks > np.partition(ranks, -most - 1)[-most - 1])

    def add(self, other: "PhraseCounts") -> "PhraseCounts":
        every = PhraseCounts(*map(np.concatenate, zip(self, other, strict=True)))
        keys, firsts, places = np.unique(every.keys, return_index=True, return_inverse=True)
        counts = np.bincount(places, every.text_counts).clip(max=0xFFFFFFFF).astype(np.uint32)
        return PhraseCounts(keys, every.lengths[firsts], counts).commonest(MOST_KEPT)


@kernel
def _count(keys: Array, text_words: Array, first_text: int, length: int, table: Array) -> int:
    """Gives how many keys were new."""
    slots, new = table[:, KEY], 0
    for text in range(len(text_words) - 1):
        mark = U(length) << TEXT_BITS | U(first_text + text) % (U(1) << TEXT_BITS)
        for place in range(text_words[text], text_words[text + 1]):
            prefetch(table, 2 * home(slots, keys[min(place + LOOK_AHEAD, len(keys) - 1)]))
            if keys[place]:
                slot = find(slots, keys[place])
                tally = table[slot, TALLY]
                new += tally == 0
                count = (tally >> COUNT_BITS) + U(np.uint32(tally) != np.uint32(mark))
                table[slot, KEY], table[slot, TALLY] = keys[place], count << COUNT_BITS | mark
    return new


@kernel
def _restore(keys: Array, lengths: Array, counts: Array, table: Array) -> None:
    for place in range(len(keys)):
        slot = find(table[:, KEY], keys[place])
        table[slot, KEY] = keys[place]
        table[slot, TALLY] = U(counts[place]) << COUNT_BITS | U(lengths[place]) << TEXT_BITS


def _contents(table: Array) -> PhraseCounts:
    keys, tallies = table[table[:, KEY] != 0].T
    lengths = (tallies >> TEXT_BITS).astype(np.uint8) & 3
    return PhraseCounts(keys.copy(), lengths, (tallies >> COUNT_BITS).astype(np.uint32)).commonest(MOST_KEPT)


def count_phrases(recipes: Sequence[str], shards: Iterator[Shard]) -> PhraseCounts:
    """In how many of these texts each phrase of the recipes is."""
    table, filled, texts = np.zeros((1, 2), U), 0, 1
    for shard in shards:
        part = from_chunk(shard.texts)
        for scanned in (scan(part.chunk(*run)) for run in part.runs()):
            coming = (2 + len(recipes)) * len(scanned.kinds)
            if filled + coming > FULLEST * len(table):
                kept = _contents(table)
                filled = len(kept.keys)
                slots = max(min(4 * (filled + coming), MOST_SLOTS), int((filled + coming) / FULLEST) + 1)
                del table
                table = np.zeros((1 << (slots - 1).bit_length(), 2), U)
                _restore(*kept, table)
            for recipe in recipes:
                keys = phrase_keys(scanned, recipe)
                for column, length in enumerate((1, 2, STEM if has_stems(recipe) else 3)):
                    if column == 2 or recipe == recipes[0]:  # the recipes share their words and pairs
                        filled += _count(keys[:, column].copy(), scanned.text_words, texts, length, table)
            texts += len(scanned.text_words) - 1
    return _contents(table)
