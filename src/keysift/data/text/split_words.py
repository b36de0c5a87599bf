"""UTF-8 bytes to hashed words. What this does is part of the model format.

A word's hash is a sum: one term for each eight ASCII letters, and one for each other character with its
place. So plain ASCII can be hashed eight bytes at a time, and the order of stacked accents is of no account.
"""

from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.hashing import MIX
from keysift.core.kernels.machine import (
    WINDOW,
    bit_length,
    bytes_between,
    eight_bytes,
    folded_product,
    get,
    keep_rolled,
    lowest_bit,
    put,
)
from keysift.data.text.character_kinds import (
    AFTER_BREAK,
    AFTER_LINE,
    APOSTROPHE,
    CASELESS,
    COMBINING,
    DIGIT,
    EMOJI,
    IDEOGRAPH,
    KIND,
    LINE,
    LOWER,
    MARK,
    PARAGRAPH,
    SILENT,
    SINGLE,
    THAI_LEAD,
)
from keysift.data.text.character_tables import ENTRIES, FOLDS
from keysift.data.text.html_markup import AMPERSAND, BLANK, LESS, entity_at, tag_at
from keysift.data.text.packed_ascii import FIRST_BYTES, LOWER_CASE, among, packed

PADDING = 2 * WINDOW  # bytes after the last text that the kernel may read
STEM_LETTERS = 5
SHORTEST_STEMMED = 4

U = np.uint64
ZERO, ONE = U(0), U(1)
NEXT_BLOCK = U(0xD1B54A32D192ED04)
WIDE = U(0xA0761D6478BD642F)
# By a plain word's length, what to keep of its first block, of its second, and of the first for the stem.
_LENGTHS = np.arange(WINDOW)
MASKS = FIRST_BYTES.take(
    [
        np.clip(_LENGTHS, 1, 8),
        np.clip(_LENGTHS - 8, 0, 8),
        np.where(_LENGTHS >= SHORTEST_STEMMED, np.minimum(_LENGTHS, STEM_LETTERS), 0),
    ]
)
HAS_STEM = (_LENGTHS >= SHORTEST_STEMMED).astype(U)  # a comparison would be compiled to a branch
ASCII_KINDS = (ENTRIES[:128] & KIND).astype(np.uint8)
CASE = np.where(ASCII_KINDS <= DIGIT, LOWER_CASE, ZERO)
NOT_LATIN = 0xCE  # from this first byte on, letters of two bytes are Greek, Cyrillic, Hebrew, Arabic and such


def _small_letters() -> Array:
    """What each letter of two bytes folds to, if that is one letter beyond ASCII; else 0."""
    entries = ENTRIES[:0x800]
    folded_length = entries >> 5 & 31
    small = np.where(folded_length, FOLDS[entries >> 10], np.arange(len(entries)))
    is_letter = (entries & KIND <= CASELESS) & (ENTRIES[small] & KIND <= CASELESS)
    return np.where(is_letter & (folded_length <= 1) & (small >= 0x80), small, 0).astype(np.uint16)


SMALL_LETTERS = _small_letters()
ELISIONS = packed("c d j l m n s t qu jusqu lorsqu puisqu")  # "l'hôtel" is "l'" and "hôtel"
CARRIAGE_RETURN, LINE_FEED, FORM_FEED, TICK = b"\r\n\f'"
JOINER, DOT_ABOVE, FIRST_FLAG_LETTER, LAST_FLAG_LETTER = 0x200D, 0x307, 0x1F1E6, 0x1F1FF
NOT_YET: Any = np.False_  # numba compiles an inlined function a second time for a literal False


