"""Find e-mail addresses and long numbers, which no model may learn, however they are spaced.

Only training hides them. A model then knows nothing of them, so prediction need not spend time on this.
"""

from functools import cache

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import build_table, find
from keysift.core.kernels.machine import eight_bytes, get
from keysift.data.text.character_kinds import (
    CASELESS,
    CLOSER,
    COMBINING,
    COMMA,
    DASH,
    DIGIT,
    FULL_STOP,
    IDEOGRAPH,
    KIND,
    MARK,
    OPENER,
    STOP,
)
from keysift.data.text.character_tables import ENTRIES, FOLDS
from keysift.data.text.containers import Chunk
from keysift.data.text.ignore_rules import BLANK, IgnoreRules, read_only
from keysift.data.text.packed_ascii import FIRST_BYTES
from keysift.data.text.scanner import first_word_hashes, scan
from keysift.data.text.split_words import character_at

LEAST_DIGITS = 7
MOST_SPACERS = 3  # marks between two digits of one number, as in "(0) - (20)"
MOST_ADDRESS_WORDS = 64  # on each side of the "@"; this keeps time in step with length

# What a character is to a number.
ENDS, NUMERAL, SPACER, UNSEEN = range(4)
_CHINESE_NUMERALS, _UNITS, _JAPANESE_DASHES = "〇零一二三四五六七八九", "$€£¥₹₽₩¢＄￥%％", "ーｰ"

# What a word is to an address.
AT, DOT, JOINER, SPELT_AT, SPELT_DOT, ENDING = range(1, 7)
_ROLES = {
    AT: "@",
    DOT: ".",
    JOINER: "- _ + % = & ' \"",
    SPELT_AT: "at",
    SPELT_DOT: "dot",
    # None that often begins a sentence, as "it", "in" and "no" do.
    ENDING: "com org net edu gov mil int info biz io co ai app dev xyz tech uk de fr ru cn jp au ca nl "
    "br eu ch pl es se dk fi cz sk hu ro pt gr tr ua ie nz za mx ar cl kr tw hk sg vn",
}

_LETTER_BITS, _TOP_BITS = np.uint64(0x4040404040404040), np.uint64(0x8080808080808080)

Words = tuple[Array, Array, Array, Array, Array]  # a Scan's hashes, spans and kinds, and the table of roles


@cache
def _character_classes() -> Array:
    by_kind = np.full(KIND + 1, SPACER, np.uint8)
    by_kind[:MARK] = by_kind[STOP] = by_kind[FULL_STOP] = ENDS
    by_kind[DIGIT], by_kind[COMBINING:] = NUMERAL, UNSEEN
    classes, folded = by_kind[ENTRIES & KIND], np.flatnonzero(ENTRIES > KIND)
    classes[folded[ENTRIES[FOLDS[ENTRIES[folded] >> 10]] & KIND == DIGIT]] = NUMERAL  # "①" and "²"
    for characters, character_class in (
        (_CHINESE_NUMERALS, NUMERAL),
        (_UNITS, ENDS),
        (_JAPANESE_DASHES, SPACER),
    ):
        classes[list(map(ord, characters))] = character_class
    return np.asarray(classes)


@cache
def _role_table() -> tuple[Array, Array]:
    keys = [first_word_hashes(words) for words in _ROLES.values()]
    roles = np.repeat(np.array(list(_ROLES), np.uint8), list(map(len, keys)))
    return build_table(np.concatenate(keys), roles, 1 << 10)


@inline
def _touches_next(spans: Array, word: int) -> bool:
    return bool(spans[word, 1] == spans[word + 1, 0])


@inline
def _is_ascii_letters(data: Array, start: int, end: int) -> bool:
    """Of a word that begins with a letter. Eight bytes at a time, as nearly every word is."""
    others = np.uint64(0)
    for at in range(start, end, 8):
        block = eight_bytes(data, at)
        others |= (~block & _LETTER_BITS | block & _TOP_BITS) & FIRST_BYTES[min(end - at, 8)]
    return bool(others == 0)


@inline
def _number_start(spans: Array, kinds: Array, start: int, first_digits: int) -> int:
    """The signs that lead into a number belong to it: "(+44"."""
    first = first_digits
    while first > max(start, first_digits - MOST_SPACERS) and _touches_next(spans, first - 1):
        if kinds[first - 1] & KIND not in (OPENER, DASH):
            break
        first -= 1
    return first


@kernel
def _mark_numbers(
    data: Array, spans: Array, kinds: Array, text_words: Array, classes: Array, is_private: Array
) -> None:
    for text in range(len(text_words) - 1):
        start, stop = text_words[text], text_words[text + 1]
        digits = spacers = unmarked = 0
        for word in range(start, stop):
            at, end = int(np.int64(get(spans, 2 * word))), int(np.int64(get(spans, 2 * word + 1)))
            kind = get(kinds, word) & KIND
            if (kind <= CASELESS and _is_ascii_letters(data, at, end)) or (
                kind == COMMA and word + 1 < stop and not _touches_next(spans, word)  # of a list
            ):
                digits = 0
                continue
            while at < end:
                point, at = character_at(data, at, end)
                spacers += classes[point] == SPACER
                if classes[point] == ENDS or spacers > MOST_SPACERS:
                    digits = spacers = 0
                if classes[point] == NUMERAL:
                    unmarked = unmarked if digits else _number_start(spans, kinds, start, word)
                    digits, spacers = digits + 1, 0
                    while digits >= LEAST_DIGITS and unmarked <= word:
                        is_private[unmarked] = True
                        unmarked += 1


