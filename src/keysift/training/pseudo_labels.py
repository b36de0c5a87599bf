"""Self-training: give pseudo-labels to the unlabelled texts, for a model to learn from."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.phrasing import listed
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS, can_check
from keysift.data.label_hints import LabelHints, MatchedHints
from keysift.data.labels import Targets, find_label
from keysift.data.row_roles import is_fair, learnt_rows
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.word_table import unit
from keysift.errors import KeysiftError, warn
from keysift.methods.contract import Guesses, GuessQuality, TrainingSet
from keysift.methods.losses import probabilities_of
from keysift.model.options import Options
from keysift.training.encoded_texts import EncodedTexts
from keysift.training.label_scorers import (
    CentroidScorer,
    LabelScorer,
    NaiveBayesScorer,
    RidgeScorer,
    standard,
    standard_by_label,
)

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
# With enough labelled rows, a model of those alone anchors the rounds: fully where the labels explain as
# little of the variance as the first bound, and from the second only as far as the rows are many.
ANCHOR, ANCHOR_BOUNDS, ANCHOR_IN_ROWS = 0.8, (0.3, 0.4), 200
ANCHORED_SHARPNESS, ANCHORED_SHARE = F(3), 0.8  # the second is of the guesses that are then learnt
MOST_RIDGE_ROWS = 2000  # its time grows with their cube
MATCHING_STEPS, MATCHING_RATE = 12, F(0.7)


class PseudoLabels(NamedTuple):
    guesses: Guesses
    weight: float  # of a trusted guess
    quality: GuessQuality | None


class PseudoLabeller:
    """The teacher. It is made without any row's label, and can be asked again whenever there are more.

    `known` is always each text's label, or -1. Scores are (texts, labels).
    """

    def __init__(self, hints: MatchedHints, encoded: EncodedTexts, random_ranks: Array) -> None:
        described, words = hints.given, hints.words
        self._other, self._has_hints = described.other, np.array(list(map(any, described.descriptions)))
        hint_counts = [1 + len(keywords) for _, keywords in described.descriptions]
        self._hints_in_rows = HINT_IN_ROWS * np.minimum(hint_counts, MOST_HINTS)
        self._random_ranks, self._words, self._encoded = random_ranks, words, encoded
        self._pooled = pooled = words.pooled(words.presence)
        self._centres = CentroidScorer(np.arange(len(pooled)), pooled)
        self._scorers: list[tuple[np.float32, LabelScorer]] = [
            (WORD_COUNTS, NaiveBayesScorer(words, np.arange(len(pooled)) % FOLDS))
        ]
        likeness = self._likeness(unit(pooled - pooled.mean(0)), described.directions(words))
        if len(encoded.rows):
            self._scorers.append((WORD_VECTORS, self._centres))
            self._centres = CentroidScorer(encoded.rows, encoded.vectors)
            likeness *= WORD_VECTORS_BY_NAME
            likeness[encoded.rows] += self._likeness(encoded.vectors, encoded.names)
        self._scorers.append((F(1), self._centres))
        hits = np.minimum((hints.hits @ described.strengths).toarray(), 2)
        hits *= KEYWORD_HIT / np.maximum(described.strengths.sum(0), 1) ** CROWDING
        # For a multi-label task, in which labels do not compete.
        self.by_name_alone = np.asarray(standard_by_label(likeness) + hits, F)
        by_name = standard(likeness) + hits
        if self._other is not None:
            best = np.delete(by_name, self._other, 1).max(1)
            by_name[:, self._other] = np.quantile(best, OTHER_SHARE) + F(1e-3) + hits[:, self._other]
        self.by_name = standard(by_name)

    def _likeness(self, vectors: Array, directions: Array) -> Array:
        """What all labels have in common is left out, unless a text may have none of them."""
        found = directions.any(1, keepdims=True)
        if self._other is None and found.sum() > 1:
            directions = unit((directions - directions.sum(0) / F(found.sum())) * found)
        scores = vectors @ directions.T
        if self._other is not None:
            scores -= scores.mean(0)
        return np.asarray(scores / (scores.std() + F(1e-9)))

    def combined_scores(self, shares: Array, is_labelled: Array) -> Array:
        scores = np.zeros_like(shares)
        for weight, scorer in self._scorers:
            scores[scorer.rows] += weight * standard(scorer.scores(shares, is_labelled))
        return standard(scores)

    def first_scores(self, known: Array, most_trust: float) -> Array:
        examples = (known[:, None] == np.arange(len(self._has_hints))).astype(F)
        counts = examples.sum(0)
        if not counts.any():
            return self.by_name
        trust = np.where(self._has_hints, most_trust * counts / (counts + self._hints_in_rows), counts > 0)
        return standard(trust * self.combined_scores(examples, known >= 0) + (1 - trust) * self.by_name)

    def share_explained(self, known: Array) -> float:
        """Topics form clusters. Tones do not, and self-training would drift to the genre or the style."""
        return self._centres.share_explained(self.first_scores(known, 1).argmax(1), len(self._has_hints))

    @cached_property
    def ridge(self) -> RidgeScorer:
        return RidgeScorer(self._words, self._pooled, self._encoded.rows, self._encoded.vectors)

    def _ridge_scores(self, rows: Array, truth: Array, multilabel: bool) -> Array:
        some = np.argsort(self._random_ranks[rows])[:MOST_RIDGE_ROWS]
        return self.ridge.scores(rows[some], truth[some], multilabel)

    def label_sets(self, rows: Array, truth: Array) -> Array:
        """For a multi-label task: (texts, labels) whether each text has each label."""
        scores = self._ridge_scores(rows, truth, True)
        # Ridge scores a rare label low, so each is given as often as among the labelled rows.
        shares = truth.mean(0)
        by_label = np.array([np.quantile(of, 1 - share) for of, share in zip(scores.T, shares, strict=True)])
        table = np.asarray((scores > by_label) & (shares > 0))
        if truth.any(1).all():
            table[np.arange(len(table)), scores.argmax(1)] = True
        return table

    def anchored(self, known: Array, is_typical: Array) -> tuple[Array, float]:
        """The scores where enough rows are labelled, and how far they lean on those rows, from 0 to 1.

        The `is_typical` ones were drawn at random, and so tell how large each label is.
        """
        rows, labels = np.flatnonzero(known >= 0), len(self._has_hints)
        truth = known[rows, None] == np.arange(labels)
        lean = max(
            float(np.interp(self.share_explained(known), ANCHOR_BOUNDS, (1, 0))),
            len(rows) / (len(rows) + ANCHOR_IN_ROWS * labels),
        )
        anchor = F(ANCHOR * lean) * standard(self._ridge_scores(rows, truth, False))
        sizes = truth[is_typical[rows]].sum(0)
        is_quota = np.ptp(sizes) <= 1  # so many rows of each label say nothing of its size
        sharpness = F(SHARPNESS + lean * (ANCHORED_SHARPNESS - SHARPNESS))
        return self.self_trained(known, anchor, None if is_quota else sizes, sharpness), lean

    def self_trained(
        self, known: Array, anchor: Array | None = None, sizes: Array | None = None, sharpness: F = SHARPNESS
    ) -> Array:
        """The `anchor` is added to every round's scores. Labels keep near their `sizes` in a sample."""
        labels, is_labelled = len(self._has_hints), known >= 0
        # The label `other` covers many subjects, so it gets several clusters, split at random at first.
        extra = [] if self._other is None else [self._other] * ((labels - 2) // 2)
        cluster_labels = np.array([*range(labels), *extra])
        scores = self.first_scores(known, 1)[:, cluster_labels]
        pull = NAME_WEIGHT * self.by_name[:, cluster_labels]
        if anchor is not None:
            scores = standard(scores + anchor[:, cluster_labels])
            pull += anchor[:, cluster_labels]
        rest = np.flatnonzero(cluster_labels == self._other)
        if len(rest):
            scores[:, rest] -= 100 * (self._random_ranks[:, None] % len(rest) != np.arange(len(rest)))
        log_priors = np.zeros(len(cluster_labels), F)
        row_weight = np.clip(LABELLED_SHARE * len(known), *LABELLED_BOUNDS)
        for _ in range(ROUNDS):
            logits = sharpness * scores + log_priors
            shares = probabilities_of(logits + _shifts_toward(sizes, logits, cluster_labels), False)
            log_priors = PRIOR_WEIGHT * np.log(shares.mean(0) + F(0.05 / len(cluster_labels)))
            allowed = np.where(cluster_labels == known[is_labelled, None], scores[is_labelled], -np.inf)
            shares[is_labelled] = row_weight * (allowed.argmax(1)[:, None] == np.arange(len(cluster_labels)))
            scores = standard(self.combined_scores(shares, is_labelled) + pull)
        scores += (
            log_priors + _shifts_toward(sizes, sharpness * scores + log_priors, cluster_labels)
        ) / sharpness
        if len(rest):
            scores[:, self._other] = scores[:, rest].max(1)
        return scores[:, :labels]


def _shifts_toward(sizes: Array | None, logits: Array, cluster_labels: Array) -> Array:
    """What to add to the logits so that each label's share is within a standard error of that in a sample.

    Left alone, self-training lets a large label swallow a small one, or a rare one grow to fill a cluster.
    """
    shifts = np.zeros(len(cluster_labels), F)
    if sizes is None:
        return shifts
    # The square root of a count has a standard error of a half.
    least, most = (np.maximum(np.sqrt(sizes + 0.5) + side, 0) ** 2 / sizes.sum() for side in (-0.5, 0.5))
    some = logits[:: len(logits) // 2000 + 1]
    for _ in range(MATCHING_STEPS):
        shares = np.bincount(cluster_labels, probabilities_of(some + shifts, False).mean(0)) + 1e-6
        shifts += MATCHING_RATE * np.log(np.clip(shares, least, most) / shares).astype(F)[cluster_labels]
    return shifts


def _surest(scores: Array, rows: Array, share: float) -> Array:
    """Of each label's rows, those that have it by the widest margin."""
    top = np.partition(scores[rows], -2, axis=1)
    margins, labels = top[:, -1] - top[:, -2], scores[rows].argmax(1)
    order, sizes = np.lexsort((-margins, labels)), np.bincount(labels)
    ranks = np.arange(len(rows)) - offsets_of(sizes)[labels[order]]
    return np.asarray(rows[order[(ranks < share * sizes[labels[order]]) & (margins[order] > 1e-6)]])


def _guess_label_sets(data: TrainingSet, labeller: PseudoLabeller) -> PseudoLabels:
    given = data.targets.table()

    examples = learnt_rows(data.folds, data.roles) & data.is_labelled

    def guess(is_example: Array) -> Targets:
        rows = np.flatnonzero(is_example)
        table = labeller.label_sets(rows, given[rows]) if len(rows) else given
        return Targets.of_table(np.where(data.is_labelled[:, None], given, table), True)

    is_trusted = data.is_labelled | examples.any(1, keepdims=True)
    return PseudoLabels(Guesses(run_all(guess, list(examples), data.threads), is_trusted), 1, None)


def _check_teachable(data: TrainingSet, hints: MatchedHints) -> None:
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


def _is_checked(data: TrainingSet) -> bool:
    """Whether there are enough labelled rows to overrule guesses."""
    return data.targets.multilabel or can_check(
        int(np.count_nonzero(data.held_out_weights)), len(data.labels)
    )


def guess_labels(data: TrainingSet, labeller: PseudoLabeller) -> PseudoLabels:
    if data.targets.multilabel:
        return _guess_label_sets(data, labeller)
    given, unlabelled = np.full(len(data.folds), -1), np.flatnonzero(~data.is_labelled)
    given[data.is_labelled] = data.targets.numbers
    examples = np.where(learnt_rows(data.folds, data.roles), given, -1)  # for each fold, then for none
    is_anchored = _is_checked(data) and data.targets.sizes().all()
    are_clusters = is_anchored or labeller.share_explained(examples[-1]) >= LEAST_EXPLAINED
    unclustered_share = min(UNCLUSTERED_SHARE, UNCLUSTERED_ROWS_A_LABEL * len(data.labels) / len(unlabelled))

    def without(fold: int) -> tuple[Array, Array]:
        known, is_trusted = examples[fold], data.is_labelled.copy()
        if is_anchored:
            scores, lean = labeller.anchored(known, is_fair(data.roles))
            share = 1 - lean * (1 - ANCHORED_SHARE)
        elif are_clusters:
            scores, share = labeller.self_trained(known), 1
        else:
            scores, share = labeller.first_scores(known, UNCLUSTERED_TRUST), unclustered_share
        is_trusted[_surest(scores, unlabelled, share)] = True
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
    guesses = Guesses([Targets.of_numbers(row, len(data.labels)) for row in labels], is_trusted)
    if not are_clusters:
        chance = 1 / len(data.labels)
        ceiling = chance + UNCLUSTERED_SKILL * (1 - chance)
        return PseudoLabels(guesses, UNCLUSTERED_WEIGHT, GuessQuality(ceiling=ceiling))
    # Two guesses that are each right with probability p agree with about p squared.
    agreement = np.mean((labeller.first_scores(examples[-1], 1).argmax(1) == labels[-1])[unlabelled])
    return PseudoLabels(guesses, 1, GuessQuality(reliability=float(np.sqrt(agreement))))


def add_pseudo_labels(data: TrainingSet, options: Options) -> TrainingSet:
    other = None if options.other is None else find_label(options.other, data.labels, "other")
    data.progress("Looking up words", 0, 1)
    given = LabelHints.of(data.labels, data.keywords, other)
    hints = MatchedHints.of(data.texts, data.words, given, data.vectors)
    if data.is_labelled.all():
        return replace(data, hints=replace(hints, words=hints.words.without_model()))
    _check_teachable(data, hints)
    random_ranks = np.random.default_rng(data.seed).permutation(len(data.folds))
    labelled_first = np.lexsort((random_ranks, ~data.is_labelled))
    encoder = data.encoder or (SentenceEncoder.of(hints.words.source) if hints.words.source else None)
    encoded = EncodedTexts.of(encoder, data.texts, hints, labelled_first, data.threads, data.progress)
    if options.method_type.needs_encoder:  # a text of one sentence has now been read
        data = replace(data, encoder=encoder)
        data.sentence_vectors.update(zip(encoded.openings, encoded.vectors, strict=True))
    data.progress("Guessing labels", 0, 1)
    guessed = guess_labels(data, PseudoLabeller(hints, encoded, random_ranks))
    sizes = guessed.guesses.targets[-1].sizes(guessed.guesses.is_trusted[-1])
    if empty := [label for label, size in zip(data.labels, sizes, strict=True) if not size]:
        warn(f"No text seems to have the label {listed(empty, 10)}. Give it keywords, or labelled rows.")
    if options.class_weight is not None:
        warn("Class weights count for labelled rows only, not for guesses.")
    return with_pseudo_labels(data, hints, guessed)


def with_pseudo_labels(data: TrainingSet, hints: MatchedHints, guessed: PseudoLabels) -> TrainingSet:
    guesses, weight, quality = guessed
    return replace(
        data,
        hints=replace(hints, words=hints.words.without_model()),
        guesses=guesses,
        guess_quality=quality,
        targets=guesses.targets[-1],
        row_weights=data.row_weights * np.where(data.is_labelled, 1, weight * guesses.is_trusted.any(0)),
        held_out_weights=data.held_out_weights * _is_checked(data),
    )
