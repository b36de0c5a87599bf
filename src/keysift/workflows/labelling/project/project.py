"""A labelling project. The page, `keysift.label` and the benchmarks all drive this."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np

from keysift.api import sentences
from keysift.core.phrasing import counted, quoted
from keysift.data.labels import Label
from keysift.data.marks import MarkReader
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.errors import KeysiftError
from keysift.files.project.history import LABELLERS
from keysift.workflows.labelling.figures.estimates import Estimate, chance_right
from keysift.workflows.labelling.figures.stopping import still_helps
from keysift.workflows.labelling.learning.finder import RANDOM_EVERY as RANDOM_EVERY_WHEN_FINDING
from keysift.workflows.labelling.project import opening, review
from keysift.workflows.labelling.project.category_changes import CategoryChanges
from keysift.workflows.labelling.project.project_categories import ProjectCategories
from keysift.workflows.labelling.project.snapshot import Outcome
from keysift.workflows.labelling.project.views import (
    AccuracyPoint,
    Answer,
    AnswerPage,
    DoubtedAnswer,
    Labeller,
    LlmUsage,
    ProjectStatus,
    SearchHits,
    TextCard,
    Undone,
)

RANDOM_EVERY = 4


class Project(ProjectCategories):
    """Texts, categories and answers, with a model that is retrained as they change.

    `keysift.label` gives one. To drive the loop yourself, use `Project.open`. Any thread may use a project.
    Each distinct text has a number that never changes. Accuracy, agreement and counts are each an Estimate,
    which has an `estimate` and the `low` and `high` ends of its 95% interval.

    Example:
        >>> with keysift.Project.open("my.keysift-project", texts, vectors="none") as project:
        ...     for number in project.next_texts(10):
        ...         project.answer(number, labels[project.rows_of(number)[0]], may_add=True)
        >>> project.answered
        10
    """

    def __repr__(self) -> str:
        texts, categories = (
            len(self._taken.texts) - len(self._history.gone),
            len(self._history.categories.live),
        )
        return (
            f"<Project: {self.answered:,} of {counted(texts, 'text')} answered; categories: {categories:,}>"
        )

    # Asking and answering

    def text(self, number: int) -> str:
        """Give the text that has this number.

        Args:
            number: A text's number, such as `Project.next_texts` gives.

        Example:
            >>> project.text(0)
            'I left my old wallet on a ferry. ...'
        """
        return self._taken.texts[self._checked(number)]

    def rows_of(self, number: int) -> list[int]:
        """Give the rows of the data that have a text, from 0.

        Args:
            number: The text's number.

        Example:
            >>> project.rows_of(0)
            [0]
        """
        rows: list[int] = (self._taken.rows == self._checked(number)).nonzero()[0].tolist()
        return rows

    def _checked(self, number: int) -> int:
        if not isinstance(number, Integral) or not 0 <= number < len(self._taken.texts):
            raise KeysiftError(f"There is no text {quoted(number)} in this project.")
        return int(number)

    @property
    def answered(self) -> int:
        """How many of the distinct texts have a label from a person, the file or an LLM."""
        with self._lock:
            return sum(self._history.labellers[by] for by in LABELLERS)

    def asked(self, by: Labeller = "person") -> int:
        """Count the texts that have an answer or a skip from one labeller.

        Args:
            by: "person", "file" or "llm".

        Example:
            >>> project.asked("file")
            60
        """
        with self._lock:
            return sum(verdict.answer.by == by for verdict in self._history.verdicts.values())

    def next_texts(self, count: int = 1, exclude: Iterable[int] = ()) -> list[int]:
        """Choose the texts to ask next. Some are drawn at random, and the figures rest on those.

        Args:
            count: How many. There are fewer once none are left.
            exclude: The numbers of texts that already await an answer.

        Returns:
            The texts' numbers.

        Example:
            >>> len(project.next_texts(5))
            5
        """
        outcome = self._retrainer.available()
        with self._lock:
            history, order = self._history, self._taken.random_order

            def is_open(text: int) -> bool:
                return text not in history.verdicts and text not in history.gone

            while self._first_open < len(order) and not is_open(order[self._first_open]):
                self._first_open += 1
            passed = set(filter(is_open, exclude))

            def untaken(texts: Iterable[int]) -> Iterator[int]:
                return (int(text) for text in texts if is_open(text) and text not in passed)

            drawn = untaken(order[self._first_open :])
            again = sorted(text for text, answer in history.reopened.items() if answer.by == "person")
            picked = untaken(chain(again, outcome.round.queue if outcome else (), order[self._first_open :]))
            every = RANDOM_EVERY_WHEN_FINDING if self.task == "find" else RANDOM_EVERY
            chosen = []
            for turn in range(len(history.verdicts) + len(passed), len(order) + len(passed))[: max(count, 0)]:
                if (text := next(drawn if turn % every == every - 1 else picked, None)) is None:
                    break
                passed.add(text)
                chosen.append(text)
            self._offered.update(chosen)
            return chosen

    def least_sure(self, count: int, exclude: Iterable[int] = ()) -> list[int]:
        """Internal. The open texts whose guesses are expected to put the most wrong rows in the sheet."""
        round = self._outcome().round
        wrong_rows = (1 - chance_right(round, round.probabilities)) * self._taken.copies
        order = np.argsort(-wrong_rows, kind="stable")
        texts: list[int] = order[~np.isin(order, [*round.lesson.closed, *exclude])][:count].tolist()
        return texts

    def key_sentences(self, number: int, labels: int = 4) -> list[tuple[int, int]]:
        """Internal. The span of the key sentence for each of a text's likeliest labels."""
        round = self._outcome().round
        places = np.argsort(-round.probabilities[self._checked(number)])[:labels].tolist()
        return list(filter(None, (round.key_sentence(number, place) for place in places)))

    @property
    def ignore_rules(self) -> IgnoreRules:
        """Internal. What the user asked to hide."""
        return self._options.ignore_rules()

    def card(self, number: int) -> TextCard:
        """Give all that is needed to show one text to a labeller.

        Args:
            number: The text's number.

        Returns:
            A card with the `number`, the `text`, and how many `copies` the data has. `guess` holds the
            model's labels, and `ranked` every category with its probability. `key_sentence` and `sentences`
            are `(start, end)` pairs. `answer` is the answer that counts, as in `Project.answers`, or None.
            `earlier` is an answer that a split or a deletion reopened. `round` counts the retrainings, and
            before the first there is no guess.

        Example:
            >>> project.card(0).answer.labels
            ('delivery',)
        """
        text, outcome = self.text(number), self._retrainer.available()
        with self._lock:
            history = self._history
            guess, ranked, place = review.guess_for(number, outcome, history)
            answer = review.answer_to(number, text, history)
            reopened = history.reopened.get(number)
            earlier = tuple(history.categories.names[id] for id in (reopened and reopened.categories) or ())
        key = outcome.round.key_sentence(number, place) if outcome and place is not None else None
        copies, round = int(self._taken.copies[number]), outcome.number if outcome else 0
        return TextCard(
            number, text, copies, guess, ranked, key, tuple(sentences(text)), answer, earlier, round
        )

    def answer(
        self,
        texts: int | Iterable[int],
        labels: Label | Iterable[Label] | None,
        quotes: Any = None,
        by: Labeller = "person",
        request_id: str | None = None,
        *,
        model: str | None = None,
        tokens: tuple[int, int] | None = None,
        may_add: bool = False,
    ) -> None:
        """Give one text, or each of several, the same answer. It is on disk when this returns.

        Args:
            texts: A text's number, or several.
            labels: A label, a list of labels, or None to skip.
            quotes: The passages that decided it, as `(start, end)` pairs or quoted strings.
            by: "person", "file" or "llm". A person's answer overrules the file's, and both overrule an LLM's.
                All are kept.
            request_id: A request that comes again with the same id is not stored again.
            model, tokens: For an LLM: its name, and the tokens in and out.
            may_add: Make a category for an unknown label, which would otherwise be refused.

        Example:
            >>> project.answer(100, "billing")
            >>> project.answered
            61
        """
        if by not in LABELLERS:
            raise KeysiftError(f"by is {by!r}. Give 'person', 'llm' or 'file'.")
        numbers = list(dict.fromkeys(map(self._checked, texts if isinstance(texts, Iterable) else [texts])))
        names: list[Any] = (
            list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
        )
        reader, entries = MarkReader(), []
        for number in numbers:
            text = self._taken.texts[number]
            spans = () if labels is None else reader.read(quotes, text, f"Text {number:,}")
            entry: dict[str, Any] = {"text": number} | ({"asked": True} if number in self._offered else {})
            entries.append(
                entry | ({"quotes": [(*span, text[slice(*span)]) for span in spans]} if spans else {})
            )
        with self._lock:
            if request_id in self._history.requests or not numbers:
                return
            changes, ids = CategoryChanges(self._history), None
            if labels is not None:
                ids = opening.as_task_allows(
                    self._history, [changes.id_in_answer(one, may_add) for one in names]
                )
            answers = [entry | {"categories": ids} for entry in entries]
            body = _filled(by=by, answers=answers, request=request_id, model=model, tokens=tokens)
            self._record([*changes.additions(), ("answers", body)])
        reader.lost.note()

    def note_failure(
        self, kind: str, model: str, texts: Iterable[int] = (), tokens: tuple[int, int] | None = None
    ) -> None:
        """Internal. Count a call to an LLM that gave no answer. Its texts stay open."""
        numbers = list(map(self._checked, texts))
        self._record([("failure", _filled(kind=kind, model=model, texts=numbers, tokens=tokens))])

    @property
    def llm_usage(self) -> LlmUsage:
        """What an LLM has cost, in `input_tokens`, `output_tokens`, `replies` and `failures` by kind."""
        with self._lock:
            history = self._history
            return LlmUsage(history.tokens[0], history.tokens[1], dict(history.failures), history.replies)

    @property
    def last_change(self) -> int | None:
        """Internal. A number for the change that `undo` would take back."""
        with self._lock:
            return self._history.undoable[-1].number if self._history.undoable else None

    def undo(self, request_id: str | None = None) -> Undone | None:
        """Take back the person's last answer, or last change to the categories.

        Args:
            request_id: As for `Project.answer`.

        Returns:
            The `kind` of the change, and the `texts` whose answers were taken back. None if there is nothing
            to undo.

        Example:
            >>> project.answer(100, "billing")
            >>> project.undo()
            Undone(kind='answers', texts=(100,))
        """
        with self._lock:
            if request_id is not None and (earlier := self._history.requests.get(request_id)):
                return Undone(earlier.body.get("kind", ""), tuple(earlier.body.get("texts", ())))
            if not self._history.undoable:
                return None
            last = self._history.undoable[-1]
            texts = [entry["text"] for entry in last.body.get("answers", ())]
            self._record(
                [("undo", _filled(event=last.number, kind=last.kind, texts=texts, request=request_id))]
            )
            return Undone(last.kind, tuple(texts))

    # Looking things up

    def search(self, query: str, offset: int = 0, limit: int = 20) -> SearchHits:
        """Find texts by their words.

        Args:
            query: Whole words that a text must all have, or a "phrase in quotes".
            offset, limit: How many hits to pass over, and the most to give.

        Returns:
            The `total` and the `hits`. Each has the number of its `text`, and the `spans` that match.

        Example:
            >>> project.search("wallet ferry").hits[0].text
            0
        """
        found = self._search.search(query, max(offset, 0), max(limit, 0))
        self._retrainer.expect([hit.text for hit in found.hits])
        return found

    def answers(
        self,
        offset: int = 0,
        limit: int = 50,
        *,
        label: Label | None = None,
        by: Labeller | None = None,
        skipped: bool | None = None,
    ) -> AnswerPage:
        """List the answers that count, the latest first.

        Args:
            offset, limit: How many answers to pass over, and the most to give.
            label: Keep only the answers with this label.
            by: Keep only those of "person", "file" or "llm".
            skipped: True keeps only the skips, and False leaves them out.

        Returns:
            The `total` and the `answers`. Each has the number of its `text`, its `labels` (None for a skip),
            its `quotes`, who it is `by`, the `time` in UTC, and an LLM's name as `model`.

        Example:
            >>> project.answers(by="file").total
            60
        """
        with self._lock:
            id = None if label is None else CategoryChanges(self._history).id_of(label)
            numbers = review.latest_first(self._history, id, by, skipped)
            shown = islice(numbers, max(offset, 0), max(offset, 0) + max(limit, 0))
            found = (review.answer_to(number, self._taken.texts[number], self._history) for number in shown)
            return AnswerPage(len(numbers), tuple(filter(None, found)))

    def answers_to(self, number: int) -> dict[str, Answer]:
        """Give each labeller's latest answer to a text, whether or not it is the one that counts.

        Args:
            number: The text's number.

        Returns:
            `{labeller: answer}`, with answers as in `Project.answers`.

        Example:
            >>> project.answer(0, "billing")
            >>> {by: answer.labels for by, answer in sorted(project.answers_to(0).items())}
            {'file': ('delivery',), 'person': ('billing',)}
        """
        with self._lock:
            return review.each_answer(number, self.text(number), self._history)

    def doubted(self, limit: int = 20) -> list[DoubtedAnswer]:
        """List the answers that are worth a second look. One that is given again leaves the list.

        Args:
            limit: The most to give.

        Returns:
            A list, the most doubtful first. Each entry has the `answer`, the `suggested` labels, and the
            answer's `probability` by a model that had not seen it. Its `reason` is "model" if the model
            disagrees, or "edited" if the text has changed.

        Example:
            >>> to_check = [project.text(one.answer.text) for one in project.doubted(5)]
        """
        outcome = self._retrainer.available()
        with self._lock:
            return list(islice(review.doubted(outcome, self._history, self._taken.texts), max(limit, 0)))

    def status(self) -> ProjectStatus:
        """Say where things stand, with the figures of the latest retraining.

        Returns:
            A status. `rows` counts the rows with text, and `texts` the distinct ones, of which some are
            `answered`, `skipped` or `remaining`. `accuracy` and `counts` are as the project's own, and
            `curve` has the accuracy as the answers grew. `advice.helps` says whether more answers are likely
            to help. In a search for one label, `found` counts its texts and `search_stop.is_safe` says
            whether to stop. Both `advice` and `search_stop` put that in a `sentence`, and are None where they
            do not apply. `is_current` says whether the figures know every answer. The other fields serve the
            labelling page.

        Example:
            >>> project.status().remaining
            300
        """
        outcome, retrainer = self._retrainer.available(), self._retrainer
        with self._lock:
            if self._status is None or self._status[0] is not outcome:
                self._status = outcome, self._status_after(outcome)
            status, (stage, share) = self._status[1], retrainer.stage
        return replace(
            status, stage=stage, stage_share=share, failure=retrainer.failure, notices=self.notices
        )

    def _status_after(self, outcome: Outcome | None) -> ProjectStatus:
        history, live = self._history, self._history.categories.live
        texts, skipped = len(self._taken.texts) - len(history.gone), history.labellers["skipped"]
        sought = history.categories.with_role("find")
        curve = tuple(
            AccuracyPoint(point["answers"], Estimate(point["estimate"], point["low"], point["high"]))
            for point in history.curve
        )
        counts = zip(outcome.snapshot.categories, outcome.counts, strict=True) if outcome else ()
        check = self._llm_check(outcome)
        return ProjectStatus(
            task=self.task,
            find=None if sought is None else live[sought].name,
            rows=int(self._taken.copies.sum()),
            texts=texts,
            answered=self.answered,
            answered_by={by: history.labellers[by] for by in LABELLERS},
            skipped=skipped,
            reopened=len(history.reopened),
            remaining=texts - self.answered - skipped,
            found=0 if sought is None else history.sizes[sought],
            can_undo=bool(history.undoable),
            round=outcome.number if outcome else 0,
            is_current=outcome.snapshot.version == self._version if outcome else not live,
            stage=None,
            stage_share=0.0,
            failure=None,
            notices=(),
            random_answers=int(outcome.round.lesson.is_random.sum()) if outcome else 0,
            accuracy=check.model_accuracy if check else outcome.accuracy if outcome else None,
            llm_check=check,
            curve=curve,
            counts={live[id].name: count for id, count in counts if id in live},
            advice=still_helps(curve, outcome.round, bool(check)) if outcome and sought is None else None,
            search_stop=outcome.search_stop if outcome else None,
        )


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
