"""Keep a model's own guesses, in a sheet from `keysift label`, from being read as people's labels."""

from collections.abc import Iterable, Sequence
from typing import Any

from keysift.core.names import PREFIX
from keysift.core.phrasing import counted, quoted
from keysift.errors import warn
from keysift.files.cells import values_of
from keysift.files.table import Table, TableBatch

LABEL_COLUMNS = ("label", "labelled_by", "confidence", "evidence")


class GuessedLabels:
    def __init__(self, table: Table, label_columns: Sequence[str]) -> None:
        self._name, self._column = table.name, _labelled_by_column(table, label_columns)
        self._labellers: list[Any] = []

    def add(self, batch: TableBatch) -> None:
        if self._column:
            self._labellers += values_of(batch.column(self._column))

    def llm_rows(self) -> list[int]:
        return [row for row, by in enumerate(self._labellers) if by == "llm"]

    def may_be_a_search(self, labels: Iterable[Any]) -> bool:
        """One that stopped early. Its answers lack the hardest finds, so they must not promise a recall."""
        return "model" in self._labellers and len(set(labels)) <= 2

    def drop(self, labels: list[Any]) -> None:
        """Take the labels of the guessed rows away."""
        rows = [row for row, by in enumerate(self._labellers) if by == "model"]
        for row in rows:
            labels[row] = None
        if rows:
            warn(
                f"{self._name}: {quoted(self._column)} says that a model guessed the labels of "
                f"{counted(len(rows), 'row')}, so they count as unlabelled. If you have checked a row, "
                "write 'person' in that column. keysift chose most of the answered rows, so they are "
                "no fair sample."
            )
        if by_llm := len(self.llm_rows()):
            warn(
                f"{self._name}: an LLM gave the labels of {counted(by_llm, 'row')}. They count like the "
                "others, so a score on them is agreement with the LLM, not accuracy."
            )


def final_label_column(table: Table) -> str | None:
    """In a sheet from `keysift label`, the column of labels that it added last."""
    names = list(table.headings)
    plain = list(map(_plain, names))
    starts = [at for at in range(len(names)) if tuple(plain[at : at + len(LABEL_COLUMNS)]) == LABEL_COLUMNS]
    return names[starts[-1]] if starts else None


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
