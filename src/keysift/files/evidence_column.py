"""The column of marked evidence. Its cells are read against the texts once those are final."""

from collections.abc import Sequence
from typing import Any

from keysift.core.phrasing import quoted
from keysift.data.marks import MarkReader, RowMarks
from keysift.data.text.containers import Texts
from keysift.errors import KeysiftError, warn
from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.column_roles import ColumnRoles
from keysift.files.columns import find_column, has_column
from keysift.files.input_files import InputFiles
from keysift.files.table import Table, TableBatch


def evidence_column(table: Table, name: str | None, taken: Sequence[str | None]) -> str | None:
    """Of several files, only some need have it."""
    if not name or not has_column(table, name):
        return None
    column = find_column(table, name, "--evidence")
    if column in taken:
        raise KeysiftError(f"{quoted(column)} is the text or the label. Pick another column with --evidence.")
    return column


def check_evidence_found(files: InputFiles, by_file: Sequence[ColumnRoles]) -> None:
    if any(roles.evidence for roles in by_file):
        return
    if files.given.evidence:
        find_column(files.tables[0], files.given.evidence, "--evidence")  # refuses, and lists the columns
    if name := files.remembered.evidence:
        warn(f"There is no column {quoted(name)}, so no evidence is marked; --evidence picks another.")


class EvidenceCells:
    def __init__(self) -> None:
        self._filled: list[tuple[int, Any, str]] = []  # the row, its cell, and its place in the file

    def add(self, batch: TableBatch, column: str, first_row: int) -> None:
        for row, cell in enumerate(values_of(batch.column(column))):
            if not is_blank(cell):
                value = cell if isinstance(cell, list | dict) else cell_text(cell)
                self._filled.append((first_row + row, value, batch.where(row)))

    def marks(self, texts: Texts, are_joined: bool) -> list[RowMarks]:
        reader = MarkReader()
        marks: list[RowMarks] = [()] * len(texts)
        for row, value, where in self._filled:
            marks[row] = reader.read(value, texts[row], where)
        reader.lost.note()
        if are_joined and reader.has_bare_offsets:
            warn(
                "The evidence's offsets count from the start of the joined text, in which a blank line "
                "(2 characters) parts the columns. If they count within one column, give quotes instead."
            )
        return marks
