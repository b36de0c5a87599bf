"""What a project gives: counts, accuracy, a model, a sheet and a summary."""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from keysift.core.progress import Progress, silent
from keysift.data.labels import Label
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.model.model import Model
from keysift.workflows.labelling.figures.estimates import Estimate, sheet_accuracy_of
from keysift.workflows.labelling.project.export import FinalLabels, check_sheet_path, digest_of, write_sheet
from keysift.workflows.labelling.project.llm_check import llm_check
from keysift.workflows.labelling.project.open_project import OpenProject
from keysift.workflows.labelling.project.snapshot import Outcome
from keysift.workflows.labelling.project.summary_page import summary_page
from keysift.workflows.labelling.project.views import LlmCheck


class ProjectResults(OpenProject):
    """A part of `Project`. These wait for a round that knows every answer."""

    _model: tuple[int, Model] | None = None

    def wait(self) -> None:
        """Wait until the guesses and the figures know every answer so far.

        Example:
            >>> project.answer(100, "billing")
            >>> project.wait()
            >>> project.status().is_current
            True
        """
        self._retrainer.current()

    def _outcome(self) -> Outcome:
        if (outcome := self._retrainer.current()) is None:
            raise KeysiftError("There are no categories yet. Add some, and answer a few texts.")
        return outcome

    def _llm_check(self, outcome: Outcome | None) -> LlmCheck | None:
        with self._lock:
            return llm_check(outcome, self._history, self._taken.random_order) if outcome else None

    def _final_labels(self) -> FinalLabels:
        return FinalLabels(self._outcome(), self._taken)

    @property
    def counts(self) -> dict[Label, Estimate]:
        """For each label, an Estimate of how many rows have it."""
        outcome = self._retrainer.current()
        return dict(zip(outcome.round.lesson.labels, outcome.counts, strict=True)) if outcome else {}

    @property
    def accuracy(self) -> Estimate | None:
        """An Estimate of how often the model's guesses in the sheet are right.

        It is None until five random texts are answered. An LLM's answers do not count toward it.
        """
        outcome = self._retrainer.current()
        if check := self._llm_check(outcome):  # an LLM's answers are not the truth
            return check.model_accuracy
        return outcome.accuracy if outcome else None

    @property
    def agreement(self) -> Estimate | None:
        """An Estimate of how often the model gives the LLM's answer on random texts, or None."""
        check = self._llm_check(self._retrainer.current())
        return check.agreement if check else None

    @property
    def sheet_agreement(self) -> Estimate | None:
        """An Estimate of the share of the sheet's rows that have the label that the labeller would give."""
        outcome = self._retrainer.current()
        return sheet_accuracy_of(outcome.round, self._taken.copies) if outcome else None

    @property
    def model(self) -> Model:
        """An ordinary `keysift.Model`, which learns from the answers and from the guesses in the sheet.

        It is trained on first use after each change, which can take a minute. It may label a text differently
        from the sheet.
        """
        return self.train_model()

    def train_model(self, progress: Progress = silent) -> Model:
        """Give `Project.model`, and report on its training.

        Args:
            progress: A function that takes `(stage, done, total)`.

        Example:
            >>> project.train_model().predict("My parcel is late.")
            'delivery'
        """
        outcome = self._outcome()
        if self._model is None or self._model[0] != outcome.snapshot.version:
            model = self._retrainer.model(outcome, progress)
            if self._data:  # so that `predict` finds the text in files like this one
                source = ColumnRoles(text=self._data.roles.text).to_dict()
                model = model.with_facts(replace(model.facts, source=source))
            self._model = outcome.snapshot.version, model
        return self._model[1]

    def to_polars(self) -> pl.DataFrame:
        """Give the finished sheet: each row's answer if it has one, and otherwise the model's guess.

        Returns:
            A Polars DataFrame with the rows in their order. `labelled_by` is "person", "file", "llm" or
            "model".

        Example:
            >>> project.to_polars().columns
            ['text', 'label', 'labelled_by', 'confidence', 'evidence']
        """
        final = self._final_labels()
        return final.columns(self._taken.rows.tolist()).insert_column(0, final.row_texts())

    def check_sheet_path(self, path: str | os.PathLike[str]) -> None:
        """Internal. Refuse now what `write_sheet` would refuse after long work."""
        check_sheet_path(Path(path), self._own_files(), self._history.exports)

    def _own_files(self) -> list[Path]:
        return [file for file in (self.path, self.data_path) if file is not None]

    def write_sheet(self, path: str | os.PathLike[str], progress: Progress = silent) -> list[str]:
        """Write the data's rows and columns, with those of `Project.to_polars` beside them.

        `keysift train` learns from the sheet's answers, and reads the model's guesses as unlabelled rows. If
        you correct a guess there, change its `labelled_by` to "person".

        Args:
            path: A .csv, .tsv, .xlsx, .jsonl or .parquet file. An earlier sheet is replaced only if nobody
                has changed it.
            progress: A function that takes `(stage, done, total)`.

        Returns:
            A list of notes for the user, which is usually empty.

        Example:
            >>> project.write_sheet("labelled.csv")
            []
        """
        own_files, earlier = self._own_files(), self._history.exports
        notes = write_sheet(Path(path), self._final_labels(), self._data, own_files, earlier, progress)
        if (digest := digest_of(Path(path))) is not None and digest not in earlier:
            self._note_export(digest)
        return notes

    def to_html(self) -> str:
        """Give a summary as a string: one page with counts, intervals and quotes, which fetches nothing.

        Example:
            >>> page = project.to_html()
        """
        final, source = self._final_labels(), self.data_path.name if self.data_path else ""
        return summary_page(final, source, self._llm_check(final.outcome))
