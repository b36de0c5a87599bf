"""CSV and TSV that a spreadsheet opens without running anything."""

import codecs
import io
import re
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from keysift.core.phrasing import counted
from keysift.errors import warn
from keysift.files.cells import as_text
from keysift.files.table import CsvDialect, TableBatch
from keysift.files.writers.layout import OutputBatch, OutputLayout, readable

_FORMULA = r"\s*[=+@-]"
_GUARD = re.compile(rf"'(?:(?<=^')|(?<=\n\n'))(?={_FORMULA})")
_NUMBER = r"[+-]\p{Sc}?[.,]?[0-9][0-9.,'\p{Zs}]*([eE][+-]?[0-9]+)?\p{Zs}?[%\p{Sc}]?"
_PHONE_NUMBER = r"\+\(?([0-9][\p{Zs}()./-]{0,3}){7,}"
_HARMLESS = rf"^\s*([=+@-]|{_NUMBER}|{_PHONE_NUMBER})\s*$"
_ROWS_FOR_DECIMAL_MARK = 1_000


def write_delimited(
    stream: IO[bytes], layout: OutputLayout, parts: Iterable[OutputBatch], separator: str
) -> None:
    """`separator` is the one that the file's name stands for."""
    dialect = _kept_dialect(layout, separator)
    if dialect is None:
        # Without a byte order mark, Excel reads UTF-8 as the local code page.
        plain = CsvDialect(separator, has_byte_order_mark=layout.from_spreadsheet)
        _write_utf8(stream, layout, parts, plain, as_it_came=False)
    elif dialect.encoding == "utf-8":
        _write_utf8(stream, layout, parts, dialect)
    else:
        with tempfile.TemporaryFile() as utf8:  # only the last row tells whether the encoding holds them all
            _write_utf8(utf8, layout, parts, dialect)
            _copy_encoded(utf8, stream, dialect.encoding)


def _kept_dialect(layout: OutputLayout, separator: str) -> CsvDialect | None:
    """The input's, unless the output's name asks for a change to or from tabs."""
    origin = layout.origin
    if not isinstance(origin, CsvDialect):
        return None
    own = origin.separator or separator
    is_same_format = (own == "\t") == (separator == "\t") or (origin.is_named_csv and separator == ",")
    return replace(origin, separator=own) if is_same_format else None


def _write_utf8(
    stream: IO[bytes],
    layout: OutputLayout,
    parts: Iterable[OutputBatch],
    dialect: CsvDialect,
    as_it_came: bool = True,
) -> None:
    if dialect.has_byte_order_mark:
        stream.write(codecs.BOM_UTF8)
    if dialect.names_separator:
        stream.write(f"sep={dialect.separator}{dialect.line_end}".encode())
    guarded, decimal_mark = 0, "."
    for title in dialect.titles:
        guarded += _write_rows(stream, [as_text([cell]) for cell in title or [""]], dialect)
    names, headings = list(layout.headings), list(layout.headings.values())
    for place in dialect.empty_columns:
        names.insert(place, "")  # no column has this name, so its cells are empty
        headings.insert(place, "")
    for index, part in enumerate(layout.checked(parts)):
        columns = [as_text(part.rows.column(name)) for name in names]
        if index == 0:
            header = [*headings, *part.added.columns]
            guarded += _write_rows(stream, [as_text([heading]) for heading in header], dialect)
            decimal_mark = _decimal_mark(columns, dialect) if as_it_came else "."
        columns += map(as_text, readable(part.added, layout.label_separator, decimal_mark))
        guarded += _write_rows(stream, columns, dialect, part.rows if as_it_came else None)
    if guarded:
        warn(
            f"keysift put a ' before {counted(guarded, 'cell')} that a spreadsheet would run as a formula. "
            "In .xlsx, .jsonl and .parquet no cell is changed."
        )


def _decimal_mark(columns: Sequence[pl.Series], dialect: CsvDialect) -> str:
    """The mark that more columns of numbers have. With no such sign, semicolons stand for a decimal comma."""
    cells = pl.concat([column.head(_ROWS_FOR_DECIMAL_MARK) for column in columns]).fill_null("")
    commas, points = (
        _columns_with_decimals(cells, len(columns), *marks) for marks in ((",", "."), (".", ","))
    )
    return "," if commas > points or (commas == points and dialect.separator == ";") else "."


def _columns_with_decimals(cells: pl.Series, columns: int, mark: str, thousands: str) -> int:
    """How many hold only numbers, some with decimals. Three digits after a mark might be thousands."""
    unit = r"[\s%\p{Sc}]*"
    number = rf"^{unit}([+-]?[0-9]+([{thousands}'\p{{Zs}}][0-9]{{3}})*([{mark}][0-9]+)?)?{unit}$"
    decimals = rf"[{mark}]([0-9][0-9]?|[0-9]{{4,}}){unit}$|^[+-]?0[{mark}]"
    is_number, has_decimals = (
        cells.str.contains(pattern).to_numpy().reshape(columns, -1) for pattern in (number, decimals)
    )
    return int(np.sum(is_number.all(axis=1) & has_decimals.any(axis=1)))


def _copy_encoded(utf8: IO[bytes], stream: IO[bytes], encoding: str) -> None:
    def encoded(name: str) -> Iterator[bytes]:
        utf8.seek(0)
        return codecs.iterencode(codecs.iterdecode(iter(lambda: utf8.read(1 << 20), b""), "utf-8"), name)

    try:
        deque(encoded(encoding), maxlen=0)
    except UnicodeEncodeError as error:
        warn(f"The results hold {error.object[error.start]!r}, which {encoding} lacks, so they are in UTF-8.")
        encoding = "utf-8-sig"
    stream.writelines(encoded(encoding))


def unguarded(text: str) -> str:
    """A cell that we wrote, or several joined by blank lines, without the ' put before a formula."""
    return _GUARD.sub("", text)


def _write_rows(
    stream: IO[bytes], columns: Sequence[pl.Series], dialect: CsvDialect, source: TableBatch | None = None
) -> int:
    """Write the rows, with any empty ones of their `source`, and count the cells that had to be guarded."""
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
    pl.DataFrame(cells).write_csv(
        buffer, include_header=False, separator=dialect.separator or ",", line_terminator=dialect.line_end
    )
    if source and source.empty_rows:
        stream.write(_with_empty_rows(buffer.getvalue(), source, len(columns), dialect))
    else:
        stream.write(buffer.getbuffer())
    return guarded


def _with_empty_rows(written: bytes, source: TableBatch, width: int, dialect: CsvDialect) -> bytes:
    """Put them back, so that each row keeps its number in a spreadsheet. None is needed after the last."""
    codes = np.frombuffer(written, np.uint8)
    breaks, quotes = (np.flatnonzero(codes == ord(mark)) for mark in (dialect.line_end[-1], '"'))
    starts = np.append(0, breaks[quotes.searchsorted(breaks) % 2 == 0] + 1)  # (rows + 1,)
    next_rows = np.searchsorted(source.positions, [line for line, _ in source.empty_rows])
    blank, separators = dialect.line_end.encode(), (dialect.separator or ",").encode() * (width - 1)
    pieces, done = list[bytes](), 0
    for start, (_, has_separators) in zip(starts[next_rows].tolist(), source.empty_rows, strict=True):
        if start < len(written):
            pieces += written[done:start], separators + blank if has_separators else blank
            done = start
    return b"".join([*pieces, written[done:]])
