"""From phrase ids to logits: add up each sentence's evidence, attend, and pool.

    logit = temperature * sum(gate * evidence) / (sum(gate**2 * square) + 1) ** gamma + base

Training runs the same kernels on its held-out texts, so what it measures is what is shipped.
A sentence's `square` is the squared norm of its scaled phrases.
"""

import math
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.lanes import (
    LANES,
    dealt,
    get_float16,
    lane,
    larger,
    load,
    load_float16,
    load_records,
    magnitude,
    padded,
    root,
    smaller,
    splat,
    store,
    total,
    widen,
)
from keysift.core.kernels.machine import get, keep_rolled, prefetch, put
from keysift.methods.sift.phrases import RECORD

CUES = 13
HIDDEN = 2 * LANES
# The attention network is one (NETWORK_ROWS, HIDDEN) array: a row for each cue, then these.
HIDDEN_BIAS, OUTPUT, OUTPUT_BIAS, NETWORK_ROWS = CUES, CUES + 1, CUES + 2, CUES + 3
STRENGTH, LEAD, TOP_PHRASES = 0, 1, 2  # the last of these is three cues
LENGTH, DENSITY, PLACE, NEAR_START, NEAR_END, BEFORE, AFTER, MEAN_SALIENCE = range(5, CUES)
# Fields of a phrase's record. VALUE is its weight if there is one column, else its largest less its mean.
SQUARED_SCALE, VALUE, SALIENCE = 1, 2, 3
# With several columns, the weights follow as float16. Where they do not fit, these two say where they are.
FIRST_CELL, LAST_CELL = RECORD, RECORD + 1
F = np.float32
ONES_THEN_ZEROS = np.repeat(np.array([1, 0], F), LANES)
RECIPROCALS = 1 / np.arange(256, dtype=F).clip(1)
CELLS_IN_LINE = 32
AHEAD, CELLS_AHEAD = 16, 160  # phrases whose weights are on their way from memory, and how many of each


@inline
def _gate(cues: Array, network: Array, hidden: Array) -> float:
    output = splat(F(0))
    for unit in range(0, HIDDEN, LANES):
        drive = load(network, HIDDEN_BIAS * HIDDEN + unit)
        for cue in range(CUES):
            drive += load(network, cue * HIDDEN + unit) * cues[cue]
        active = drive / root(drive * drive + F(1))  # shaped like tanh, and two instructions
        store(hidden, unit, active)
        output += active * load(network, OUTPUT * HIDDEN + unit)
    return float(F(2) / (F(1) + np.exp(-(total(output) + network[OUTPUT_BIAS, 0]))))


@kernel
def attend(cues: Array, network: Array, hidden: Array, gates: Array) -> None:
    """Each sentence's gate, and the hidden layer behind it."""
    for sentence in range(len(cues)):
        gates[sentence] = _gate(cues[sentence], network, hidden[sentence])


@inline
def _share(ids: Array, counts: Array, shares: Array) -> bool:
    """A phrase that a text has n times gives 1/n to each place. False if a count did not fit its type."""
    fits = True
    for place in range(ids.size):
        keep_rolled()
        phrase = get(ids, place)
        put(counts, phrase, get(counts, phrase) + 1)
        fits &= get(counts, phrase) != 0
    for place in range(ids.size):
        keep_rolled()
        count = get(counts, get(ids, place))
        put(shares, place, get(RECIPROCALS, count) if count < len(RECIPROCALS) else F(1) / F(count))
    for place in range(ids.size):
        keep_rolled()
        put(counts, get(ids, place), 0)
    return fits


@inline
def _top_three(first: Any, second: Any, third: Any, new: Any) -> tuple[Any, Any, Any]:
    return larger(first, new), larger(second, smaller(first, new)), larger(third, smaller(second, new))


@inline
def _add_phrases(
    ids: Array, start: int, stop: int, shares: Array, records: Array, cues: Array
) -> tuple[float, float]:
    """A sentence's squared norm and summed VALUE."""
    squares = values = splat(0.0)
    saliences = first = second = third = splat(F(0))
    for place in range(start, stop, LANES):
        keep_rolled()
        fields = load_records(records, ids, place, stop - 1)
        inside = load(ONES_THEN_ZEROS, max(place + LANES - stop, 0))
        share = load(shares, place) * inside
        squares += widen(share * fields[SQUARED_SCALE])
        values += widen(share * fields[VALUE])
        saliences += fields[SALIENCE] * inside
        first, second, third = _top_three(first, second, third, magnitude(fields[VALUE]) * inside)
    for _ in range(3):
        (first, firsts), (second, seconds), (third, thirds) = dealt(first), dealt(second), dealt(third)
        for others in (firsts, seconds, thirds):
            first, second, third = _top_three(first, second, third, others)
    for rank, top in enumerate((first, second, third)):
        put(cues, TOP_PHRASES + rank, lane(top, 0))
    put(cues, MEAN_SALIENCE, total(saliences))
    return total(squares), total(values)


