"""Read the column that a digest is broken down by: its cells as names, and as days."""

import re
from datetime import date
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.names import whole_characters
from keysift.data.labels import as_column
from keysift.data.text.containers import is_missing
from keysift.data.times import as_time
from keysift.files.cells import cell_text, is_blank

DATE_SHARE = 0.8  # of the filled cells make it a column of dates
_YEAR_LAST = re.compile(r"[0-9]{1,2}([-/.])[0-9]{1,2}\1([0-9]{2}|[0-9]{4})\b.*")


def _name(cell: Any) -> str:
    if is_missing(cell) or is_blank(cell):
        return ""
    is_whole = isinstance(cell, float) and cell.is_integer()  # pandas makes floats of a column with a gap
    return whole_characters(cell_text(int(cell) if is_whole else cell)).strip()


def cell_names(column: Any, argument: str, rows: int) -> list[str]:
    """Each cell as text, and "" for a blank."""
    if getattr(column, "dtype", None) == np.dtype("datetime64[ns]"):  # whose `tolist` gives numbers
        column = np.asarray(column).astype("datetime64[D]")
    return list(map(_name, as_column(column, argument, rows)))


def days_of(cells: list[str]) -> Array | None:
    """Each cell's day as it is written, whatever the time zone, or NaT. None if these are not dates."""
    written = [cell.partition(" ")[0].partition("T")[0] for cell in cells]
    moments = {day: as_time(day) for day in set(written)}
    days = {day: moment.date() for day, moment in moments.items() if isinstance(moment, date)}
    if sum(day in days for day in written) < max(DATE_SHARE * sum(map(bool, cells)), 1):
        return None
    return np.array([days.get(day) for day in written], "datetime64[D]")


def have_year_last(cells: list[str]) -> bool:
    """Whether these are dates like 03/04/2025, which can be read in two ways."""
    return any(cells) and all(map(_YEAR_LAST.fullmatch, filter(None, cells)))
