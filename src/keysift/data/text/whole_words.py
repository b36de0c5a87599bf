"""Join characters into words, in scripts without spaces. This shapes what is shown, never what is predicted.

Japanese is cut where its script changes. The others are cut into the words that training found
(character_bonds.py), so that their bonds add up to the most.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend, find
from keysift.core.kernels.lanes import larger
from keysift.core.kernels.machine import get, put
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
    """
    count = len(points)
    for end in range(count + 1):
        put(best, end, 0)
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
def _heaviest(weights: Array, kinds: Array, start: int, stop: int) -> float:
    """Of the characters among some words."""
    heaviest = 0.0
    for word in range(start, stop):
        heaviest = larger(heaviest, get(weights, word) * (get(kinds, word) & KIND == IDEOGRAPH))
    return heaviest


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
    joins: Array,
) -> None:
    for text in range(len(text_words) - 1):
        start, stop = text_words[text], text_words[text + 1]
        is_unspaced, kana, characters = False, 0, 0
        for word in range(start, stop + 1):
            put(joins.view(np.uint8), word, 0)
        for word in range(start, stop):
            is_unspaced |= get(kinds, word) & KIND == IDEOGRAPH
        if not is_unspaced:
            continue
        for word in range(start, stop):
            points[word] = 0
            if kinds[word] & KIND == IDEOGRAPH:
                points[word], _ = character_at(
                    data, int(np.int64(spans[word, 0])), int(np.int64(spans[word, 1]))
                )
                kana, characters = kana + (_script(points[word]) >= HIRAGANA), characters + 1
        first, least = start, faint * _heaviest(weights, kinds, start, min(stop, len(weights)))
        while first < stop:
            end = first + 1
            while end < stop and points[first] and points[end] and spans[end, 0] == spans[end - 1, 1]:
                end += 1
            near = max(first - NEGATION_REACH, start)
            if end == first + 1 or (len(weights) and _heaviest(weights, kinds, near, end) <= least):
                first = end
                continue
            if 10 * kana >= characters and _script(points[first]) != LETTER:
                _join_japanese(points[first:end], joins[first:end])
            else:
                _join_by_bonds(points[first:end], hashes[first:end], keys, bonds, best, joins[first:end])
            length = 0
            for word in range(first, end if end - first > LONGEST_WORD else first):
                length = length + 1 if joins[word] and length < LONGEST_WORD else 1
                joins[word] = length > 1
            first = end


@python_or_kernel
def joins_with(scan: Scan, bonds: VocabularyTable, weights: Array, faint: float) -> Array:
    room = len(scan.kinds) + 1
    points, best, joins = np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room, np.bool_)
    _find_joins(
        scan.data, scan.hashes, scan.spans, scan.kinds, scan.text_words, bonds.keys, bonds.values,
        weights, faint, points, best, joins,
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
