"""The data file of a project, and how it is read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from keysift.core.progress import Progress
from keysift.data.labels import read_labels
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.files.input_files import InputFiles
from keysift.files.labelled_rows import read_labelled_rows
from keysift.files.table import ReadOptions
from keysift.workflows.labelling.project.intake import GivenRows

_STORED_OPTIONS = ("header", "encoding", "sheet", "quotes", "lines")


@dataclass(frozen=True)
class DataFile:
    path: Path
    options: ReadOptions
    roles: ColumnRoles  # labels are read only from a column that is named here

    @classmethod
    def stored(cls, path: Path, values: dict[str, Any]) -> Self:
        return cls(path, ReadOptions(**values["options"]), ColumnRoles.stored(values["roles"]))

    def to_dict(self) -> dict[str, Any]:
        """Without the path, so that the data and its project can be moved together."""
        options = {name: getattr(self.options, name) for name in _STORED_OPTIONS}
        return {"options": options, "roles": self.roles.to_dict()}

    def open(self) -> InputFiles:
        if str(self.path) == "-":
            raise KeysiftError("A project cannot be kept beside standard input. Save the texts to a file.")
        return InputFiles([self.path], self.options, self.roles, ColumnRoles(), labelled=True)

    def read(self, progress: Progress) -> tuple[Self, GivenRows]:
        """This with the text columns that were chosen, and its rows."""
        rows = read_labelled_rows(self.open(), progress, "optional" if self.roles.label else "unread")
        chosen, texts = replace(self, roles=replace(self.roles, text=rows.roles.text)), rows.texts.to_polars()
        labels, multilabel = read_labels(rows.labels, len(texts)) if self.roles.label else (None, False)
        return chosen, GivenRows(texts.fill_null("").to_list(), labels, multilabel, rows.llm_rows)