@inline
def _cells_of(records: Array, phrase: int, width: int) -> tuple[int, int]:
    """Where a phrase's weights are among the cells: `width` of them, or fewer cells of (label, weight)."""
    record = phrase * records.shape[1]
    if 2 * (records.shape[1] - RECORD) >= width:
        return 2 * (record + RECORD), 2 * (record + RECORD) + width
    first, last = F(get(records, record + FIRST_CELL)), F(get(records, record + LAST_CELL))
    return int(np.int64(first.view(np.uint32))), int(np.int64(last.view(np.uint32)))


@inline
def weight_for(label: int, phrase: int, records: Array, cells: Array, columns: int) -> float:
    """A phrase's weight for one of several columns."""
    width = padded(columns)
    first, last = _cells_of(records, phrase, width)
    if last - first == width:
        return float(get_float16(cells, first + label))
    while first < last:
        middle = first + (last - first) // 4 * 2
        if get(cells, middle) == label:
            return float(get_float16(cells, middle + 1))
        first, last = (middle + 2, last) if get(cells, middle) < label else (first, middle)
    return 0.0


@inline
def _add_weights(
    ids: Array, start: int, stop: int, shares: Array, records: Array, cells: Array, evidence: Array
) -> None:
    """Whole rows wait until there are four, which then share one pass over the evidence."""
    width = len(evidence) - 1
    for block in range(0, width, LANES):
        keep_rolled()
        store(evidence, block, splat(0.0))
    waiting, rows, factors = 0, (start, start, start, start), (F(0), F(0), F(0), F(0))
    for place in range(start, stop):
        coming, _ = _cells_of(records, get(ids, min(place + AHEAD, len(ids) - 1)), width)
        for cell in range(coming, coming + min(width, CELLS_AHEAD), CELLS_IN_LINE):
            keep_rolled()
            prefetch(cells, cell)
        (first, last), share = _cells_of(records, get(ids, place), width), get(shares, place)
        if last - first != width:
            for pair in range(first, last, 2):
                keep_rolled()
                label = get(cells, pair)
                put(evidence, label, get(evidence, label) + share * get_float16(cells, pair + 1))
        elif waiting:
            rows, factors = (first, rows[0], rows[1], rows[2]), (share, factors[0], factors[1], factors[2])
            waiting += 1
        else:
            waiting, rows, factors = 1, (first, first, first, first), (share, F(0), F(0), F(0))
        if waiting == len(rows) or (waiting and place == stop - 1):
            for block in range(0, width, LANES):
                keep_rolled()
                sums = load_float16(cells, rows[0] + block) * factors[0]
                sums += load_float16(cells, rows[1] + block) * factors[1]
                sums += load_float16(cells, rows[2] + block) * factors[2]
                sums += load_float16(cells, rows[3] + block) * factors[3]
                store(evidence, block, load(evidence, block) + widen(sums))
            waiting = 0


@inline
def _add_few_weights(
    ids: Array, start: int, stop: int, shares: Array, records: Array, cells: Array, evidence: Array
) -> None:
    """With at most LANES columns, every record holds its row, and the evidence stays in a register."""
    sums = splat(0.0)
    for first in range(start, stop, 4):
        keep_rolled()
        four = splat(F(0))
        for step in range(3, -1, -1):
            place = min(first + step, stop - 1)
            row = 2 * (get(ids, place) * records.shape[1] + RECORD)
            share = get(shares, place) * get(ONES_THEN_ZEROS, LANES + first + step - place - 1)
            four += load_float16(cells, row) * share
        sums += widen(four)
    store(evidence, 0, sums)


@inline
def _margins(evidence: Array, columns: int) -> tuple[float, float]:
    """How far the best label is above the mean, and above the runner-up."""
    best = second = -np.inf
    whole = 0.0
    in_lanes = columns // LANES * LANES if columns >= 4 * LANES else 0
    if in_lanes:
        bests, seconds, sums = splat(best), splat(second), splat(whole)
        for block in range(0, in_lanes, LANES):
            keep_rolled()
            eight = load(evidence, block)
            sums += eight
            seconds = larger(seconds, smaller(bests, eight))
            bests = larger(bests, eight)
        whole = total(sums)
        for number in range(LANES):
            second = larger(larger(second, lane(seconds, number)), smaller(best, lane(bests, number)))
            best = larger(best, lane(bests, number))
    for label in range(in_lanes, columns):
        keep_rolled()
        value = get(evidence, label)
        whole += value
        second = larger(second, smaller(best, value))
        best = larger(best, value)
    return best - whole / columns, best - second


