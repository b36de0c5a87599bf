"""Excel and OpenDocument workbooks. Each cell keeps its own type."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, time, timedelta
from functools import cache
from operator import length_hint
from pathlib import Path

import fastexcel
import polars as pl

from keysift.core.names import name_key
from keysift.core.phrasing import listed, quoted
from keysift.core.text_file import in_batches, reading
from keysift.errors import KeysiftError, warn
from keysift.files.cells import is_blank
from keysift.files.readers.header import (
    SAMPLE_ROWS,
    filled_cells,
    find_header,
    name_columns,
    name_score,
    note_titles,
)
from keysift.files.table import ReadOptions, SheetOrigin, Table, TableBatch

_Row = tuple[int, tuple[object, ...]]  # its number in the sheet, and its cells
_LONGEST_DURATION = timedelta(days=60)  # times and durations are stored as dates, counted from 1900 or 1904
_ODS_TIME = "\ufdd0"  # marks a time or duration of an .ods file; Unicode keeps it out of texts
_ISO_DURATION = re.compile(
    r"(-?)P(?:0Y)?(?:0M)?(?:(\d{1,6})D)?T?(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d+)?)S)?"
)


def read_workbook(path: Path, options: ReadOptions) -> Table:
    with _reading_workbook(path):
        # From bytes, the format is told by the content: exports often carry the wrong extension.
        content = path.read_bytes()
        book = fastexcel.read_excel(_with_ods_times(content))
        sheet = _choose_sheet(path, book, options)
        by_position = _cells(book, sheet)
    name = str(path) if len(book.sheet_names) == 1 else f"{path} (sheet {quoted(sheet)})"
    rows = list(enumerate(zip(*by_position.values(), strict=True), 1))
    rows[SAMPLE_ROWS:] = _filled(rows[SAMPLE_ROWS:])
    if not any(filled_cells(row) for _, row in rows):
        raise KeysiftError(f"{name} is empty. Give a sheet with rows in it.")
    header: tuple[object, ...] = (None,) * len(by_position)
    header_row = None
    if options.header:
        sample = [row for _, row in rows[: 2 * SAMPLE_ROWS]]
        index = find_header(sample, options)
        header_row = rows[index][0]
        note_titles(f"{name}, row {header_row}", sample[:index])
        header, rows = sample[index], rows[index + 1 :]
    rows[:SAMPLE_ROWS] = _filled(rows[:SAMPLE_ROWS])
    kept = {
        index: position
        for index, position in enumerate(by_position)
        if filled_cells([header[index]]) or any(filled_cells([row[index]]) for _, row in rows)
    }
    headings = name_columns({position: header[index] for index, position in kept.items()}, options)

    def batches() -> Iterator[TableBatch]:
        for group in in_batches(rows, lambda row: sum(map(length_hint, row[1]))):
            numbers, cells = zip(*group, strict=True)
            columns = {
                column: [row[index] for row in cells] for column, index in zip(headings, kept, strict=True)
            }
            yield TableBatch(columns, f"{name}, row", numbers, numbers[-1] / rows[-1][0])

    caveat = (
        f"The values of {name} are carried over; its formulas, formatting and other sheets are not, "
        "and a cell with an error such as #N/A is left empty."
    )
    return Table(
        name,
        headings,
        batches,
        may_lack_header=options.header,
        places=list(kept.values()),
        from_spreadsheet=True,
        caveat=caveat,
        origin=SheetOrigin(path, content, sheet, header_row),
    )


def sheet_names(path: Path) -> list[str]:
    with _reading_workbook(path):
        return fastexcel.read_excel(path.read_bytes()).sheet_names


def longest_sheet(path: Path) -> str:
    with _reading_workbook(path):
        book = fastexcel.read_excel(path.read_bytes())
        return max(book.sheet_names, key=lambda name: _load(book, name, "string").height)


def _with_ods_times(content: bytes) -> bytes:
    """fastexcel reads an .ods time as empty, but hands on any `date-value` as it is spelt."""
    damage = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)  # which fastexcel will report
    with suppress(KeyError, *damage), zipfile.ZipFile(io.BytesIO(content)) as book:
        sheets, count = re.subn(
            rb"""office:time-value=(["'])(?=[^<>]*>)""",
            rb"office:date-value=\1" + _ODS_TIME.encode(),
            book.read("content.xml"),
        )
        if count:
            with zipfile.ZipFile(changed := io.BytesIO(), "w") as copy:
                copy.writestr("content.xml", sheets)
                for name in ("mimetype", "META-INF/manifest.xml"):
                    copy.writestr(name, book.read(name))
            return changed.getvalue()
    return content


def _filled(rows: list[_Row]) -> list[_Row]:
    return [row for row in rows if not all(map(is_blank, row[1]))]


@contextmanager
def _reading_workbook(path: Path) -> Iterator[None]:
    try:
        with reading(str(path)):
            yield
    except fastexcel.FastExcelError as error:
        raise KeysiftError(
            f"{path} is damaged, has a password, or is not a workbook. Save it again as .xlsx or .csv."
        ) from error


def _load(book: fastexcel.ExcelReader, sheet: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(path: Path, book: fastexcel.ExcelReader, options: ReadOptions) -> str:
    """The sheet asked for, or else the one whose header looks most like that of the data."""
    names = book.sheet_names
    if options.sheet is not None:
        known = {str(number): name for number, name in enumerate(names, 1)} | {name_key(n): n for n in names}
        if name_key(options.sheet) not in known:
            raise KeysiftError(
                f"{path} has the sheets {listed(names)}, but no {quoted(options.sheet)}. "
                "Pick one with --sheet."
            )
        return known[name_key(options.sheet)]
    if len(names) == 1:
        return names[0]
    scores = {name: score for name in names if (score := _sheet_score(book, name, options)) is not None}
    if len(scores) < 2:
        return next(iter(scores), names[0])
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise KeysiftError(
            f"{path} has several sheets that could hold the data: {listed(best)}. Pick one with --sheet."
        )
    warn(f"{path}: reading the sheet {quoted(best[0])} of {listed(scores)}; --sheet picks another.")
    return best[0]


def _sheet_score(book: fastexcel.ExcelReader, name: str, options: ReadOptions) -> int | None:
    """None for a sheet that is hidden or empty."""
    sheet = _load(book, name, "string")
    sample = sheet.to_polars().head(2 * SAMPLE_ROWS).rows() if sheet.width else []
    if sheet.visible != "visible" or not any(map(filled_cells, sample)):
        return None
    return name_score(sample[find_header(sample, options)], options) if options.header else 0


def _cells(book: fastexcel.ExcelReader, name: str) -> dict[int, list[object]]:
    """Each column's cells, by its position in the sheet.

    fastexcel gives a column one type, and as text it rounds numbers. So the sheet is read as text, and again
    as other types if some cell may have one.
    """
    sheet = _load(book, name, "string")
    if not sheet.width:
        return {}

    @cache
    def view(dtype: fastexcel.DType) -> pl.DataFrame:
        return _load(book, name, dtype).to_polars()

    columns: dict[int, list[object]] = {}
    for info, texts in zip(sheet.selected_columns, sheet.to_polars(), strict=True):
        cells = columns[info.absolute_index] = texts.to_list()
        if rows := texts.str.contains(r"^(-?[\d.]+|true|false)$").arg_true().to_list():
            # Text that looks like a number, such as 007, has no truth value.
            truths, numbers = view("boolean")[texts.name].to_list(), view("float")[texts.name].to_list()
            for row in rows:
                if truths[row] is not None:
                    cells[row] = truths[row] if cells[row] in ("true", "false") else _number(numbers[row])
        if rows := texts.str.contains(r"^\d{4}-\d\d-\d\d([ T][\d:.]+)?$").arg_true().to_list():
            moments, days, serials = (
                view(kind)[texts.name].to_list() for kind in ("datetime", "date", "duration")
            )
            for row in rows:
                if moments[row] is not None:
                    cells[row] = _moment(moments[row], serials[row])
                elif days[row] is not None:  # from an .ods file
                    cells[row] = days[row]
        for row in texts.str.starts_with(_ODS_TIME).arg_true():
            cells[row] = _ods_time(cells[row].removeprefix(_ODS_TIME))
    return columns


def _number(value: float) -> int | float:
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _moment(value: datetime, serial: timedelta | None) -> object:
    """`serial` is the time since the workbook's day zero."""
    is_midnight = value.time() == time()
    if serial is not None and serial < _LONGEST_DURATION and not (is_midnight and value.year == 1900):
        return _time_or_duration(serial)
    return value.date() if is_midnight else value


def _ods_time(spelling: str) -> object:
    if not (found := _ISO_DURATION.fullmatch(spelling)):
        return spelling
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    length = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    return _time_or_duration(-length if found[1] else length)


def _time_or_duration(length: timedelta) -> time | timedelta:
    return (datetime.min + length).time() if length.days == 0 else length
