"""Tell the parts of links, hashes and version strings from words that a person would read."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.machine import eight_bytes, get
from keysift.data.text.abbreviations import ADDRESS_END, ROLES
from keysift.data.text.character_kinds import COLON, DASH, DIGIT, DOT, IDEOGRAPH, KIND, LOWER
from keysift.data.text.scanner import Scan

FURTHEST = 64  # words that are looked at to either side, which keeps time in step with length
SHORTEST_HASH = 7  # as git abbreviates one
SLASH, ZERO, NINE, LETTER_A, LETTER_F, LETTER_Z = b"/09afz"
LETTER_BITS = np.uint64(0x40404040404040)  # set in each of seven letters, and in no digit
WWW = int.from_bytes(b"www", "little")
ENDINGS = np.array([int.from_bytes(word.encode()[:7], "little") for word in ROLES[ADDRESS_END].split()])


class TextWords(NamedTuple):
    start: int  # one text's words among those of a Scan
    stop: int
    data: Array
    spans: Array
    kinds: Array


@inline
def _kind(text: TextWords, word: int) -> int:
    return int(get(text.kinds, word) & KIND)


@inline
def _start(text: TextWords, word: int) -> int:
    return int(np.int64(get(text.spans, 2 * word)))


@inline
def _end(text: TextWords, word: int) -> int:
    return int(np.int64(get(text.spans, 2 * word + 1)))


@inline
def _letters(text: TextWords, word: int) -> int:
    """The first seven bytes, as one number."""
    size = min(_end(text, word) - _start(text, word), 7)
    return int(np.int64(eight_bytes(text.data, _start(text, word))) & (1 << 8 * size) - 1)


@inline
def _is_digit(text: TextWords, place: int) -> bool:
    return bool(ZERO <= get(text.data, place) <= NINE)


@inline
def is_attached(text: TextWords, word: int) -> bool:
    """Whether this word touches the one before, in a script that has spaces."""
    if not text.start < word < text.stop or _start(text, word) != _end(text, word - 1):
        return False
    return _kind(text, word) != IDEOGRAPH and _kind(text, word - 1) != IDEOGRAPH


@inline
def _is_hash(text: TextWords, word: int) -> bool:
    """Hexadecimal with letters and digits by turns, or any letters if they take many turns."""
    start, end = _start(text, word), _end(text, word)
    turns, is_hexadecimal = 0, True
    for place in range(start, end):
        letter, is_digit = get(text.data, place) | 32, _is_digit(text, place)
        if not (is_digit or LETTER_A <= letter <= LETTER_Z):
            return False
        is_hexadecimal &= is_digit or letter <= LETTER_F or place == start + 1  # the x of "0x7f3a"
        turns += place > start and is_digit != _is_digit(text, place - 1)
    return turns >= (2 if is_hexadecimal else 4)


@inline
def _is_in_address_or_version(text: TextWords, word: int) -> bool:
    """The name is what dots and dashes tie to this word: "rtl.de", "1.82.0-insider"."""
    first = last = word
    while word - first < FURTHEST and is_attached(text, first):
        first -= 1
    while last - word < FURTHEST and is_attached(text, last + 1) and is_attached(text, last + 2):
        if _kind(text, last + 1) == COLON and _letters(text, last + 2) == SLASH:
            return last == word  # its scheme
        if _kind(text, last + 1) not in (DOT, DASH) or _kind(text, last + 2) > DIGIT:
            break
        last += 2
    points = 0  # between digits, in the name so far
    for place in range(first + 1, last):
        kind = _kind(text, place)
        if kind == COLON and _letters(text, place + 1) == SLASH:
            return True
        if kind != DOT:
            points *= kind <= DIGIT or (kind == DASH and points > 1)
        elif _is_digit(text, _start(text, place) - 1) and _kind(text, place + 1) == DIGIT:
            points += 1 + (_kind(text, place - 1) != DIGIT)  # "v1.2" is no plain number
        elif _letters(text, place - 1) == WWW:
            return True
        elif _kind(text, place + 1) == LOWER and _kind(text, place - 1) <= DIGIT:
            has_path = is_attached(text, place + 2) and _letters(text, place + 2) == SLASH
            for ending in ENDINGS:
                has_path |= ending == _letters(text, place + 1)
            if has_path:
                return True
    return points > 1


@inline
def is_technical(text: TextWords, word: int) -> bool:
    """Whether a word is a hash, or a part of a link, a file's name or a version string."""
    start = _start(text, word)
    is_long = _end(text, word) - start >= SHORTEST_HASH
    if is_long & (~eight_bytes(text.data, start) & LETTER_BITS != 0) and _is_hash(text, word):
        return True
    if is_attached(text, word) or (is_attached(text, word + 2) and is_attached(text, word + 1)):
        return _is_in_address_or_version(text, word)
    return False


@kernel
def _mark(data: Array, spans: Array, kinds: Array, text_words: Array, marks: Array) -> None:
    for number in range(len(text_words) - 1):
        text = TextWords(text_words[number], text_words[number + 1], data, spans, kinds)
        for word in range(text.start, text.stop):
            marks[word] = _kind(text, word) <= DIGIT and is_technical(text, word)


def technical_words(scan: Scan) -> Array:
    """(words,) bool."""
    marks = np.empty(len(scan.kinds), np.bool_)
    _mark(scan.data, scan.spans, scan.kinds, scan.text_words, marks)
    return marks
