"""Group weighted words into what a person would underline: "not worth the money", never a lone "the"."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import extend, find
from keysift.core.kernels.lanes import larger
from keysift.core.kernels.machine import WINDOW, get, lowest_bit, put, set_flags
from keysift.data.text.character_kinds import (
    AFTER_BREAK,
    DASH,
    DIGIT,
    DOT,
    EMOJI,
    IDEOGRAPH,
    KIND,
    MARK,
    UPPER,
)
from keysift.data.text.scanner import Scan
from keysift.data.text.technical_words import TextWords, is_technical
from keysift.data.text.vocabulary import (
    COMMON,
    DEPENDENT,
    FILLER,
    NEGATION,
    SMALL,
    VocabularyTable,
)

STRONG = (
    1 / 2
)  # of the text's strongest word: a common word or a number must reach this to be a keyword by itself
COMPARABLE = 1 / 4  # neighbours join if neither has less than this share of the other's weight
BRIDGE = 1 / 10  # small words between them must carry this share, or no learnt phrase ties the two
MOST_BRIDGED, LONGEST, LONGEST_GAP = 2, 6, 2  # words, words, bytes
PASSED_OVER = FILLER | SMALL


class SpanCandidates(NamedTuple):
    """Ranges of words that do not overlap, in reading order."""

    offsets: Array  # (texts + 1,)
    edges: Array  # candidate j covers the words from edges[j * step] up to edges[j * step + 1]
    weights: Array
    keys: Array  # the hash of the strongest part, so that "toy" is not listed after "fun toy"
    step: int  # 1 if each ends where the next starts, or else 2


class Text(NamedTuple):
    start: int  # its words
    stop: int
    data: Array
    hashes: Array
    spans: Array
    kinds: Array
    weights: Array
    flagged: VocabularyTable
    joins: Array  # see whole_words.py


@inline
def _flags(text: Text, word: int) -> int:
    return int(get(text.flagged.values, find(text.flagged.keys, get(text.hashes, 2 * word))) + 0)


@inline
def _kind(text: Text, word: int) -> int:
    return int(get(text.kinds, word) & KIND)


@inline
def _gap(text: Text, word: int) -> int:
    """The bytes between this word and the one before; many, across a paragraph."""
    between = np.int64(get(text.spans, 2 * word)) - np.int64(get(text.spans, 2 * word - 1))
    return int(between + (get(text.kinds, word) & AFTER_BREAK))


@inline
def _is_technical(text: Text, word: int) -> bool:
    return is_technical(TextWords(text.start, text.stop, text.data, text.spans, text.kinds), word)


@inline
def _is_decimal(text: Text, first: int, last: int) -> bool:
    """Whether these words are only a number such as "22.04", which is more often a version than a rating."""
    return last == first + 2 and _kind(text, first + 1) == DOT and _kind(text, first) == DIGIT


@inline
def _is_glue(text: Text, word: int) -> bool:
    """Whether this is a mark that makes one thing of its neighbours: "well-made", "3/10", "2.5"."""
    if not text.start < word < text.stop - 1 or _gap(text, word) | _gap(text, word + 1):
        return False
    kind, before, after = _kind(text, word), _kind(text, word - 1), _kind(text, word + 1)
    if kind == DASH:
        return before <= DIGIT and after <= DIGIT
    return (kind == MARK or kind == DOT) and before == DIGIT and after == DIGIT  # noqa: SIM109


@inline
def _rating_end(text: Text, word: int) -> int:
    """For the number that opens "8 out of 10", the one that closes it; else `word`."""
    for other in range(word + 1, min(word + MOST_BRIDGED + 2, text.stop)):
        if _kind(text, other) > DIGIT or _gap(text, other) > LONGEST_GAP:
            break
        if _kind(text, other) == DIGIT:
            return other if _flags(text, other - 1) & PASSED_OVER else word
    return word


@inline
def _next_content(text: Text, word: int, direction: int, limit: int) -> int:
    """The nearest word that is no filler, if only a few fillers lie before it; else `word`."""
    for distance in range(1, min(MOST_BRIDGED + 1, (limit - word) * direction) + 1):
        other = word + distance * direction
        if _kind(text, other) > EMOJI or _gap(text, max(other, other - direction)) > LONGEST_GAP:
            break
        if not _flags(text, other) & PASSED_OVER:
            return other
    return word


@inline
def _unit(text: Text, word: int, free: int) -> tuple[int, int]:
    """The words from `free` on that cannot be shown without this one: its compound, and its negation."""
    first = last = word
    if _flags(text, word) & NEGATION:
        last = _next_content(text, word, 1, text.stop - 1)
    if _kind(text, word) == DIGIT:
        last = _rating_end(text, word)
    if _kind(text, word) == IDEOGRAPH:
        while first > free and text.joins[first]:
            first -= 1
        while text.joins[last + 1]:
            last += 1
    while _is_glue(text, first - 1) and first - 2 >= free and last - first < LONGEST:
        first -= 2
    while _is_glue(text, last + 1) and last - first < LONGEST:
        last += 2
    if (_flags(text, max(first - 1, free)) | _flags(text, max(first - 2, free))) & NEGATION:
        before = _next_content(text, first, -1, free)
        first = before if _flags(text, before) & NEGATION else first
    return first, last


@inline
def _bridges(text: Text, last: int, first: int, least: float) -> bool:
    """Whether only fillers with some weight lie between two words."""
    for word in range(last + 1, first):
        if (
            get(text.weights, word) < least
            or not _flags(text, word) & PASSED_OVER
            or _gap(text, word) > LONGEST_GAP
        ):
            return False
    return _gap(text, first) <= LONGEST_GAP


@inline
def _find_seeds(text: Text, faint: float, is_seed: Array, seeds: Array) -> tuple[int, float]:
    """List the words that may start a keyword. Gives their count, and the weight of the strongest."""
    # Positive floats are ordered like their bits, and a maximum of integers is vectorised.
    bits, top = text.weights.view(np.int64), 0
    for word in range(text.start, text.stop):
        top = max(top, get(bits, word) & -np.int64(_kind(text, word) <= EMOJI))
    seeds[0] = top
    strongest, count = seeds.view(np.float64)[0], 0
    for word in range(text.start, text.stop):
        put(is_seed, word, (get(text.weights, word) > faint * strongest) & (_kind(text, word) <= EMOJI))
    for window in range(text.start, text.stop, WINDOW):
        found = set_flags(is_seed, window, text.stop)
        kept = np.uint64(0)
        while found:
            place = lowest_bit(found)
            found &= found - np.uint64(1)
            kept |= np.uint64(_flags(text, window + place) & PASSED_OVER == 0) << np.uint64(place)
        while kept:
            put(seeds, count, window + lowest_bit(kept))
            kept &= kept - np.uint64(1)
            count += 1
    return count, strongest


@inline
def _sum(text: Text, first: int, last: int) -> tuple[float, np.uint64]:
    """The weight and the hash of some words."""
    weight, key = get(text.weights, first), get(text.hashes, 2 * first)
    for word in range(first + 1, last + 1):
        weight, key = weight + get(text.weights, word), extend(key, get(text.hashes, 2 * word))
    return weight, key


@kernel
def _group(
    data: Array,
    hashes: Array,
    spans: Array,
    kinds: Array,
    text_words: Array,
    tables: tuple[Array, Array, Array],  # plain tuples, as numba is slow to take named ones
    weights: Array,
    faint: float,
    is_seed: Array,
    seeds: Array,
    candidates: tuple[Array, Array, Array, Array],
) -> int:
    flagged = VocabularyTable(tables[0], tables[1])
    out = SpanCandidates(candidates[0], candidates[1], candidates[2], candidates[3], 2)
    count = out.offsets[0] = 0
    for number in range(len(text_words) - 1):
        start, stop = text_words[number], text_words[number + 1]
        text = Text(start, stop, data, hashes, spans, kinds, weights, flagged, tables[2])
        seed_count, strongest = _find_seeds(text, faint, is_seed, seeds)
        # The keyword that is growing stands at out[count], and is counted once it is over and has earned it.
        first = last = text.start - 1
        opening = peak = 0.0
        stands = False
        for seed in range(seed_count):
            word = get(seeds, seed)
            if word <= last or _is_technical(text, word):
                continue
            unit_first, unit_last = _unit(text, word, last + 1)
            weight, key = _sum(text, unit_first, unit_last)
            if weight <= 0 or (unit_last > word and _is_technical(text, unit_last)):
                continue
            flags = _flags(text, word)
            is_plain = (flags & (COMMON | NEGATION) != 0) | (_kind(text, word) == DIGIT)
            is_weak = is_plain & (weight < STRONG * strongest)
            unit_stands = (unit_last > unit_first) | (not is_weak) & (flags & DEPENDENT == 0)
            if _is_decimal(text, unit_first, unit_last):
                if unit_first > text.start and _kind(text, unit_first - 1) == UPPER:  # "Ubuntu 22.04"
                    continue
                unit_stands = False
            is_near = unit_first - last <= MOST_BRIDGED + 1
            is_near &= unit_last - first < LONGEST + 2 * (_kind(text, word) == IDEOGRAPH)
            is_comparable = (weight >= COMPARABLE * peak) & (opening >= COMPARABLE * weight)
            if is_near & is_comparable and _bridges(text, last, unit_first, BRIDGE * larger(peak, weight)):
                key = key if weight > peak else get(out.keys, count)
                last, peak, stands = unit_last, larger(peak, weight), stands | unit_stands
                weight, _ = _sum(text, first, last)
            else:
                count += stands
                first, last, opening, peak, stands = unit_first, unit_last, weight, weight, unit_stands
            put(out.edges, 2 * count, first)
            put(out.edges, 2 * count + 1, last + 1)
            put(out.weights, count, weight)
            put(out.keys, count, key)
        count += stands
        out.offsets[number + 1] = count
    return count


@python_or_kernel
def group_words(
    scan: Scan, flagged: VocabularyTable, joins: Array, weights: Array, faint: float
) -> SpanCandidates:
    """Every keyword. None starts on a word with under the share `faint` of the text's strongest."""
    room = len(weights) + 1
    offsets, edges = np.empty(len(scan.text_words), np.int64), np.empty(2 * room, np.int64)
    sums, keys = np.empty(room, np.float64), np.empty(room, np.uint64)
    count = _group(
        scan.data,
        scan.hashes,
        scan.spans,
        scan.kinds,
        scan.text_words,
        (flagged.keys, flagged.values, joins),
        weights,
        faint,
        np.empty(room + WINDOW, np.uint8),
        np.empty(room, np.int64),
        (offsets, edges, sums, keys),
    )
    return SpanCandidates(offsets, edges, sums[:count], keys[:count], 2)
