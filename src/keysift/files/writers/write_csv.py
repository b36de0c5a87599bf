"""CSV and TSV that a spreadsheet opens without running anything."""

import codecs
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO

import polars as pl

from keysift.core.phrasing import counted
from keysift.errors import warn
from keysift.files.cells import as_text
from keysift.files.writers.layout import OutputBatch, OutputLayout, readable

_FORMULA = r"\s*[=+@-]"
_GUARD = re.compile(rf"'(?:(?<=^')|(?<=\n\n'))(?={_FORMULA})")
_HARMLESS = r"^\s*([=+@-]|[+-][.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%?)\s*$"  # a lone sign, or a plain number


def write_delimited(
    stream: IO[bytes], layout: OutputLayout, parts: Iterable[OutputBatch], separator: str
) -> None:
    if layout.from_spreadsheet:
        stream.write(codecs.BOM_UTF8)  # without it Excel reads UTF-8 as the local code page
    guarded = 0
    for index, part in enumerate(layout.checked(parts)):
        added = readable(part.added, layout.label_separator)
        if index == 0:
            header = [*layout.headings.values(), *added.columns]
            guarded += _write_rows(stream, [as_text([heading]) for heading in header], separator)
        columns = [*map(part.rows.column, layout.headings), *added]
        guarded += _write_rows(stream, [as_text(column) for column in columns], separator)
    if guarded:
        warn(
            f"Put a ' before {counted(guarded, 'cell')} that a spreadsheet would run as a formula. "
            "In .xlsx, .jsonl and .parquet no cell is changed."
        )


def unguarded(text: str) -> str:
    """A cell that we wrote, or several joined by blank lines, without the ' put before a formula."""
    return _GUARD.sub("", text)


def _write_rows(stream: IO[bytes], columns: Sequence[pl.Series], separator: str) -> int:
    """Write the rows, and count the cells that had to be guarded."""
    frame = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    cells, guarded = {}, 0
    for column, is_suspect in zip(frame, frame.select(pl.all().str.contains(f"^{_FORMULA}")), strict=True):
        if is_suspect.any():
            suspects = is_suspect.arg_true()
            formulas = suspects.filter(~column[suspects].str.contains(_HARMLESS))
            column = column.clone().scatter(formulas, "'" + column[formulas])
            guarded += len(formulas)
        # Polars writes null as nothing, and the empty text as two quotes.
        cells[is_suspect.name] = column.replace("", None) if (column == "").any() else column
    buffer = io.BytesIO()  # the stream's own errors, such as a full disk, then stay Python's
    pl.DataFrame(cells).write_csv(buffer, include_header=False, separator=separator)
    stream.write(buffer.getbuffer())
    return guarded
