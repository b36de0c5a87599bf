"""Parts of words: their character n-grams. The parts' hashes belong to the model format.

Training folds a known word's parts into the word's own weights, so only unknown words are taken apart here.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend
from keysift.core.kernels.lanes import LANES, load, splat, store
from keysift.core.kernels.machine import (
    WINDOW,
    bit_count,
    folded_product,
    get,
    keep_rolled,
    lowest_bit,
    put,
    set_flags,
)
from keysift.data.text.character_kinds import CASELESS, DIGIT, KIND, SILENT
from keysift.data.text.character_tables import ENTRIES, FOLDS
from keysift.data.text.scanner import Scan
from keysift.data.text.split_words import character_at
from keysift.methods.sift.phrases import PER_WORD, PhraseIds, fill_slots, holds

SHORTEST_PART, LONGEST_PART = 3, 5  # letters; the word's two edges count as letters
PARTS_A_LETTER = LONGEST_PART - SHORTEST_PART + 1
MOST_LETTERS = 40  # a longer word is a code of some kind
EDGE = 32
LETTER_ROOM = MOST_LETTERS + LONGEST_PART  # hashing reads past a word's end
OWN_PHRASES = np.uint64(0x9249249249249249)  # a bit for the first of each PER_WORD phrases
PART_MIX = np.uint64(0x8EBC6AF09C88C6E3)

# Accents and the hamza are often left out, and these Arabic and Persian letters stand for each other.
PLAIN_LETTERS = dict.fromkeys([*range(0x300, 0x370), 0x653, 0x654, 0x655], "") | str.maketrans(
    "ةىیکٱđłø", "هييكاdlo"
)
_PLAIN = np.array([ord(chr(point).translate(PLAIN_LETTERS) or "\0") for point in range(0x700)], np.uint16)


def _simple_letters() -> Array:
    """The small form of each letter that `add_plain` changes only in its case; 0 for other characters."""
    points, entries = np.arange(len(_PLAIN)), ENTRIES[: len(_PLAIN)]
    small = np.where(entries >> 5 & 31 == 1, FOLDS[entries >> 10], points)
    is_final = (entries <= CASELESS) & (points == _PLAIN)
    is_simple = (entries & KIND <= CASELESS) & np.append(is_final, False).take(small, mode="clip")
    return np.where(is_simple, small, 0).astype(np.uint16)


_SIMPLE = _simple_letters()


@inline
def simple_letter(point: int) -> int:
    return int(np.int64(get(_SIMPLE, point))) if point < len(_SIMPLE) else 0


@inline
def add_plain(point: int, entries: Array, folds: Array, letters: Array, count: int) -> int:
    """Add a character to `letters` without its case and accents, as far as they have room."""
    entry = get(entries, point)
    folded_length = entry >> 5 & 31
    for place in range(max(folded_length, 1)):
        letter = np.int64(folds[(entry >> 10) + place]) if folded_length else np.int64(point)
        if letter < len(_PLAIN):
            letter = np.int64(get(_PLAIN, letter))
        if letter and count < len(letters):
            put(letters, count, letter)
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
        letter, kind = simple_letter(point), get(entries, point) & KIND
        if kind == DIGIT or count > MOST_LETTERS:
            return 0
        if letter:
            put(letters, count, letter)
            count += 1
        elif kind != SILENT:
            count = add_plain(point, entries, folds, letters, count)
    if count > min(MOST_LETTERS, stop - start + 1):
        return 0
    letters[count], parts = EDGE, 0
    for first in range(count + 2 - SHORTEST_PART):
        keep_rolled()
        key = PART_MIX
        for length in range(1, LONGEST_PART + 1):
            key = extend(key, np.uint64(get(letters, first + length - 1)))
            if length >= SHORTEST_PART:
                put(keys, parts, folded_product(key, PART_MIX))  # the next overwrites one past the edge
                parts += first + length <= count + 1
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
    spans, letters = scan.spans[words], np.empty(LETTER_ROOM, np.int64)
    keys = np.empty(PARTS_A_LETTER * int(np.diff(spans).sum()) + 1, np.uint64)
    counts = np.empty(len(words), np.int64)
    return keys[: _list_parts(scan.data, spans, ENTRIES, FOLDS, letters, keys, counts)], counts


@kernel
def _hash_unknown(
    data: Array,
    spans: Array,
    kinds: Array,
    entries: Array,
    folds: Array,
    places: Array,
    is_found: Array,  # (words * PER_WORD + WINDOW,) zeros
    letters: Array,
    keys: Array,  # out: the parts of the words of letters that have no entry of their own
    unknown: Array,  # out (words + 1, 3): each such word, the entries before it, and where its parts end
) -> int:
    """Gives the number of rows. The last is for the entries after the last unknown word."""
    for entry in range(len(places)):
        put(is_found, get(places, entry), 1)
    rows = parts = before = 0
    for window in range(0, len(kinds) * PER_WORD, WINDOW):
        found = set_flags(is_found, window, len(kinds) * PER_WORD)
        missing = ~found & OWN_PHRASES << np.uint64(-window % PER_WORD)
        while missing:
            word = (window + lowest_bit(missing)) // PER_WORD
            entry = before + bit_count(found & ~missing & missing - np.uint64(1))
            missing &= missing - np.uint64(1)
            if word < len(kinds) and get(kinds, word) & KIND <= CASELESS:
                start, stop = int(np.int64(get(spans, 2 * word))), int(np.int64(get(spans, 2 * word + 1)))
                parts += _part_keys(data, start, stop, entries, folds, letters, keys[parts:])
                unknown[rows, 0], unknown[rows, 1], unknown[rows, 2] = word, entry, parts
                rows += 1
        before += bit_count(found)
    unknown[rows, 0], unknown[rows, 1], unknown[rows, 2] = len(kinds), len(places), parts
    return rows + 1


@kernel
def _add_parts(
    keys: Array,
    unknown: Array,
    pilots: Array,
    records: Array,
    ids: Array,
    places: Array,
    sentence_words: Array,
    old_entries: Array,  # of the sentences
    scratch: Array,  # (2, keys) uint32
    found: Array,  # out (2, ...): the ids, and their places
    sentence_entries: Array,  # out
) -> int:
    """Copies go eight at a time. What they write past their end, the next one overwrites."""
    slots, known_before, parts = scratch[0], scratch[1], unknown[-1, 2]
    fill_slots(keys, parts, pilots, records, slots)
    known = known_before[0] = 0
    for part in range(parts):
        keep_rolled()
        known += holds(int(np.int64(get(slots, part))), get(keys, part), records)
        put(known_before, part + 1, known)
    for part in range(parts):
        keep_rolled()
        put(slots, get(known_before, part), get(slots, part))
    new_ids, new_places = found[0], found[1]
    added = entry = sentence = 0
    for row in range(len(unknown)):
        word, until = unknown[row, 0], unknown[row, 1]
        while sentence < len(sentence_words) and get(sentence_words, sentence) <= word:
            put(sentence_entries, sentence, get(old_entries, sentence) + added)
            sentence += 1
        while entry < min(until, len(ids) - LANES):
            keep_rolled()
            store(new_ids, entry + added, load(ids, entry))
            store(new_places, entry + added, load(places, entry))
            entry += LANES
        for last in range(entry, until):
            keep_rolled()
            put(new_ids, last + added, get(ids, last))
            put(new_places, last + added, get(places, last))
        known = int(np.int64(get(known_before, unknown[row, 2])))
        for part in range(added, known, LANES):
            keep_rolled()
            store(new_ids, until + part, load(slots, part))
            store(new_places, until + part, splat(np.uint32(word * PER_WORD)))
        entry, added = until, known
    return len(ids) + added


@python_or_kernel
def with_parts(
    scan: Scan, entries: Array, folds: Array, pilots: Array, records: Array, texts: PhraseIds, places: Array
) -> tuple[PhraseIds, Array]:
    """What `look_up` gave, with the known parts of each unknown word in the place of the word."""
    words, most_parts = len(scan.kinds), PARTS_A_LETTER * len(scan.data)
    letters, keys = np.empty(LETTER_ROOM, np.int64), np.empty(most_parts, np.uint64)
    is_found, unknown = np.zeros(words * PER_WORD + WINDOW, np.uint8), np.empty((words + 1, 3), np.int64)
    rows = _hash_unknown(
        scan.data, scan.spans, scan.kinds, entries, folds, places, is_found, letters, keys, unknown
    )
    room = unknown[rows - 1, 2] + LANES
    scratch, found = np.empty((2, room), np.uint32), np.empty((2, len(places) + room), np.uint32)
    sentence_words, sentence_entries = scan.sentence_words, np.empty(len(scan.sentence_words), np.int64)
    count = _add_parts(
        keys, unknown[:rows], pilots, records, texts.ids, places, sentence_words, texts.sentence_entries,
        scratch, found, sentence_entries,
    )  # fmt: skip
    return PhraseIds(found[0, :count], sentence_entries, sentence_words, scan.text_sentences), found[
        1, :count
    ]
