"""Write a sheet of chosen rows for a person to review, with every input column and ours beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from keysift.core.arrays import offsets_of
from keysift.files.cells import common_types, type_of
from keysift.files.table import TableBatch, headings_of
from keysift.files.writers import Writer
from keysift.files.writers.layout import OutputBatch, OutputLayout


def chosen_rows(batches: Sequence[TableBatch], rows: Sequence[int]) -> list[TableBatch]:
    """These rows, counted from 0 through all the batches, in this order."""
    starts = offsets_of([len(batch) for batch in batches]).tolist()
    homes = (np.searchsorted(starts, rows, side="right") - 1).tolist()
    return [
        _taken(batches[home], [row - starts[home] for _, row in run])
        for home, run in groupby(zip(homes, rows, strict=True), lambda pair: pair[0])
    ]


def _taken(batch: TableBatch, rows: list[int]) -> TableBatch:
    return replace(
        batch,
        columns={
            name: column.gather(rows) if isinstance(column, pl.Series) else [column[row] for row in rows]
            for name, column in batch.columns.items()
        },
        positions=[batch.positions[row] for row in rows],
        json_objects=batch.json_objects and [batch.json_objects[row] for row in rows],
    )


def write_chosen(
    write: Writer,
    layout: OutputLayout,
    chosen: Sequence[TableBatch],
    added: pl.DataFrame,
    last: Mapping[str, pl.Series] | None = None,
) -> None:
    """`added` has a row for each chosen row, and gives way to the input's names; `last` keeps its own.

    A column that only the files without a chosen row have is left out.
    """
    types: dict[str, pl.DataType] = {}
    for batch in chosen:
        types = common_types(types, {name: type_of(column) for name, column in batch.columns.items()})
    if chosen:
        known = {name: heading for name, heading in layout.headings.items() if name in types}
        headings = known | headings_of(name for name in types if name not in known)
        layout = replace(layout, headings=headings, types=types)
    naming = replace(layout, headings=layout.headings | headings_of(last or {}))
    added = added.rename(naming.added_name).with_columns(**(last or {}))
    starts = offsets_of([len(batch) for batch in chosen]).tolist()
    parts = [
        OutputBatch(batch, added.slice(start, len(batch)))
        for batch, start in zip(chosen, starts, strict=False)
    ]
    write(replace(layout, may_shorten=True), parts or [OutputBatch(TableBatch({}, "", [], 1.0), added)])
