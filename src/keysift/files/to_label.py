"""Files of which some rows are to be labelled by hand, and the sheet to do that in."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from keysift.errors import KeysiftError
from keysift.files.cells import cell_text
from keysift.files.chosen import chosen_rows, write_chosen
from keysift.files.columns import LABEL, label_column, label_like
from keysift.files.label_cells import Label, RowLabel, labels_of
from keysift.files.labelling import Unlabelled
from keysift.files.phrasing import quoted
from keysift.files.source import Source
from keysift.files.table import Batch, Progress, ReadOptions, note
from keysift.files.writers import Writer


class PartlyLabelled:
    """All rows of some files, any of which may lack a column of labels."""

    def __init__(
        self, paths: Sequence[Path], options: ReadOptions, given: Source, remembered: Source, show: Progress
    ) -> None:
        self.files = Unlabelled(paths, options, given, remembered)
        columns = self._label_columns(given, remembered)
        self.label_column = next(iter(columns), given.label or remembered.label or LABEL.noun)
        if any(self.label_column in text for text in self.files.text_columns):
            raise KeysiftError(
                f"{quoted(self.label_column)} holds the text. Name a column for the labels with --label."
            )
        if given.label and not columns:
            note(f"There is no column {quoted(given.label)}, so it is added, and no row counts as labelled.")
        self._batches: list[Batch] = []
        self.labels: list[RowLabel] = []
        texts = [pl.Series(dtype=pl.String)]
        for batch, own_texts in self.files.texts():
            column = next((name for name in columns if name in batch.columns), self.label_column)
            self.labels += labels_of(batch, column, None)
            self._batches.append(batch)
            texts.append(own_texts)
            show("Reading", batch.share_read, 1)
        self.texts = pl.concat(texts)

    def _label_columns(self, given: Source, remembered: Source) -> list[str]:
        files, found = self.files, []
        for table, text, renamed in zip(files.tables, files.text_columns, files.renamed, strict=True):
            if column := label_column(table, given.label, remembered.label, [*text, *remembered.not_labels]):
                found.append(renamed.get(column, column))
        return found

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
