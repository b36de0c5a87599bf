"""Make a new round whenever the answers have changed: on a thread of its own, or in step with the caller."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from threading import Condition, Lock, Thread
from time import monotonic

import numpy as np

from keysift.core.progress import Notice, Progress
from keysift.errors import KeysiftError
from keysift.model.model import Model
from keysift.model.options import Options
from keysift.workflows.labelling.learning.finder import Finder
from keysift.workflows.labelling.learning.learner import Learner
from keysift.workflows.labelling.learning.pile import Pile
from keysift.workflows.labelling.project.intake import TakenTexts
from keysift.workflows.labelling.project.snapshot import Outcome, Snapshot

_READ_SECONDS = 0.1  # of reading between two looks for a new answer
_REFIT_SECONDS = 3.0  # of reading, after which the learner takes it in and the round is made again
_MOST_IN_A_ROW = 3  # rounds, after which the reading gets a step even though an answer waits
_MOST_EXPECTED = 200  # of the latest search hits
_ENCODER_MODULES = ("onnx", "onnxruntime", "tokenizers")


class _ClosedError(Exception):
    """Ends the worker's step early."""


class Retrainer:
    """Answers that come while a round is made are all learnt by the next one.

    The worker's other jobs are done in short steps, which give way to answers.
    """

    def __init__(
        self,
        taken: TakenTexts,
        options: Options,
        threads: int,
        snapshot: Callable[[], Snapshot],
        on_round: Callable[[Outcome], None],
        progress: Progress,
    ) -> None:
        self._taken, self._options, self._threads = taken, options, threads
        self._snapshot, self._on_round, self._progress = snapshot, on_round, progress
        self.latest: Outcome | None = None
        self.failure: str | None = None
        self.stage: tuple[str | None, float] = None, 0.0
        self.notices: tuple[str, ...] = ()
        self._pile: Pile | None = None
        self._learner: Learner | Finder | None = None
        self._wanted, self._tried = 0, -1  # versions of the answers
        self._has_more = True
        self._reading_failure: str | None = None
        self._expected: tuple[int, ...] = ()
        self._prepared_for: tuple[int, ...] = ()
        self._steps: Iterator[None] | None = None  # of the job in hand
        self._changed, self._in_step, self._making_pile = Condition(), Lock(), Lock()
        self._worker: Thread | None = None
        self._is_stopping = False

    def start(self) -> None:
        # Loading one of these holds the GIL for a tenth of a second or more, so do it before any answer.
        for module in _ENCODER_MODULES if self._options.vectors != "none" else ():
            with suppress(ImportError):  # the worker reports it, if it is needed
                import_module(module)
        self._worker = Thread(target=self._work, name="keysift-retraining", daemon=True)
        self._worker.start()

    def stop(self) -> None:
        """Later rounds are made in step."""
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        if worker := self._worker:
            worker.join()

    def want(self, version: int) -> None:
        with self._changed:
            self._wanted = version
            self._changed.notify_all()

    def expect(self, texts: Sequence[int]) -> None:
        """These may soon be answered. The worker gets ready for them, so that their rounds are as quick."""
        with self._changed:
            self._expected = (*texts, *self._expected)[:_MOST_EXPECTED]
            self._changed.notify_all()

    def available(self) -> Outcome | None:
        """The latest round. It waits for none that the worker is making."""
        return self.latest if self._worker else self.current()

    def current(self) -> Outcome | None:
        """A round that knows every answer so far; None while there are no categories."""
        with self._changed:
            wanted = self._wanted
            self._changed.wait_for(lambda: self._worker is None or self._tried >= wanted)
            is_in_step = self._worker is None
        if is_in_step:
            with self._in_step:
                if self._tried < wanted:
                    self._fit(read_first=not self._is_stopping)
        if self.failure and self.failure is not self._reading_failure:
            raise KeysiftError(self.failure)
        return self.latest

    def model(self, outcome: Outcome, progress: Progress) -> Model:
        assert self._learner is not None  # it made the round
        return self._learner.model(outcome.round, progress)

    def read_pile(self, progress: Progress) -> Pile:
        """The pile, with all read that the rounds will use. The caller takes turns with the worker."""

        def report(stage: str, done: float, total: float) -> None:
            self._keep_notice(stage)
            progress(stage, done, total)

        pile = self._made_pile()
        while pile.read_more(_READ_SECONDS, report):
            pass
        return pile

    def _made_pile(self) -> Pile:
        with self._making_pile:
            if self._pile is None:
                self._report("Reading the texts", 0, 1)
                taken = self._taken
                self._pile = Pile(taken.texts, taken.copies, taken.random_order, self._options, self._threads)
            return self._pile

    def _work(self) -> None:
        try:
            in_a_row = 0
            while self._has_work():
                if self._tried < self._wanted and in_a_row < _MOST_IN_A_ROW:
                    self._fit_or_report()
                    in_a_row += 1
                else:
                    self._step_or_report()
                    in_a_row = 0
        except _ClosedError:
            pass
        finally:
            with self._changed:
                self._worker, self.stage = None, (None, 0.0)
                self._changed.notify_all()

    def _has_work(self) -> bool:
        with self._changed:
            while not self._is_stopping:
                self._steps = self._steps or self._next_job()
                if self._tried < self._wanted or self._steps:
                    return True
                self.stage = None, 0.0
                self._changed.wait()
            return False

    def _fit_or_report(self) -> None:
        wanted = self._wanted
        try:
            self._fit(read_first=False)
        except _ClosedError:
            raise
        except Exception as error:  # answers are still taken, and the next one tries again
            self._finish(wanted, _reported("The model could not be trained", error))

    def _next_job(self) -> Iterator[None] | None:
        if self._has_more and self._pile is not None:
            return self._read_on(self._pile)
        return self._prepare() if self._prepared_for != self._expected else None

    def _step_or_report(self) -> None:
        try:
            next(self._steps or iter(()))
        except StopIteration:
            self._steps = None
        except _ClosedError:
            raise
        except Exception as error:
            self._steps, self._has_more = None, False
            self.failure = self._reading_failure = _reported("Not all texts could be read", error)

    def _read_on(self, pile: Pile) -> Iterator[None]:
        """Reads for a while, and then makes a round that knows what was read."""
        seconds = 0.0
        while self._has_more and seconds < _REFIT_SECONDS:
            started = monotonic()
            self._has_more = pile.read_more(_READ_SECONDS, self._report)
            seconds += monotonic() - started
            yield
        yield from self._prepare()
        yield
        self._fit_or_report()

    def _prepare(self) -> Iterator[None]:
        self._prepared_for, snapshot = self._expected, self._snapshot()
        if isinstance(self._learner, Learner) and snapshot.categories:
            expected = np.array(self._prepared_for, np.int64)
            yield from self._learner.prepare(snapshot.lesson(self._taken), expected)

    def _fit(self, read_first: bool) -> None:
        taken, pile = self._taken, self._made_pile()
        snapshot = self._snapshot()
        if snapshot.categories:
            while read_first and self._has_more:  # or a seed would not give the same run
                self._has_more = pile.read_more(_READ_SECONDS, self._report)
            sought = snapshot.place_of("find")
            if self._learner is None:
                self._learner = Learner(pile) if sought is None else Finder(pile, sought)
            learner, lesson = self._learner, snapshot.lesson(taken)
            may_lag = self._worker is not None
            round = learner.fit(lesson, may_lag) if isinstance(learner, Learner) else learner.fit(lesson)
            outcome = Outcome.of(
                1 + (self.latest.number if self.latest else 0), snapshot, round, taken.copies
            )
            self._on_round(outcome)
            self.latest = outcome
        else:
            self.latest = None
        self._finish(snapshot.version, self._reading_failure)

    def _finish(self, version: int, failure: str | None) -> None:
        with self._changed:
            self._tried, self.failure = version, failure
            self._changed.notify_all()

    def _report(self, stage: str, done: float, total: float) -> None:
        if self._is_stopping and self._worker:
            raise _ClosedError
        self._keep_notice(stage)
        if self._worker and not isinstance(stage, Notice):
            self.stage = stage, min(done / (total or 1), 1.0)
        self._progress(stage, done, total)

    def _keep_notice(self, stage: str) -> None:
        if isinstance(stage, Notice):
            self.notices = tuple(dict.fromkeys([*self.notices, str(stage)]))


def _reported(what: str, error: Exception) -> str:
    if isinstance(error, KeysiftError):
        return f"{what}: {error}"
    logging.getLogger("keysift").error(what, exc_info=error)
    return f"{what} ({type(error).__name__}: {error}). Your answers are still saved."
