"""Open a project, take in its data, record its changes, and close it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from threading import RLock
from typing import Any, Self

from keysift.core.progress import Progress, silent
from keysift.core.threads import thread_count
from keysift.data.labels import Label, read_labels
from keysift.data.text.containers import as_texts
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.files.edit_guard import has_content
from keysift.files.project.history import ProjectHistory
from keysift.files.project.location import project_path_for
from keysift.files.project.store import NewEvent, ProjectStore, StoredText, StoreError
from keysift.files.table import ReadOptions
from keysift.workflows.labelling.project import opening
from keysift.workflows.labelling.project.data_file import DataFile
from keysift.workflows.labelling.project.intake import GivenRows, take_in_texts
from keysift.workflows.labelling.project.retraining import Retrainer
from keysift.workflows.labelling.project.snapshot import Outcome, Snapshot
from keysift.workflows.labelling.project.text_search import TextSearch
from keysift.workflows.labelling.project.views import ProjectStatus, Task

_CURVE_STEP = 5  # answers between two points
_SIGNS_OF_DAMAGE = (LookupError, TypeError, ValueError, AttributeError)


class OpenProject:
    """The part of a `Project` that holds its store, its history and its retrainer."""

    def __init__(self, store: ProjectStore) -> None:
        """Use `open`, `of_file` or `resume`."""
        self._store, self._lock = store, RLock()
        self._data: DataFile | None = None
        self._version = 0  # of all that a round learns from
        self._first_open = 0  # no text before this place in the random order is open
        self._offered: set[int] = set()
        self._notices: list[str] = []
        self._status: tuple[object, ProjectStatus] | None = None
        events, self._stored_texts = store.events(), store.texts()
        try:
            self._history = ProjectHistory(events)
            numbers = {text.number for text in self._stored_texts}
            if numbers != set(range(len(numbers))) or not numbers >= self._history.answers.keys():
                raise LookupError
        except _SIGNS_OF_DAMAGE:
            raise store.damaged() from None

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] | None,
        texts: Iterable[str | None],
        *,
        labels: Iterable[Any] | None = None,
        **choices: Any,
    ) -> Self:
        """Start a project, or go on with the one at `path`. One process can have it open at a time.

        Args:
            path: The project file. With None, nothing is kept.
            texts: All the rows, each time. Answers stay with their texts, and new texts are taken in.
            labels: For each row its label, a list of them, or None.
            choices: `keywords`, `other`, `find`, `vectors`, `seed`, `threads`, `ignore_words`,
                `ignore_patterns` and `strip` are as for `keysift.label`. `progress` is a function that takes
                `(stage, done, total)`. `task` is "one" label a text, "several" or "find". By default it is as
                before, or as the labels suggest. With `background=True`, a thread retrains the model until
                the project is closed, and only the figures, the model, the exports and the proposals wait for
                it. Without that, a seed gives the same run each time.

        Returns:
            The project. Close it, or use it in a `with` statement.

        Example:
            >>> with keysift.Project.open("my.keysift-project", texts, keywords={"billing": []}) as project:
            ...     project.answer(4, "billing")
        """
        rows = list(as_texts(texts))
        row_labels, has_lists = (None, False) if labels is None else read_labels(labels, len(rows))
        store = ProjectStore(None if path is None else Path(path))
        with store.closed_on_error():
            return cls(store)._start(GivenRows(rows, row_labels, has_lists), **choices)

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
        """Start a project for a data file, or go on with it, as `keysift label` does.

        Args:
            data: The data file. It is never written.
            options, roles: For the command line: how to read the file, and which columns hold the text and
                the labels. With None they are as last time, and at first the text's column is found by its
                name.
            path: The project file. By default it is the one that `Project.path_for` gives.
            choices: As for `Project.open`.

        Returns:
            The project.

        Example:
            >>> with keysift.Project.of_file("keysift-sample.csv") as project:
            ...     print(project.data_path)
            keysift-sample.csv
        """
        file = DataFile(Path(data), options or ReadOptions(), roles or ColumnRoles())
        path = cls.path_for(data) if path is None else Path(path)
        progress = choices.get("progress", silent)
        read = None if os.path.lexists(path) else file.read(progress)  # so that bad data leaves no project
        store = ProjectStore(path, file.path)
        with store.closed_on_error():
            project = cls(store)
            if source := project._history.settings.get("source"):
                before = DataFile.stored(file.path, source)
                file = DataFile(file.path, options or before.options, roles or before.roles)
            project._data, rows = read or file.read(progress)
            return project._start(rows, **choices)

    @classmethod
    def resume(
        cls, data: str | os.PathLike[str], *, path: str | os.PathLike[str] | None = None, **choices: Any
    ) -> Self:
        """Go on with the project of a data file, with the choices that it remembers. It must exist.

        Args:
            data, path, choices: As for `Project.of_file`.

        Returns:
            The project.

        Example:
            >>> keysift.Project.of_file("keysift-sample.csv", task="several").close()
            >>> with keysift.Project.resume("keysift-sample.csv") as project:
            ...     print(project.task)
            several
        """
        if not os.path.lexists(cls.path_for(data) if path is None else path):
            raise KeysiftError(f"There is no project for {data} yet. Start one.")
        return cls.of_file(data, path=path, **choices)

    @staticmethod
    def path_for(data: str | os.PathLike[str]) -> Path:
        """Give the usual place of a data file's project, which is beside the data.

        Args:
            data: The data file.

        Example:
            >>> keysift.Project.path_for("feedback.xlsx").name
            'feedback.xlsx.keysift-project'
        """
        return project_path_for(data)

    def _start(
        self,
        rows: GivenRows,
        *,
        task: Task | None = None,
        find: Label | None = None,
        background: bool = False,
        threads: int | None = None,
        progress: Progress = silent,
        **given: Any,
    ) -> Self:
        history, self._threads = self._history, thread_count(threads)
        options = opening.options_for(history, given)
        self._taken = taken = take_in_texts(self._stored_texts, history, rows.texts, options.seed)
        self._stored_texts = []
        if not taken.copies.any():
            raise KeysiftError("No row has any text. Check that this is the column with the texts.")
        if taken.is_unrelated and opening.has_own_answers(history):
            raise KeysiftError(
                f"The project {self.path} has answers for other texts, and none of these. "
                "Pick the same sheet and column as before, or start another project."
            )
        source = self._data.to_dict() if self._data else None
        settings = opening.settings_events(history, task, find, rows.has_lists, options, source)
        self._options, self._search = (
            opening.without_categories(options),
            TextSearch(taken.texts, taken.copies),
        )
        self._retrainer = Retrainer(
            taken, self._options, self._threads, self._snapshot, self._add_to_curve, progress
        )
        self._record([*settings, *taken.events], taken.to_store)
        taken.to_store.clear()  # or each garbage collection would look at them all
        self._notices += taken.notices
        opening.take_in_categories(history, self._record, options, find, rows.labels or ())
        if rows.labels is not None:
            self._notices += opening.take_in_labels(history, self._record, taken, rows.labels, rows.llm_rows)
        if background:
            self._retrainer.start()
        return self

    def close(self) -> None:
        """Let go of the file. The project can still be read and exported, but not changed.

        Example:
            >>> project.close()
        """
        self._retrainer.stop()
        with self._lock:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _record(self, events: Sequence[NewEvent], texts: Sequence[StoredText] = ()) -> None:
        """Memory changes only once the disk has."""
        if not events and not texts:
            return
        with self._lock:
            for event in self._store.append(events, texts):
                self._history.apply(event)
                self._version += event.kind != "failure"
                if event.kind not in ("failure", "answers") or event.body.get("by") == "file":
                    self._first_open = 0
            self._status = None
            self._retrainer.want(self._version)

    def _snapshot(self) -> Snapshot:
        with self._lock:
            return Snapshot.of(self._history, self._version)

    def _add_to_curve(self, outcome: Outcome) -> None:
        answers = len(outcome.round.lesson.rows)
        with self._lock:
            curve = self._history.curve
            if outcome.accuracy and (not curve or abs(answers - curve[-1]["answers"]) >= _CURVE_STEP):
                # Deferred, so that no answer waits for the disk behind it.
                point = {"answers": answers, **asdict(outcome.accuracy)}
                self._history.apply(self._store.defer("accuracy", point))
                self._status = None

    def _note_export(self, digest: str) -> None:
        """The sheet is written by now, so a project that cannot be written is no reason to fail."""
        with self._lock:
            self._history.apply(self._store.defer("export", {"digest": digest}))
            with suppress(StoreError):
                if self._store.is_open:
                    self._store.append([])
                elif self.path is not None and has_content(self.path):  # as `keysift.label` gives it
                    with closing(ProjectStore(self.path)) as store:
                        store.append([("export", {"digest": digest})])

    @property
    def path(self) -> Path | None:
        """The project file, or None if nothing is kept."""
        return self._store.path

    @property
    def data_path(self) -> Path | None:
        """The data file, or None if the texts came from Python."""
        return self._data.path if self._data else None

    @property
    def task(self) -> Task:
        """Either "one" label a text, "several" labels a text, or "find" for a search for one label."""
        task: Task = self._history.settings["task"]
        return task

    @property
    def notices(self) -> tuple[str, ...]:
        """Sentences that the user should read, such as that new rows were taken in."""
        return (*self._notices, *self._retrainer.notices)

    def allow_several(self) -> None:
        """Let a text have any number of labels from here on. Earlier answers stay as they are.

        Example:
            >>> project.allow_several()
            >>> project.answer(100, ["billing", "delivery"])
        """
        self._record([("settings", {"task": "several"})] if self.task == "one" else [])
