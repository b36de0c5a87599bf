"""From phrase ids to logits: add up each sentence's evidence, attend, and pool.

    logit = temperature * sum(gate * evidence) / (sum(gate**2 * square) + 1) ** gamma + base

Training runs the same kernels on its held-out texts, so what it measures is what is shipped.
A sentence's `square` is the squared norm of its scaled phrases.
"""

import math

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.lanes import LANES, lane, larger, load, root, smaller, splat, store, total, widen
from keysift.core.kernels.machine import get, prefetch, put
from keysift.methods.sift.phrases import RECORD

CUES = 13
HIDDEN = 2 * LANES
# The attention network is one (NETWORK_ROWS, HIDDEN) array: a row for each cue, then these.
HIDDEN_BIAS, OUTPUT, OUTPUT_BIAS, NETWORK_ROWS = CUES, CUES + 1, CUES + 2, CUES + 3
STRENGTH, LEAD, TOP_PHRASES = 0, 1, 2  # the last of these is three cues
LENGTH, DENSITY, PLACE, NEAR_START, NEAR_END, BEFORE, AFTER, MEAN_SALIENCE = range(5, CUES)
# Fields of a phrase's record. VALUE is its weight if there is one column, else its largest less its mean.
SQUARED_SCALE, VALUE, SALIENCE = 1, 2, 3
F = np.float32
FLOATS_IN_LINE = 16
AHEAD = 24  # phrases whose weights are on their way from memory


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
def _share(ids: Array, counts: Array, shares: Array) -> None:
    """A phrase that a text has n times gives 1/n to each place."""
    for place in range(ids.size):
        put(counts, get(ids, place), get(counts, get(ids, place)) + 1)
    for place in range(ids.size):
        put(shares, place, np.int32(get(counts, get(ids, place))))
    for place in range(ids.size):
        put(counts, get(ids, place), 0)
    for place in range(ids.size):
        put(shares, place, F(1) / get(shares, place))


@inline
def _add_phrases(ids: Array, shares: Array, records: Array, cues: Array) -> tuple[float, float]:
    """A sentence's squared norm and summed VALUE."""
    square = value = 0.0
    salience = F(0)
    first = second = third = F(0)
    for place in range(len(ids)):
        record, share = get(ids, place) * RECORD, get(shares, place)
        square += share * get(records, record + SQUARED_SCALE)
        value += share * get(records, record + VALUE)
        salience += get(records, record + SALIENCE)
        peak = abs(get(records, record + VALUE))
        third = larger(third, smaller(second, peak))
        second = larger(second, smaller(first, peak))
        first = larger(first, peak)
    cues[TOP_PHRASES], cues[TOP_PHRASES + 1], cues[TOP_PHRASES + 2] = first, second, third
    cues[MEAN_SALIENCE] = salience
    return square, value


@inline
def _add_rows(ids: Array, start: int, stop: int, shares: Array, dense: Array, evidence: Array) -> None:
    width = dense.shape[1]
    for place in range(start + AHEAD, min(stop + AHEAD, len(ids))):
        for cell in range(0, width + LANES, FLOATS_IN_LINE):
            prefetch(dense, get(ids, place) * width + min(cell, width - 1))
    for block in range(0, width, LANES):
        sums = splat(0.0)
        for place in range(start, stop):
            sums += widen(load(dense, get(ids, place) * width + block) * get(shares, place))
        store(evidence, block, sums)


@inline
def _add_pairs(
    ids: Array, shares: Array, starts: Array, labels: Array, weights: Array, columns: int, evidence: Array
) -> None:
    for label in range(columns):
        put(evidence, label, 0)
    for place in range(len(ids)):
        phrase, share = get(ids, place), get(shares, place)
        first, last = starts[phrase], starts[phrase + 1]
        if last - first == columns:  # every label, in order: this loop is vectorised
            for label in range(columns):
                put(evidence, label, get(evidence, label) + share * get(weights, first + label))
        else:
            for pair in range(first, last):
                label = get(labels, pair)
                put(evidence, label, get(evidence, label) + share * get(weights, pair))


@inline
def _margins(evidence: Array, columns: int) -> tuple[float, float]:
    """How far the best label is above the mean, and above the runner-up."""
    best = second = -np.inf
    whole = 0.0
    in_lanes = columns // LANES * LANES if columns >= 4 * LANES else 0
    if in_lanes:
        bests, seconds, sums = splat(best), splat(second), splat(whole)
        for block in range(0, in_lanes, LANES):
            eight = load(evidence, block)
            sums += eight
            seconds = larger(seconds, smaller(bests, eight))
            bests = larger(bests, eight)
        whole = total(sums)
        for number in range(LANES):
            second = larger(larger(second, lane(seconds, number)), smaller(best, lane(bests, number)))
            best = larger(best, lane(bests, number))
    for label in range(in_lanes, columns):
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
    records: Array,  # these five are Weights
    dense: Array,
    pair_starts: Array,
    pair_labels: Array,
    pair_weights: Array,
    network: Array,  # these three are Attention
    pooling: Array,  # temperature, gamma, the most sentences that attention has learnt on, a typical strength
    base: Array,  # (columns,)
    counts: Array,  # (phrases,) zeros, and left so
    cues: Array,  # (kept, CUES + HIDDEN) `kept` is 2, or every sentence
    evidence: Array,  # (kept, width + 1) the squared norm comes last
    shares: Array,  # out (entries,)
    gates: Array,  # out (sentences + texts,) then each text's factor
    importances: Array,  # out (sentences,) how strongly each speaks for any label, its gate included
    logits: Array,  # out (texts, labels)
) -> None:
    columns, square_column, sentences = len(base), evidence.shape[1] - 1, len(sentence_words) - 1
    ring = 1 if len(cues) < sentences else -1  # a mask: two rows take turns, or each sentence has one
    for text in range(len(text_sentences) - 1):
        first, last = text_sentences[text], text_sentences[text + 1]
        start, stop = sentence_entries[first], sentence_entries[last]
        _share(ids[start:stop], counts, shares[start:stop])
        pooled, pooled_square = logits[text, logits.shape[1] - columns :], 0.0
        for label in range(columns):
            pooled[label] = 0
        # A gate needs the next sentence's strength, so pooling runs one sentence behind.
        strength = 0.0
        for sentence in range(first, last + 1):
            previous_strength, strength = strength, 0.0
            if sentence < last:
                start, stop = sentence_entries[sentence], sentence_entries[sentence + 1]
                length = 1 + sentence_words[sentence + 1] - sentence_words[sentence]
                phrases, its_shares = ids[start:stop], shares[start:stop]
                its_cues, row = cues[sentence & ring], evidence[sentence & ring]
                square, value = _add_phrases(phrases, its_shares, records, its_cues)
                if columns == 1:
                    row[0], strength, lead = value, abs(value), abs(value)
                else:
                    if len(dense):
                        _add_rows(ids, start, stop, shares, dense, row)
                    else:
                        _add_pairs(phrases, its_shares, pair_starts, pair_labels, pair_weights, columns, row)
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
                    pooled[label] += gate * row[label]
        factor = pooling[0] / (pooled_square + 1) ** pooling[1]
        gates[sentences + text] = factor
        for label in range(columns):
            pooled[label] = factor * pooled[label] + base[label]
        if logits.shape[1] > columns:  # two labels share one column
            logits[text, 0] = -logits[text, 1]
