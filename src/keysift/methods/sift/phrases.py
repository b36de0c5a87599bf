"""The phrases that end at each word, and a perfect hash table that finds the known ones.

Each word has three phrases: itself, the pair that it ends, and a third that the recipe picks. For *tone* that
is the triple that it ends, for *topic* and *titled* its stem. Phrases stay inside a sentence. The hashes
and the table's layout are part of the model format.
"""

from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend
from keysift.core.kernels.lanes import LANES, load, load_halves, scaled, splat, store
from keysift.core.kernels.machine import (
    WINDOW,
    bit_count,
    folded_product,
    get,
    keep_rolled,
    lowest_bit,
    prefetch,
    put,
    set_flags,
)
from keysift.data.text.scanner import Scan
from keysift.methods.sift.titles import with_titles

RECIPES = ("topic", "tone", "titled")  # a tie goes to the first
PER_WORD = 3
RECORD = 4  # 32-bit fields that every phrase's record has, of which the first is the check

U = np.uint64
LOW_HALF = U(0xFFFFFFFF)
STEM_MIX, PILOT_MIX, KEY_MIX = U(0xE7037ED1A0B428DB), U(0x85EBCA6B), U(0x9E3779B1)
FREE = 1  # the check of a free slot; not 0, which is the key of no phrase
KEYS_PER_BUCKET = 3
PILOTS = 1 << 16
BATCH = 256  # words that go through each stage of a look-up together
WAITING = 2048  # a ring that holds the checks of two batches


class HashTableLayout(NamedTuple):
    """Each key's slot in the hash table. A bucket's pilot is the number that sends its keys to free slots."""

    pilots: Array  # (buckets,) uint16
    ids: Array  # (keys,)
    size: int  # ids in all, free slots included


class PhraseIds(NamedTuple):
    """Some texts as the ids of their known phrases, in reading order."""

    ids: Array  # (entries,) uint32
    sentence_entries: Array  # (sentences + 1,)
    sentence_words: Array  # (sentences + 1,)
    text_sentences: Array  # (texts + 1,)

    @property
    def text_entries(self) -> Array:
        return np.asarray(self.sentence_entries[self.text_sentences])

    def between(self, start: int, stop: int) -> "PhraseIds":
        sentences = self.text_sentences[start : stop + 1]
        kept = slice(sentences[0], sentences[-1] + 1)
        entries, words = self.sentence_entries[kept], self.sentence_words[kept]
        ids = self.ids[entries[0] : entries[-1]]
        return PhraseIds(ids, entries - entries[0], words - words[0], sentences - sentences[0])


@inline
def _buckets(keys: Array, first: int, buckets: int) -> Any:
    """Of eight keys."""
    return scaled(load_halves(keys, first, 1), buckets)


@inline
def _ids(keys: Array, first: int, pilots: Any, size: int) -> Any:
    """Of eight keys, each under its pilot."""
    low, high = load_halves(keys, first, 0), load_halves(keys, first, 1)
    return scaled((low ^ pilots * PILOT_MIX) * KEY_MIX + high * PILOT_MIX, size)


@inline
def fill_slots(keys: Array, count: int, pilots: Array, records: Array, slots: Array) -> None:
    """Arithmetic and memory take turns: the first is then vectorised, and the cache misses overlap.

    The last eight may reach past `count` into old keys. Their slots are in range too, and are not used.
    """
    for key in range(0, count, LANES):
        keep_rolled()
        store(slots, key, _buckets(keys, key, len(pilots)))
    for first in range(0, count, LANES):
        keep_rolled()
        for key in range(first, first + LANES):
            put(slots, key, get(pilots, get(slots, key)))
    for key in range(0, count, LANES):
        keep_rolled()
        store(slots, key, _ids(keys, key, load(slots, key), len(records)))


@inline
def _slot_of(key: np.uint64, pilots: Array, records: Array) -> int:
    """What `_buckets` and `_ids` find, for a single key."""
    low, high = key & LOW_HALF, key >> U(32)
    pilot = U(get(pilots, high * U(len(pilots)) >> U(32)))
    mixed = (low ^ pilot * PILOT_MIX) * KEY_MIX + high * PILOT_MIX & LOW_HALF
    return int(np.int64(mixed * U(len(records)) >> U(32)))