@kernel
def score(
    ids: Array,  # the first four are PhraseIds
    sentence_entries: Array,
    sentence_words: Array,
    text_sentences: Array,
    records: Array,  # these two are Weights
    cells: Array,
    network: Array,  # these three are Attention
    pooling: Array,  # temperature, gamma, the most sentences that attention has learnt on, a typical strength
    base: Array,  # (columns,)
    counts: Array,  # (phrases,) zeros, and left so
    cues: Array,  # (kept, CUES + HIDDEN) `kept` is 2, or every sentence
    evidence: Array,  # (kept, width + 1) the squared norm comes last
    shares: Array,  # out (entries + LANES,)
    gates: Array,  # out (sentences + texts,) then each text's factor
    importances: Array,  # out (sentences,) how strongly each speaks for any label, its gate included
    logits: Array,  # out (texts, labels)
) -> None:
    columns, square_column, sentences = len(base), evidence.shape[1] - 1, len(sentence_words) - 1
    ring = 1 if len(cues) < sentences else -1  # a mask: two rows take turns, or each sentence has one
    for text in range(len(text_sentences) - 1):
        first, last = text_sentences[text], text_sentences[text + 1]
        start, stop = sentence_entries[first], sentence_entries[last]
        if not _share(
            ids[start:stop], counts.view(np.uint8), shares[start:stop]
        ):  # bytes miss the cache less
            _share(ids[start:stop], counts, shares[start:stop])
        store(shares, stop, splat(F(0)))  # the last eight reach past the text
        pooled, pooled_square = logits[text, logits.shape[1] - columns :], 0.0
        for label in range(columns):
            put(pooled, label, 0)
        # A gate needs the next sentence's strength, so pooling runs one sentence behind.
        strength = 0.0
        for sentence in range(first, last + 1):
            previous_strength, strength = strength, 0.0
            if sentence < last:
                start, stop = sentence_entries[sentence], sentence_entries[sentence + 1]
                length = 1 + sentence_words[sentence + 1] - sentence_words[sentence]
                its_cues, row = cues[sentence & ring], evidence[sentence & ring]
                square, value = _add_phrases(ids, start, stop, shares, records, its_cues)
                if columns == 1:
                    row[0], strength, lead = value, abs(value), abs(value)
                else:
                    if columns <= LANES:
                        _add_few_weights(ids, start, stop, shares, records, cells, row)
                    else:
                        _add_weights(ids, start, stop, shares, records, cells, row)
                    strength, lead = _margins(row, columns)
                row[square_column], importances[sentence] = square, strength
                strength /= math.sqrt(square + 1)
                its_cues[STRENGTH], its_cues[LEAD] = strength, lead / math.sqrt(square + 1)
                its_cues[LENGTH], its_cues[DENSITY] = math.sqrt(math.sqrt(F(length))), square / length
                its_cues[PLACE] = (sentence - first + 0.5) / (last - first)
                its_cues[NEAR_START], its_cues[NEAR_END] = 1 / (1 + sentence - first), 1 / (last - sentence)
                its_cues[MEAN_SALIENCE] /= length + 4  # so that a word or two cannot decide
                its_cues[BEFORE] = previous_strength
            if sentence > first:
                its_cues, row = cues[sentence - 1 & ring], evidence[sentence - 1 & ring]
                its_cues[AFTER] = strength
                if last - first > pooling[2]:  # attention has never seen such a text: trust strong sentences
                    gate = (previous_strength / pooling[3]) ** 2
                else:
                    gate = _gate(its_cues, network, its_cues[CUES:])
                gates[sentence - 1] = gate
                importances[sentence - 1] *= gate
                pooled_square += gate * gate * row[square_column]
                for label in range(columns):
                    put(pooled, label, get(pooled, label) + gate * get(row, label))
        factor = pooling[0] / (pooled_square + 1) ** pooling[1]
        gates[sentences + text] = factor
        for label in range(columns):
            put(pooled, label, factor * get(pooled, label) + get(base, label))
        if logits.shape[1] > columns:  # two labels share one column
            logits[text, 0] = -logits[text, 1]
