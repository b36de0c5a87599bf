"""Self-training: give pseudo-labels to the unlabelled texts, for a model to learn from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.phrasing import listed
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS, can_check
from keysift.data.label_hints import LabelHints, MatchedHints
from keysift.data.labels import Targets, find_label
from keysift.data.row_roles import learnt_rows
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.word_table import unit
from keysift.errors import KeysiftError, warn
from keysift.methods.contract import GuessQuality, TrainingSet
from keysift.methods.losses import probabilities_of
from keysift.model.options import Options
from keysift.training.label_scorers import CentroidScorer, LabelScorer, NaiveBayesScorer, standard

F = np.float32
# Scores have a spread of 1. These weigh the other scorers against the encoder's.
WORD_COUNTS, WORD_VECTORS, WORD_VECTORS_BY_NAME, KEYWORD_HIT = F(1.5), F(0.2), F(0.4), F(2)
ROUNDS, SHARPNESS, NAME_WEIGHT, PRIOR_WEIGHT = 6, F(6), F(0.15), F(0.7)
# A labelled row counts as this share of the texts, within bounds. Among few, its chance words would rule.
LABELLED_SHARE, LABELLED_BOUNDS = 0.002, (1, 10)
HINT_IN_ROWS, MOST_HINTS = 1.5, 5  # a label's name, and each keyword, counts as so many labelled rows
LEAST_EXPLAINED = 0.28  # see `are_clusters`: topics had 0.33 to 0.55, and tones 0.10 to 0.23
# Without clusters, a few labelled rows differ mostly in subject, and only the surest guesses will do.
# More of them, or heavier ones, would pass on the first guess's mistakes too.
UNCLUSTERED_TRUST, UNCLUSTERED_SHARE, UNCLUSTERED_ROWS_A_LABEL, UNCLUSTERED_WEIGHT = 0.25, 0.2, 800, 0.3
UNCLUSTERED_SKILL = 0.35  # names alone usually get this far from chance toward being always right
CROWDING = F(0.25)  # in a long list, each keyword was chosen with less care
OTHER_SHARE = 0.4  # the share of texts that start out with the label `other`


class PseudoLabels(NamedTuple):
    """Row f was guessed without the labelled texts of fold f, and the last row with all of them."""

    labels: Array  # (FOLDS + 1, texts)
    is_trusted: Array  # the same shape: whether a label is good enough to learn
    weight: float  # of a trusted guess
    quality: GuessQuality


class PseudoLabeller:
    """`known` is always each text's label, or -1. Scores are (texts, labels)."""

    def __init__(self, data: TrainingSet, hints: MatchedHints) -> None:
        described, words = hints.given, hints.words
        self._other, self._has_hints = described.other, np.array(list(map(any, described.descriptions)))
        hint_counts = [1 + len(keywords) for _, keywords in described.descriptions]
        self._hints_in_rows = HINT_IN_ROWS * np.minimum(hint_counts, MOST_HINTS)
        self._random_ranks = np.random.default_rng(data.seed).permutation(len(data.folds))
        pooled = words.pooled(words.presence)
        self._centres = CentroidScorer(np.arange(len(pooled)), pooled)
        self._scorers: list[tuple[np.float32, LabelScorer]] = [
            (WORD_COUNTS, NaiveBayesScorer(words, np.arange(len(pooled)) % FOLDS))
        ]
        likeness = self._likeness(unit(pooled - pooled.mean(0)), described.directions(words))
        if encoder := words.source and SentenceEncoder.of(words.source):
            order = np.lexsort((self._random_ranks, ~data.is_labelled))
            encoded = unit(encoder.read_some(data.texts, order, data.threads, data.progress))
            rows = order[: len(encoded)]
            self._scorers.append((WORD_VECTORS, self._centres))
            self._centres = CentroidScorer(rows, encoded)
            likeness *= WORD_VECTORS_BY_NAME
            likeness[rows] += self._likeness(encoded, described.encoded(encoder))
        self._scorers.append((F(1), self._centres))
        hits = np.minimum((hints.hits @ described.strengths).toarray(), 2)
        hits *= KEYWORD_HIT / np.maximum(described.strengths.sum(0), 1) ** CROWDING
        by_name = standard(likeness) + hits
        if self._other is not None:
            best = np.delete(by_name, self._other, 1).max(1)
            by_name[:, self._other] = np.quantile(best, OTHER_SHARE) + F(1e-3) + hits[:, self._other]
        self._by_name = standard(by_name)

    def _likeness(self, vectors: Array, directions: Array) -> Array:
        """What all labels have in common is left out, unless a text may have none of them."""
        found = directions.any(1, keepdims=True)
        if self._other is None and found.sum() > 1:
            directions = unit((directions - directions.sum(0) / F(found.sum())) * found)
        scores = vectors @ directions.T
        if self._other is not None:
            scores -= scores.mean(0)
        return np.asarray(scores / (scores.std() + F(1e-9)))

    def _combined_scores(self, shares: Array, is_labelled: Array) -> Array:
        scores = np.zeros_like(shares)
        for weight, scorer in self._scorers:
            scores[scorer.rows] += weight * standard(scorer.scores(shares, is_labelled))
        return standard(scores)

    def first_scores(self, known: Array, most_trust: float) -> Array:
        examples = (known[:, None] == np.arange(len(self._has_hints))).astype(F)
        counts = examples.sum(0)
        if not counts.any():
            return self._by_name
        trust = np.where(self._has_hints, most_trust * counts / (counts + self._hints_in_rows), counts > 0)
        return standard(trust * self._combined_scores(examples, known >= 0) + (1 - trust) * self._by_name)

    def are_clusters(self, known: Array) -> bool:
        """Topics form clusters. Tones do not, and self-training would drift to the genre or the style."""
        labels = self.first_scores(known, 1).argmax(1)
        return self._centres.share_explained(labels, len(self._has_hints)) >= LEAST_EXPLAINED

    def self_trained(self, known: Array) -> Array:
        labels, is_labelled = len(self._has_hints), known >= 0
        # The label `other` covers many subjects, so it gets several clusters, split at random at first.
        extra = [] if self._other is None else [self._other] * ((labels - 2) // 2)
        cluster_labels = np.array([*range(labels), *extra])
        scores = self.first_scores(known, 1)[:, cluster_labels]
        rest = np.flatnonzero(cluster_labels == self._other)
        if len(rest):
            scores[:, rest] -= 100 * (self._random_ranks[:, None] % len(rest) != np.arange(len(rest)))
        log_priors = np.zeros(len(cluster_labels), F)
        row_weight = np.clip(LABELLED_SHARE * len(known), *LABELLED_BOUNDS)
        for _ in range(ROUNDS):
            shares = probabilities_of(SHARPNESS * scores + log_priors, False)
            log_priors = PRIOR_WEIGHT * np.log(shares.mean(0) + F(0.05 / len(cluster_labels)))
            allowed = np.where(cluster_labels == known[is_labelled, None], scores[is_labelled], -np.inf)
            shares[is_labelled] = row_weight * (allowed.argmax(1)[:, None] == np.arange(len(cluster_labels)))
            by_name = self._by_name[:, cluster_labels]
            scores = standard(self._combined_scores(shares, is_labelled) + NAME_WEIGHT * by_name)
        scores += log_priors / SHARPNESS
        if len(rest):
            scores[:, self._other] = scores[:, rest].max(1)
        return scores[:, :labels]


def _surest(scores: Array, rows: Array, share: float) -> Array:
    """Of each label's rows, those that have it by the widest margin."""
    top = np.partition(scores[rows], -2, axis=1)
    margins, labels = top[:, -1] - top[:, -2], scores[rows].argmax(1)
    order, sizes = np.lexsort((-margins, labels)), np.bincount(labels)
    ranks = np.arange(len(rows)) - offsets_of(sizes)[labels[order]]
    return np.asarray(rows[order[(ranks < share * sizes[labels[order]]) & (margins[order] > 1e-6)]])


def guess_labels(data: TrainingSet, hints: MatchedHints) -> PseudoLabels:
    if not (data.is_labelled.any() or hints.words.source or hints.hits.nnz):
        raise KeysiftError(
            "No label's name or keyword occurs in these texts, so there is nothing to learn from. "
            "Give keywords that they hold, or word vectors."
        )
    described, sizes = hints.given, data.targets.sizes()
    for number, label in enumerate(data.labels):
        if not (sizes[number] or any(described.descriptions[number]) or number == described.other):
            raise KeysiftError(
                f"The label {label!r} has no words in its name. Give it keywords, or labelled rows."
            )
    given, labeller = np.full(len(data.folds), -1), PseudoLabeller(data, hints)
    given[data.is_labelled] = data.targets.numbers
    examples = np.where(learnt_rows(data.folds, data.roles), given, -1)  # for each fold, then for none
    data.progress("Guessing labels", 0, 1)
    are_clusters, unlabelled = labeller.are_clusters(examples[-1]), np.flatnonzero(~data.is_labelled)

    share = min(UNCLUSTERED_SHARE, UNCLUSTERED_ROWS_A_LABEL * len(data.labels) / len(unlabelled))

    def without(fold: int) -> tuple[Array, Array]:
        known, is_trusted = examples[fold], data.is_labelled.copy()
        if are_clusters:
            scores = labeller.self_trained(known)
        else:
            scores = labeller.first_scores(known, UNCLUSTERED_TRUST)
        is_trusted[_surest(scores, unlabelled, 1 if are_clusters else share)] = True
        return np.where(data.is_labelled, given, scores.argmax(1)), is_trusted

    if data.is_labelled.any():
        # A held-out text's label must not leak to its neighbours, or the score would flatter the model.
        by_fold = run_all(without, range(FOLDS + 1), data.threads)
    else:
        by_fold = [without(FOLDS)] * (FOLDS + 1)
    labels, is_trusted = map(np.array, zip(*by_fold, strict=True))
    if not is_trusted[-1].any():
        raise KeysiftError(
            "The names and keywords do not tell the labels apart in these texts. "
            "Give each label keywords of its own, more texts, or some labelled rows."
        )
    if not are_clusters:
        chance = 1 / len(data.labels)
        ceiling = chance + UNCLUSTERED_SKILL * (1 - chance)
        return PseudoLabels(labels, is_trusted, UNCLUSTERED_WEIGHT, GuessQuality(ceiling=ceiling))
    # Two guesses that are each right with probability p agree with about p squared.
    agreement = np.mean((labeller.first_scores(examples[-1], 1).argmax(1) == labels[-1])[unlabelled])
    return PseudoLabels(labels, is_trusted, 1, GuessQuality(reliability=float(np.sqrt(agreement))))


def add_pseudo_labels(data: TrainingSet, options: Options) -> TrainingSet:
    other = None if options.other is None else find_label(options.other, data.labels, "other")
    data.progress("Looking up words", 0, 1)
    given = LabelHints.of(data.labels, data.keywords, other)
    hints = MatchedHints.of(data.texts, data.words, given, data.vectors)
    if data.is_labelled.all():
        return replace(data, hints=replace(hints, words=hints.words.without_model()))
    guesses = guess_labels(data, hints)
    is_checked = can_check(int(np.count_nonzero(data.held_out_weights)), len(data.labels))
    learnt = np.unique(guesses.labels[-1][guesses.is_trusted[-1]])
    if empty := [label for number, label in enumerate(data.labels) if number not in learnt]:
        warn(f"No text seems to have the label {listed(empty, 10)}. Give it keywords, or labelled rows.")
    if options.class_weight is not None:
        warn("Class weights count for labelled rows only, not for guesses.")
    guess_weights = guesses.weight * guesses.is_trusted.any(0)
    return replace(
        data,
        hints=replace(hints, words=hints.words.without_model()),
        guesses=np.where(guesses.is_trusted, guesses.labels, -1),
        guess_quality=guesses.quality,
        targets=Targets.of_numbers(guesses.labels[-1], data.targets.count),
        row_weights=data.row_weights * np.where(data.is_labelled, 1, guess_weights),
        held_out_weights=data.held_out_weights * is_checked,
    )
