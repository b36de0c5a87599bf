"""XLSX, in which text is always a string cell and nothing is cut in silence."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from keysift.core.names import whole_characters
from keysift.core.phrasing import counted, quoted
from keysift.core.scratch import scratch_folder
from keysift.errors import KeysiftError, warn
from keysift.files.cells import as_text, cell_text, values_of
from keysift.files.shortened_texts import shortened
from keysift.files.table import TableBatch
from keysift.files.writers.layout import OutputBatch, OutputLayout, around_keywords, readable

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
PART_DAY = (1980, 1, 31)  # XlsxWriter dates each part of a workbook so, and no spreadsheet does
_MOST_DIGITS = 15  # Excel keeps no more
_MOST_DROP_DOWN_CHARACTERS = 255
_TIME_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
# XlsxWriter escapes these twice in a rich string, so a cell that has one gets no bold.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9a-fA-F]{4}_")
# XlsxWriter's own escape would complete what looks like the start of one, and the text would change.
_MISREAD = re.compile(r"_x[0-9a-fA-F]{4}(?:[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9a-fA-F]{4}_)")
_OTHER_FORMATS = "Write .csv, .jsonl or .parquet instead"


class Emphasised(NamedTuple):
    pieces: list[str]  # plain, bold, plain, and so on


def write_workbook(path: Path, layout: OutputLayout, parts: Iterable[OutputBatch]) -> None:
    import xlsxwriter  # here, so that other formats start sooner
    from xlsxwriter.exceptions import FileCreateError

    with scratch_folder() as scratch:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = _Sheet(book, layout.may_shorten)
        try:
            for part in layout.checked(parts):
                added = part.added
                columns = [values_of(part.rows.column(name)) for name in layout.headings]
                if not sheet.rows:
                    sheet.add_header(
                        [*layout.headings.values(), *added.columns],
                        columns + added_cells(added.head(100), layout, bold=False),
                    )
                columns += added_cells(added, layout)
                _check_rows(sheet.rows - 1 + len(added))
                for row, cells in enumerate(zip(*columns, strict=True)):
                    sheet.add_row(cells, part.rows.where(row))
            sheet.add_filter()
            for name, choices in layout.choices.items():
                sheet.add_choices([*layout.headings, *added.columns].index(name), choices)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError behind it
        finally:
            sheet.release()
    if sheet.shortened:
        warn(
            f"Shortened {counted(sheet.shortened, 'cell')} of more than {MAX_CELL_CHARACTERS:,} characters, "
            "which a sheet cannot hold. Leave the mark at the end of each: it stands for the rest."
        )


def added_cells(added: pl.DataFrame, layout: OutputLayout, bold: bool = True) -> list[Sequence[Any]]:
    """Our columns as a sheet holds them, with the keywords `bold` inside the key sentences."""
    pieces = around_keywords(added) if bold else {}
    return [
        list(map(Emphasised, pieces[column.name])) if column.name in pieces else values_of(column)
        for column in readable(added, layout.label_separator)
    ]


def column_width(heading: str, cells: Sequence[object]) -> int:
    return min(max(len(cell_text(cell)) for cell in (heading, *cells[:100])) + 3, 60)


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise KeysiftError(f"A sheet holds at most {MAX_COLUMNS:,} columns. {_OTHER_FORMATS}.")


def check_fits_a_sheet(batches: Iterable[TableBatch]) -> None:
    """Reading is far quicker than writing a sheet, so rows that cannot fit are refused before it starts."""
    rows = 0
    for batch in batches:
        rows += len(batch)
        _check_rows(rows)
        for name, column in batch.columns.items():
            texts = as_text(column)
            for row in (texts.str.len_bytes() > MAX_CELL_CHARACTERS).arg_true():
                check_length(texts[row], name, batch.where(row))


def _check_rows(rows: int) -> None:
    if rows >= MAX_ROWS:
        raise KeysiftError(f"A sheet holds at most {MAX_ROWS - 1:,} rows of data. {_OTHER_FORMATS}.")


def _excel_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def check_length(text: str, heading: str, where: str) -> None:
    length = _excel_length(text)
    if length > MAX_CELL_CHARACTERS:
        raise KeysiftError(
            f"{where}: {quoted(heading)} has {length:,} characters, "
            f"and a cell of a sheet holds {MAX_CELL_CHARACTERS:,}. {_OTHER_FORMATS}."
        )


class _Sheet:
    def __init__(self, book: Any, may_shorten: bool) -> None:
        self._may_shorten = may_shorten
        self._sheet = book.add_worksheet()
        self._bold = book.add_format({"bold": True})
        self._as_typed = book.add_format({"num_format": "@"})  # or 007 would become 7, and 1-2 a date
        self._formats = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
        self._header: Sequence[str] = ()
        self.rows = self.shortened = 0

    def add_header(self, header: Sequence[str], first_cells: Sequence[Sequence[object]]) -> None:
        check_columns(len(header))
        self._header = header
        for column, (heading, cells) in enumerate(zip(header, first_cells, strict=True)):
            self._sheet.set_column(column, column, column_width(heading, cells))
        self._sheet.set_row(0, None, self._bold)
        self._sheet.freeze_panes(1, 0)
        self.add_row(header, "The header")

    def add_row(self, cells: Sequence[Any], where: str) -> None:
        for column, cell in enumerate(cells):
            if cell is None or cell == "":
                continue
            if isinstance(cell, Emphasised):
                self._add_emphasised(column, cell.pieces, where)
            elif isinstance(cell, bool):
                self._sheet.write_boolean(self.rows, column, cell)
            elif is_sheet_number(cell):
                self._sheet.write_number(self.rows, column, cell)
            elif type(cell) in self._formats and _is_sheet_time(cell):
                self._sheet.write_datetime(self.rows, column, cell, self._formats[type(cell)])
            else:
                self._add_text(column, whole_characters(cell_text(cell)), where)
        self.rows += 1

    def add_filter(self) -> None:
        self._sheet.autofilter(0, 0, self.rows - 1, len(self._header) - 1)

    def add_choices(self, column: int, choices: Sequence[str]) -> None:
        """Make a column ready to fill in, with a drop-down if one can hold them. Anything may be typed."""
        width = min(max(map(len, [self._header[column], *choices])) + 5, 60)
        self._sheet.set_column(column, column, width, self._as_typed)
        are_plain = not any(re.search(r'[,"\x00-\x1f]|^\s*[=+@-]', choice) for choice in choices)
        if are_plain and self.rows > 1 and _excel_length(",".join(choices)) <= _MOST_DROP_DOWN_CHARACTERS:
            rule = {"validate": "list", "source": list(choices), "show_error": False}
            self._sheet.data_validation(1, column, self.rows - 1, column, rule)

    def release(self) -> None:
        """XlsxWriter closes its scratch file only when all went well."""
        with suppress(OSError):  # the disk is full, which is being reported already
            self._sheet.row_data_fh.close()

    def _add_emphasised(self, column: int, pieces: list[str], where: str) -> None:
        text = "".join(pieces)
        check_length(text, self._header[column], where)
        tokens: list[Any] = []
        for place, piece in enumerate(pieces):
            if piece:
                tokens += [self._bold, piece] if place % 2 else [piece]
        if len(tokens) > 2 and not _ESCAPED.search(text):
            self._sheet.write_rich_string(self.rows, column, *tokens)
        elif text:  # a rich string cannot be of one piece
            self._add_text(column, text, where, self._bold if tokens == [self._bold, text] else None)

    def _add_text(self, column: int, text: str, where: str, style: Any = None) -> None:
        if self._may_shorten and _excel_length(text) > MAX_CELL_CHARACTERS:
            text = shortened(text)
            self.shortened += 1
        check_length(text, self._header[column], where)
        is_like_xml = text.startswith("<r>") and text.endswith("</r>")
        if found := (_ESCAPED if is_like_xml else _MISREAD).search(text):
            raise KeysiftError(
                f"{where}: {quoted(self._header[column])} holds {found[0]!a} where a sheet would change it. "
                f"{_OTHER_FORMATS}."
            )
        if is_like_xml:
            # XlsxWriter would take this for its own XML. In pieces, it is escaped like any text.
            self._sheet.write_rich_string(self.rows, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self.rows, column, text, style)


def is_sheet_number(cell: object) -> bool:
    if isinstance(cell, Decimal):
        return cell.is_finite() and len(cell.as_tuple().digits) <= _MOST_DIGITS
    if isinstance(cell, int):
        return bool(abs(cell) < 10**_MOST_DIGITS)
    return isinstance(cell, float) and math.isfinite(cell)


def _is_sheet_time(cell: Any) -> bool:
    """A sheet has no time zones, and no dates before 1900."""
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900
