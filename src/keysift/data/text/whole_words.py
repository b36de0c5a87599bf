"""Join characters into words, in scripts without spaces. This shapes what is shown, never what is predicted.

Japanese is cut where its script changes. The others are cut into the words that training found
(character_bonds.py), so that their bonds add up to the most.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend, find
from keysift.core.kernels.machine import WINDOW, bytes_between, get, lowest_bit, put, set_flags
from keysift.data.text.character_bonds import MOST_IDEOGRAPHS, MOST_LETTERS
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.scanner import Scan
from keysift.data.text.split_words import character_at
from keysift.data.text.vocabulary import Vocabulary, VocabularyTable

LETTER, HAN, HIRAGANA, KATAKANA = range(4)
LONGEST_WORD = 24  # characters; a longer run is cut
LENGTHS = 32  # a power of two above MOST_LETTERS
NEGATION_REACH = 3  # words; the keyword of a negation may end so far on, in the next run
PARTICLES = np.array([*map(ord, "のはをがにとでもへや")])
# Thai and Lao vowels that are written before their consonant, and signs that never start a word.
LEADING, TRAILING = (np.array([*map(ord, signs)]) for signs in ("เแโใไເແໂໃໄ", "ะาำๅๆะະາຳໆ"))


@inline
def _script(point: int) -> int:
    if 0x3041 <= point <= 0x309F:
        return HIRAGANA
    if 0x30A0 <= point <= 0x30FF or 0xFF66 <= point <= 0xFF9F:
        return KATAKANA
    return LETTER if point < 0x2000 else HAN


@inline
def _is_among(points: Array, point: int) -> bool:
    is_found = False
    for other in points:
        is_found |= other == point
    return is_found


@inline
def _join_japanese(points: Array, joins: Array) -> None:
    """A run of one script is a word. Particles stand alone, and a single kanji takes its ending: "遅い"."""
    for at in range(1, len(points)):
        before, here = _script(points[at - 1]), _script(points[at])
        if here != HIRAGANA:
            joins[at] = before == here
        elif before == HIRAGANA:
            opens_run = not joins[at - 1] and at > 1
            joins[at] = (
                not (opens_run and _is_among(PARTICLES, points[at - 1])) and points[at] != PARTICLES[2]
            )
        else:
            joins[at] = before == HAN and not joins[at - 1] and not _is_among(PARTICLES, points[at])


@inline
def _may_cut(points: Array, at: int) -> bool:
    if at == 0 or at == len(points) or _script(points[at]) != LETTER:
        return True
    return not (_is_among(LEADING, points[at - 1]) or _is_among(TRAILING, points[at]))


@inline
def _join_by_bonds(
    points: Array, hashes: Array, keys: Array, bonds: Array, best: Array, joins: Array
) -> None:
    """`best` has, for each end, the greatest sum of bonds up to it * LENGTHS + the length of its last word.

    So one maximum, with no branch to guess, picks the greater sum, and of equal ones the longer word.
    From the third on, it comes filled with zeros.
    """
    count = len(points)
    put(best, 0, 0)
    put(best, 1, 0)
    so_far = 0
    for start in range(count):
        reached = max(get(best, start), so_far)
        put(best, start, reached)
        so_far = reached & -LENGTHS
        longest = MOST_LETTERS if _script(get(points, start)) == LETTER else MOST_IDEOGRAPHS
        key = get(hashes, 2 * start)
        for end in range(start + 2, min(start + longest * _may_cut(points, start), count) + 1):
            key = extend(key, get(hashes, 2 * end - 2))
            bond = np.int64(get(bonds, find(keys, key)))
            if _script(get(points, min(end, count - 1))) != LETTER or (bond and _may_cut(points, end)):
                put(best, end, max(get(best, end), (so_far + bond * LENGTHS + end - start) * (bond > 0)))
    put(best, count, max(get(best, count), so_far))
    first, was_left_over = count, False  # of the word that holds `at`, going backwards
    for at in range(count - 1, -1, -1):
        ends_word, length = at < first, max(get(best, at + 1) & LENGTHS - 1, 1)
        first = at + 1 - length if ends_word else first
        joins[at] = at > first
        is_left_over = _script(get(points, at)) == LETTER and ends_word and length == 1
        if is_left_over and was_left_over:  # letters between known words are an unknown word
            joins[at + 1] = True
        was_left_over = is_left_over


@inline
def _next_flagged(flags: Array, word: int, stop: int, value: int) -> int:
    """The first from `word` on whose flag has this value, or else `stop`."""
    for window in range(word, stop, WINDOW):
        found = bytes_between(flags, window, value, value)
        if found:
            return int(min(window + lowest_bit(found), stop))
    return stop


@inline
def _is_character(kinds: Array, word: int) -> bool:
    return bool(get(kinds, word) & KIND == IDEOGRAPH)


@inline
def _mark_heavy(weights: Array, kinds: Array, start: int, stop: int, faint: float, is_heavy: Array) -> None:
    """The characters with over the share `faint` of the heaviest."""
    # Positive floats are ordered like their bits, and a maximum of integers is vectorised.
    bits, top = weights.view(np.int64), 0
    for word in range(start, stop):
        top = max(top, get(bits, word) & -np.int64(_is_character(kinds, word)))
    least = faint * np.int64(top).view(np.float64)
    for word in range(start, stop):
        put(is_heavy, word, (get(weights, word) > least) & _is_character(kinds, word))


@kernel
def _find_joins(
    data: Array,
    hashes: Array,
    spans: Array,
    kinds: Array,
    text_words: Array,
    keys: Array,
    bonds: Array,
    weights: Array,
    faint: float,
    points: Array,
    best: Array,
    flags: Array,  # (3, words + WINDOW) scratch
    joins: Array,
) -> None:
    is_character, goes_on, is_heavy = flags[0], flags[1], flags[2]
    for text in range(len(text_words) - 1):
        start, stop = text_words[text], text_words[text + 1]
        kana = characters = 0
        for word in range(start, stop + 1):
            put(joins.view(np.uint8), word, 0)
        for word in range(start, stop):
            put(is_character, word, _is_character(kinds, word))
        for window in range(start, stop, WINDOW):
            found = set_flags(is_character, window, stop)
            while found:
                word = window + lowest_bit(found)
                found &= found - np.uint64(1)
                at, after = np.int64(get(spans, 2 * word)), np.int64(get(spans, 2 * word + 1))
                point, _ = character_at(data, int(at), int(after))
                put(points, word, point)
                kana, characters = kana + (_script(point) >= HIRAGANA), characters + 1
        if not characters:
            continue
        for word in range(start + 1, stop):
            touches = get(spans, 2 * word) == get(spans, 2 * word - 1)
            put(goes_on, word, touches & _is_character(kinds, word) & _is_character(kinds, word - 1))
            put(best, word + 1, 0)
        if len(weights):
            _mark_heavy(weights, kinds, start, stop, faint, is_heavy)
        end = start
        while end < stop:
            second = _next_flagged(goes_on, end + 1, stop, 1)
            if second == stop:
                break
            first, end = second - 1, _next_flagged(goes_on, second, stop, 0)
            if len(weights) and _next_flagged(is_heavy, max(first - NEGATION_REACH, start), end, 1) == end:
                continue
            if 10 * kana >= characters and _script(points[first]) != LETTER:
                _join_japanese(points[first:end], joins[first:end])
            else:
                run = slice(first, end)
                _join_by_bonds(points[run], hashes[run], keys, bonds, best[first : end + 1], joins[run])
            length = 0
            for word in range(first, end if end - first > LONGEST_WORD else first):
                length = length + 1 if joins[word] and length < LONGEST_WORD else 1
                joins[word] = length > 1


@python_or_kernel
def joins_with(scan: Scan, bonds: VocabularyTable, weights: Array, faint: float) -> Array:
    room = len(scan.kinds) + 1
    points, best, joins = np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room, np.bool_)
    _find_joins(
        scan.data, scan.hashes, scan.spans, scan.kinds, scan.text_words, bonds.keys, bonds.values,
        weights, faint, points, best, np.empty((3, room + WINDOW), np.uint8), joins,
    )  # fmt: skip
    return joins


def find_joins(scan: Scan, vocabulary: Vocabulary, weights: Array | None = None, faint: float = 0.0) -> Array:
    """(words + 1,) whether a reader would take each character and the one before as one word.

    With `weights`, a run is left unjoined if none of its characters has over the share `faint` of the text's
    heaviest. No keyword starts there, and that is half of a text.
    """
    if IDEOGRAPH not in (scan.kinds & KIND).tobytes():  # spares most users a second of compiling
        return np.zeros(len(scan.kinds) + 1, np.bool_)
    return joins_with(scan, vocabulary.bonds, np.empty(0) if weights is None else weights, faint)
