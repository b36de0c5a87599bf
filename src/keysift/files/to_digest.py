"""The files that a digest is made of, and its sheet of quotes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from keysift.files.cells import values_of
from keysift.files.chosen import chosen_rows, write_chosen
from keysift.files.columns import find_column
from keysift.files.label_cells import labels_of, mapped, uniform
from keysift.files.phrasing import counted
from keysift.files.source import Source
from keysift.files.table import Progress, ReadOptions, note
from keysift.files.to_label import PartlyLabelled
from keysift.files.writers import Writer


class ToDigest(PartlyLabelled):
    """Labels are split and mapped as in training. Every row keeps its number, even if it is dropped."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: ReadOptions,
        given: Source,
        remembered: Source,
        show: Progress,
        *,
        by: str | None,
        labels_unread: bool,
    ) -> None:
        self._by, self._by_columns, self._columns = by, list[str](), list[str]()
        super().__init__(paths, options, given, remembered, show)
        source = given.over(remembered)
        self.labels = []
        self.by: list[Any] | None = [] if by else None
        for batch in self._batches:
            column = next((name for name in self._columns if name in batch.columns), None)
            is_read = column and not labels_unread
            self.labels += (
                labels_of(batch, str(column), source.label_separator) if is_read else [None] * len(batch)
            )
            if self.by is not None:
                name = next((name for name in self._by_columns if name in batch.columns), self._by_columns[0])
                self.by += values_of(batch.column(name))
        self.labels, kept = mapped(self.labels, source.label_map)
        self.labels = uniform(self.labels, as_lists=source.label_separator is not None)
        if not all(kept):
            note(f"The label map drops {counted(kept.count(False), 'row')} of {len(kept):,}.")
            self.texts = self.texts.set(~pl.Series(kept), "")

    def _label_columns(self, given: Source, remembered: Source) -> list[str]:
        """Called once the files are open, so a wrong column is refused before any is read through."""
        for table, renamed in zip(self.files.tables, self.files.renamed, strict=True):
            if self._by:
                column = find_column(table, self._by, "--by")
                self._by_columns.append(renamed.get(column, column))
        self._columns = super()._label_columns(given, remembered)
        if given.label and not self._columns:
            find_column(self.files.tables[0], given.label, "--label")  # refuses, and lists the columns
        return self._columns

    def write_quotes(self, write: Writer, quotes: pl.DataFrame) -> None:
        """A row for each quote, with the input's columns. People count rows from 1."""
        chosen = chosen_rows(self._batches, quotes["row"].to_list())
        write_chosen(write, self.files.layout, chosen, quotes.with_columns(pl.col("row") + 1))
