"""XLSX, in which text is always a string cell and nothing is cut."""

import io
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from keysift.errors import KeysiftError
from keysift.files.cells import as_text, cell_text, values_of
from keysift.files.phrasing import quoted
from keysift.files.table import Batch, Column
from keysift.files.writers.layout import Layout, Part, around_keywords, readable
from keysift.files.writers.sheet_rows import emphasised_cells, plain_cells, rows_xml

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_MOST_DROP_DOWN_CHARACTERS = 255
_TIME_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_OTHER_FORMATS = "Write .csv, .jsonl or .parquet instead"
_SHEET_FILE = "xl/worksheets/sheet1.xml"


def write_workbook(path: Path, layout: Layout, parts: Iterable[Part]) -> None:
    with TemporaryFile(prefix="keysift-") as scratch:
        sheet = _Sheet(scratch, layout.choices)
        for part in layout.checked(parts):
            added = readable(part.added, layout.label_separator)
            columns = {name: part.rows.column(name) for name in layout.headings} | added.to_dict()
            if not sheet.rows:
                sheet.add_header([*layout.headings.values(), *added.columns], columns)
            _check_rows(sheet.rows - 1 + len(added))
            for name, column in columns.items():
                _check_lengths(column, layout.headings.get(name, name), part.rows)
            sheet.add_rows(columns, around_keywords(part.added))
        sheet.save(path)


def check_fits_a_sheet(batches: Iterable[Batch]) -> None:
    """Reading is far quicker than labelling and writing, so rows that cannot fit are refused first."""
    rows = 0
    for batch in batches:
        rows += len(batch)
        _check_rows(rows)
        for name, column in batch.columns.items():
            _check_lengths(column, name, batch)


def _check_rows(rows: int) -> None:
    if rows >= MAX_ROWS:
        raise KeysiftError(f"A sheet holds at most {MAX_ROWS - 1:,} rows of data. {_OTHER_FORMATS}.")


def _excel_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _check_lengths(column: Column, heading: str, batch: Batch) -> None:
    texts = as_text(column)
    for row in (texts.str.len_bytes() > MAX_CELL_CHARACTERS).arg_true():
        _check_length(texts[row], heading, batch.where(row))


def _check_length(text: str, heading: str, where: str) -> None:
    length = _excel_length(text)
    if length > MAX_CELL_CHARACTERS:
        raise KeysiftError(
            f"{where}: {quoted(heading)} has {length:,} characters, "
            f"and a cell of a sheet holds {MAX_CELL_CHARACTERS:,}. {_OTHER_FORMATS}."
        )


class _Sheet:
    """XlsxWriter makes the workbook around an empty sheet. The rows wait in `scratch` to be put in."""

    def __init__(self, scratch: IO[bytes], choices: Mapping[str, Sequence[str]]) -> None:
        self._scratch, self._choices, self._empty = scratch, choices, io.BytesIO()
        self._book = xlsxwriter.Workbook(self._empty, {"in_memory": True})
        self._sheet = self._book.add_worksheet()
        self._bold = _style(self._book.add_format({"bold": True}))
        self._as_typed = self._book.add_format({"num_format": "@"})  # or 007 would become 7, and 1-2 a date
        self._time_styles = {
            kind: _style(self._book.add_format({"num_format": code})) for kind, code in _TIME_FORMATS.items()
        }
        self._names: list[str] = []
        self.rows = 0

    def add_header(self, header: Sequence[str], first_rows: Mapping[str, Column]) -> None:
        if len(header) > MAX_COLUMNS:
            raise KeysiftError(f"A sheet holds at most {MAX_COLUMNS:,} columns. {_OTHER_FORMATS}.")
        self._names = list(first_rows)
        for place, (heading, (name, cells)) in enumerate(zip(header, first_rows.items(), strict=True)):
            _check_length(heading, heading, "The header")
            if name in self._choices:
                widest = max(map(len, [heading, *self._choices[name]]))
                self._sheet.set_column(place, place, min(widest + 5, 60), self._as_typed)
            else:
                widest = max(len(cell_text(cell)) for cell in (heading, *values_of(cells[:100])))
                self._sheet.set_column(place, place, min(widest + 3, 60))
        self._sheet.freeze_panes(1, 0)
        self._add(plain_cells([heading], self._bold, {}) for heading in header)

    def add_rows(self, columns: Mapping[str, Column], in_pieces: Mapping[str, Iterable[list[str]]]) -> None:
        self._add(
            emphasised_cells(list(in_pieces[name]))
            if name in in_pieces
            else plain_cells(
                column, _style(self._as_typed) if name in self._choices else 0, self._time_styles
            )
            for name, column in columns.items()
        )

    def _add(self, columns: Iterable[pl.Series]) -> None:
        rows = rows_xml(list(columns), self.rows + 1)
        buffer = io.BytesIO()  # the file's own errors, such as a full disk, then stay Python's
        rows.write_csv(buffer, include_header=False, quote_style="never")
        self._scratch.write(buffer.getbuffer())
        self.rows += len(rows)

    def _add_drop_down(self, column: int, choices: Sequence[str]) -> None:
        """If one can hold these. Anything may still be typed."""
        are_plain = not any(re.search(r'[,"\x00-\x1f]|^\s*[=+@-]', choice) for choice in choices)
        if are_plain and self.rows > 1 and _excel_length(",".join(choices)) <= _MOST_DROP_DOWN_CHARACTERS:
            rule = {"validate": "list", "source": list(choices), "show_error": False}
            self._sheet.data_validation(1, column, self.rows - 1, column, rule)

    def save(self, path: Path) -> None:
        last = self.rows - 1, len(self._names) - 1
        self._sheet.autofilter(0, 0, *last)
        for name, choices in self._choices.items():
            self._add_drop_down(self._names.index(name), choices)
        self._book.close()
        with ZipFile(self._empty) as empty, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as whole:
            for name in empty.namelist():
                if name != _SHEET_FILE:
                    whole.writestr(empty.getinfo(name), empty.read(name))
            before, after = empty.read(_SHEET_FILE).split(b"<sheetData/>")
            size = f'<dimension ref="A1:{xl_rowcol_to_cell(*last)}"/>'.encode()
            is_huge = self._scratch.tell() > ZIP64_LIMIT // 2
            with whole.open(_SHEET_FILE, "w", force_zip64=is_huge) as sheet:
                sheet.write(re.sub(b"<dimension [^>]*>", size, before) + b"<sheetData>")
                self._scratch.seek(0)
                shutil.copyfileobj(self._scratch, sheet, 1 << 20)
                sheet.write(b"</sheetData>" + after)


def _style(cell_format: Any) -> int:
    """Its number in the workbook. XlsxWriter saves only the formats that were asked for theirs."""
    return int(cell_format._get_xf_index())
