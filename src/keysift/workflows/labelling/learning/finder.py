"""Rank a pile by how likely each text is to have one label, for finding all of a rare kind.

A linear SVM reads TF-IDF words, stems and pairs, and the encoder's vectors. The label's name and keywords
are one more positive text, and some unanswered texts stand in as negatives.
"""

import threading
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from keysift.core.arrays import Array
from keysift.core.progress import Progress
from keysift.core.threads import one_blas_thread
from keysift.data.label_hints import name_words
from keysift.data.vectors.sentence_encoder import openings_of
from keysift.data.vectors.word_table import unit
from keysift.methods.logistic import fit_logistic
from keysift.methods.sift.fit.corpus import Bags
from keysift.methods.sift.fit.solver import SvmProblem, solve
from keysift.model.model import Model
from keysift.workflows.labelling.learning.key_words import KeyWords
from keysift.workflows.labelling.learning.learner import QUEUE, Learner, LearntRound
from keysift.workflows.labelling.learning.lessons import Lesson, Round
from keysift.workflows.labelling.learning.pile import Pile, WorkingSet
from keysift.workflows.labelling.learning.tfidf import Tfidf

# Neither the rule to stop nor the count needs random texts. These few may turn up a new kind.
RANDOM_EVERY = 100
COST, POSITIVE_WEIGHT = 0.3, 3.0  # all the positives together weigh so many times the negatives
VECTOR_LENGTH = 0.4  # beside TF-IDF's 1, until the finds thin out
RECENT_ANSWERS, FEW_FINDS = 50, 5
PRESUMED_NEGATIVES = 100
FOLDS = 5
MOST_ENTRIES = (
    3_000_000  # of the answers that a round learns from; beyond it, the lowest negatives are left out
)
LEAST_VECTORS, ENCODED_A_ROUND = 200, 24
# Made-up answers that steady the calibration: a score in standard deviations, the answer, and its weight.
STEADYING = np.array([(3, 1, 1), (3, 0, 1), (0, 1, 0.1), (0, 0, 10)])
F = np.float32


class _Vectors:
    """The encoder's vectors of the texts that have one: the pile's, and those of answers and likely texts."""

    def __init__(self, pile: Pile) -> None:
        self._pile = pile
        self._own: dict[int, Array] = {}
        self.places = np.full(len(pile), -1)  # (texts,) in `table`
        self.table = np.zeros((0, 0), F)
        self._centre = np.zeros(0, F)

    def update(self, working: WorkingSet, wanted: Array) -> None:
        """Takes in what the pile has read, and reads the first few of the `wanted` texts that it has not."""
        encoder = self._pile.encoder
        if encoder is None or working.encoded_rows is None or working.vectors is None:
            return
        if len(working.vectors) < LEAST_VECTORS and not self._pile.is_read:
            return
        texts = working.texts[working.encoded_rows]
        unread = wanted[~np.isin(wanted, np.append(texts, list(self._own)))][:ENCODED_A_ROUND]
        if len(unread):
            scanned = self._pile.scanned(unread)
            rows = np.flatnonzero(np.diff(scanned.text_words))
            self._own |= dict.fromkeys(unread.tolist(), working.vectors.mean(0))  # for texts with no word
            if len(rows):
                read = encoder.directions(openings_of(scanned, rows), self._pile.threads)
                self._own.update(zip(unread[rows].tolist(), read, strict=True))
        texts = np.append(texts, list(self._own)).astype(np.int64)
        if len(texts) != len(self.table) or len(unread):
            self._centre = working.vectors.mean(0)
            self.table = self._centred(np.vstack([working.vectors, *self._own.values()]))
            self.places[:] = -1
            self.places[texts] = np.arange(len(texts))

    def _centred(self, vectors: Array) -> Array:
        return np.asarray(unit(vectors - self._centre), F)

    def of(self, texts: Array, descriptions: list[str]) -> Array:
        """(texts + descriptions, size). A text that has not been read gets zeros."""
        if self._pile.encoder is None or not len(self.table):
            return np.zeros((len(texts) + len(descriptions), 0), F)
        places = self.places[texts]
        parts = [self.table[places] * (places >= 0)[:, None]]
        if descriptions:
            parts.append(self._centred(self._pile.encoder.directions(descriptions, 1)))
        return np.vstack(parts)

    def added_to(self, scores: Array, direction: Array) -> Array:
        """A text that has not been read gets what is usual for its score by words."""
        if not len(self.table):
            return scores
        is_read = self.places >= 0
        by_words, by_vectors = scores[is_read], (self.table @ direction)[self.places[is_read]]
        centred = by_words - by_words.mean()
        slope = max(float(centred @ by_vectors / (centred @ centred + 1e-12)), 0.0)
        added = by_vectors.mean() + slope * (scores - by_words.mean())
        added[is_read] = by_vectors
        return np.asarray(scores + added)


