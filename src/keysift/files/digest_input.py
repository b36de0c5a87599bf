"""The files that a digest is made of, and its sheet of quotes."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from keysift.core.progress import Progress
from keysift.files.column_roles import ColumnRoles
from keysift.files.label_cells import settled
from keysift.files.labelling_sheet import PartlyLabelled
from keysift.files.review_sheets import chosen_rows, write_chosen
from keysift.files.table import ReadOptions
from keysift.files.writers import Writer


class ToDigest(PartlyLabelled):
    """Labels are split and mapped as in training. Every row keeps its number, even if it is dropped."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: ReadOptions,
        given: ColumnRoles,
        remembered: ColumnRoles,
        show: Progress,
        *,
        by: str | None,
        labels_unread: bool,
    ) -> None:
        source = given.over(remembered)
        super().__init__(
            paths,
            options,
            given,
            remembered,
            show,
            by=by,
            separator=source.label_separator,
            labels_unread=labels_unread,
            needs_column=True,
        )
        self.labels, is_kept = settled(self.labels, source)
        if not all(is_kept):
            self.texts = self.texts.set(~pl.Series(is_kept), "")

    def write_quotes(self, write: Writer, quotes: pl.DataFrame) -> None:
        """A row for each quote, with the input's columns. People count rows from 1."""
        chosen = chosen_rows(self._batches, quotes["row"].to_list())
        write_chosen(write, self.files.layout, chosen, quotes.with_columns(pl.col("row") + 1))
