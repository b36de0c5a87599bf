"""Pick each text's key sentences and keywords. A pick is a range of words, with a weight."""

from typing import Literal, NamedTuple

import numpy as np

from keysift.arrays import Array, owners, take_rows
from keysift.kernels import kernel, step
from keysift.kernels.lanes import larger
from keysift.method import Evidence
from keysift.text.kinds import DASH, DIGIT, DOT, EMOJI, IDEOGRAPH, KIND, MARK
from keysift.text.scanner import Scan
from keysift.text.vocabulary import COMMON, FILLER, NEGATION

Count = int | Literal["all"]

MOST_KEY_SENTENCES = 5
FAINT = 1 / 16  # of the text's strongest word: below that no keyword starts
STRONG = 1 / 2  # of the same: a common word must reach this to be a keyword by itself
COMPARABLE = 1 / 4  # neighbours join if neither has less than this share of the other's weight
BRIDGE = 1 / 10  # small words between them must carry this share, or no learnt phrase ties the two
MOST_BRIDGED, LONGEST_KEYWORD, LONGEST_GAP = 2, 6, 2  # words, words, bytes


class Picks(NamedTuple):
    offsets: Array  # (texts + 1,)
    words: Array  # (picks, 2) the first and the last word
    weights: Array  # (picks,) falling, within a text


class Sentence(NamedTuple):
    spans: Array
    kinds: Array
    flags: Array
    weights: Array


@step
def _insert(picks: Picks, start: int, slot: int, first: int, last: int, weight: float) -> None:
    """Overwrite `slot`, then move up to keep the order. Ties stay in reading order."""
    while slot > start and picks.weights[slot - 1] < weight:
        picks.words[slot, 0], picks.words[slot, 1] = picks.words[slot - 1, 0], picks.words[slot - 1, 1]
        picks.weights[slot] = picks.weights[slot - 1]
        slot -= 1
    picks.words[slot, 0], picks.words[slot, 1], picks.weights[slot] = first, last, weight


@kernel
def _key_sentences(
    sentence_words: Array,
    text_sentences: Array,
    wanted: Array,
    weights: Array,
    most: int,
    enough: float,
    picks: Picks,
) -> None:
    end = 0
    for text in range(len(wanted)):
        start, whole = end, 0.0
        for sentence in range(text_sentences[text], text_sentences[text + 1] if wanted[text] else 0):
            weight = weights[sentence]
            whole += larger(weight, 0.0)
            if weight > (0.0 if end - start < most else picks.weights[end - 1]):
                end += end - start < most
                _insert(
                    picks, start, end - 1, sentence_words[sentence], sentence_words[sentence + 1] - 1, weight
                )
        carried, needed = 0.0, start
        while needed < end and carried < enough * whole:
            carried += picks.weights[needed]
            needed += 1
        end = picks.offsets[text + 1] = needed


@step
def _is_content(sentence: Sentence, word: int) -> bool:
    return bool(sentence.kinds[word] & KIND <= EMOJI and not sentence.flags[word] & FILLER)


@step
def _gap(sentence: Sentence, word: int) -> int:
    """The bytes between this word and the one before."""
    return int(np.int64(sentence.spans[word, 0]) - np.int64(sentence.spans[word - 1, 1]))


@step
def _is_glue(sentence: Sentence, word: int) -> bool:
    """Whether this mark makes one thing of its neighbours: "well-made", "3/10", "2.5"."""
    if not 0 < word < len(sentence.kinds) - 1:
        return False
    kind, before, after = (
        sentence.kinds[word] & KIND,
        sentence.kinds[word - 1] & KIND,
        sentence.kinds[word + 1] & KIND,
    )
    fits = (kind == DASH and before <= DIGIT and after <= DIGIT) or (
        kind in (MARK, DOT) and before == after == DIGIT
    )
    return bool(fits) and _gap(sentence, word) == 0 and _gap(sentence, word + 1) == 0


@step
def _unit(sentence: Sentence, word: int, free: int) -> tuple[int, int]:
    """The words that cannot be shown without this one, from `free` on: a compound, and its negation."""
    first = last = word
    if sentence.flags[word] & NEGATION:
        for ahead in range(word + 1, min(word + 2 + MOST_BRIDGED, len(sentence.kinds))):
            if sentence.kinds[ahead] & KIND > EMOJI or _gap(sentence, ahead) > LONGEST_GAP:
                break
            if _is_content(sentence, ahead):
                last = ahead
                break
    while first - 2 >= free and last - first < LONGEST_KEYWORD and _is_glue(sentence, first - 1):
        first -= 2
    while last - first < LONGEST_KEYWORD and _is_glue(sentence, last + 1):
        last += 2
    for back in range(first - 1, max(first - 1 - MOST_BRIDGED, free - 1), -1):
        if sentence.kinds[back] & KIND > EMOJI or _gap(sentence, back + 1) > LONGEST_GAP:
            break
        if _is_content(sentence, back):
            return back if sentence.flags[back] & NEGATION else first, last
    return first, last


@step
def _bridges(sentence: Sentence, last: int, first: int, least: float) -> bool:
    """Whether only a few small words, each with some weight, lie between `last` and `first`."""
    if first - last - 1 > MOST_BRIDGED or _gap(sentence, first) > LONGEST_GAP:
        return False
    for word in range(last + 1, first):
        if (
            not sentence.flags[word] & FILLER
            or sentence.weights[word] < least
            or _gap(sentence, word) > LONGEST_GAP
        ):
            return False
    return True


@step
def _weight(sentence: Sentence, first: int, last: int) -> float:
    weight = 0.0
    for word in range(first, last + 1):
        weight += sentence.weights[word]
    return weight


