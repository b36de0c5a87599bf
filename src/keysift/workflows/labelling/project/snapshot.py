"""A project's answers at one moment, the lesson that they make, and the figures of a round that learnt it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.quotes import QuoteFinder
from keysift.files.project.categories import StoredCategory
from keysift.files.project.history import FinalAnswer, ProjectHistory, StoredAnswer
from keysift.workflows.labelling.figures.estimates import Estimate, accuracy_of, counts_of
from keysift.workflows.labelling.figures.stopping import SearchStop, count_when_finding, search_stop
from keysift.workflows.labelling.learning.lessons import Lesson, Round
from keysift.workflows.labelling.project.intake import TakenTexts
from keysift.workflows.labelling.project.views import Spans


def spans_in(text: str, answer: StoredAnswer) -> Spans:
    """The answer's quotes, which are looked for again if the text was edited."""
    spans: list[tuple[int, int]] = []
    for start, end, quote in answer.quotes:
        spans += [(start, end)] if text[start:end] == quote else QuoteFinder(text).find(quote)[:1]
    return tuple(spans)


@dataclass(frozen=True)
class Snapshot:
    """Quick to take, so that the slower work on it holds up no answer."""

    version: int
    multilabel: bool
    categories: dict[int, StoredCategory]
    verdicts: dict[int, FinalAnswer]

    @classmethod
    def of(cls, history: ProjectHistory, version: int) -> Self:
        multilabel = history.settings["task"] == "several"
        return cls(version, multilabel, dict(history.categories.live), dict(history.verdicts))

    def place_of(self, role: str) -> int | None:
        """Among the lesson's labels."""
        return next((at for at, one in enumerate(self.categories.values()) if one.role == role), None)

    def lesson(self, taken: TakenTexts) -> Lesson:
        answered = [(text, one) for text, one in self.verdicts.items() if one.categories is not None]
        answered.sort(key=lambda pair: (pair[1].first.event, pair[1].first.place))
        places = {id: place for place, id in enumerate(self.categories)}
        truth = np.zeros((len(answered), len(places)), np.bool_)
        cells = [(row, places[id]) for row, (_, one) in enumerate(answered) for id in one.categories or ()]
        truth[tuple(np.array(cells, np.int64).reshape(-1, 2).T)] = True
        is_closed = taken.copies == 0
        is_closed[list(self.verdicts)] = True
        is_sampled = np.zeros(len(is_closed), np.bool_)
        is_sampled[taken.random_order] = np.logical_and.accumulate(is_closed[taken.random_order])
        rows = np.array([text for text, _ in answered], np.int64)
        return Lesson(
            labels=tuple(category.name for category in self.categories.values()),
            keywords=tuple(category.keywords for category in self.categories.values()),
            multilabel=self.multilabel,
            rows=rows,
            truth=truth,
            is_random=is_sampled[rows] & (taken.copies[rows] > 0),
            quotes=tuple(spans_in(taken.texts[text], one.answer) for text, one in answered),
            closed=np.flatnonzero(is_closed),
            other=self.place_of("other"),
        )


@dataclass(frozen=True)
class Outcome:
    """A round with its figures."""

    number: int
    snapshot: Snapshot
    round: Round
    accuracy: Estimate | None
    counts: list[Estimate]  # for each of the snapshot's categories
    search_stop: SearchStop | None

    @classmethod
    def of(cls, number: int, snapshot: Snapshot, round: Round, copies: Array) -> Self:
        lesson, sought, stop = round.lesson, snapshot.place_of("find"), None
        counts = counts_of(round, copies)
        if sought is not None:
            is_present = copies[lesson.rows] > 0
            rows = lesson.rows[is_present].tolist()
            was_asked = np.array([snapshot.verdicts[text].first.was_asked for text in rows], np.bool_)
            unread = int(np.count_nonzero(copies)) - len(rows)
            stop = search_stop(lesson.truth[is_present, sought], unread, was_asked=was_asked)
            counts[sought] = count = count_when_finding(round, copies, sought, stop)
            if len(counts) == 2 and not lesson.multilabel:  # the other label has all the rest
                rows_in_all = int(copies.sum())
                counts[1 - sought] = Estimate(
                    rows_in_all - count.estimate, rows_in_all - count.high, rows_in_all - count.low
                )
        return cls(number, snapshot, round, accuracy_of(round, copies), counts, stop)
