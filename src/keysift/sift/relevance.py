"""Each phrase's scale, for every fold at once: KL(label | phrase || label) ** 0.25 * sqrt(idf).

Lane f of every array here leaves out fold f. Lane FOLDS leaves out nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from keysift.arrays import Array
from keysift.folds import FOLDS
from keysift.kernels import kernel
from keysift.kernels.lanes import LANES, aligned_zeros, load, store
from keysift.kernels.machine import prefetch
from keysift.labels import Targets
from keysift.sift.corpus import Bags, Corpus

SMOOTHING = 2.0  # texts' worth of the labels' own shares, added to every phrase
LEAST_DIVERGENCE = 1e-4
LOOK_AHEAD = 24


class Scales(NamedTuple):
    squares: Array  # (FOLDS + 1, phrases) the squared scales, shared by all labels
    texts: Array  # (FOLDS + 1, phrases) how many texts hold the phrase


@kernel
def _tally(offsets: Array, phrases: Array, rows: Array, presence: Array, counts: Array, met: Array) -> int:
    """Add the rows to `counts`, and list in `met` the phrases that had none."""
    distinct = 0
    for row in rows:
        present = load(presence, row * LANES)
        bag = phrases[offsets[row] : offsets[row + 1]]
        for entry in range(len(bag)):
            prefetch(counts, bag[min(entry + LOOK_AHEAD, len(bag) - 1)] * LANES)
            phrase = bag[entry]
            met[distinct] = phrase
            distinct += counts[phrase, FOLDS] == 0
            store(counts, phrase * LANES, load(counts, phrase * LANES) + present)
    return distinct


@kernel
def _absorb(met: Array, counts: Array, shares: Array, seen: Array, surprise: Array) -> None:
    """Move one label's counts into the sums. Labels that a phrase never meets need no term of their own."""
    for phrase in met:
        for lane in range(FOLDS + 1):
            count, smoothing = counts[phrase, lane], np.float32(SMOOTHING) * shares[lane]
            seen[lane, phrase] += count
            surprise[lane, phrase] += (count + smoothing) * math.log(np.float32(1) + count / smoothing)
            counts[phrase, lane] = 0


def presence_of(folds: Array, row_weights: Array) -> Array:
    """(rows, LANES) how much each row counts. A heavy row is still one text; a light one is less."""
    presence = np.zeros((len(folds), LANES), np.float32)
    lightness = np.clip(row_weights / np.median(row_weights[row_weights > 0]), 1e-6, 1) * (row_weights > 0)
    presence[:, : FOLDS + 1] = (folds[:, None] != np.arange(FOLDS + 1)) * lightness[:, None]
    return presence


def _count(bags: Bags, rows: Array, presence: Array, counts: Array) -> Array:
    """Add to `counts` (phrases, LANES) the rows that hold each phrase; gives the phrases newly met."""
    met, rows = np.empty(len(counts) + 1, np.uint32), rows[presence[rows, FOLDS] > 0]
    return met[: _tally(bags.offsets, bags.phrases, rows, presence, counts, met)]


def shared_scales(corpus: Corpus, bags: Bags, targets: Targets, presence: Array) -> Scales:
    counts = aligned_zeros((len(corpus.keys), LANES))
    seen, surprise = (np.zeros((FOLDS + 1, len(corpus.keys)), np.float32) for _ in range(2))
    rows_by_label = targets.rows_by_label()
    if targets.multilabel:  # having no label at all is an outcome too
        rows_by_label.append(np.flatnonzero(np.diff(targets.offsets) == 0))
    sizes = np.array([presence[rows].sum(0) for rows in rows_by_label]) + np.float32(0.5)
    for rows, shares in zip(rows_by_label, sizes / sizes.sum(0), strict=True):
        _absorb(np.sort(_count(bags, rows, presence, counts)), counts, shares, seen, surprise)
    texts = seen
    if targets.multilabel:
        _count(bags, np.arange(len(presence)), presence, counts)
        texts = counts[:, : FOLDS + 1].T.copy()
    del counts
    squares, damping, least_texts = surprise, corpus.damping**2, corpus.least_texts
    for lane, rows_in_all in enumerate(presence.sum(0)[: FOLDS + 1]):
        divergence = surprise[lane] / (seen[lane] + SMOOTHING) - np.log1p(seen[lane] / SMOOTHING)
        idf = np.log((1 + rows_in_all) / (1 + texts[lane])) + 1
        squares[lane] = np.sqrt(np.maximum(divergence, LEAST_DIVERGENCE)) * damping
        squares[lane] *= (idf * idf if corpus.is_small else idf) * (texts[lane] > least_texts - 1)
    return Scales(squares, texts)