@inline
def _role(words: Words, word: int) -> int:
    hashes, _, _, keys, roles = words
    return int(roles[find(keys, hashes[word, 0])])


@inline
def _sign_length(words: Words, word: int, stop: int, sign: int, spelt: int) -> int:
    """How many words make the "@" or the dot that begins here: 1, 3 for "[at]" or "(dot)", or 0."""
    kinds = words[2]
    if kinds[word] & KIND == OPENER and word + 2 < stop and kinds[word + 2] & KIND == CLOSER:
        return 3 if _role(words, word + 1) == spelt else 0
    return int(_role(words, word) == sign)


@inline
def _is_name(kinds: Array, word: int, beside_sign: int) -> bool:
    """Scripts without spaces run on into an address, so they belong to it only if they stand at its "@"."""
    kind = kinds[word] & KIND
    return bool(kind <= DIGIT or (kind == IDEOGRAPH and kinds[beside_sign] & KIND == IDEOGRAPH))


@inline
def _local_start(words: Words, start: int, sign: int, is_spaced: bool) -> int:
    """The first word of what stands before the "@"; `sign` if that is no name."""
    _, spans, kinds, _, _ = words
    first = sign
    for word in range(sign - 1, start - 1, -1):
        is_joined = word == sign - 1 or _touches_next(spans, word)
        if word >= first:  # inside a "(dot)"
            continue
        if _is_name(kinds, word, sign - 1):
            if not is_joined and not (is_spaced and kinds[word + 1] & KIND >= MARK):
                break
            first = word
        elif word - 3 >= start and _sign_length(words, word - 2, sign, DOT, SPELT_DOT) == 3:
            first = word - 3
        elif not (DOT <= _role(words, word) <= JOINER) or not (
            is_joined or (is_spaced and word > start and not _touches_next(spans, word - 1))
        ):
            break
    return first


@inline
def _domain_end(words: Words, first: int, stop: int, is_tight: bool, is_mention: bool) -> int:
    """Just past the domain that begins at `first`; `first` if there is none.

    Spaces in it need a known ending, or "meet @ home. Then" would be an address. So does "ask @name.Now".
    """
    _, spans, kinds, _, _ = words
    end, word, dots, has_spaces = first, first, 0, False
    while word < stop and _is_name(kinds, word, first):
        is_ending = dots > 0 and _role(words, word) == ENDING
        is_plain = not has_spaces and not is_mention and kinds[word] & KIND != DIGIT  # "numpy@1.2" is none
        if is_ending or (is_plain and (dots > 0 or (is_tight and kinds[word] & KIND <= CASELESS))):
            end = word + 1
        word += 1
        if word + 1 >= stop and not (word < stop and _touches_next(spans, word - 1)):
            break
        length = _sign_length(words, word, stop, DOT, SPELT_DOT)
        if length:
            if length == 1 and word + 1 < stop:
                if dots and end == word and _touches_next(spans, word - 1) and not _touches_next(spans, word):
                    break  # a full stop
                has_spaces |= not (_touches_next(spans, word - 1) and _touches_next(spans, word))
            word, dots = word + length, dots + 1
        elif _role(words, word) == JOINER and word + 1 < stop:
            has_spaces |= not (_touches_next(spans, word - 1) and _touches_next(spans, word))
            word += 1
        elif not _touches_next(spans, word - 1):
            break
    return end


@kernel
def _mark_addresses(words: Words, text_words: Array, is_private: Array) -> None:
    _, spans, kinds, _, _ = words
    for text in range(len(text_words) - 1):
        start, stop = text_words[text], text_words[text + 1]
        for sign in range(start + 1, stop - 1):
            if not MARK <= get(kinds, sign) & KIND <= OPENER:
                continue
            after = sign + _sign_length(words, sign, stop, AT, SPELT_AT)
            if not sign < after < stop:
                continue
            before, behind = _touches_next(spans, sign - 1), _touches_next(spans, after - 1)
            first = _local_start(words, max(start, sign - MOST_ADDRESS_WORDS), sign, not before)
            limit = min(stop, after + MOST_ADDRESS_WORDS)
            end = _domain_end(words, after, limit, before and behind, behind and not before)
            if first < sign and end > after:
                for word in range(first, end):
                    is_private[word] = True


@kernel
def _blank(spans: Array, words: Array, data: Array) -> None:
    for word in words:
        for byte in range(spans[word, 0], spans[word, 1]):
            data[byte] = BLANK


def private_tables() -> tuple[Array, Array, Array]:
    return _character_classes(), *_role_table()


@python_or_kernel
def mark_private(
    data: Array,
    hashes: Array,
    spans: Array,
    kinds: Array,
    text_words: Array,
    tables: tuple[Array, Array, Array],
    is_private: Array,
) -> None:
    classes, keys, roles = tables
    _mark_numbers(data, spans, kinds, text_words, classes, is_private)
    _mark_addresses((hashes, spans, kinds, keys, roles), text_words, is_private)


class TrainingIgnoreRules(IgnoreRules):
    """Also hides addresses and long numbers."""

    def apply(self, chunk: Chunk) -> Chunk:
        # Found in the whole text: an ignored word would cut an address into pieces that look harmless.
        scanned, hidden = scan(chunk), super().apply(chunk)
        is_private = np.zeros(len(scanned.kinds), np.bool_)
        arrays = scanned.data, scanned.hashes, scanned.spans, scanned.kinds, scanned.text_words
        mark_private(*arrays, private_tables(), is_private)
        words = np.flatnonzero(is_private)
        if not len(words):
            return hidden
        data = hidden.data.copy()
        _blank(scanned.spans, words, data)
        return Chunk(read_only(data), chunk.text_bytes)
