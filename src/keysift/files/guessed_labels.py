"""Keep a model's own guesses, in a sheet from `keysift label`, from being read as people's labels."""

from collections.abc import Sequence
from typing import Any

from keysift.core.names import PREFIX
from keysift.core.phrasing import counted, quoted
from keysift.errors import warn
from keysift.files.cells import values_of
from keysift.files.table import Table, TableBatch


class GuessedLabels:
    def __init__(self, table: Table, label_columns: Sequence[str]) -> None:
        self._name, self._column = table.name, _labelled_by_column(table, label_columns)
        self._is_guess: list[bool] = []

    def add(self, batch: TableBatch) -> None:
        if self._column:
            self._is_guess += (cell == "model" for cell in values_of(batch.column(self._column)))

    def drop(self, labels: list[Any]) -> None:
        """Take the labels of the guessed rows away."""
        rows = [row for row, is_guess in enumerate(self._is_guess) if is_guess]
        for row in rows:
            labels[row] = None
        if rows:
            warn(
                f"{self._name}: {quoted(self._column)} says that a model guessed the labels of "
                f"{counted(len(rows), 'row')}, so they count as unlabelled. Write 'person' there for those "
                "that you checked. Many of the others were picked for being hard, so their score is too low."
            )


def _labelled_by_column(table: Table, label_columns: Sequence[str]) -> str | None:
    """The first after the labels' column, if no other column of labels stands between."""
    names = list(table.headings)
    if len(label_columns) != 1 or label_columns[0] not in names:
        return None
    ours = [
        name for name in names[names.index(label_columns[0]) :] if _plain(name) in ("label", "labelled_by")
    ]
    is_pair = ours[:1] == list(label_columns) and list(map(_plain, ours[:2])) == ["label", "labelled_by"]
    return ours[1] if is_pair else None


def _plain(name: str) -> str:
    return name.replace(PREFIX, "")
