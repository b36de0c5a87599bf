"""The learnt weights of every phrase, laid out for the scoring kernel."""

import threading
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.kernels import kernel, python_or_kernel
from keysift.core.kernels.lanes import LANES, aligned_zeros, get_float16, padded
from keysift.methods.sift.phrases import RECORD, PhraseIds
from keysift.methods.sift.scoring import (
    CELLS_IN_LINE,
    CUES,
    FIRST_CELL,
    HIDDEN,
    LAST_CELL,
    SALIENCE,
    SQUARED_SCALE,
    VALUE,
    score,
)

DENSE_UP_TO = 128  # labels; past that, a phrase keeps only its non-zero (label, weight) pairs
DENSE_CELLS = 1 << 26
FILLED_FROM = 1 / 5  # a phrase with pairs for this share of the labels gets the zeros too: that is faster


class Columns(NamedTuple):
    """The non-zero weights, label by label."""

    offsets: Array  # (columns + 1,)
    phrases: Array  # (entries,) uint32
    weights: Array  # (entries,) float32, or float16 from a file


class Weights(NamedTuple):
    """The weights are rounded to float16, as in a model file. Half the bytes take half the time to fetch."""

    records: Array  # (phrases, fields) float32; one cache miss gets a phrase's check, scale and first weights
    cells: Array  # uint16: the records themselves if they hold the weights, or else every phrase's pairs
    sums: Array  # (phrases,) of a phrase's weights; only explaining needs them


class Attention(NamedTuple):
    network: Array  # (NETWORK_ROWS, HIDDEN) float32
    pooling: Array  # (4,) see `score`
    base: Array  # (columns,) the logits of an empty text


class ScoredTexts(NamedTuple):
    logits: Array  # (texts, labels)
    shares: Array  # (entries,)
    gates: Array  # (sentences + texts,) each sentence's gate, then each text's factor
    importances: Array  # (sentences,) see `score`
    cues: Array  # these two have a row for each sentence only if asked
    evidence: Array

    @property
    def usual_gates(self) -> Array:
        """Each sentence's, held to the range of the network's."""
        return np.asarray(np.minimum(self.gates[: len(self.importances)], 2), np.float32)


@kernel
def _arrange(
    offsets: Array,
    phrases: Array,
    weights: Array,  # the bits of float16
    squares: Array,
    ends: Array,  # each phrase's first cell on the way in
    is_filled: Array,
    records: Array,
    cells: Array,
    sums: Array,
) -> None:
    columns = len(offsets) - 1
    for label in range(columns):
        for entry in range(offsets[label], offsets[label + 1]):
            phrase, weight = phrases[entry], get_float16(weights, entry)
            # A weight that is left out is 0, so the largest is taken as 0 at least.
            records[phrase, VALUE] = max(records[phrase, VALUE], weight) if columns > 1 else weight
            sums[phrase] += weight
            records[phrase, SQUARED_SCALE] = squares[phrase]
            if columns > 1 and is_filled[phrase]:
                cells[ends[phrase] + label] = weights[entry]
            elif columns > 1:
                cells[ends[phrase]], cells[ends[phrase] + 1] = label, weights[entry]
                ends[phrase] += 2
    if columns > 1:
        for phrase in range(len(records)):
            records[phrase, VALUE] -= sums[phrase] / columns


def _record_cells(weights: int) -> int:
    """The size of a record with so many weights, such that it crosses no more cache lines than it must."""
    cells = 2 * RECORD + weights
    return cells if cells <= CELLS_IN_LINE // 2 else -(-cells // CELLS_IN_LINE) * CELLS_IN_LINE


def arrange(columns: Columns, squares: Array, saliences: Array) -> Weights:
    """A phrase with no weight has no scale either, as if it were unknown. `saliences` may be empty."""
    phrases, count = len(squares), len(columns.offsets) - 1
    width = padded(count) if count > 1 else 0
    if width <= LANES or (width <= DENSE_UP_TO and phrases * width <= DENSE_CELLS):
        size = _record_cells(width)
        records = aligned_zeros((phrases, size // 2))
        starts, is_filled = np.arange(phrases) * size + 2 * RECORD, np.ones(phrases, np.bool_)
        cells = records.view(np.uint16).ravel()
    else:
        pairs = np.bincount(columns.phrases, minlength=phrases)
        is_filled = pairs > FILLED_FROM * count
        starts = offsets_of(np.where(is_filled, width, 2 * pairs))
        records, cells = aligned_zeros((phrases, _record_cells(LANES) // 2)), np.zeros(starts[-1], np.uint16)
        fields = records.view(np.uint32)
        fields[:, FIRST_CELL], fields[:, LAST_CELL] = starts[:-1], starts[1:]
    records[: len(saliences), SALIENCE] = saliences
    weights = Weights(records, cells, np.zeros(phrases, np.float32))
    bits = columns.weights.astype(np.float16).view(np.uint16)
    _arrange(columns.offsets, columns.phrases, bits, squares, starts, is_filled, *weights)
    return weights


@python_or_kernel
def scored_with(learnt: Any, counts: Array, texts: PhraseIds, kept: int, logits: Array) -> ScoredTexts:
    """The first two are a Scorer's. The cues and evidence of `kept` sentences are kept: 2, or all."""
    records, cells, network, pooling, base = learnt
    ids, sentence_entries, sentence_words, text_sentences = texts
    sentences = len(sentence_words) - 1
    cues = np.empty((kept, CUES + HIDDEN), np.float32)
    evidence = np.empty((kept, padded(len(base)) + 1), np.float64)
    shares, importances = np.empty(len(ids) + LANES, np.float32), np.empty(sentences, np.float32)
    gates = np.empty(sentences + len(logits), np.float64)
    score(
        ids, sentence_entries, sentence_words, text_sentences,
        records, cells, network, pooling, base,
        counts, cues, evidence, shares, gates, importances, logits,
    )  # fmt: skip
    return ScoredTexts(logits, shares[: len(ids)], gates, importances, cues, evidence)


class _Scratch(threading.local):
    def __init__(self, phrases: int) -> None:
        self.counts = np.zeros(phrases, np.uint32)


class Scorer:
    """Runs the scoring kernel. Safe across threads: each has scratch of its own."""

    def __init__(self, weights: Weights, attention: Attention, labels: int) -> None:
        self.weights, self.attention, self.labels = weights, attention, labels
        self.learnt = (weights.records, weights.cells, *attention)
        self.scratch = _Scratch(len(weights.records))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.weights, self.attention, self.labels)

    def __call__(self, texts: PhraseIds, keep_sentences: bool = False) -> ScoredTexts:
        kept = len(texts.sentence_words) - 1 if keep_sentences else 2
        logits = np.empty((len(texts.text_sentences) - 1, self.labels))
        return scored_with(self.learnt, self.scratch.counts, texts, kept, logits)
