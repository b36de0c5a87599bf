"""Learn from the answers so far: a quick round after each few, and an ordinary model when it is asked for."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.progress import Progress
from keysift.core.threads import one_blas_thread
from keysift.data.folds import FOLDS
from keysift.data.label_hints import LabelHints, MatchedHints
from keysift.methods.losses import probabilities_of
from keysift.model.model import Model
from keysift.training.pseudo_labels import PseudoLabeller
from keysift.training.stacking import KnownRows, StackedLabeller
from keysift.workflows.labelling.learning.choice import choose_rows, fresh_rows, rows_with_words
from keysift.workflows.labelling.learning.final_model import THRESHOLD, given_labels, train_model
from keysift.workflows.labelling.learning.kernel_herding import Herding
from keysift.workflows.labelling.learning.key_words import KeyWords
from keysift.workflows.labelling.learning.lessons import Lesson, Round
from keysift.workflows.labelling.learning.pile import Pile, WorkingSet

F = np.float32
QUEUE, MOST_CANDIDATES = 60, 600
MOST_TYPICAL = 60  # answers; after those, unsure texts teach more even among many labels
GOLDEN = 0.6180339887  # its multiples fall evenly between whole numbers


@dataclass(frozen=True, eq=False)
class LearntRound:
    """A `Round`."""

    lesson: Lesson
    probabilities: Array
    held_out: Array
    queue: Array
    pile: Pile
    key_words: KeyWords

    def given(self, probabilities: Array) -> Array:
        return given_labels(probabilities, self.lesson)

    def key_sentence(self, text: int, label: int) -> tuple[int, int] | None:
        return self.key_words.best_sentence(self.pile.scanned(np.array([text])).scan(0), label)


class _Setup:
    """All that stays the same from round to round, until the working set or the categories change."""

    def __init__(self, pile: Pile, working: WorkingSet, lesson: Lesson) -> None:
        self.working, self.categories = working, _categories(lesson)
        other = None if lesson.multilabel or len(lesson.labels) == 1 else lesson.other
        given = LabelHints.of(lesson.labels, lesson.keywords, other)
        self.hints = MatchedHints(given, working.words, given.hits(working.scanned, working.numbered))
        ranks = np.full(len(pile), len(pile))
        ranks[pile.random_order] = np.arange(len(pile.random_order))
        self.ranks = ranks[working.texts]
        labeller = PseudoLabeller(self.hints, working.encoded(given), self.ranks)
        self.labeller = StackedLabeller(labeller, lesson.multilabel)
        self.with_words = rows_with_words(working.scanned)

    def rows_of(self, texts: Array) -> Array:
        return np.asarray(np.searchsorted(self.working.texts, texts))

    def in_random_order(self, rows: Array) -> Array:
        return np.asarray(rows[np.argsort(self.ranks[rows], kind="stable")])

    def folds_of(self, rows: Array) -> Array:
        """Near-copies share a fold. It goes by the order of the answers, and so never by what they say."""
        _, firsts, groups = np.unique(self.working.near_copies[rows], return_index=True, return_inverse=True)
        turns = np.argsort(np.argsort(firsts))
        # Shifted in each run of four, since every fourth question is a random one.
        return np.asarray(((turns + turns // FOLDS) % FOLDS)[groups])


def _categories(lesson: Lesson) -> object:
    return lesson.labels, lesson.keywords, lesson.multilabel, lesson.other


class Learner:
    def __init__(self, pile: Pile) -> None:
        self._pile, self._lock = pile, threading.Lock()
        self._setup: _Setup | None = None
        self._expected = np.zeros(0, np.int64)

    def _working_set(self, lesson: Lesson) -> WorkingSet:
        return self._pile.working_set(np.append(lesson.rows, self._expected), lesson.closed)

    def _set_up(self, lesson: Lesson, may_lag: bool = False) -> _Setup:
        with self._lock:
            setup = self._setup
            if setup is not None and setup.categories == _categories(lesson):
                needed = self._pile.working_texts(lesson.rows, lesson.closed)
                if may_lag and np.isin(needed, setup.working.texts).all():
                    return setup
                if setup.working is self._working_set(lesson):
                    return setup
            self._setup = _Setup(self._pile, self._working_set(lesson), lesson)
            return self._setup

    def prepare(self, lesson: Lesson, expected: Array) -> Iterator[None]:
        """Takes in what the pile has read, and texts that may soon be answered. Rounds may run between steps.

        This costs more than a round, and so no answer should wait for it.
        """
        before, self._expected = self._setup, expected
        with one_blas_thread():
            working = self._working_set(lesson)
        if before is not None and before.working is working:
            return
        yield
        with one_blas_thread():
            setup = _Setup(self._pile, working, lesson)
        for answers in (0, 1):  # the labeller keeps what it works out for the names, and then for ridge
            yield
            with one_blas_thread():
                setup.labeller.scores(KnownRows(setup.rows_of(lesson.rows[:answers]), lesson.truth[:answers]))
        with self._lock:
            if self._setup is before:  # or else a round has made a newer one
                self._setup = setup

    def fit(self, lesson: Lesson, may_lag: bool = False) -> LearntRound:
        """With `may_lag`, it learns every answer, but leaves what the pile has newly read to `prepare`."""
        with one_blas_thread():
            setup = self._set_up(lesson, may_lag)
            known = KnownRows(setup.rows_of(lesson.rows), lesson.truth)
            folds = setup.folds_of(known.rows)
            logits = setup.labeller.logits(known, folds)
            probabilities = probabilities_of(logits[FOLDS], lesson.multilabel)
            held_out = probabilities_of(logits[folds, known.rows], lesson.multilabel)
            queue = self._queue(setup, lesson, probabilities)
            of_all = np.empty((len(self._pile), len(lesson.labels)), F)
            if len(probabilities) < len(of_all):
                self._reach_the_rest(setup, lesson, logits, folds, of_all, held_out)
            of_all[setup.working.texts] = probabilities
        return LearntRound(
            lesson, of_all, held_out, queue, self._pile, KeyWords(setup.working.words, probabilities)
        )

    def _queue(self, setup: _Setup, lesson: Lesson, probabilities: Array) -> Array:
        working = setup.working
        is_closed = np.isin(working.texts, lesson.closed)
        is_answered = np.isin(working.texts, lesson.rows)
        candidates = setup.with_words[~is_closed[setup.with_words]]
        fresh = setup.in_random_order(fresh_rows(candidates, working.near_copies, is_answered))
        rows = choose_rows(
            Herding(working.scanned, working.numbered, probabilities.__getitem__, MOST_CANDIDATES),
            fresh,
            setup.in_random_order(setup.with_words[is_answered[setup.with_words]]),
            QUEUE,
            labels=len(lesson.labels),
            learnt=len(lesson.rows),
            threshold=THRESHOLD if lesson.multilabel else None,
            most_typical=MOST_TYPICAL,
        )
        queue, order = working.texts[rows], self._pile.random_order
        if len(queue) < QUEUE:  # only near-copies and texts without words are left
            rest = order[~np.isin(order, np.append(lesson.closed, queue))]
            queue = np.append(queue, rest[: QUEUE - len(queue)])
        return np.asarray(queue)

    def _reach_the_rest(
        self, setup: _Setup, lesson: Lesson, logits: Array, folds: Array, of_all: Array, held_out: Array
    ) -> None:
        """Fills in `of_all`, and makes `held_out` as hard as the pile is."""
        pile, multilabel = self._pile, lesson.multilabel
        runs, student, taught = pile.tfidf, pile.student, probabilities_of(logits[FOLDS], multilabel)
        starts = offsets_of([run.shape[0] for run in runs])
        of_all[starts[-1] :] = taught.mean(0)  # for the texts that are yet to be scanned
        if student is None or not runs:
            return
        texts = pile.first_texts[: len(student.rows)]
        wanted = logits.take(setup.rows_of(texts), 1)
        factor = student.factor(wanted[FOLDS], multilabel)
        weights, biases = student.weights(factor * wanted[FOLDS])
        for run, start in zip(runs, starts, strict=False):
            of_all[start : start + run.shape[0]] = probabilities_of(run @ weights + biases, multilabel)
        # The student labels the rest, and less well. So it judges as large a share of the answers.
        places = np.full(len(pile), -1)
        places[texts] = np.arange(len(texts))
        places = places[lesson.rows]
        is_judged = (places >= 0) & (places * GOLDEN % 1 >= len(taught) / len(pile))
        for fold in range(FOLDS):
            own = is_judged & (folds == fold)
            held_out[own] = probabilities_of(factor * student.left_out(wanted[fold], places[own]), multilabel)

    def model(self, round: Round, progress: Progress | None = None) -> Model:
        """An ordinary model, taught by the round's answers and by its guesses for the other texts."""
        with one_blas_thread():
            setup = self._set_up(round.lesson)
            return train_model(self._pile, setup.working, setup.hints, setup.labeller, round.lesson, progress)
