"""The phrases that end at each word, and a perfect hash table that finds the known ones.

Each word has three phrases: itself, the pair that it ends, and a third that the recipe picks. For *tone* that
is the triple that it ends, for *topic* its stem. Phrases stay inside a sentence. The hashes and the table's
layout are part of the model format.
"""

from typing import NamedTuple

import numpy as np

from keysift.arrays import Array, offsets_of
from keysift.kernels import kernel, step
from keysift.kernels.hashing import extend
from keysift.kernels.machine import WINDOW, folded_product, get, lowest_bit, put, set_flags
from keysift.text.scanner import Scan

RECIPES = ("topic", "tone")  # a tie goes to the first
PER_WORD = 3
RECORD = 4  # 32-bit fields of a phrase's record, of which the first is the check

U = np.uint64
HALF, LOW_HALF = U(32), U(0xFFFFFFFF)
STEM_MIX, PILOT_MIX, KEY_MIX = U(0xE7037ED1A0B428DB), U(0x85EBCA6B), U(0x9E3779B1)
FREE = 1  # the check of a free slot; not 0, which is the key of no phrase
KEYS_PER_BUCKET = 3
PILOTS = 1 << 16
BATCH = 256  # words that go through each stage of a look-up together


class Layout(NamedTuple):
    """Where the keys went. Each bucket's pilot is the number that sends its keys to free slots."""

    pilots: Array  # (buckets,) uint16
    ids: Array  # (keys,)
    size: int  # ids in all, free slots included


class Passage(NamedTuple):
    """Some texts as the ids of their known phrases, in reading order."""

    ids: Array  # (entries,) uint32
    sentence_entries: Array  # (sentences + 1,)
    sentence_words: Array  # (sentences + 1,)
    text_sentences: Array  # (texts + 1,)

    @property
    def text_entries(self) -> Array:
        return np.asarray(self.sentence_entries[self.text_sentences])

    def between(self, start: int, stop: int) -> "Passage":
        sentences = self.text_sentences[start : stop + 1]
        entries, words = (offsets[sentences[0] : sentences[-1] + 1] for offsets in self[1:3])
        ids = self.ids[entries[0] : entries[-1]]
        return Passage(ids, entries - entries[0], words - words[0], sentences - sentences[0])


@step
def _bucket(key: np.uint64, buckets: int) -> np.uint64:
    return (key >> HALF) * (U(buckets) & LOW_HALF) >> HALF


@step
def _id(key: np.uint64, pilot: np.uint32, size: int) -> np.uint64:
    """In 32-bit products, which every processor can do several of at once."""
    scrambled = ((key ^ U(pilot) * PILOT_MIX) & LOW_HALF) * KEY_MIX + (key >> HALF) * PILOT_MIX
    return ((scrambled & LOW_HALF) * (U(size) & LOW_HALF)) >> HALF


@step
def _fill_keys(
    hashes: Array, sentence_words: Array, sentence: int, start: int, stems: bool, keys: Array
) -> None:
    """The keys of the words from `start` on. `sentence` begins before `start`, or is the first."""
    count = len(keys)
    word = hashes[max(start - 1, 0), 0]
    pair = extend(hashes[max(start - 2, 0), 0], word)
    for place in range(count):
        here = get(hashes, 2 * (start + place))
        third = (
            folded_product(get(hashes, 2 * (start + place) + 1), STEM_MIX) if stems else extend(pair, here)
        )
        pair, word = extend(word, here), here
        put(keys, PER_WORD * place, word)
        put(keys, PER_WORD * place + 1, pair)
        put(keys, PER_WORD * place + 2, third)
    while sentence_words[sentence] < start + count:
        first = sentence_words[sentence] - start
        if first >= 0:
            keys[first, 1] = 0
        if not stems:
            for place in range(max(first, 0), min(first + 2, count)):
                keys[place, 2] = 0
        sentence += 1