class _Scores(NamedTuple):
    texts: Array
    held_out: Array  # (answers,)


class Finder:
    """A learner whose queue is the likeliest texts of one label, given by its place in the lessons."""

    def __init__(self, pile: Pile, label: int) -> None:
        self._pile, self._label, self._lock = pile, label, threading.Lock()
        self._tfidf: Tfidf | None = None
        self._vectors = _Vectors(pile)
        self._last_scores = np.zeros(len(pile), F)
        self._last_queue = np.zeros(0, np.int64)

    def fit(self, lesson: Lesson) -> LearntRound:
        pile, column = self._pile, self._label
        is_positive = lesson.truth[:, column]
        with self._lock, one_blas_thread():
            working = pile.working_set(np.zeros(0, np.int64))
            wanted = [lesson.rows[is_positive], lesson.rows[-QUEUE:], self._last_queue]
            self._vectors.update(working, np.concatenate(wanted).astype(np.int64))
            scores = self._scores(lesson, column)
            chances = _calibrated(scores, is_positive)
            unasked = pile.random_order[~np.isin(pile.random_order, lesson.closed)]
            queue = unasked[np.argsort(-scores.texts[unasked], kind="stable")[:QUEUE]]
            self._last_scores, self._last_queue = scores.texts, queue
        probabilities, held_out = (_for_all_labels(chance, lesson, column) for chance in chances)
        key_words = KeyWords(working.words, probabilities[working.texts])
        return LearntRound(lesson, probabilities, held_out, queue, pile, key_words)

    def _scores(self, lesson: Lesson, column: int) -> _Scores:
        pile, is_positive = self._pile, lesson.truth[:, column]
        if self._tfidf is None:
            self._tfidf = Tfidf(pile.scanned(np.arange(len(pile))))
        tfidf = self._tfidf
        description = ", ".join(
            [" ".join(name_words(lesson.labels[column])), *lesson.keywords[column]]
        ).strip(", ")
        descriptions = [description] if description else []

        # The positives, then the negatives that are most like them, for as many as a round can afford.
        order = np.lexsort((-self._last_scores[lesson.rows], ~is_positive))
        entries = np.diff(tfidf.values.indptr)[lesson.rows[order]] + self._vectors.table.shape[1]
        is_affordable = (
            np.where(is_positive[order], np.cumsum(entries), np.cumsum(entries * ~is_positive[order]))
            <= MOST_ENTRIES // 2
        )
        learnt = np.sort(order[is_affordable])
        # Drawn anew in each round, or a positive among them would stay at the bottom.
        chance = np.random.default_rng([pile.options.seed, len(lesson.closed)])
        unanswered = np.setdiff1d(pile.first_texts, lesson.rows)
        presumed = chance.permutation(unanswered)[: min(PRESUMED_NEGATIVES, len(unanswered) // 4)]
        texts = np.append(lesson.rows[learnt], presumed).astype(np.int64)
        values = csr_array(vstack([tfidf.values[texts], *map(tfidf.values_of, descriptions)]))
        vector_length = _vector_length(is_positive)
        vectors = vector_length * self._vectors.of(texts, descriptions)
        if not is_positive.any() and not (descriptions and (values[[-1]].nnz or vectors.shape[1])):
            return _Scores(np.zeros(len(pile), F), np.zeros(len(lesson.rows), F))  # so the order is random

        signs = np.concatenate(
            [2.0 * is_positive[learnt] - 1, -np.ones(len(presumed)), np.ones(len(descriptions))]
        )
        weights = np.ones(len(signs))
        weights[len(texts) :] = 1 / (1 + is_positive.sum())  # the name may be no more than "relevant"
        weights[signs < 0] = weights[signs > 0].sum() / POSITIVE_WEIGHT / max((signs < 0).sum(), 1)
        costs = COST * weights / weights.mean()
        folds = np.full(len(signs), -1)
        folds[np.argsort(is_positive[learnt], kind="stable")] = np.arange(len(learnt)) % FOLDS

        # The solver scales a text's vector along with its words, and is quicker with only the terms in use.
        lengths = tfidf.lengths(values)
        is_used = np.zeros(len(tfidf.idf), np.bool_)
        is_used[values.indices] = is_used[0] = True
        terms = (np.cumsum(is_used) - 1).astype(np.uint32)[values.indices]
        bags = Bags(values.indptr.astype(np.int64), terms, values.data.astype(np.uint8))
        squares = np.square(tfidf.idf[is_used])
        # The last problem holds nothing out.
        problems = [SvmProblem(signs * (folds != fold), costs, squares) for fold in range(FOLDS + 1)]
        # The solver's own bias is too weak for labels of unequal weight: common words would stand in for it.
        dense = np.column_stack([vectors, np.ones(len(vectors), F)]) * lengths[:, None]
        solution = solve(bags, dense, problems, pile.options.seed)
        direction, bias = vector_length * solution.directions[FOLDS, :-1], solution.directions[FOLDS, -1]

        of_terms = np.zeros(len(is_used), F)
        of_terms[is_used] = solution.weights[FOLDS]
        scores = self._vectors.added_to(tfidf.scores(of_terms), direction) + bias + solution.biases[FOLDS]
        held_out = scores[lesson.rows]
        held_out[learnt] = solution.decisions[folds[: len(learnt)], np.arange(len(learnt))]
        return _Scores(scores, held_out)

    def model(self, round: Round, progress: Progress | None = None) -> Model:
        """An ordinary model, taught by the round's answers."""
        return Learner(self._pile).model(round, progress)


def _vector_length(is_positive: Array) -> float:
    """How much the encoder counts. It fades as the latest answers hold fewer finds than all answers do.

    The encoder leads quickly to the texts that are on the subject of those found. But it buries the last
    few, which are on another subject and share only some words with them.
    """
    if is_positive.sum() <= FEW_FINDS:  # too few for a rate, and their words lead to little
        return VECTOR_LENGTH
    return VECTOR_LENGTH * min(float(is_positive[-RECENT_ANSWERS:].mean() / is_positive.mean()), 1.0)


def _calibrated(scores: _Scores, is_positive: Array) -> list[Array]:
    """Platt's scaling of both kinds of score. Answers that were picked by score still give a fair curve."""
    middle, spread = np.median(scores.texts), max(float(scores.texts.std()), 1e-6)
    of_texts, held_out = (((part - middle) / spread).astype(F)[:, None] for part in scores)
    made_up, answers, weights = STEADYING.T
    head = fit_logistic(
        np.vstack([held_out, made_up[:, None]]),
        np.append(is_positive, answers > 0)[:, None],
        np.append(np.ones(len(held_out)), weights),
        multilabel=True,
        cost=10,
    )
    return [expit(head(part)[:, 0]) for part in (of_texts, held_out)]


def _for_all_labels(chances: Array, lesson: Lesson, column: int) -> Array:
    """(rows, labels). The labels that are not sought go by how often they were given."""
    counts = lesson.truth.sum(0) + 0.5
    counts[column] = 0
    if lesson.multilabel:
        table = np.tile(counts / (len(lesson.rows) + 1), (len(chances), 1))
    else:
        table = np.outer(1 - chances, counts / max(counts.sum(), 0.5))
    table[:, column] = chances
    return table.astype(F)