@inline
def _fetch(slot: int, records: Array) -> None:
    prefetch(records, slot * records.shape[1])


@inline
def holds(slot: int, key: np.uint64, records: Array) -> bool:
    """Only the key's low half counts, which is its check."""
    return bool(get(records, slot * records.shape[1]) == np.uint32(key))


@inline
def is_known(key: np.uint64, pilots: Array, records: Array) -> bool:
    return holds(_slot_of(key, pilots, records), key, records)


@inline
def _fill_keys(
    hashes: Array, sentence_words: Array, sentence: int, start: int, stems: bool, keys: Array
) -> None:
    """The keys of the words from `start` on. `sentence` begins before `start`, or is the first."""
    count = len(keys)
    word = hashes[max(start - 1, 0), 0]
    pair = extend(hashes[max(start - 2, 0), 0], word)
    for place in range(count):
        keep_rolled()
        here = get(hashes, 2 * (start + place))
        stem = get(hashes, 2 * (start + place) + 1)
        third = folded_product(stem, STEM_MIX) if stems else extend(pair, here)
        pair, word = extend(word, here), here
        put(keys, PER_WORD * place, word)
        put(keys, PER_WORD * place + 1, pair)
        put(keys, PER_WORD * place + 2, third)
    while sentence_words[sentence] < start + count:
        first = sentence_words[sentence] - start
        if first >= 0:
            put(keys, PER_WORD * first + 1, 0)
        for place in (first, first + 1):
            if not stems and 0 <= place < count:
                put(keys, PER_WORD * place + 2, 0)
        sentence += 1


@kernel
def _phrase_keys(hashes: Array, sentence_words: Array, stems: bool, keys: Array) -> None:
    if len(keys):
        _fill_keys(hashes, sentence_words, 0, 0, stems, keys)


def has_stems(recipe: str) -> bool:
    return recipe != "tone"


def as_read_by(recipe: str, scan: Scan) -> Scan:
    return with_titles(scan) if recipe == "titled" else scan


def phrase_keys(scan: Scan, recipe: str) -> Array:
    """(words, PER_WORD) hashes; 0 where there is no phrase."""
    keys = np.empty((len(scan.kinds), PER_WORD), np.uint64)
    _phrase_keys(as_read_by(recipe, scan).hashes, scan.sentence_words, has_stems(recipe), keys)
    return keys


def tags_of(records: Array) -> Array:
    """One byte of each check. These stay in the processor's cache, and turn away most unknown phrases."""
    return np.asarray(records[:, 0].astype(np.uint8))


