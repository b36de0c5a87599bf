"""Self-training: guess the labels of unlabelled texts, for a model to learn from."""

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
# Scores have a spread of 1. These weigh the other views against the encoder's.
WORD_COUNTS, WORD_VECTORS, WORD_VECTORS_BY_NAME, KEYWORD_HIT = F(1.5), F(0.2), F(0.4), F(2)
ROUNDS, SHARPNESS, PULL_TO_NAMES, PULL_TO_LARGE_GROUPS = 6, F(6), F(0.15), F(0.7)
# A labelled row counts as this share of the texts, within bounds. Among few, its chance words would rule.
LABELLED_SHARE, LABELLED_BOUNDS = 0.002, (1, 10)
CUE_IN_ROWS, MOST_CUES = 1.5, 5  # a label's name, and each keyword, counts as so many labelled rows
LEAST_EXPLAINED = 0.28  # see `are_groups`: topics had 0.33 to 0.55, and tones 0.10 to 0.23
# Without groups, a few labelled rows differ mostly in subject, and only the surest guesses will do.
# More of them, or heavier ones, would teach the first guess's mistakes too.
UNGROUPED_TRUST, UNGROUPED_SHARE, UNGROUPED_ROWS_A_LABEL, UNGROUPED_WEIGHT = 0.25, 0.2, 800, 0.3
UNGROUPED_SKILL = 0.35  # names alone usually get this far from chance toward being always right
CROWDING = F(0.25)  # in a long list, each keyword was chosen with less care
FIRST_REST = 0.4  # the share of texts that start out as the rest


class PseudoLabels(NamedTuple):
    """Row f was guessed without the labelled texts of fold f, and the last row with all of them."""

    labels: Array  # (FOLDS + 1, texts)
    is_trusted: Array  # the same shape: whether a label is good enough to learn
    weight: float  # of a trusted guess
    quality: GuessQuality