@inline
def character_at(data: Array, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and where the next one starts."""
    lead = get(data, at) + 0
    if lead < 0x80:
        if lead == AMPERSAND:
            return entity_at(data, at, end)
        return lead, at + 1
    second = get(data, at + 1) & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, min(at + 2, end)
    third = get(data, at + 2) & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, min(at + 3, end)
    return min((lead & 7) << 18 | second << 12 | third << 6 | get(data, at + 3) & 0x3F, 0x10FFFF), min(
        at + 4, end
    )


@inline
def _wide(letter: int, place: int) -> U:
    """The term of a character that is not ASCII. Places count from 1."""
    return U(folded_product(U(letter | place << 21) * MIX, WIDE))


@inline
def _block_term(block: np.uint64, length: int) -> U:
    """The term of the eight places that hold a word's last letter so far."""
    return U(folded_product(block, MIX + NEXT_BLOCK * U(max(length - 1, 0) >> 3)))


@inline
def _two_byte_letter(data: Array, at: int) -> int:
    return int((get(data, at) & 0x1F) << 6 | get(data, at + 1) & 0x3F)


@inline
def _of_three_bytes(data: Array, at: int, end: int) -> int:
    """The code point at `at` if it has three bytes, as Chinese and Japanese do, and is not Thai; else 0."""
    three = np.int64(eight_bytes(data, at))
    point = (three & 0x0F) << 12 | three >> 2 & 0xFC0 | three >> 16 & 0x3F
    return int(point) if (at + 3 <= end) & (THAI_LEAD < get(data, at) < 0xF0) else 0


@inline
def hash_word(
    data: Array, start: int, end: int, kind: int, entries: Array, folds: Array
) -> tuple[U, U, int, int]:
    """Hash, stem, end and length of the word at `start`, whatever its script."""
    total = block = stem = ZERO
    length = last = 0
    at = start
    joined = False
    while at < end:
        # A short cut through small letters of two bytes, as in Russian and Greek.
        while kind <= DIGIT and block == 0 and at + 1 < end and get(data, at) & 0xE0 == 0xC0:
            letter = _two_byte_letter(data, at)
            if get(entries, letter) > DIGIT:
                break
            stem = total if length == STEM_LETTERS else stem
            length += 1
            total += _wide(letter, length)
            at, last = at + 2, letter
        if at >= end or (at > start and get(data, at) == BLANK):
            break
        point, after = character_at(data, at, end)
        entry = get(entries, point)
        here = entry & KIND
        if here == SILENT:
            joined = point == JOINER
            at = after
            continue
        if at > start and here != COMBINING and not (kind <= DIGIT and here <= DIGIT):
            if kind == EMOJI and here == EMOJI:
                if not joined and not (
                    length == 1 and FIRST_FLAG_LETTER <= min(point, last) <= LAST_FLAG_LETTER
                ):
                    break
            elif kind <= DIGIT and here == APOSTROPHE and after < end:
                if entries[character_at(data, after, end)[0]] & KIND > CASELESS:
                    break
                if total == 0 and among(ELISIONS, block):
                    end = after
            else:
                break
        folded_length = entry >> 5 & 31
        for place in range(max(folded_length, 1)):
            letter = point if folded_length == 0 else folds[(entry >> 10) + place] + 0
            accent = letter >= 0x300 and entries[letter] & KIND == COMBINING
            if not accent:
                if length == STEM_LETTERS:
                    stem = total + block
                if length & 7 == 0 and length:
                    total += _block_term(block, length)
                    block = ZERO
                length += 1
            if letter < 0x80:
                block |= U(letter) << U((length - 1 & 7) * 8)
            elif letter != DOT_ABOVE or last != 105:  # "İ" folds to "i" and a dot that it already has
                total += _wide(letter, length)
            last = letter
        at = after
        joined = False
    stem = total + block if length <= STEM_LETTERS else stem
    total += _block_term(block, length)
    return total, stem if length >= SHORTEST_STEMMED and kind <= DIGIT else ZERO, at, length


@inline
def _ascii_window(data: Array, at: int, end: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Bit masks of the ASCII letters ahead, of the blanks, and of the bytes that are not plain ASCII."""
    letters = bytes_between(data, at, 97, 122) | bytes_between(data, at, 65, 90)
    letters |= bytes_between(data, at, 48, 57)
    tricky = ~bytes_between(data, at, BLANK, 126) | bytes_between(data, at, AMPERSAND, TICK)
    tricky |= bytes_between(data, at, LESS, LESS) | ONE << U(min(end - at, WINDOW - 1))
    return letters, bytes_between(data, at, BLANK, BLANK), tricky


@inline
def _word_starts(letters: np.uint64, blanks: np.uint64, plain: int) -> tuple[np.uint64, int]:
    """A bit mask of the words that lie within the first `plain` bytes, and how many bytes they cover."""
    ahead = (ONE << U(plain)) - ONE
    # Whatever touches a tricky byte may go on beyond it, so it is left to `hash_word`.
    covered = bit_length(~letters & ahead >> ONE | blanks & ahead)
    return (letters & ~(letters << ONE) | ~(letters | blanks)) & (ONE << U(covered)) - ONE, covered


@inline
def _plain_window(data: Array, at: int, end: int) -> tuple[np.uint64, np.uint64, int, bool]:
    """Bit masks of the letters and of the word starts ahead, as far as all is plain ASCII.

    Also how many bytes that covers, and whether something that is not plain comes next.
    """
    letters, blanks, tricky = _ascii_window(data, at, end)
    runs = letters & letters >> ONE
    runs &= runs >> U(2)
    runs &= runs >> U(4)
    plain = lowest_bit(tricky | runs & runs >> U(8))  # or where a word of 16 letters or more starts
    starts, covered = _word_starts(letters, blanks, plain)
    return letters, starts, covered, plain < WINDOW - 1


@inline
def _add_two_byte_words(
    data: Array, at: int, end: int, entries: Array, hashes: Array, spans: Array, kinds: Array, count: int
) -> tuple[int, int, bool]:
    """Add the words ahead, as far as they are ASCII marks or have only letters of two bytes.

    Gives their number, and the rest as `_plain_window` does. One loop takes the letters of all these words,
    since the processor would guess the end of each word's own loop wrongly.
    """
    latin, blanks, tricky = _ascii_window(data, at, end)
    leads = bytes_between(data, at, 0xC2, 0xDF) & bytes_between(data, at + 1, 0x80, 0xBF)
    letters = leads | leads << ONE
    plain = lowest_bit(tricky & ~letters | latin | ONE << U(min(end - at, WINDOW - 1)))
    leads &= (ONE << U(plain)) - ONE
    sums = 2 * (count + WINDOW)  # rows of `hashes` past these words hold each word's hash up to each letter
    later, total, length = leads << U(2), ZERO, 0
    while leads:
        keep_rolled()
        place = lowest_bit(leads)
        leads &= leads - ONE
        letter = int(np.int64(get(SMALL_LETTERS, _two_byte_letter(data, at + place))))
        if not letter:
            plain = place
            break
        goes_on = later >> U(place) & ONE != 0
        length = length + 1 if goes_on else 1
        total = (total if goes_on else ZERO) + _wide(letter, length)
        put(hashes, sums + place, total)
    starts, covered = _word_starts(letters, blanks, plain)
    word = count
    while starts:
        keep_rolled()
        place = lowest_bit(starts)
        starts &= starts - ONE
        start, size = at + place, lowest_bit(~letters >> U(place))  # a mark's size is 0 here
        first = _two_byte_letter(data, start) * (size > 0) + get(data, start) * (size == 0)
        whole = get(hashes, sums + place + size - 2) * U(size > 0)
        stem = get(hashes, sums + place + min(size, 2 * STEM_LETTERS) - 2)
        put(hashes, 2 * word, whole + _block_term(U(first * (size == 0)), 1))
        put(hashes, 2 * word + 1, stem * get(HAS_STEM, size >> 1))
        put(spans, 2 * word, start)
        put(spans, 2 * word + 1, start + max(size, 1))
        put(kinds, word, get(entries, first) & KIND | SINGLE * (size <= 2))
        word += 1
    return word - count, covered, plain < WINDOW - 1


@kernel
def find_words(
    data: Array,  # (bytes + PADDING,)
    text_bytes: Array,  # (texts + 1,)
    entries: Array,
    folds: Array,
    hashes: Array,  # out (bytes + PADDING, 2): each word's hash, and a code for its stem or 0
    spans: Array,  # out (words, 2): byte offsets
    kinds: Array,  # out (words,)
    text_words: Array,  # out (texts + 1,)
) -> int:
    count = 0
    text_words[0] = 0
    for text in range(len(text_bytes) - 1):
        at, end = text_bytes[text], text_bytes[text + 1]
        gap = 0
        searched_in_vain = NOT_YET
        while at < end:
            if BLANK <= get(data, at) < 0x80 and get(data, at) != LESS:
                letters, starts, covered, tricky_next = _plain_window(data, at, end)
                while starts:
                    keep_rolled()
                    place = lowest_bit(starts)
                    starts &= starts - ONE
                    start, length = at + place, lowest_bit(~letters >> U(place))  # a mark's length is 0 here
                    first = get(data, start)
                    block = (eight_bytes(data, start) | get(CASE, first)) & get(MASKS, length)
                    later = (eight_bytes(data, start + 8) | LOWER_CASE) & get(MASKS, WINDOW + length)
                    put(
                        hashes,
                        2 * count,
                        folded_product(block, MIX) + folded_product(later, MIX + NEXT_BLOCK),
                    )
                    put(hashes, 2 * count + 1, block & get(MASKS, 2 * WINDOW + length))
                    put(spans, 2 * count, start)
                    put(spans, 2 * count + 1, start + max(length, 1))
                    put(kinds, count, get(ASCII_KINDS, first) | gap | SINGLE * (length < 2))
                    count += 1
                    gap = 0
                at += covered
                if at >= end or (covered and not tricky_next):
                    continue
            elif NOT_LATIN <= get(data, at) < THAI_LEAD:
                added, covered, tricky_next = _add_two_byte_words(
                    data, at, end, entries, hashes, spans, kinds, count
                )
                if added:
                    kinds[count] |= gap
                    at, count, gap = at + covered, count + added, 0
                    if at >= end or not tricky_next:
                        continue
            if get(data, at) > THAI_LEAD:  # an ideograph that needs no folding, and has nothing attached
                point = _of_three_bytes(data, at, end)
                while get(entries, point) == IDEOGRAPH:
                    following = _of_three_bytes(data, at + 3, end)
                    if not following or COMBINING <= get(entries, following) & KIND <= SILENT:
                        break
                    put(hashes, 2 * count, _wide(point, 1))
                    put(hashes, 2 * count + 1, ZERO)
                    put(spans, 2 * count, at)
                    put(spans, 2 * count + 1, at + 3)
                    put(kinds, count, IDEOGRAPH | gap | SINGLE)
                    count += 1
                    at, point, gap = at + 3, following, 0
            if get(data, at) == LESS:
                tag_end, ends_sentence, searched_in_vain = tag_at(data, at, end, searched_in_vain)
                if tag_end:
                    gap |= AFTER_BREAK * ends_sentence
                    at = tag_end
                    continue
            point, after = character_at(data, at, end)
            kind = get(entries, point) & KIND
            if kind > COMBINING:
                if point == FORM_FEED:
                    # A page break is one line break. Before a small letter, so are the blank lines around it.
                    while after < end and data[after] <= BLANK:
                        after += 1
                    goes_on = after < end and entries[character_at(data, after, end)[0]] & KIND == LOWER
                    gap = AFTER_LINE if goes_on else gap | AFTER_LINE
                elif kind == PARAGRAPH or (kind == LINE and gap & AFTER_LINE):
                    gap |= AFTER_BREAK
                if kind == LINE:
                    gap |= AFTER_LINE
                    if point == CARRIAGE_RETURN and after < end and data[after] == LINE_FEED:
                        after += 1
                at = after
                continue
            key, stem, after, letter_count = hash_word(data, at, end, kind, entries, folds)
            put(hashes, 2 * count, key)
            put(hashes, 2 * count + 1, stem)
            put(spans, 2 * count, at)
            put(spans, 2 * count + 1, after)
            put(kinds, count, (MARK if kind == COMBINING else kind) | gap | SINGLE * (letter_count == 1))
            count += 1
            is_spaced, gap = get(data, after) == BLANK, 0
            # Thai has a space only where a clause or a sentence ends, so that counts as a line break.
            if kind == IDEOGRAPH and is_spaced and get(data, at) == get(data, after + 1) == THAI_LEAD:
                gap = AFTER_LINE
            at = after + is_spaced
        text_words[text + 1] = count
    return count
