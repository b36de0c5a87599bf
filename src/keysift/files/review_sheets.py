"""Write a sheet of chosen rows for a person to review, with every input column and ours beside them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from keysift.core.arrays import offsets_of
from keysift.core.names import free_name
from keysift.files.cells import cell_text
from keysift.files.labelled_rows import LabelledRows
from keysift.files.table import TableBatch
from keysift.files.writers import Writer
from keysift.files.writers.layout import OutputBatch


def write_review_sheet(
    write: Writer,
    rows: LabelledRows,
    numbers: Sequence[int],
    added: pl.DataFrame,
    to_fill_in: Sequence[str] = (),
    choices: Sequence[object] = (),
) -> None:
    """Write the rows with these `numbers`, which were read with `keep_cells`, and the `added` columns.

    The columns `to_fill_in` offer the `choices`, and are added last if the rows lack them.
    A column that only the files without a chosen row have is left out.
    """
    chosen = _rows_numbered(rows.batches, numbers)
    layout = replace(rows.files.layout.with_columns_of(chosen), may_shorten=True)
    if chosen:
        headings = {name: heading for name, heading in layout.headings.items() if name in layout.types}
        layout = replace(layout, headings=headings)
    layout = replace(layout, choices={name: list(map(cell_text, choices)) for name in to_fill_in})
    empty = pl.Series([None] * len(added), dtype=pl.String)
    empty_columns = {name: empty for name in to_fill_in if name not in layout.headings}
    taken = [*layout.headings, *empty_columns]
    added = added.rename(lambda name: free_name(name, taken)).with_columns(**empty_columns)
    starts = offsets_of([len(batch) for batch in chosen]).tolist()
    parts = [
        OutputBatch(batch, added.slice(start, len(batch)))
        for batch, start in zip(chosen, starts, strict=False)
    ]
    write(layout, parts or [OutputBatch(TableBatch.empty(), added)])


def _rows_numbered(batches: Sequence[TableBatch], rows: Sequence[int]) -> list[TableBatch]:
    """These rows, counted from 0 through all the batches, in this order."""
    starts = offsets_of([len(batch) for batch in batches]).tolist()
    batch_numbers = (np.searchsorted(starts, rows, side="right") - 1).tolist()
    return [
        batches[number].take([row - starts[number] for _, row in run])
        for number, run in groupby(zip(batch_numbers, rows, strict=True), lambda pair: pair[0])
    ]
