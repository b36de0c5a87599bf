"""Parts of words: their character n-grams. The parts' hashes belong to the model format.

Training folds a known word's parts into the word's own weights, so only unknown words are taken apart here.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend
from keysift.core.kernels.machine import WINDOW, folded_product, get, keep_rolled, lowest_bit, put, set_flags
from keysift.data.text.character_kinds import CASELESS, DIGIT, KIND, SILENT
from keysift.data.text.scanner import Scan
from keysift.data.text.split_words import ENTRIES, FOLDS, character_at
from keysift.methods.sift.phrases import LOW_HALF, PER_WORD, PhraseIds, fetch, holds, slot_of

SHORTEST_PART, LONGEST_PART = 3, 5  # letters; the word's two edges count as letters
PARTS_A_LETTER = LONGEST_PART - SHORTEST_PART + 1
MOST_LETTERS = 40  # a longer word is a code of some kind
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
        kind = get(entries, point) & KIND
        if kind == DIGIT:
            return 0
        if kind != SILENT:
            count = add_plain(point, entries, folds, letters, count)
    if count > min(MOST_LETTERS, stop - start + 1):
        return 0
    letters[count], parts = EDGE, 0
    for first in range(count + 2 - SHORTEST_PART):
        keep_rolled()
        key = PART_MIX
        for length in range(1, LONGEST_PART + 1):
            key = extend(key, np.uint64(get(letters, min(first + length - 1, count))))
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
    spans, letters = scan.spans[words], np.empty(MOST_LETTERS + 1, np.int64)
    keys = np.empty(PARTS_A_LETTER * int(np.diff(spans).sum()) + 1, np.uint64)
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
    unknown: Array,  # (words + 1, 2) each unknown word, and where its parts end among the keys
    found: Array,  # out (2, ...): the ids, and their places
    sentence_entries: Array,  # out
) -> int:
    """All parts are hashed before any is checked, so that their records have time to arrive."""
    _flag_unknown(kinds, places, is_unknown)
    words = parts = 0
    for window in range(0, len(kinds), WINDOW):
        flags = set_flags(is_unknown, window, len(kinds))
        while flags:
            word = window + lowest_bit(flags)
            flags &= flags - np.uint64(1)
            start, stop = int(np.int64(spans[word, 0])), int(np.int64(spans[word, 1]))
            for _ in range(_part_keys(data, start, stop, entries, folds, letters, keys[parts:])):
                keep_rolled()
                slot = slot_of(get(keys, parts), pilots, records)
                fetch(slot, records)
                put(
                    keys, parts, np.uint64(slot << 32) | get(keys, parts) & LOW_HALF
                )  # the slot, and the check
                parts += 1
            unknown[words, 0], unknown[words, 1] = word, parts
            words += 1
    unknown[words, 0], unknown[words, 1] = len(kinds), parts  # for the entries after the last
    added = entry = sentence = part = 0
    for number in range(words + 1):
        word = unknown[number, 0]
        while sentence < len(sentence_words) and get(sentence_words, sentence) <= word:
            put(sentence_entries, sentence, get(old_entries, sentence) + added)
            sentence += 1
        while entry < len(ids) and get(places, entry) < word * PER_WORD:
            put(found, entry + added, get(ids, entry))
            put(found, found.shape[1] + entry + added, get(places, entry))
            entry += 1
        while part < unknown[number, 1]:
            keep_rolled()
            slot = int(np.int64(get(keys, part) >> np.uint64(32)))
            put(found, entry + added, slot)  # the next one overwrites a part that is not known
            put(found, found.shape[1] + entry + added, word * PER_WORD)
            added += holds(slot, get(keys, part), records)
            part += 1
    return len(ids) + added


@python_or_kernel
def with_parts(
    scan: Scan, entries: Array, folds: Array, pilots: Array, records: Array, texts: PhraseIds, places: Array
) -> tuple[PhraseIds, Array]:
    """What `look_up` gave, with the known parts of each unknown word in the place of the word."""
    found = np.empty((2, len(places) + PARTS_A_LETTER * len(scan.data)), np.uint32)
    letters, keys = np.empty(MOST_LETTERS + 1, np.int64), np.empty(PARTS_A_LETTER * len(scan.data), np.uint64)
    sentence_entries = np.empty(len(scan.sentence_words), np.int64)
    is_unknown = np.empty(len(scan.kinds) + WINDOW, np.uint8)
    unknown = np.empty((len(scan.kinds) + 1, 2), np.int64)
    count = _add_parts(
        scan.data, scan.spans, scan.kinds, entries, folds, pilots, records,
        texts.ids, places, scan.sentence_words, texts.sentence_entries,
        is_unknown, letters, keys, unknown, found, sentence_entries,
    )  # fmt: skip
    return PhraseIds(found[0, :count], sentence_entries, scan.sentence_words, scan.text_sentences), found[
        1, :count
    ]