@step
def _offer(
    hashes: Array, picks: Picks, start: int, end: int, most: int, first: int, last: int, weight: float
) -> int:
    """Keep a keyword if it is among the strongest, and only at its strongest place. Gives the new end."""
    if weight <= (0.0 if end - start < most else picks.weights[end - 1]):
        return end
    for slot in range(start, end):
        other = picks.words[slot, 0]
        same = picks.words[slot, 1] - other == last - first
        for word in range(last - first + 1 if same else 0):
            same &= hashes[other + word, 0] == hashes[first + word, 0]
        if same:
            if weight > picks.weights[slot]:
                _insert(picks, start, slot, first, last, weight)
            return end
    end += end - start < most
    _insert(picks, start, end - 1, first, last, weight)
    return end


@kernel
def _keywords(
    scan: Scan, flags: Array, wanted: Array, weights: Array, most: int, seeds: Array, picks: Picks
) -> None:
    end = 0
    for text in range(len(wanted)):
        start, base = end, scan.text_words[text]
        stop = scan.text_words[text + 1] if wanted[text] else base
        own_weights, own_kinds, own_flags = weights[base:stop], scan.kinds[base:stop], flags[base:stop]
        strongest, count = 0.0, 0
        for word in range(len(own_weights)):
            is_content = (own_kinds[word] & KIND <= EMOJI) & (own_flags[word] & FILLER == 0)
            strongest = larger(strongest, own_weights[word] * is_content)
        for word in range(len(own_weights)):
            is_content = (own_kinds[word] & KIND <= EMOJI) & (own_flags[word] & FILLER == 0)
            seeds[np.uint64(count)] = base + word
            count += is_content & (own_weights[word] > FAINT * strongest)
        seed, number = 0, scan.text_sentences[text]
        while seed < count:
            while scan.sentence_words[number + 1] <= seeds[seed]:
                number += 1
            base, stop = scan.sentence_words[number], scan.sentence_words[number + 1]
            sentence = Sentence(
                scan.spans[base:stop], scan.kinds[base:stop], flags[base:stop], weights[base:stop]
            )
            first, last, opening, peak, stands = 0, -1, 0.0, 0.0, False
            while True:
                is_over = seed == count or seeds[seed] >= stop
                unit_first, unit_last, weight, unit_stands = 0, 0, 0.0, False
                if not is_over:
                    word = seeds[seed] - base
                    seed += 1
                    if word <= last:
                        continue
                    unit_first, unit_last = _unit(sentence, word, last + 1)
                    weight = _weight(sentence, unit_first, unit_last)
                    if weight <= 0:
                        continue
                    is_plain = unit_first == unit_last and sentence.flags[word] & (COMMON | NEGATION)
                    unit_stands = not is_plain or weight >= STRONG * strongest
                    longest = LONGEST_KEYWORD + 2 * (sentence.kinds[word] & KIND == IDEOGRAPH)
                    if (
                        last >= 0
                        and unit_last - first < longest
                        and weight >= COMPARABLE * peak
                        and opening >= COMPARABLE * weight
                        and _bridges(sentence, last, unit_first, BRIDGE * larger(peak, weight))
                    ):
                        last, peak, stands = unit_last, larger(peak, weight), stands | unit_stands
                        continue
                if stands:
                    total = _weight(sentence, first, last)
                    end = _offer(scan.hashes, picks, start, end, most, base + first, base + last, total)
                if is_over:
                    break
                first, last, opening, peak, stands = unit_first, unit_last, weight, weight, unit_stands
        picks.offsets[text + 1] = end


def _room(texts: int, picks: int) -> Picks:
    return Picks(np.zeros(texts + 1, np.int64), np.empty((picks, 2), np.int64), np.empty(picks))


def _used(picks: Picks) -> Picks:
    return Picks(picks.offsets, picks.words[: picks.offsets[-1]], picks.weights[: picks.offsets[-1]].copy())


def _everything(offsets: Array, wanted: Array, edges: Array, weights: Array) -> Picks:
    """Item j covers the words from edges[j] up to edges[j + 1]."""
    items = take_rows(offsets, np.flatnonzero(wanted))[0]
    taken = np.append(0, np.cumsum(np.diff(offsets) * wanted))
    items = items[np.lexsort((-weights[items], owners(taken)))]
    return Picks(taken, np.column_stack([edges[items], edges[items + 1] - 1]), weights[items])


def pick_sentences(scan: Scan, evidence: Evidence, wanted: Array, count: Count | None) -> Picks:
    """With no `count`, the fewest that carry half of the weight for the label."""
    if count == "all":
        return _everything(scan.text_sentences, wanted, scan.sentence_words, evidence.sentences)
    most = min(MOST_KEY_SENTENCES if count is None else count, len(evidence.sentences))
    picks = _room(len(wanted), min(most * len(wanted), len(evidence.sentences)))
    if most:
        enough = 0.5 if count is None else 2.0
        _key_sentences(
            scan.sentence_words, scan.text_sentences, wanted, evidence.sentences, most, enough, picks
        )
    return _used(picks)


def pick_keywords(scan: Scan, flags: Array, evidence: Evidence, wanted: Array, count: Count) -> Picks:
    """How words are grouped does not depend on `count`, so the top two are the first of the top five."""
    words = len(evidence.words)
    if count == "all":
        return _everything(scan.text_words, wanted, np.arange(words + 1), evidence.words)
    most = min(count, words)
    picks = _room(len(wanted), min(most * len(wanted), words))
    if most:
        _keywords(scan, flags, wanted, evidence.words, most, np.empty(words + 1, np.int64), picks)
    return _used(picks)
