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
        """Return once the guesses and the figures know every answer so far."""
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
        """For each label, how many rows have it, with a 95% interval."""
        outcome = self._retrainer.current()
        return dict(zip(outcome.round.lesson.labels, outcome.counts, strict=True)) if outcome else {}

    @property
    def accuracy(self) -> Estimate | None:
        """The model's, on the texts that were drawn at random. None until a few of those are answered."""
        outcome = self._retrainer.current()
        if check := self._llm_check(outcome):  # an LLM's answers are not the truth
            return check.model_accuracy
        return outcome.accuracy if outcome else None

    @property
    def agreement(self) -> Estimate | None:
        """How often the model gives the LLM's answer, on the texts that were drawn at random."""
        check = self._llm_check(self._retrainer.current())
        return check.agreement if check else None

    @property
    def sheet_agreement(self) -> Estimate | None:
        """The share of the finished sheet's rows that should have the label that the labeller would give."""
        outcome = self._retrainer.current()
        return sheet_accuracy_of(outcome.round, self._taken.copies) if outcome else None

    @property
    def model(self) -> Model:
        """An ordinary Model, trained on first use after each change."""
        return self.train_model()

    def train_model(self, progress: Progress = silent) -> Model:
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
        final = self._final_labels()
        return final.columns(self._taken.rows.tolist()).insert_column(0, final.row_texts())

    def check_sheet_path(self, path: str | os.PathLike[str]) -> None:
        """Refuse now what `write_sheet` would refuse after long work."""
        check_sheet_path(Path(path), self._own_files(), self._history.exports)

    def _own_files(self) -> list[Path]:
        return [file for file in (self.path, self.data_path) if file is not None]

    def write_sheet(self, path: str | os.PathLike[str], progress: Progress = silent) -> list[str]:
        """Write the data's rows and columns with ours beside them. Gives notes for the user, if any."""
        own_files, earlier = self._own_files(), self._history.exports
        notes = write_sheet(Path(path), self._final_labels(), self._data, own_files, earlier, progress)
        if (digest := digest_of(Path(path))) is not None and digest not in earlier:
            self._note_export(digest)
        return notes

    def to_html(self) -> str:
        """A one-page summary with counts, intervals and quotes. The page fetches nothing."""
        final, source = self._final_labels(), self.data_path.name if self.data_path else ""
        return summary_page(final, source, self._llm_check(final.outcome))
