"""Number the distinct hashes of a corpus, and count the texts that hold each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import find, home
from keysift.core.kernels.machine import prefetch
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan

LOOK_AHEAD = 16  # keys between asking for a slot and needing it
FULLEST = 0.7
LEAST_TEXTS_TO_SHOW = 3  # what fewer different texts hold may be a name or a password


class WordIds(NamedTuple):
    """Number 0 stands for the hash 0, which means "nothing here"."""

    numbers: Array  # (words,) the number of the hash at each word of the corpus
    keys: Array  # (distinct,)
    first_place: Array  # (distinct,) the first word with that hash
    text_counts: Array  # (distinct,)


@kernel
def _number(keys: Array, table: Array, distinct: int, numbers: Array, new_places: Array) -> int:
    """`table` has rows of (key, number). Gives how many keys were new."""
    slots, new = table[:, 0], 0
    for place in range(len(keys)):
        prefetch(table, 2 * home(slots, keys[min(place + LOOK_AHEAD, len(keys) - 1)]))
        key = keys[place]
        slot = find(slots, key)
        is_new = table[slot, 0] != key
        number = np.uint64(distinct + new) if is_new else table[slot, 1]
        table[slot, 0], table[slot, 1] = key, number
        numbers[place], new_places[new] = number, place
        new += is_new
    return new


@kernel
def _count_texts(numbers: Array, text_words: Array, tallies: Array) -> None:
    """`tallies` has rows of (texts, one past the last text seen)."""
    for text in range(len(text_words) - 1):
        for number in numbers[text_words[text] : text_words[text + 1]]:
            tallies[number, 0] += tallies[number, 1] != text + 1
            tallies[number, 1] = text + 1


@kernel
def _count_groups(numbers: Array, text_offsets: Array, groups: Array, met: Array, counts: Array) -> None:
    """Counts up to the width of `met`, which keeps the groups that each number was met in."""
    for text in range(len(groups)):
        for number in numbers[text_offsets[text] : text_offsets[text + 1]]:
            count = counts[number]
            if count < met.shape[1]:
                is_new = True
                for place in range(count):
                    is_new &= met[number, place] != groups[text]
                met[number, count] = groups[text]
                counts[number] += is_new


def are_widespread(numbers: Array, text_offsets: Array, copies: Array, size: int) -> Array:
    """(size,) which numbers enough different texts hold to be shown. A group of `copies` is one text."""
    met, counts = np.empty((size, LEAST_TEXTS_TO_SHOW), np.uint32), np.zeros(size, np.uint8)
    _count_groups(numbers, text_offsets, copies.astype(np.uint32), met, counts)
    return np.asarray(counts == LEAST_TEXTS_TO_SHOW)


@kernel
def _sight(keys: Array, sightings: Array, is_counting: bool) -> None:
    """Count each key's slot, up to 2; or else blank the keys whose slot did not get so far."""
    for place in range(len(keys)):
        prefetch(sightings, home(sightings, keys[min(place + 2 * LOOK_AHEAD, len(keys) - 1)]))
        slot = home(sightings, keys[place])
        if is_counting:
            sightings[slot] += sightings[slot] < 2
        else:
            keys[place] *= np.uint64(sightings[slot] == 2)


def without_most_singles(texts: ScannedTexts, hashes_of: Callable[[Scan], Array]) -> Callable[[Scan], Array]:
    """`hashes_of`, with 0 for most of the hashes that occur only once, and for none of the others."""
    sightings = np.zeros(1 << (2 * len(texts.kinds)).bit_length(), np.uint8)
    for scan in texts.scans():
        _sight(hashes_of(scan), sightings, True)

    def repeated(scan: Scan) -> Array:
        hashes = hashes_of(scan)
        _sight(hashes, sightings, False)
        return hashes

    return repeated


def number_words(texts: ScannedTexts) -> WordIds:
    return number_hashes(texts, lambda scan: scan.hashes[:, 0].copy())


def number_hashes(texts: ScannedTexts, hashes_of: Callable[[Scan], Array]) -> WordIds:
    text_words = texts.text_words
    numbers = np.empty(text_words[-1], np.uint32)
    keys, places = [np.zeros(1, np.uint64)], [np.zeros(1, np.min_scalar_type(len(numbers)))]
    table = np.zeros((1, 2), np.uint64)
    done, distinct = 0, 1
    for scan in texts.scans():
        hashes = hashes_of(scan)
        if distinct + len(hashes) > FULLEST * len(table):
            # New hashes only get rarer, so the rate so far bounds what is still to come.
            expected = min(distinct * len(numbers) // max(done, 1) * 2 // 3, 4 * (distinct + len(hashes)))
            room = max(expected, distinct + len(hashes) + 1) / FULLEST
            table = np.zeros((1 << int(room).bit_length(), 2), np.uint64)
            known = np.concatenate(keys)
            _number(known, table, 1, np.empty(distinct, np.uint32), np.empty(distinct, np.int64))
        new_places = np.empty(len(hashes), np.int64)
        new = _number(hashes, table, distinct, numbers[done : done + len(hashes)], new_places)
        keys.append(hashes[new_places[:new]])
        places.append((new_places[:new] + done).astype(places[0].dtype))
        done, distinct = done + len(hashes), distinct + new
    del table
    all_keys, all_places = np.concatenate(keys), np.concatenate(places)
    del keys, places
    tallies = np.zeros((distinct, 2), np.uint32)
    _count_texts(numbers, text_words, tallies)
    tallies[0] = 0
    return WordIds(numbers, all_keys, all_places, tallies[:, 0].copy())
