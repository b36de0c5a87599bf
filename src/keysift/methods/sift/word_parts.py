"""Parts of words: their character n-grams. The parts' hashes belong to the model format.

Training folds a known word's parts into the word's own weights, so only unknown words are taken apart here.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend
from keysift.core.kernels.machine import WINDOW, folded_product, get, lowest_bit, put, set_flags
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


@inline
def _flag_unknown(kinds: Array, places: Array, is_unknown: Array) -> None:
    """Flag the words of letters that have no entry of their own."""
    for word in range(len(kinds)):
        put(is_unknown, word, get(kinds, word) & KIND <= CASELESS)
    for entry in range(len(places)):
        owner, phrase = divmod(np.uint64(get(places, entry)), np.uint64(PER_WORD))
        put(is_unknown, len(kinds) if phrase else np.int64(owner), 0)  # a spare flag saves a branch


@inline
def _copy_entries(ids: Array, places: Array, start: int, stop: int, found: Array, shift: int) -> None:
    for entry in range(start, stop):
        put(found, entry + shift, get(ids, entry))
    for entry in range(start, stop):
        put(found, found.shape[1] + entry + shift, get(places, entry))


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
    old_entries: Array,  # of the sentences
    is_unknown: Array,
    letters: Array,
    keys: Array,
    found: Array,  # out (2, ...): the ids, and their places
    sentence_entries: Array,  # out
) -> int:
    _flag_unknown(kinds, places, is_unknown)
    added = copied = sentence = 0
    for window in range(0, len(kinds), WINDOW):
        unknown = set_flags(is_unknown, window, len(kinds))
        while unknown:
            word = window + lowest_bit(unknown)
            unknown &= unknown - np.uint64(1)
            while sentence_words[sentence] <= word:
                sentence_entries[sentence] = old_entries[sentence] + added
                sentence += 1
            entry, place = max(copied, old_entries[sentence - 1]), word * PER_WORD
            while entry < len(ids) and get(places, entry) < place:
                entry += 1
            _copy_entries(ids, places, copied, entry, found, added)
            copied = entry
            start, stop = int(np.int64(spans[word, 0])), int(np.int64(spans[word, 1]))
            for part in range(_part_keys(data, start, stop, entries, folds, letters, keys)):
                known = id_of(get(keys, part), pilots, records)
                put(found, entry + added, known)  # the next one overwrites a part that is not known
                put(found, found.shape[1] + entry + added, place)
                added += known >= 0
    _copy_entries(ids, places, copied, len(ids), found, added)
    for rest in range(sentence, len(sentence_words)):
        sentence_entries[rest] = old_entries[rest] + added
    return len(ids) + added


@python_or_kernel
def with_parts(
    scan: Scan, entries: Array, folds: Array, pilots: Array, records: Array, texts: PhraseIds, places: Array
) -> tuple[PhraseIds, Array]:
    """What `look_up` gave, with the known parts of each unknown word in the place of the word."""
    found = np.empty((2, len(places) + PARTS_A_LETTER * len(scan.data)), np.uint32)
    letters, keys = np.empty(MOST_LETTERS + 1, np.int64), np.empty(MOST_PARTS, np.uint64)
    sentence_entries = np.empty(len(scan.sentence_words), np.int64)
    is_unknown = np.empty(len(scan.kinds) + WINDOW, np.uint8)
    count = _add_parts(
        scan.data, scan.spans, scan.kinds, entries, folds, pilots, records,
        texts.ids, places, scan.sentence_words, texts.sentence_entries,
        is_unknown, letters, keys, found, sentence_entries,
    )  # fmt: skip
    return PhraseIds(found[0, :count], sentence_entries, scan.sentence_words, scan.text_sentences), found[
        1, :count
    ]
