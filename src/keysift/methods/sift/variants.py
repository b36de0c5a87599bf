"""Read an unknown word as the known one that it is a spelling of: "goooood", "in-voice", "cafe", "الممتاز".

The word takes the known word's hashes, so its pairs and its stem count too.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.byte_runs import repeated_bytes
from keysift.core.kernels.hashing import build_table, find
from keysift.core.kernels.lanes import LANES
from keysift.core.kernels.machine import (
    WINDOW,
    as_read_only,
    bytes_between,
    get,
    keep_rolled,
    lowest_bit,
    put,
)
from keysift.core.sections import Section
from keysift.data.text.character_kinds import (
    AFTER_BREAK,
    AFTER_LINE,
    CASELESS,
    DASH,
    KIND,
    LOWER,
    SILENT,
    SINGLE,
)
from keysift.data.text.scanner import Scan
from keysift.data.text.split_words import PADDING, character_at, hash_word
from keysift.methods.sift.phrases import fill_slots, holds, is_known
from keysift.methods.sift.word_parts import MOST_LETTERS, add_plain, simple_letter

STRETCHED, MOST_STRETCHES = 3, 3  # equal letters in a row, and such rows in a word that are tried both ways
SHORTEST_ROOT = 3  # letters that must be left of a word without its prefix
# The Arabic article, and the conjunctions and prepositions that are written as one word with the next.
PREFIXES = ("ال", "وال", "بال", "فال", "كال", "لل", "و", "ب", "ف", "ل")
_PREFIXES = np.array([[*map(ord, prefix.ljust(4, "\0"))] for prefix in ("", *PREFIXES)])
FIRST_ARABIC, LAST_ARABIC = 0x621, 0x6FF
HYPHEN, UNICODE_HYPHEN, SOFT_HYPHEN = 0x2D, 0x2010, 0xAD
# A larger table has the usual hyphenated words as phrases, and to try every compound would cost time.
COMPOUNDS_UP_TO = 30_000
JOINED = 0xFF  # the kind of a word that has become part of the one before
U = np.uint64


class Aliases(NamedTuple):
    """Other spellings of known words, such as those without accents."""

    keys: Array  # (aliases,)
    hashes: Array  # (aliases, 2) of the known word: its own, and its stem's code or 0
    are_usual: bool  # so many words have one that any unknown word is worth a look

    @classmethod
    def restore(cls, saved: Section) -> Self:
        if "alias_keys" not in saved.arrays:
            return cls(np.empty(0, U), np.empty((0, 2), U), False)
        keys = saved.array("alias_keys", U, None)
        are_usual = bool(saved.array("aliases_are_usual", np.uint8, 1)[0])
        return cls(keys, saved.array("alias_hashes", U, len(keys), 2), are_usual)

    def saved(self) -> dict[str, Array]:
        are_usual = np.array([self.are_usual], np.uint8)
        return {"alias_keys": self.keys, "alias_hashes": self.hashes, "aliases_are_usual": are_usual}

    def table(self) -> tuple[Array, Array, Array, bool]:
        """For `respell`."""
        slots, numbers = build_table(self.keys, np.arange(len(self.keys), dtype=np.uint32))
        return slots, numbers, self.hashes, self.are_usual


class Speller(NamedTuple):
    data: Array
    hashes: Array
    spans: Array
    kinds: Array
    entries: Array
    folds: Array
    pilots: Array
    records: Array
    alias_slots: Array
    alias_numbers: Array
    alias_hashes: Array
    letters: Array  # (3, MOST_LETTERS) a word as it is written, without its stretches, and plain
    spelt: Array  # room for a word's bytes


@inline
def _is_known(speller: Speller, word: int) -> bool:
    return is_known(get(speller.hashes, 2 * word), speller.pilots, speller.records)


@inline
def _written(speller: Speller, first: int, last: int) -> tuple[int, int]:
    """Take the letters of a word, or of two as one. Gives their count (0 if too many) and the stretches."""
    letters, count, stretches, run = speller.letters[0], 0, 0, 0
    for word in range(first, last + 1, max(last - first, 1)):
        at, stop = int(np.int64(speller.spans[word, 0])), int(np.int64(speller.spans[word, 1]))
        while at < stop:
            point, at = character_at(speller.data, at, stop)
            if speller.entries[point] & KIND == SILENT:
                continue
            if count == len(letters):
                return 0, 0
            letters[count] = point | 32 if 65 <= point <= 90 else point
            run = run + 1 if count and letters[count] == letters[count - 1] and point > 57 else 1
            stretches += run == STRETCHED
            count += run <= STRETCHED
    return count, stretches


@inline
def _unstretch(letters: Array, count: int, singles: int, out: Array) -> int:
    """Stretch j becomes one letter if bit j of `singles` is set, and else two."""
    length = at = stretch = 0
    while at < count:
        out[length] = letters[at]
        if at + 2 < count and letters[at] == letters[at + 1] == letters[at + 2] and letters[at] > 57:
            out[length + 1] = letters[at]
            length += 1 - (singles >> min(stretch, MOST_STRETCHES - 1) & 1)
            at, stretch = at + 2, stretch + 1
        at, length = at + 1, length + 1
    return length


@inline
def _root(letters: Array, count: int, prefix: int) -> int:
    """Where the word goes on after this prefix; -1 if it does not have it."""
    at = 0
    while _PREFIXES[prefix, at]:
        if at + SHORTEST_ROOT >= count or letters[at] != _PREFIXES[prefix, at]:
            return -1
        at += 1
    return at


@inline
def _utf8(letters: Array, out: Array) -> int:
    size = 0
    for letter in letters:
        more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000)
        out[size] = letter >> 6 * more | (0xFF80 >> more & 0xFF if more else 0)
        for place in range(1, more + 1):
            out[size + place] = 0x80 | letter >> 6 * (more - place) & 0x3F
        size += more + 1
    return size


@kernel
def _match(parts: Any, first: int, last: int) -> bool:
    """Give word `first` the hashes of the nearest known spelling, if there is one."""
    speller = Speller(*parts)
    entries, folds, letters = speller.entries, speller.folds, speller.letters
    count, stretches = _written(speller, first, last)
    is_arabic = FIRST_ARABIC <= letters[0, 0] <= LAST_ARABIC
    for singles in range(1 << min(stretches, MOST_STRETCHES) if count else 0):
        length, plain_length = _unstretch(letters[0], count, singles, letters[1]), int(np.int64(0))
        has_accents = False
        for letter in letters[1, :length]:
            has_accents |= letter >= 0x80
        for letter in letters[1, : length * has_accents]:
            plain_length = add_plain(letter, entries, folds, letters[2], plain_length)
        for attempt in range(2 * len(_PREFIXES) if is_arabic else 1 + has_accents):
            form = letters[2, :plain_length] if attempt & 1 else letters[1, :length]
            root = _root(form, len(form), attempt >> 1)
            if root < 0:
                continue
            size = _utf8(form[root:], speller.spelt)
            key, stem, _, _ = hash_word(
                as_read_only(speller.spelt), int(np.int64(0)), size, int(np.int64(LOWER)), entries, folds
            )
            slot = find(speller.alias_slots, key)
            if speller.alias_slots[slot]:
                known = speller.alias_hashes[speller.alias_numbers[slot]]
                key, stem = known[0], known[1] if known[1] else stem
            elif not is_known(key, speller.pilots, speller.records):
                continue
            speller.hashes[first, 0], speller.hashes[first, 1] = key, stem
            return True
    return False


@inline
def _is_word(speller: Speller, word: int) -> bool:
    return 0 <= word < len(speller.kinds) and bool(get(speller.kinds, word) & KIND <= CASELESS)


@inline
def _has_one_spelling(speller: Speller, word: int) -> bool:
    """Whether all that `_match` would try is the word itself, and that is no alias. Most are like this."""
    at, stop = int(np.int64(get(speller.spans, 2 * word))), int(np.int64(get(speller.spans, 2 * word + 1)))
    last = before_last = 0
    while at < stop:
        point, at = character_at(speller.data, at, stop)
        letter = simple_letter(point)
        if (letter == 0) | (letter >= FIRST_ARABIC) | (letter == last) & (letter == before_last):
            return False
        last, before_last = letter, last
    return not speller.alias_slots[find(speller.alias_slots, get(speller.hashes, 2 * word))]


# The steps above `_match` are not `@inline`, which would compile it again for each of them.
@python_or_kernel
def _join(speller: Speller, first: int, last: int, sentence_words: Array) -> bool:
    """Make one word of two that a hyphen parts, if it is known and they are in one sentence."""
    if sentence_words[np.searchsorted(sentence_words, first, "right")] <= last:
        return False
    if not _match(speller[:], first, last):
        return False
    speller.spans[first, 1] = speller.spans[last, 1]
    speller.kinds[first] &= ~np.uint8(SINGLE)
    speller.kinds[first + 1] = speller.kinds[last] = JOINED
    return True


@python_or_kernel
def _join_hyphenated(speller: Speller, sentence_words: Array) -> bool:
    kinds, spans, has_joined = speller.kinds, speller.spans, False
    for window in range(0, len(kinds), WINDOW):
        dashes = U(0)
        if window + WINDOW <= len(kinds):
            dashes = bytes_between(kinds, window, DASH | SINGLE, DASH | SINGLE)
        else:
            for word in range(window, len(kinds)):
                dashes |= U(kinds[word] == DASH | SINGLE) << U(word - window)
        while dashes:
            dash = window + lowest_bit(dashes)
            dashes &= dashes - U(1)
            if not (_is_word(speller, dash - 1) and _is_word(speller, dash + 1)):
                continue
            start, stop = int(np.int64(spans[dash, 0])), int(np.int64(spans[dash, 1]))
            if spans[dash - 1, 1] != start or kinds[dash + 1] & AFTER_BREAK:
                continue
            # Inside a line, two known words are a compound: "re-sign".
            if spans[dash + 1, 0] == stop and (
                len(speller.records) > COMPOUNDS_UP_TO
                or (_is_known(speller, dash - 1) and _is_known(speller, dash + 1))
            ):
                continue
            if character_at(speller.data, start, stop)[0] in (HYPHEN, UNICODE_HYPHEN):
                has_joined |= _join(speller, dash - 1, dash + 1, sentence_words)
    return has_joined


@python_or_kernel
def _respell_word(speller: Speller, word: int, sentence_words: Array) -> bool:
    """Gives whether it was joined to the next, as a soft hyphen at the end of a line asks."""
    if not _is_word(speller, word):
        return False
    data, stop = speller.data, int(np.int64(get(speller.spans, 2 * word + 1)))
    is_broken = get(data, stop - 1) == SOFT_HYPHEN and data[stop - 2] == 0xC2 and _is_word(speller, word + 1)
    if is_broken and speller.kinds[word + 1] & AFTER_LINE and _join(speller, word, word + 1, sentence_words):
        return True
    if not (speller.kinds[word] & SINGLE or _is_known(speller, word) or _has_one_spelling(speller, word)):
        _match(speller[:], word, word)
    return False


@inline
def _list_unknown(speller: Speller, slots: Array, suspects: Array) -> int:
    """The unknown words, and those that end a line, where a soft hyphen may break them."""
    hashes, kinds, records, keys = speller.hashes, speller.kinds, speller.records, suspects.view(U)
    for word in range(len(kinds)):
        put(keys, word, get(hashes, 2 * word))
    fill_slots(keys, len(kinds), speller.pilots, records, slots)
    count = 0
    for word in range(len(kinds) - 1):
        keep_rolled()
        is_unknown = not holds(int(np.int64(get(slots, word))), get(hashes, 2 * word), records)
        put(suspects, count, word)
        count += is_unknown | (get(kinds, word + 1) & AFTER_LINE != 0)
    put(suspects, count, len(kinds) - 1)
    return count + 1


@inline
def _word_at(spans: Array, at: int, word: int, count: int) -> int:
    """The last of `count` words from `word` on that starts by the byte `at`; else the first."""
    while count > 1:
        half = count >> 1
        word += half * (get(spans, 2 * (word + half)) <= at)
        count -= half
    return word


@inline
def _list_odd(speller: Speller, size: int, suspects: Array) -> int:
    """The words with a stretch, or with a letter of two bytes. Bytes are quicker to search than words."""
    data, spans = speller.data, speller.spans
    word = done = count = 0
    for window in range(0, size, WINDOW):
        odd = repeated_bytes(data, window) & repeated_bytes(data, window + 1)
        odd = odd & bytes_between(data, window, 65, 122) | bytes_between(data, window, 0xC2, 0xDF)
        while odd:
            at = window + lowest_bit(odd)
            odd &= odd - U(1)
            if at >= done:
                word = _word_at(spans, at, word, min(at - done + 2, len(spans) - word))
                if spans[word, 0] <= at < spans[word, 1]:
                    done = int(np.int64(spans[word, 1]))
                    put(suspects, count, word)
                    count += 1
    return count


@inline
def _drop_joined(speller: Speller, text_words: Array, sentence_words: Array) -> int:
    hashes, spans, kinds = speller.hashes, speller.spans, speller.kinds
    count = text = sentence = 0
    for word in range(len(kinds) + 1):
        while text < len(text_words) and text_words[text] == word:
            text_words[text], text = count, text + 1
        if sentence_words[sentence] == word:
            sentence_words[sentence], sentence = count, sentence + 1
        if word < len(kinds) and kinds[word] != JOINED:
            hashes[count, 0], hashes[count, 1] = hashes[word, 0], hashes[word, 1]
            spans[count, 0], spans[count, 1], kinds[count] = spans[word, 0], spans[word, 1], kinds[word]
            count += 1
    return count


@kernel
def _respell(
    parts: Any,
    size: int,
    every_word: bool,
    slots: Array,
    suspects: Array,
    text_words: Array,
    sentence_words: Array,
) -> int:
    """Gives the number of words that are left."""
    speller = Speller(*parts)
    if not len(speller.kinds):
        return 0
    has_joined = _join_hyphenated(speller, sentence_words)
    count = _list_unknown(speller, slots, suspects) if every_word else _list_odd(speller, size, suspects)
    for word in suspects[:count]:
        has_joined |= _respell_word(speller, word, sentence_words)
    return _drop_joined(speller, text_words, sentence_words) if has_joined else len(speller.kinds)


@python_or_kernel
def respell(scan: Scan, entries: Array, folds: Array, pilots: Array, records: Array, aliases: Any) -> Scan:
    """The scan with known spellings. It takes over the arrays of the one given. See `Aliases.table`."""
    data, text_bytes, hashes, spans, kinds, text_words, sentence_words, text_sentences = scan
    slots, numbers, known, are_usual = aliases
    letters, spelt = np.empty((3, MOST_LETTERS), np.int64), np.empty(4 * MOST_LETTERS + PADDING, np.uint8)
    parts = (
        data,
        hashes,
        spans,
        kinds,
        entries,
        folds,
        pilots,
        records,
        slots,
        numbers,
        known,
        letters,
        spelt,
    )
    room, suspects = np.empty(len(kinds) + LANES, np.uint32), np.empty(len(kinds) + LANES, np.int64)
    count = _respell(parts, text_bytes[-1], are_usual, room, suspects, text_words, sentence_words)
    return Scan(
        data,
        text_bytes,
        hashes[:count],
        spans[:count],
        kinds[:count],
        text_words,
        sentence_words,
        text_sentences,
    )
