"""A labelling project. The page, `keysift.label` and the benchmarks all drive this."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from keysift.api import sentences
from keysift.core.phrasing import counted, quoted
from keysift.core.progress import Progress
from keysift.core.threads import thread_count
from keysift.data.labels import Label, RowLabels, read_labels
from keysift.data.marks import MarkReader
from keysift.data.text.containers import as_texts
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.files.project.history import LABELLERS, ProjectHistory
from keysift.files.project.store import NewEvent, ProjectStore, StoredText, StoreError
from keysift.files.table import ReadOptions
from keysift.model.model import Model
from keysift.workflows.labelling import opening, review
from keysift.workflows.labelling.category_changes import CategoryChanges, checked_keywords
from keysift.workflows.labelling.data_file import DataFile
from keysift.workflows.labelling.estimates import Estimate
from keysift.workflows.labelling.export import FinalLabels, write_sheet
from keysift.workflows.labelling.finder import RANDOM_EVERY as RANDOM_EVERY_WHEN_FINDING
from keysift.workflows.labelling.intake import take_in_texts
from keysift.workflows.labelling.retraining import Retrainer
from keysift.workflows.labelling.snapshot import Outcome, Snapshot
from keysift.workflows.labelling.stopping import still_helps
from keysift.workflows.labelling.summary_page import summary_page
from keysift.workflows.labelling.text_search import TextSearch
from keysift.workflows.labelling.views import (
    AccuracyPoint,
    Answer,
    AnswerPage,
    Category,
    DoubtedAnswer,
    Labeller,
    LlmUsage,
    ProjectStatus,
    SearchHits,
    Task,
    TextCard,
    Undone,
)

if TYPE_CHECKING:
    from keysift.workflows.discover.topics import Topics

RANDOM_EVERY = 4
SUFFIX = ".keysift-project"
_CURVE_STEP = 5  # answers between two points
_SIGNS_OF_DAMAGE = (LookupError, TypeError, ValueError, AttributeError)


def _silent(stage: str, done: float, total: float) -> None:
    pass


class Project:
    """Texts, categories and answers, with a model that is retrained as they change. Any thread may use it.

    Each distinct text has a number that never changes. With `background`, only `wait`, `counts`, `accuracy`,
    `model`, the exports and the proposals wait for training. Without it, a seed gives the same run each time.

    Example:
        with Project.open("my.keysift-project", texts, keywords={"billing": [], "delivery": []}) as project:
            for number in project.next_texts(10):
                project.answer(number, input(project.text(number)))
    """

    def __init__(self, store: ProjectStore) -> None:
        """Use `open`, `of_file` or `resume`."""
        self._store, self._lock = store, RLock()
        self._data: DataFile | None = None
        self._version = 0  # of all that a round learns from
        self._first_open = 0  # no text before this place in the random order is open
        self._offered: set[int] = set()
        self._notices: list[str] = []
        self._status: tuple[object, ProjectStatus] | None = None
        self._model: tuple[int, Model] | None = None
        events, self._stored_texts = store.events(), store.texts()
        try:
            self._history = ProjectHistory(events)
            numbers = {text.number for text in self._stored_texts}
            if numbers != set(range(len(numbers))) or not numbers >= self._history.answers.keys():
                raise LookupError
        except _SIGNS_OF_DAMAGE:
            raise store.damaged() from None

    # Opening and closing

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] | None,
        texts: Iterable[str | None],
        *,
        labels: Iterable[Any] | None = None,
        **choices: Any,
    ) -> Self:
        """Start a project, or go on with the one at `path`. With no path, nothing is kept.

        Args:
            texts: All the rows, each time. Those that are new are taken in.
            labels: For each row its label, a list of them, or None.
            task: "one" label a text, "several", or "find". By default as before, or as the labels suggest.
            find: The label to find.
            background: Retrain on a thread. Close the project to end it.
            progress: A function of (stage, done, total).
            threads, keywords, other, vectors, seed, ignore_words, ignore_patterns, strip: As for `train`.
        """
        rows = list(as_texts(texts))
        row_labels, has_lists = (None, False) if labels is None else read_labels(labels, len(rows))
        store = ProjectStore(None if path is None else Path(path))
        with store.closed_on_error():
            return cls(store)._start(rows, row_labels, has_lists, **choices)

    @classmethod
    def of_file(
        cls,
        data: str | os.PathLike[str],
        options: ReadOptions | None = None,
        roles: ColumnRoles | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        **choices: Any,
    ) -> Self:
        """As `open`, for a data file. The project is kept at `path`, by default `path_for(data)`.

        `roles` names the columns of the text and, if they are to be taken in, of the labels.
        `options` and `roles` are as last time if they are None.
        """
        file = DataFile(Path(data), options or ReadOptions(), roles or ColumnRoles())
        path = cls.path_for(data) if path is None else Path(path)
        progress = choices.get("progress", _silent)
        read = None if os.path.lexists(path) else file.read(progress)  # so that bad data leaves no project
        store = ProjectStore(path, file.path)
        with store.closed_on_error():
            project = cls(store)
            if source := project._history.settings.get("source"):
                before = DataFile.stored(file.path, source)
                file = DataFile(file.path, options or before.options, roles or before.roles)
            project._data, rows, labels, has_lists = read or file.read(progress)
            return project._start(rows, labels, has_lists, **choices)

    @classmethod
    def resume(
        cls, data: str | os.PathLike[str], *, path: str | os.PathLike[str] | None = None, **choices: Any
    ) -> Self:
        """Go on with the project of a data file, with the choices that it remembers."""
        if not os.path.lexists(cls.path_for(data) if path is None else path):
            raise KeysiftError(f"There is no project for {data} yet. Start one.")
        return cls.of_file(data, path=path, **choices)

    @staticmethod
    def path_for(data: str | os.PathLike[str]) -> Path:
        """Beside the data: feedback.xlsx.keysift-project."""
        whole = Path(data) if Path(data).name not in ("", "..") else Path(data).resolve()
        return whole.parent / (whole.name + SUFFIX)

    def _start(
        self,
        rows: list[str],
        labels: list[RowLabels | None] | None,
        has_lists: bool,
        *,
        task: Task | None = None,
        find: Label | None = None,
        background: bool = False,
        threads: int | None = None,
        progress: Progress = _silent,
        **given: Any,
    ) -> Self:
        history, self._threads = self._history, thread_count(threads)
        options = opening.options_for(history, given)
        self._taken = taken = take_in_texts(self._stored_texts, history, rows, options.seed)
        self._stored_texts = []
        if not taken.copies.any():
            raise KeysiftError("No row has any text. Check that this is the column with the texts.")
        if taken.is_unrelated and opening.has_own_answers(history):
            raise KeysiftError(
                f"The project {self.path} has answers for other texts, and none of these. "
                "Pick the same sheet and column as before, or start another project."
            )
        source = self._data.to_dict() if self._data else None
        settings = opening.settings_events(history, task, find, has_lists, options, source)
        self._options, self._search = (
            opening.without_categories(options),
            TextSearch(taken.texts, taken.copies),
        )
        self._retrainer = Retrainer(
            taken, self._options, self._threads, self._snapshot, self._add_to_curve, progress
        )
        self._record([*settings, *taken.events], taken.to_store)
        self._notices += taken.notices
        opening.take_in_categories(history, self._record, options, find, labels or ())
        if labels is not None:
            self._notices += opening.take_in_labels(history, self._record, taken, labels)
        if background:
            self._retrainer.start()
        return self

    def close(self) -> None:
        """Let go of the file. The project can still be read and exported, but not changed."""
        self._retrainer.stop()
        with self._lock:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        texts, categories = (
            len(self._taken.texts) - len(self._history.gone),
            len(self._history.categories.live),
        )
        return (
            f"<Project: {self.answered:,} of {counted(texts, 'text')} answered; categories: {categories:,}>"
        )

    def _record(self, events: Sequence[NewEvent], texts: Sequence[StoredText] = ()) -> None:
        """Memory changes only once the disk has."""
        if not events and not texts:
            return
        with self._lock:
            for event in self._store.append(events, texts):
                self._history.apply(event)
                self._version += event.kind not in ("accuracy", "failure")
                if event.kind not in ("accuracy", "failure", "answers") or event.body.get("by") == "file":
                    self._first_open = 0
            self._status = None
            self._retrainer.want(self._version)

    def _snapshot(self) -> Snapshot:
        with self._lock:
            return Snapshot.of(self._history, self._version)

    def _add_to_curve(self, outcome: Outcome) -> None:
        answers = len(outcome.round.lesson.rows)
        # A point is not worth an error. If the disk is full, the next answer will say so.
        with self._lock, suppress(StoreError):
            curve = self._history.curve
            if outcome.accuracy and (not curve or abs(answers - curve[-1]["answers"]) >= _CURVE_STEP):
                self._record([("accuracy", {"answers": answers, **asdict(outcome.accuracy)})])

    @property
    def path(self) -> Path | None:
        return self._store.path

    @property
    def data_path(self) -> Path | None:
        return self._data.path if self._data else None

    @property
    def task(self) -> Task:
        task: Task = self._history.settings["task"]
        return task

    @property
    def notices(self) -> tuple[str, ...]:
        """What the user should know, such as that new rows were taken in."""
        return (*self._notices, *self._retrainer.notices)

    def allow_several(self) -> None:
        """From now on a text may have any number of labels. Earlier answers stay as they are."""
        self._record([("settings", {"task": "several"})] if self.task == "one" else [])

    # Categories. `undo` takes back each of these changes.

    @property
    def categories(self) -> tuple[Category, ...]:
        with self._lock:
            return tuple(
                Category(
                    one.name, one.keywords, one.description, self._history.sizes[id], one.role == "other"
                )
                for id, one in self._history.categories.live.items()
            )

    def add_category(
        self, name: Label, keywords: Iterable[str] = (), description: str = "", is_other: bool = False
    ) -> None:
        """Earlier answers stay. `is_other` makes it the one for texts that fit no other, if there is none."""
        with self._lock:
            changes = CategoryChanges(self._history)
            role = "other" if is_other and self._history.categories.with_role("other") is None else None
            changes.new(name, keywords, description=str(description), role=role)
            self._change(*changes.additions())

    def add_categories(self, keywords: Mapping[Any, Iterable[str]]) -> None:
        """Several at once, such as `propose_categories().keywords`. One undo takes back all."""
        with self._lock:
            changes = CategoryChanges(self._history)
            for name, words in keywords.items():
                changes.new(name, words)
            self._change(*changes.additions())

    def rename_category(self, name: Label, new_name: Label) -> None:
        with self._lock:
            self._change(CategoryChanges(self._history).change(name, name=new_name))

    def set_keywords(self, name: Label, keywords: Iterable[str]) -> None:
        with self._lock:
            self._change(CategoryChanges(self._history).change(name, keywords=checked_keywords(keywords)))

    def set_description(self, name: Label, description: str) -> None:
        with self._lock:
            self._change(CategoryChanges(self._history).change(name, description=str(description)))

    def merge_categories(self, names: Iterable[Label], into: Label) -> None:
        """`into` is one of them, another category, or a new name. It gets all their answers and keywords."""
        with self._lock:
            self._change(CategoryChanges(self._history).merge(names, into))

    def split_category(self, name: Label, parts: Mapping[Any, Iterable[str]] | None = None) -> None:
        """Put `parts`, {name: keywords}, in its place, or two proposed ones. Its texts are asked again."""
        if parts is None:
            proposed, taken = self.propose_categories(2, within=name).keywords, self._history.categories.named
            parts = {
                f"{name}: {part}" if taken(part) is not None else part: proposed[part] for part in proposed
            }
        with self._lock:
            self._change(CategoryChanges(self._history).split(name, parts))

    def delete_category(self, name: Label) -> None:
        """The texts that it leaves without a label are asked again."""
        with self._lock:
            self._change(CategoryChanges(self._history).delete(name))

    def _change(self, *events: NewEvent) -> None:
        self._record([(kind, body | {"by": "person"}) for kind, body in events])

    def propose_categories(
        self, n: int | None = None, *, within: Label | None = None, progress: bool | Progress = False
    ) -> "Topics":
        """What `discover` finds in all the texts, or in those of one category. It changes nothing."""
        from keysift.workflows.discover.run_discover import discover

        numbers = self._taken.copies.nonzero()[0].tolist()
        if within is not None:
            with self._lock:
                id = CategoryChanges(self._history).id_of(within)
            numbers = self._final_labels().texts_of(id)
        options = {name: getattr(self._options, name) for name in opening.STORED_OPTIONS}
        texts = [self._taken.texts[number] for number in numbers]
        return discover(texts, n=n, threads=self._threads, progress=progress, **options)

    # Asking and answering

    def text(self, number: int) -> str:
        return self._taken.texts[self._checked(number)]

    def rows_of(self, number: int) -> list[int]:
        """The rows that have this text, from 0."""
        rows: list[int] = (self._taken.rows == self._checked(number)).nonzero()[0].tolist()
        return rows

    def _checked(self, number: int) -> int:
        if not isinstance(number, Integral) or not 0 <= number < len(self._taken.texts):
            raise KeysiftError(f"There is no text {quoted(number)} in this project.")
        return int(number)

    @property
    def answered(self) -> int:
        """How many of the texts have a label, from whomever."""
        with self._lock:
            return sum(self._history.labellers[by] for by in LABELLERS)

    def asked(self, by: Labeller = "person") -> int:
        """How many texts have an answer or a skip from this labeller."""
        with self._lock:
            return sum(verdict.answer.by == by for verdict in self._history.verdicts.values())

    def next_texts(self, count: int = 1, exclude: Iterable[int] = ()) -> list[int]:
        """The texts to ask next; fewer once none are left. `exclude` are those that await an answer."""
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

    def card(self, number: int) -> TextCard:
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
            labels: A label or a list of them; None to skip.
            quotes: The passages that decided it: (start, end) pairs or quoted strings.
            by: A person's answer overrules the file's, and both overrule an LLM's. All are kept.
            request_id: A request that comes again with the same id is not stored again.
            model, tokens: For an LLM: its name, and the tokens in and out.
            may_add: Make a category for an unknown label, where it would otherwise be refused.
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
        """Count a call to an LLM that gave no answer. Its texts stay open."""
        numbers = list(map(self._checked, texts))
        self._record([("failure", _filled(kind=kind, model=model, texts=numbers, tokens=tokens))])

    @property
    def llm_usage(self) -> LlmUsage:
        with self._lock:
            return LlmUsage(self._history.tokens[0], self._history.tokens[1], dict(self._history.failures))

    def undo(self, request_id: str | None = None) -> Undone | None:
        """Take back the person's last answer or change to the categories. None if there is none."""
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
        """The texts that have all these whole words, or a "phrase in quotes"."""
        return self._search.search(query, max(offset, 0), max(limit, 0))

    def answers(
        self,
        offset: int = 0,
        limit: int = 50,
        *,
        label: Label | None = None,
        by: Labeller | None = None,
        skipped: bool | None = None,
    ) -> AnswerPage:
        """The answers that count, the latest first. `skipped` keeps only the skips, or none of them."""
        with self._lock:
            id = None if label is None else CategoryChanges(self._history).id_of(label)
            numbers = review.latest_first(self._history, id, by, skipped)
            shown = islice(numbers, max(offset, 0), max(offset, 0) + max(limit, 0))
            found = (review.answer_to(number, self._taken.texts[number], self._history) for number in shown)
            return AnswerPage(len(numbers), tuple(filter(None, found)))

    def answers_to(self, number: int) -> dict[str, Answer]:
        """Each labeller's own latest answer to a text, whether or not it is the one that counts."""
        with self._lock:
            return review.each_answer(number, self.text(number), self._history)

    def doubted(self, limit: int = 20) -> list[DoubtedAnswer]:
        """Answers worth a second look, the most doubtful first. One that is given again leaves the list."""
        outcome = self._retrainer.available()
        with self._lock:
            return list(islice(review.doubted(outcome, self._history, self._taken.texts), max(limit, 0)))

    def status(self) -> ProjectStatus:
        """Where things stand, with the figures of the latest round."""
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
            accuracy=outcome.accuracy if outcome else None,
            curve=curve,
            counts={live[id].name: count for id, count in counts if id in live},
            advice=still_helps(curve, outcome.round) if outcome and sought is None else None,
            search_stop=outcome.search_stop if outcome else None,
        )

    # Results. These wait for a round that knows every answer.

    def wait(self) -> None:
        """Return once the guesses and the figures know every answer so far."""
        self._retrainer.current()

    def _outcome(self) -> Outcome:
        if (outcome := self._retrainer.current()) is None:
            raise KeysiftError("There are no categories yet. Add some, and answer a few texts.")
        return outcome

    def _final_labels(self) -> FinalLabels:
        return FinalLabels(self._outcome(), self._taken)

    @property
    def counts(self) -> dict[Label, Estimate]:
        """For each label, how many rows have it, with a 95% interval."""
        outcome = self._retrainer.current()
        return dict(zip(outcome.round.lesson.labels, outcome.counts, strict=True)) if outcome else {}

    @property
    def accuracy(self) -> Estimate | None:
        """The model's, on the texts that were drawn at random. None until a few of those are answered."""
        outcome = self._retrainer.current()
        return outcome.accuracy if outcome else None

    @property
    def model(self) -> Model:
        """An ordinary Model, trained on first use after each change."""
        return self.train_model()

    def train_model(self, progress: Progress = _silent) -> Model:
        outcome = self._outcome()
        if self._model is None or self._model[0] != outcome.snapshot.version:
            model = self._retrainer.model(outcome, progress)
            if self._data:  # so that `predict` finds the text in files like this one
                source = ColumnRoles(text=self._data.roles.text).to_dict()
                model = model.with_facts(replace(model.facts, source=source))
            self._model = outcome.snapshot.version, model
        return self._model[1]

    def to_polars(self) -> pl.DataFrame:
        """For each row, in order: `text`, `label`, `labelled_by`, `confidence` and `evidence`."""
        rows = self._taken.rows.tolist()
        texts = as_texts([self._taken.texts[text] if text >= 0 else "" for text in rows]).to_polars()
        return self._final_labels().columns(rows).insert_column(0, texts.alias("text"))

    def write_sheet(self, path: str | os.PathLike[str], progress: Progress = _silent) -> list[str]:
        """Write the data's rows and columns with ours beside them. Gives notes for the user, if any."""
        own_files = [file for file in (self.path, self.data_path) if file is not None]
        return write_sheet(Path(path), self._final_labels(), self._data, own_files, progress)

    def to_html(self) -> str:
        """A one-page summary with counts, intervals and quotes. The page fetches nothing."""
        return summary_page(self._final_labels(), self.data_path.name if self.data_path else "")


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
