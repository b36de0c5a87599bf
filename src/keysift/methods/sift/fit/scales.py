"""Each phrase's scale, for every fold at once: KL(label | phrase || label) ** 0.25 * sqrt(idf).

Lane f of every array here leaves out fold f. Lane FOLDS leaves out nothing.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.lanes import LANES, aligned_zeros, load, store
from keysift.core.kernels.machine import prefetch
from keysift.data.folds import FOLDS
from keysift.data.labels import Targets
from keysift.methods.sift.fit.corpus import Bags, Corpus

SMOOTHING = 2.0  # texts' worth of the labels' own shares, added to every phrase
LEAST_DIVERGENCE = 1e-4
FAINTEST = 1e-6
RARE_DIVERGENCE = 0.1  # added to every phrase's: a few rows cannot show that a phrase says nothing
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


def presence_of(is_learnt: Array, row_weights: Array) -> Array:
    """(rows, LANES) how much each row counts. A heavy row is still one text; a light one is less."""
    presence = np.zeros((len(row_weights), LANES), np.float32)
    usual = np.median(row_weights[row_weights > 0]) if len(row_weights) else 1
    lightness = np.clip(row_weights / usual, FAINTEST, 1) * (row_weights > 0)
    presence[:, : FOLDS + 1] = is_learnt.T * lightness[:, None]
    presence[:, FOLDS] = np.maximum(presence[:, FOLDS], FAINTEST * (row_weights > 0))  # for `_tally`
    return presence


def count_rows(bags: Bags, rows: Array, presence: Array, counts: Array) -> Array:
    """Add to `counts` (phrases, LANES) the rows that hold each phrase; gives the phrases newly met."""
    met, rows = np.empty(len(counts) + 1, np.uint32), rows[presence[rows, FOLDS] > 0]
    return met[: _tally(bags.offsets, bags.phrases, rows, presence, counts, met)]


def row_sets(targets: Targets) -> list[Array]:
    """The rows of each label. Multi-label: then those with none, which is an outcome too, and all."""
    if not targets.multilabel:
        return targets.rows_by_label()
    return [*targets.rows_by_label(), np.flatnonzero(np.diff(targets.offsets) == 0), np.arange(len(targets))]


def rare_label_scales(corpus: Corpus, bags: Bags, targets: Targets, presence: Array) -> Scales:
    """For data in which one outcome has nearly all the rows.

    Against the labels' own shares, one rare row would make each of its phrases look decisive. So the rows of
    the commonest outcome count only as much as all others together, and what needs no labels has more say.
    """
    sets, everything = row_sets(targets), np.arange(len(targets))
    common = sets[-2] if targets.multilabel else max(sets, key=len)
    totals, of_common = presence.sum(0), presence[common].sum(0)
    balanced, counts = presence.copy(), aligned_zeros((len(corpus.keys), LANES))
    balanced[common] *= np.maximum(totals - of_common, 1) / np.maximum(of_common, 1)
    divergences, _ = _divergences(corpus, *_tallied(corpus, bags, targets, balanced), targets.multilabel)
    count_rows(bags, everything, presence, counts)
    texts, totals = counts[:, : FOLDS + 1].T.copy(), totals[: FOLDS + 1, None]
    idf = _idf(totals, texts)
    squares = np.sqrt(np.maximum(divergences, 0) + RARE_DIVERGENCE) * corpus.damping
    squares *= idf**3 / _idf(totals, 0)  # divided, so that they stay in a float16's range
    squares *= _burstiness(corpus, bags) ** 2 * (texts > corpus.least_texts - 1)
    return Scales(squares, texts)


def _burstiness(corpus: Corpus, bags: Bags) -> Array:
    """(phrases,) 1 + log(mean count in the texts that hold it). A text repeats the words of its subject."""
    places, texts = (np.bincount(ids, minlength=len(corpus.keys)) for ids in (corpus.texts.ids, bags.phrases))
    return np.asarray(1 + np.log((places + 1) / (texts + 1)), np.float32)


def _idf(rows: Array, texts: Array | int) -> Array:
    return np.asarray(np.log((1 + rows) / (1 + texts)) + 1)


def _tallied(
    corpus: Corpus, bags: Bags, targets: Targets, presence: Array
) -> tuple[Array, Iterator[tuple[Array, Array]]]:
    sets, counts = row_sets(targets), aligned_zeros((len(corpus.keys), LANES))
    tallies = ((np.sort(count_rows(bags, rows, presence, counts)), counts) for rows in sets)
    return np.array([presence[rows].sum(0) for rows in sets]), tallies


def shared_scales(corpus: Corpus, bags: Bags, targets: Targets, presence: Array) -> Scales:
    return scales_of(corpus, *_tallied(corpus, bags, targets, presence), targets.multilabel)


def _divergences(
    corpus: Corpus, sizes: Array, tallies: Iterator[tuple[Array, Array]], multilabel: bool
) -> tuple[Array, Array]:
    """(FOLDS + 1, phrases) KL(label | phrase || label), and how many labels the phrase's texts have."""
    seen, surprise = (np.zeros((FOLDS + 1, len(corpus.keys)), np.float32) for _ in range(2))
    sizes = (sizes[:-1] if multilabel else sizes) + np.float32(0.5)
    for shares in sizes / sizes.sum(0):
        _absorb(*next(tallies), shares, seen, surprise)
    for lane in range(FOLDS + 1):
        surprise[lane] = surprise[lane] / (seen[lane] + SMOOTHING) - np.log1p(seen[lane] / SMOOTHING)
    return surprise, seen


def scales_of(
    corpus: Corpus, sizes: Array, tallies: Iterator[tuple[Array, Array]], multilabel: bool
) -> Scales:
    """From each of the `row_sets`: its size, the phrases that it holds, and their counts."""
    divergences, seen = _divergences(corpus, sizes, tallies, multilabel)
    totals = sizes[-1] if multilabel else sizes.sum(0)
    texts = next(tallies)[1][:, : FOLDS + 1].T.copy() if multilabel else seen
    squares, damping, least_texts = divergences, corpus.damping**2, corpus.least_texts
    for lane, rows_in_all in enumerate(totals[: FOLDS + 1]):
        idf = _idf(rows_in_all, texts[lane])
        squares[lane] = np.sqrt(np.maximum(divergences[lane], LEAST_DIVERGENCE)) * damping
        squares[lane] *= (idf * idf if corpus.is_small else idf) * (texts[lane] > least_texts - 1)
    return Scales(squares, texts)
