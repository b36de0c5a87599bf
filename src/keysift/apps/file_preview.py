"""A file's first rows, and a guess at its columns, for a page that asks how to read it."""

import codecs
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from keysift.apps.page_wording import without_options
from keysift.errors import KeysiftError
from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.column_roles import ColumnRoles
from keysift.files.columns import TEXT, choose_columns, label_columns
from keysift.files.readers import open_table, reader_by_extension
from keysift.files.readers.read_workbook import longest_sheet, read_workbook, sheet_names
from keysift.files.table import ReadOptions, SheetOrigin, Table

_ROWS, _LONGEST_CELL = 8, 240


def preview_of(
    path: Path,
    options: ReadOptions,
    given: ColumnRoles,
    may_guess: bool,
    remembered: ColumnRoles | None = None,
) -> dict[str, Any]:
    """With `may_guess`, a file that is not UTF-8 is shown in the likeliest other encoding.

    `remembered` is what a model was trained with.
    """
    if remembered:
        options = replace(options, expected=remembered.column_names(), trained_quotes=remembered.quotes)
    shown: dict[str, Any] = {"sheets": [], "sheet": options.sheet, "columns": [], "text": [], "label": []}
    shown |= {"encoding": options.encoding, "header": options.header, "problem": None}
    shown |= {"separator": given.label_separator, "is_text_in_doubt": False}
    try:
        if reader_by_extension(path) is read_workbook:
            with suppress(KeysiftError):  # it may be a text file under a workbook's name
                shown["sheets"] = sheet_names(path)
        table = _opened(path, options, shown["sheets"])
        cells = _first_cells(table)
    except KeysiftError as error:
        if may_guess and isinstance(error.__cause__, UnicodeDecodeError):
            is_marked = error.__cause__.object.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            guessed = replace(options, encoding="utf-16" if is_marked else "cp1252")
            return preview_of(path, guessed, given, may_guess=False, remembered=remembered)
        return shown | {"problem": without_options(error)}
    if isinstance(table.origin, SheetOrigin):
        shown["sheet"] = table.origin.sheet
    longest = sorted(cells, key=lambda name: -sum(map(len, cells[name])))[:1]
    try:
        text = choose_columns(table, TEXT, given.text, remembered.text if remembered else ())
        shown["is_text_in_doubt"] = not set(longest) <= set(text)
    except KeysiftError:
        text, shown["is_text_in_doubt"] = longest, True
    with suppress(KeysiftError):
        shown["label"] = label_columns(table, given.label, [], text)
    return shown | {"text": text, "columns": [{"name": name, "cells": some} for name, some in cells.items()]}


def _opened(path: Path, options: ReadOptions, sheets: list[str]) -> Table:
    try:
        return open_table(path, options)
    except KeysiftError:
        if options.sheet or len(sheets) < 2:
            raise
        return open_table(path, replace(options, sheet=longest_sheet(path)))  # no heading stands out


def _first_cells(table: Table) -> dict[str, list[str]]:
    batch = next(iter(table.batches()), None)
    return {
        name: ["" if is_blank(cell) else cell_text(cell)[:_LONGEST_CELL] for cell in values_of(cells[:_ROWS])]
        for name, cells in (batch.columns.items() if batch else ())
    }