@kernel
def _phrase_keys(hashes: Array, sentence_words: Array, stems: bool, keys: Array) -> None:
    if len(keys):
        _fill_keys(hashes, sentence_words, 0, 0, stems, keys)


def phrase_keys(scan: Scan, recipe: str) -> Array:
    """(words, PER_WORD) hashes; 0 where there is no phrase."""
    keys = np.empty((len(scan.kinds), PER_WORD), np.uint64)
    _phrase_keys(scan.hashes, scan.sentence_words, recipe == "topic", keys)
    return keys


@kernel
def _look_up(
    hashes: Array,
    sentence_words: Array,
    stems: bool,
    pilots: Array,
    records: Array,
    room: Array,  # (BATCH, PER_WORD) for keys
    scratch: Array,  # (3, BATCH * PER_WORD) uint32
    found: Array,  # out (2, ...): the ids, and their places among the keys
    sentence_entries: Array,  # out
) -> int:
    """Arithmetic and memory take turns: the first is then vectorised, and the cache misses overlap."""
    ids, places, slots, checks, is_known = (
        found[0],
        found[1],
        scratch[0],
        scratch[1],
        scratch[2].view(np.uint8),
    )
    count = settled = sentence = 0
    for start in range(0, len(hashes), BATCH):
        keys = room[: min(BATCH, len(hashes) - start)]
        _fill_keys(hashes, sentence_words, max(sentence - 1, 0), start, stems, keys)
        for key in range(keys.size):
            put(slots, key, _bucket(get(keys, key), len(pilots)))
        for key in range(keys.size):
            put(slots, key, get(pilots, get(slots, key)))
        for key in range(keys.size):
            put(slots, key, _id(get(keys, key), get(slots, key), len(records)))
        for key in range(keys.size):
            put(checks, key, get(records, get(slots, key) * RECORD))
        for key in range(keys.size):
            put(is_known, key, get(checks, key) == np.uint32(get(keys, key)))
        for window in range(0, keys.size, WINDOW):
            known = set_flags(is_known, window, keys.size)
            while known:
                key = window + lowest_bit(known)
                known &= known - U(1)
                put(ids, count, get(slots, key))
                put(places, count, start * PER_WORD + key)
                count += 1
        while sentence_words[sentence] < start + len(keys):
            while settled < count and get(places, settled) < sentence_words[sentence] * PER_WORD:
                settled += 1
            sentence_entries[sentence] = settled
            sentence += 1
    sentence_entries[sentence] = count
    return count


def look_up(scan: Scan, recipe: str, pilots: Array, records: Array) -> tuple[Passage, Array]:
    """The known phrases, and for each its word * PER_WORD + which of that word's phrases it is.

    `records` is (ids, RECORD) uint32, and a record starts with the phrase's check.
    """
    found = np.empty((2, len(scan.kinds) * PER_WORD), np.uint32)
    scratch = np.empty((3, BATCH * PER_WORD), np.uint32)
    room, sentence_entries = np.empty((BATCH, PER_WORD), np.uint64), np.empty_like(scan.sentence_words)
    count = _look_up(
        scan.hashes,
        scan.sentence_words,
        recipe == "topic",
        pilots,
        records,
        room,
        scratch,
        found,
        sentence_entries,
    )
    return Passage(found[0, :count], sentence_entries, scan.sentence_words, scan.text_sentences), found[
        1, :count
    ]


@kernel
def _place(keys: Array, starts: Array, order: Array, taken: Array, pilots: Array, ids: Array) -> bool:
    for bucket in order:
        first, last = starts[bucket], starts[bucket + 1]
        placed, pilot = first, 0
        while placed < last:
            ids[placed] = _id(keys[placed], np.uint32(pilot), len(taken))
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
    size = len(keys) * 33 // 32 + 8
    while not _place(keys[by_key], offsets_of(sizes), order, np.zeros(size, np.bool_), pilots, placed):
        size += size // 8
    ids[by_key] = placed
    return Layout(pilots, ids, size)
