"""Put texts into groups: cluster a sample, then let classifiers that teach each other place every text."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.folds import FOLDS
from keysift.data.vectors.word_table import WordTable, unit
from keysift.methods.losses import probabilities_of
from keysift.training.encoded_texts import EncodedTexts
from keysift.training.label_scorers import CentroidScorer, LabelScorer, NaiveBayesScorer, standard
from keysift.workflows.discover.clustering import neighbour_graph, one_hot, spectral_clusters

F = np.float32
MOST_IN_GRAPH = 6000  # texts; the time grows with their square
ENOUGH_ENCODED = 500  # with fewer, and under half of the texts, the graph is made of word vectors alone
WORDS_IN_GRAPH = F(0.6)  # the length of the mean word vector, beside the encoder's
WORD_VECTORS, WORD_COUNTS, NEIGHBOURS = F(0.3), F(0.4), F(0.5)  # their votes, beside the encoder's 1
ROUNDS, SHARPNESS, PRIOR_WEIGHT = 6, F(4), F(0.5)
LEAST_FIT = 0.1  # of the usual likeness of a text to the rest of its group


class Grouping(NamedTuple):
    numbers: Array  # (texts,) from 0 without gaps, or -1 for a text that fits none
    fits: Array  # (texts,) how typical each is of its group; 1 is usual

    @property
    def size(self) -> int:
        return int(self.numbers.max()) + 1


def centred(vectors: Array) -> Array:
    return unit(vectors - vectors.mean(0))


def _fits(vectors: Array, numbers: Array) -> Array:
    sums = one_hot(numbers, numbers.max() + 1).T @ vectors
    likeness = (vectors * unit(sums[numbers] - vectors)).sum(1)
    usual = np.median(likeness)
    return np.asarray(likeness / usual if usual > 0 else np.ones_like(likeness))


def find_groups(
    words: WordTable, encoded: EncodedTexts, order: Array, count: int | None, seed: int
) -> Grouping:
    """Every text has words. The groups are found among the first in this `order`, which has no copies."""
    pooled = words.pooled(words.presence)
    everyone = np.arange(len(pooled))
    places = np.full(len(pooled), -1)
    places[encoded.rows] = np.arange(len(encoded.rows))
    if np.count_nonzero(places[order] >= 0) >= min(ENOUGH_ENCODED, len(order) / 2):
        core = order[places[order] >= 0][:MOST_IN_GRAPH]
        views = centred(encoded.vectors[places[core]]), WORDS_IN_GRAPH * centred(pooled[core])
        vectors = unit(np.hstack(views))
    else:
        core = order[:MOST_IN_GRAPH]
        vectors = centred(pooled[core])
    graph = neighbour_graph(vectors)
    clusters = np.unique(spectral_clusters(graph, vectors, count, seed), return_inverse=True)[1]

    scorers: list[tuple[np.float32, LabelScorer]] = [
        (WORD_VECTORS if len(encoded.rows) else F(1), CentroidScorer(everyone, pooled)),
        (WORD_COUNTS, NaiveBayesScorer(words, everyone % FOLDS)),
    ]
    if len(encoded.rows):
        scorers.append((F(1), CentroidScorer(encoded.rows, encoded.vectors)))
    shares = np.zeros((len(pooled), clusters.max() + 1), F)
    shares[core] = one_hot(clusters, shares.shape[1])
    teaches, degrees = np.isin(everyone, order)[:, None], graph.sum(1)[:, None] + F(1e-9)
    for _ in range(ROUNDS):
        examples, scores = shares * teaches, np.zeros_like(shares)
        for weight, scorer in scorers:
            scores[scorer.rows] += weight * standard(scorer.scores(examples, np.zeros(len(pooled), np.bool_)))
        scores[core] += NEIGHBOURS * standard(graph @ shares[core] / degrees)
        logits = SHARPNESS * standard(scores) + PRIOR_WEIGHT * np.log(examples.mean(0) + F(1e-4))
        shares = probabilities_of(logits, False).astype(F)
    numbers = shares.argmax(1)
    # A group that the others have swallowed gets its first texts back, since so many were asked for.
    while count and (is_lost := ~np.isin(clusters, numbers)).any():
        numbers[core[is_lost]] = clusters[is_lost]

    fits = _fits(centred(pooled), numbers)
    if len(encoded.rows):
        fits[encoded.rows] = _fits(centred(encoded.vectors), numbers[encoded.rows])
    fits_one = fits >= LEAST_FIT
    if count:
        fits_one |= ~np.isin(numbers, numbers[fits_one])
    kept = np.full(len(numbers), -1)
    kept[fits_one] = np.unique(numbers[fits_one], return_inverse=True)[1]
    return Grouping(kept, fits)
