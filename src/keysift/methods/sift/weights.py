"""The learnt weights of every phrase, laid out for the scoring kernel."""

import threading
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.kernels import kernel, python_or_kernel
from keysift.core.kernels.lanes import aligned_zeros, padded
from keysift.methods.sift.phrases import RECORD, PhraseIds
from keysift.methods.sift.scoring import CUES, HIDDEN, SALIENCE, SQUARED_SCALE, VALUE, score

DENSE_UP_TO = 128  # labels; past that, a phrase keeps only its non-zero (label, weight) pairs
DENSE_CELLS = 1 << 26
FILLED_FROM = 1 / 4  # a phrase with pairs for this share of the labels gets the zeros too: that is faster


class Columns(NamedTuple):
    """The non-zero weights, label by label."""

    offsets: Array  # (columns + 1,)
    phrases: Array  # (entries,) uint32
    weights: Array  # (entries,) float32


class Weights(NamedTuple):
    """With several columns, either `dense` or the pairs are filled."""

    records: Array  # (phrases, RECORD) float32; one cache miss gets a phrase's check, scale and value
    dense: Array  # (phrases, padded columns)
    pair_starts: Array  # (phrases + 1,)
    pair_labels: Array
    pair_weights: Array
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
    weights: Array,
    squares: Array,
    records: Array,
    dense: Array,
    pair_ends: Array,  # each phrase's start on the way in
    is_filled: Array,
    pair_labels: Array,
    pair_weights: Array,
    sums: Array,
) -> None:
    columns = len(offsets) - 1
    for label in range(columns):
        for entry in range(offsets[label], offsets[label + 1]):
            phrase, weight = phrases[entry], weights[entry]
            # A weight that is left out is 0, so the largest is taken as 0 at least.
            records[phrase, VALUE] = max(records[phrase, VALUE], weight) if columns > 1 else weight
            sums[phrase] += weight
            records[phrase, SQUARED_SCALE] = squares[phrase]
            if len(dense):
                dense[phrase, label] = weight
            elif columns > 1 and is_filled[phrase]:
                pair_weights[pair_ends[phrase] + label] = weight
            elif columns > 1:
                pair_labels[pair_ends[phrase]], pair_weights[pair_ends[phrase]] = label, weight
                pair_ends[phrase] += 1
    if columns > 1:
        for phrase in range(len(records)):
            records[phrase, VALUE] -= sums[phrase] / columns
    for phrase in range(len(is_filled)):
        for label in range(columns if is_filled[phrase] else 0):
            pair_labels[pair_ends[phrase] + label] = label


def arrange(columns: Columns, squares: Array, saliences: Array) -> Weights:
    """A phrase with no weight has no scale either, as if it were unknown. `saliences` may be empty."""
    phrases, count = len(squares), len(columns.offsets) - 1
    is_dense = 1 < count <= DENSE_UP_TO and phrases * padded(count) <= DENSE_CELLS
    in_pairs = count > 1 and not is_dense
    pairs = np.bincount(columns.phrases, minlength=phrases) if in_pairs else np.zeros(1, np.int64)
    is_filled = pairs > FILLED_FROM * count
    starts = offsets_of(np.where(is_filled, count, pairs))
    weights = Weights(
        aligned_zeros((phrases, RECORD)),
        aligned_zeros((phrases if is_dense else 0, padded(count))),
        starts,
        np.empty(starts[-1], np.uint16),
        np.zeros(starts[-1], np.float32),
        np.zeros(phrases, np.float32),
    )
    weights.records[: len(saliences), SALIENCE] = saliences
    outputs = weights.pair_labels, weights.pair_weights, weights.sums
    _arrange(*columns, squares, weights.records, weights.dense, starts.copy(), is_filled, *outputs)
    return weights


@python_or_kernel
def scored_with(learnt: Any, labels: int, counts: Array, texts: PhraseIds, kept: int) -> ScoredTexts:
    """The first three are a Scorer's. The cues and evidence of `kept` sentences are kept: 2, or all."""
    records, dense, starts, pair_labels, pair_weights, network, pooling, base = learnt
    ids, sentence_entries, sentence_words, text_sentences = texts
    sentences, count = len(sentence_words) - 1, len(text_sentences) - 1
    cues = np.empty((kept, CUES + HIDDEN), np.float32)
    evidence = np.empty((kept, dense.shape[1] + 1), np.float64)
    shares, importances = np.empty(len(ids), np.float32), np.empty(sentences, np.float32)
    gates, logits = np.empty(sentences + count, np.float64), np.empty((count, labels), np.float64)
    score(
        ids, sentence_entries, sentence_words, text_sentences,
        records, dense, starts, pair_labels, pair_weights, network, pooling, base,
        counts, cues, evidence, shares, gates, importances, logits,
    )  # fmt: skip
    return ScoredTexts(logits, shares, gates, importances, cues, evidence)


class _Scratch(threading.local):
    def __init__(self, phrases: int) -> None:
        self.counts = np.zeros(phrases, np.uint32)


class Scorer:
    """Runs the scoring kernel. Safe across threads: each has scratch of its own."""

    def __init__(self, weights: Weights, attention: Attention, labels: int) -> None:
        self.weights, self.attention, self.labels = weights, attention, labels
        pairs = weights.pair_starts, weights.pair_labels, weights.pair_weights
        self.learnt = (weights.records, weights.dense, *pairs, *attention)
        self.scratch = _Scratch(len(weights.records))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.weights, self.attention, self.labels)

    def __call__(self, texts: PhraseIds, keep_sentences: bool = False) -> ScoredTexts:
        kept = len(texts.sentence_words) - 1 if keep_sentences else 2
        return scored_with(self.learnt, self.labels, self.scratch.counts, texts, kept)
