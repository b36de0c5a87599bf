"""Parts of words: their character n-grams. The parts' hashes belong to the model format.

Training folds a known word's parts into the word's own weights, so only unknown words are taken apart here.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend
from keysift.core.kernels.machine import folded_product
from keysift.data.text.character_kinds import CASELESS, DIGIT, KIND, SILENT
from keysift.data.text.scanner import Scan
from keysift.data.text.split_words import ENTRIES, FOLDS, character_at
from keysift.methods.sift.phrases import PER_WORD, PhraseIds, id_of

SHORTEST_PART, LONGEST_PART = 3, 5  # letters; the word's two edges count as letters
PARTS_A_LETTER = LONGEST_PART - SHORTEST_PART + 1
MOST_LETTERS = 40  # a longer word is a code of some kind
MOST_PARTS = PARTS_A_LETTER * MOST_LETTERS
EDGE = 32
PART_MIX = np.uint64(0x8EBC6AF09C88C6E3)

# Accents and the hamza are often left out, and these Arabic and Persian letters stand for each other.
PLAIN_LETTERS = dict.fromkeys([*range(0x300, 0x370), 0x653, 0x654, 0x655], "") | str.maketrans(
    "ةىیکٱđłø", "هييكاdlo"
)
_PLAIN = np.array([ord(chr(point).translate(PLAIN_LETTERS) or "\0") for point in range(0x700)], np.uint16)


@inline
def add_plain(point: int, entries: Array, folds: Array, letters: Array, count: int) -> int:
    """Add a character to `letters` without its case and accents, as far as they have room."""
    entry = entries[point]
    folded_length = entry >> 5 & 31
    for place in range(max(folded_length, 1)):
        letter = np.int64(folds[(entry >> 10) + place]) if folded_length else np.int64(point)
        if letter < len(_PLAIN):
            letter = np.int64(_PLAIN[letter])
        if letter and count < len(letters):
            letters[count] = letter
            count += 1
    return count


@inline
def _part_keys(
    data: Array, start: int, stop: int, entries: Array, folds: Array, letters: Array, keys: Array
) -> int:
    """Fill in the hashes of a word's parts, and give their count. A word with a digit has none."""
    letters[0], count, at = EDGE, int(np.int64(1)), start
    while at < stop:
        point, at = character_at(data, at, stop)
        kind = entries[point] & KIND
        if kind == DIGIT:
            return 0
        if kind != SILENT:
            count = add_plain(point, entries, folds, letters, count)
    if count > min(MOST_LETTERS, stop - start + 1):
        return 0
    letters[count], parts = EDGE, 0
    for first in range(count + 2 - SHORTEST_PART):
        key = PART_MIX
        for last in range(first, min(first + LONGEST_PART, count + 1)):
            key = extend(key, np.uint64(letters[last]))
            if last - first + 1 >= SHORTEST_PART:
                keys[parts] = folded_product(key, PART_MIX)
                parts += 1
    return parts


@kernel
def _list_parts(
    data: Array, spans: Array, entries: Array, folds: Array, letters: Array, keys: Array, counts: Array
) -> int:
    total = 0
    for word in range(len(spans)):
        start, stop = int(np.int64(spans[word, 0])), int(np.int64(spans[word, 1]))
        counts[word] = _part_keys(data, start, stop, entries, folds, letters, keys[total:])
        total += counts[word]
    return total


def parts_of(scan: Scan, words: Array) -> tuple[Array, Array]:
    """The hashes of these words' parts, end to end, and how many each word has."""
    spans, letters = scan.spans[words], np.empty(MOST_LETTERS + 1, np.int64)
    keys = np.empty(PARTS_A_LETTER * int(np.diff(spans).sum()), np.uint64)
    counts = np.empty(len(words), np.int64)
    return keys[: _list_parts(scan.data, spans, ENTRIES, FOLDS, letters, keys, counts)], counts


@kernel
def _add_parts(
    data: Array,
    spans: Array,
    kinds: Array,
    entries: Array,
    folds: Array,
    pilots: Array,
    records: Array,
    ids: Array,
    places: Array,
    sentence_words: Array,
    letters: Array,
    keys: Array,
    found: Array,  # out (2, ...): the ids, and their places
    sentence_entries: Array,  # out
) -> int:
    count = entry = sentence_entries[0] = 0
    for sentence in range(len(sentence_words) - 1):
        for word in range(sentence_words[sentence], sentence_words[sentence + 1]):
            place = word * PER_WORD
            if kinds[word] & KIND <= CASELESS and (entry == len(ids) or places[entry] != place):
                start, stop = int(np.int64(spans[word, 0])), int(np.int64(spans[word, 1]))
                for part in range(_part_keys(data, start, stop, entries, folds, letters, keys)):
                    known = id_of(keys[part], pilots, records)
                    if known >= 0:
                        found[0, count], found[1, count] = known, place
                        count += 1
            while entry < len(ids) and places[entry] < place + PER_WORD:
                found[0, count], found[1, count] = ids[entry], places[entry]
                count, entry = count + 1, entry + 1
        sentence_entries[sentence + 1] = count
    return count


@python_or_kernel
def with_parts(
    scan: Scan, entries: Array, folds: Array, pilots: Array, records: Array, texts: PhraseIds, places: Array
) -> tuple[PhraseIds, Array]:
    """What `look_up` gave, with the known parts of each unknown word in the place of the word."""
    found = np.empty((2, len(places) + PARTS_A_LETTER * len(scan.data)), np.uint32)
    letters, keys = np.empty(MOST_LETTERS + 1, np.int64), np.empty(MOST_PARTS, np.uint64)
    sentence_entries = np.empty(len(scan.sentence_words), np.int64)
    count = _add_parts(
        scan.data, scan.spans, scan.kinds, entries, folds, pilots, records,
        texts.ids, places, scan.sentence_words, letters, keys, found, sentence_entries,
    )  # fmt: skip
    return PhraseIds(found[0, :count], sentence_entries, scan.sentence_words, scan.text_sentences), found[
        1, :count
    ]
