"""Files of which some rows are to be labelled by hand, and the sheet to do that in."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from keysift.core.phrasing import quoted
from keysift.core.progress import Progress
from keysift.data.text.containers import as_texts
from keysift.errors import KeysiftError, warn
from keysift.files.annotate import InputFiles
from keysift.files.cells import cell_text, values_of
from keysift.files.column_roles import ColumnRoles, is_suggested
from keysift.files.columns import LABEL, find_column, label_column, label_like
from keysift.files.label_cells import Label, RowLabel, labels_of
from keysift.files.review_sheets import chosen_rows, write_chosen
from keysift.files.shortened_texts import original_rows
from keysift.files.table import ReadOptions, TableBatch
from keysift.files.writers import Writer


def _present(names: Sequence[str], batch: TableBatch) -> str | None:
    return next((name for name in names if name in batch.columns), None)


class PartlyLabelled:
    """All rows of some files, any of which may lack a column of labels."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: ReadOptions,
        given: ColumnRoles,
        remembered: ColumnRoles,
        show: Progress,
        *,
        by: str | None = None,
        separator: str | None = None,
        labels_unread: bool = False,
        needs_column: bool = False,
    ) -> None:
        """With `needs_column`, a column of labels that was named is refused if absent, and not added."""
        self.files = InputFiles(paths, options, given, remembered)
        columns = self._label_columns(given, remembered)
        by_columns = self._named_columns(by, "--by") if by else []
        if given.label and not columns and needs_column:
            self._named_columns(given.label, "--label")  # refuses, and lists the columns
        self.label_column = next(iter(columns), given.label or remembered.label or LABEL.noun)
        if any(self.label_column in text for text in self.files.text_columns):
            raise KeysiftError(
                f"{quoted(self.label_column)} holds the text. Name a column for the labels with --label."
            )
        if given.label and not columns:
            warn(f"There is no column {quoted(given.label)}, so it is added, and no row counts as labelled.")
        self._batches: list[TableBatch] = []
        self.labels: list[RowLabel] = []
        self.by: list[Any] | None = [] if by else None
        texts = [pl.Series(dtype=pl.String)]
        for batch, own_texts in self.files.texts():
            column = _present(columns, batch)
            self.labels += (
                labels_of(batch, column, separator) if column and not labels_unread else [None] * len(batch)
            )
            if self.by is not None:
                self.by += values_of(batch.column(_present(by_columns, batch) or by_columns[0]))
            self._batches.append(batch)
            texts.append(own_texts)
            show("Reading", batch.share_read, 1)
        self.texts = pl.concat(texts)
        if any(map(is_suggested, self.files.tables)):
            self.texts = self.texts.gather(original_rows(as_texts(self.texts)))

    def _label_columns(self, given: ColumnRoles, remembered: ColumnRoles) -> list[str]:
        files, found = self.files, []
        for table, text, renamed in zip(files.tables, files.text_columns, files.renamed, strict=True):
            if column := label_column(table, given.label, remembered.label, [*text, *remembered.not_labels]):
                found.append(renamed.get(column, column))
        return found

    def _named_columns(self, name: str, option: str) -> list[str]:
        """In each file, under the output's names."""
        found = (find_column(table, name, option) for table in self.files.tables)
        return [renamed.get(own, own) for own, renamed in zip(found, self.files.renamed, strict=True)]

    @property
    def is_plain(self) -> bool:
        """Whether `train` will find the column of labels without being told."""
        names = {name for table in self.files.tables if not table.live for name in label_like(table, [])}
        return LABEL.is_named(self.label_column) and names <= {self.label_column}

    def write(self, write: Writer, rows: Sequence[int], added: pl.DataFrame, labels: Sequence[Label]) -> None:
        """These rows with the `added` columns, and a column to fill in with one of the `labels`."""
        chosen, name = chosen_rows(self._batches, rows), self.label_column
        layout = replace(self.files.layout, choices={name: list(map(cell_text, labels))})
        is_there = any(name in batch.columns for batch in chosen) if chosen else name in layout.headings
        last = {} if is_there else {name: pl.Series([None] * len(rows), dtype=pl.String)}
        write_chosen(write, layout, chosen, added, last)