@kernel
def _look_up(
    hashes: Array,
    sentence_words: Array,
    stems: bool,
    pilots: Array,
    tags: Array,
    records: Array,
    room: Array,  # (BATCH, PER_WORD) for keys
    scratch: Array,  # (3, BATCH * PER_WORD) uint32
    checks: Array,  # (WAITING,) uint32
    found: Array,  # out (2, ...): the ids, and their places among the keys
    sentence_entries: Array,  # out
) -> int:
    """Each stage takes a batch of words, so that its cache misses overlap."""
    ids, places = found[0], found[1]
    slots, is_tagged, windows = scratch[0], scratch[1].view(np.uint8), scratch[2].view(np.uint64)
    count = checked = kept = sentence = moved = 0
    for start in range(0, len(hashes), BATCH):
        keys = room[: min(BATCH, len(hashes) - start)]
        _fill_keys(hashes, sentence_words, max(sentence - 1, 0), start, stems, keys)
        fill_slots(room, keys.size, pilots, records, slots)
        for first in range(0, keys.size, LANES):
            keep_rolled()
            for key in range(first, first + LANES):
                put(is_tagged, key, get(tags, get(slots, key)) == np.uint8(get(room, key)))
        earlier = count
        for window in range(0, keys.size, WINDOW):
            tagged = set_flags(is_tagged, window, keys.size)
            put(windows, 2 * window // WINDOW, count)
            put(windows, 2 * window // WINDOW + 1, tagged)
            while tagged:
                keep_rolled()
                key = window + lowest_bit(tagged)
                tagged &= tagged - U(1)
                _fetch(int(np.int64(get(slots, key))), records)
                put(ids, count, get(slots, key))
                put(places, count, start * PER_WORD + key)
                put(checks, count & WAITING - 1, get(room, key))
                count += 1
        while get(sentence_words, sentence) < start + len(keys):
            window, key = divmod((get(sentence_words, sentence) - start) * PER_WORD, WINDOW)
            before = get(windows, 2 * window + 1) & (U(1) << U(key)) - U(1)
            put(sentence_entries, sentence, get(windows, 2 * window) + U(bit_count(before)))
            sentence += 1
        # The records of the batch before have arrived by now, and tell which of its tags were right.
        sentence_entries[sentence] = count
        until = earlier if start + BATCH < len(hashes) else count
        for entry in range(checked, until):
            keep_rolled()
            phrase = int(np.int64(get(ids, entry)))
            if holds(phrase, U(get(checks, entry & WAITING - 1)), records):
                put(ids, kept, phrase)
                put(places, kept, get(places, entry))
                kept += 1
            else:
                while sentence_entries[moved] <= entry:
                    sentence_entries[moved] -= entry - kept
                    moved += 1
        checked = until
    sentence_entries[sentence] = count
    for rest in range(moved, len(sentence_entries)):
        keep_rolled()
        sentence_entries[rest] -= count - kept
    return kept


@python_or_kernel
def look_up(scan: Scan, stems: bool, pilots: Array, tags: Array, records: Array) -> tuple[PhraseIds, Array]:
    """The known phrases, and for each its word * PER_WORD + which of that word's phrases it is.

    `records` is (ids, RECORD or more) uint32, and a record starts with the phrase's check.
    """
    found = np.empty((2, len(scan.kinds) * PER_WORD), np.uint32)
    scratch, room = np.empty((3, BATCH * PER_WORD), np.uint32), np.empty((BATCH, PER_WORD), np.uint64)
    sentence_words = scan.sentence_words
    entries = np.empty(len(sentence_words), np.int64)
    checks = np.empty(WAITING, np.uint32)
    count = _look_up(
        scan.hashes, sentence_words, stems, pilots, tags, records, room, scratch, checks, found, entries
    )
    return PhraseIds(found[0, :count], entries, sentence_words, scan.text_sentences), found[1, :count]


@kernel
def _fill_buckets(keys: Array, count: int, buckets: Array) -> None:
    for first in range(0, len(keys) - LANES + 1, LANES):
        store(buckets, first, _buckets(keys, first, count))


@kernel
def _place(
    keys: Array, starts: Array, order: Array, taken: Array, pilots: Array, ids: Array, tried: Array
) -> bool:
    for bucket in order:
        first, last = starts[bucket], starts[bucket + 1]
        placed, pilot = first, 0
        while placed < last:
            store(tried, 0, _ids(keys, placed, splat(np.uint32(pilot)), len(taken)))
            ids[placed] = tried[0]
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


def lay_out(keys: Array) -> HashTableLayout:
    """Give each key an id of its own, fullest buckets first. The keys rise, and so their buckets do."""
    count, padded = len(keys) // KEYS_PER_BUCKET + 1, np.pad(keys, (0, LANES))
    buckets, tried = np.empty(len(padded), np.uint32), np.empty(LANES, np.uint32)
    _fill_buckets(padded, count, buckets)
    sizes = np.bincount(buckets[: len(keys)], minlength=count)
    order = np.argsort(-sizes, kind="stable")
    pilots = np.zeros(count, np.uint16)
    ids = np.empty(len(keys), np.int64)
    size = len(keys) * 33 // 32 + 8
    while not _place(padded, offsets_of(sizes), order, np.zeros(size, np.bool_), pilots, ids, tried):
        size += size // 8
    return HashTableLayout(pilots, ids, size)