class PseudoLabeller:
    """`known` is always each text's label, or -1. Scores are (texts, labels)."""

    def __init__(self, data: TrainingSet, guide: MatchedHints) -> None:
        anchors, words = guide.anchors, guide.words
        self._other, self._has_anchor = anchors.other, np.array(list(map(any, anchors.descriptions)))
        self._cues_in_rows = CUE_IN_ROWS * np.minimum(
            [1 + len(own) for _, own in anchors.descriptions], MOST_CUES
        )
        self._lots = np.random.default_rng(data.seed).permutation(len(data.folds))
        pooled = words.pooled(words.presence)
        self._centres = CentroidScorer(np.arange(len(pooled)), pooled)
        self._views: list[tuple[np.float32, LabelScorer]] = [
            (WORD_COUNTS, NaiveBayesScorer(words, np.arange(len(pooled)) % FOLDS))
        ]
        likeness = self._likeness(unit(pooled - pooled.mean(0)), anchors.directions(words))
        if encoder := words.source and SentenceEncoder.of(words.source):
            order = np.lexsort((self._lots, ~data.is_labelled))
            encoded = unit(encoder.read_some(data.texts, order, data.threads, data.progress))
            rows = order[: len(encoded)]
            self._views.append((WORD_VECTORS, self._centres))
            self._centres = CentroidScorer(rows, encoded)
            likeness *= WORD_VECTORS_BY_NAME
            likeness[rows] += self._likeness(encoded, anchors.encoded(encoder))
        self._views.append((F(1), self._centres))
        hits = np.minimum((guide.hits @ anchors.strengths).toarray(), 2)
        hits *= KEYWORD_HIT / np.maximum(anchors.strengths.sum(0), 1) ** CROWDING
        by_name = standard(likeness) + hits
        if self._other is not None:
            best = np.delete(by_name, self._other, 1).max(1)
            by_name[:, self._other] = np.quantile(best, FIRST_REST) + F(1e-3) + hits[:, self._other]
        self._by_name = standard(by_name)

    def _likeness(self, vectors: Array, anchors: Array) -> Array:
        """What all labels have in common is left out, unless a text may have none of them."""
        found = anchors.any(1, keepdims=True)
        if self._other is None and found.sum() > 1:
            anchors = unit((anchors - anchors.sum(0) / F(found.sum())) * found)
        scores = vectors @ anchors.T
        if self._other is not None:
            scores -= scores.mean(0)
        return np.asarray(scores / (scores.std() + F(1e-9)))

    def _looks(self, shares: Array, is_labelled: Array) -> Array:
        scores = np.zeros_like(shares)
        for weight, view in self._views:
            scores[view.rows] += weight * standard(view.scores(shares, is_labelled))
        return standard(scores)

    def first_scores(self, known: Array, most_trust: float) -> Array:
        examples = (known[:, None] == np.arange(len(self._has_anchor))).astype(F)
        counts = examples.sum(0)
        if not counts.any():
            return self._by_name
        trust = np.where(self._has_anchor, most_trust * counts / (counts + self._cues_in_rows), counts > 0)
        return standard(trust * self._looks(examples, known >= 0) + (1 - trust) * self._by_name)

    def are_groups(self, known: Array) -> bool:
        """Topics are groups. Tones are not, and rounds would drift from them to the genre or the style."""
        labels = self.first_scores(known, 1).argmax(1)
        return self._centres.share_explained(labels, len(self._has_anchor)) >= LEAST_EXPLAINED

    def refined(self, known: Array) -> Array:
        labels, is_labelled = len(self._has_anchor), known >= 0
        # The rest is about many things, so it gets several groups, which start from a random split.
        owners = np.array([*range(labels), *[self._other] * ((labels - 2) // 2 * (self._other is not None))])
        scores, rest = self.first_scores(known, 1)[:, owners], np.flatnonzero(owners == self._other)
        if len(rest):
            scores[:, rest] -= 100 * (self._lots[:, None] % len(rest) != np.arange(len(rest)))
        leaning, row_weight = np.zeros(len(owners), F), np.clip(LABELLED_SHARE * len(known), *LABELLED_BOUNDS)
        for _ in range(ROUNDS):
            shares = probabilities_of(SHARPNESS * scores + leaning, False)
            leaning = PULL_TO_LARGE_GROUPS * np.log(shares.mean(0) + F(0.05 / len(owners)))
            own = np.where(owners == known[is_labelled, None], scores[is_labelled], -np.inf)
            shares[is_labelled] = row_weight * (own.argmax(1)[:, None] == np.arange(len(owners)))
            scores = standard(self._looks(shares, is_labelled) + PULL_TO_NAMES * self._by_name[:, owners])
        scores += leaning / SHARPNESS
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


def guess(data: TrainingSet, guide: MatchedHints) -> PseudoLabels:
    if not (data.is_labelled.any() or guide.words.source or guide.hits.nnz):
        raise KeysiftError(
            "No label's name or keyword occurs in these texts, so there is nothing to learn from. "
            "Give keywords that they hold, or word vectors."
        )
    anchors, sizes = guide.anchors, data.targets.sizes()
    for number, label in enumerate(data.labels):
        if not (sizes[number] or any(anchors.descriptions[number]) or number == anchors.other):
            raise KeysiftError(
                f"The label {label!r} has no words in its name. Give it keywords, or labelled rows."
            )
    given, teacher = np.full(len(data.folds), -1), PseudoLabeller(data, guide)
    given[data.is_labelled] = data.targets.numbers
    examples = np.where(learnt_rows(data.folds, data.roles), given, -1)  # for each fold, then for none
    data.progress("Guessing labels", 0, 1)
    are_groups, unlabelled = teacher.are_groups(examples[-1]), np.flatnonzero(~data.is_labelled)

    share = min(UNGROUPED_SHARE, UNGROUPED_ROWS_A_LABEL * len(data.labels) / len(unlabelled))

    def without(fold: int) -> tuple[Array, Array]:
        known, is_trusted = examples[fold], data.is_labelled.copy()
        scores = teacher.refined(known) if are_groups else teacher.first_scores(known, UNGROUPED_TRUST)
        is_trusted[_surest(scores, unlabelled, 1 if are_groups else share)] = True
        return np.where(data.is_labelled, given, scores.argmax(1)), is_trusted

    if data.is_labelled.any():
        # A held-out text must not teach its label to its neighbours, or the score would flatter the model.
        by_fold = run_all(without, range(FOLDS + 1), data.threads)
    else:
        by_fold = [without(FOLDS)] * (FOLDS + 1)
    labels, is_trusted = map(np.array, zip(*by_fold, strict=True))
    if not is_trusted[-1].any():
        raise KeysiftError(
            "The names and keywords do not tell the labels apart in these texts. "
            "Give each label keywords of its own, more texts, or some labelled rows."
        )
    if not are_groups:
        chance = 1 / len(data.labels)
        ceiling = chance + UNGROUPED_SKILL * (1 - chance)
        return PseudoLabels(labels, is_trusted, UNGROUPED_WEIGHT, GuessQuality(ceiling=ceiling))
    # Two guesses that are each right with probability p agree with about p squared.
    agreement = np.mean((teacher.first_scores(examples[-1], 1).argmax(1) == labels[-1])[unlabelled])
    return PseudoLabels(labels, is_trusted, 1, GuessQuality(reliability=float(np.sqrt(agreement))))


def add_pseudo_labels(data: TrainingSet, options: Options) -> TrainingSet:
    other = None if options.other is None else find_label(options.other, data.labels, "other")
    data.progress("Looking up words", 0, 1)
    guide = MatchedHints.of(
        data.texts, data.words, LabelHints.of(data.labels, data.keywords, other), data.vectors
    )
    if data.is_labelled.all():
        return replace(data, guide=guide)
    guesses = guess(data, guide)
    is_checked = can_check(int(np.count_nonzero(data.held_out_weights)), len(data.labels))
    taught = np.unique(guesses.labels[-1][guesses.is_trusted[-1]])
    if empty := [label for number, label in enumerate(data.labels) if number not in taught]:
        message = f"No text seems to have the label {listed(empty, 10)}. Give it keywords, or labelled rows."
        warn(message)
    if options.class_weight is not None:
        warn("Class weights count for labelled rows only, not for guesses.")
    return replace(
        data,
        guide=guide,
        guesses=np.where(guesses.is_trusted, guesses.labels, -1),
        guess_quality=guesses.quality,
        targets=Targets.of_numbers(guesses.labels[-1], data.targets.count),
        row_weights=data.row_weights
        * np.where(data.is_labelled, 1, guesses.weight * guesses.is_trusted.any(0)),
        held_out_weights=data.held_out_weights * is_checked,
    )
