"""The groups that a digest is broken down by: a column's values, or the months of its dates."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.names import name_key, whole_characters
from keysift.core.phrasing import quoted
from keysift.data.labels import as_column
from keysift.data.text.containers import is_missing
from keysift.data.times import as_time
from keysift.errors import warn
from keysift.files.cells import cell_text, is_blank
from keysift.workflows.digest.results import GroupCount

BLANK, NO_DATE = "(blank)", "(no date)"
DATE_SHARE = 0.8  # of the filled cells make it a column of dates
_YEAR_LAST = re.compile(r"[0-9]{1,2}([-/.])[0-9]{1,2}\1([0-9]{2}|[0-9]{4})\b.*")


def _name(cell: Any) -> str:
    if is_missing(cell) or is_blank(cell):
        return ""
    is_whole = isinstance(cell, float) and cell.is_integer()  # pandas makes floats of a column with a gap
    return whole_characters(cell_text(int(cell) if is_whole else cell)).strip()


def _month(name: str) -> str:
    """The month as it is written, whatever the time zone."""
    day = as_time(re.split("[ T]", name)[0])
    return f"{day.year:04}-{day.month:02}" if isinstance(day, date) else ""


@dataclass(frozen=True)
class Groups:
    names: list[str]
    numbers: Array  # (rows,)
    are_months: bool

    @classmethod
    def of(cls, by: Any, rows: int) -> Self:
        if getattr(by, "dtype", None) == np.dtype("datetime64[ns]"):  # whose `tolist` gives numbers
            by = np.asarray(by).astype("datetime64[D]")
        cells = list(map(_name, as_column(by, "by", rows)))
        filled, months = [*filter(None, cells)], {cell: _month(cell) for cell in set(cells)}
        are_months = sum(bool(months[cell]) for cell in filled) >= max(DATE_SHARE * len(filled), 1)
        if are_months:
            cells = [months[cell] or NO_DATE for cell in cells]
            names = sorted(set(cells), key=lambda name: (name == NO_DATE, name))
        else:
            if filled and all(map(_YEAR_LAST.fullmatch, filled)):
                warn(
                    f"Dates like {quoted(filled[0])} can be read in two ways, so each is a group of its own. "
                    "To count by month, write the year first: 2025-03-31."
                )
            spellings: dict[str, str] = {}
            cells = [spellings.setdefault(name_key(cell), cell or BLANK) for cell in cells]
            names = sorted(set(cells))
        numbers = {name: number for number, name in enumerate(names)}
        return cls(names, np.array([numbers[cell] for cell in cells], np.int64), are_months)

    def sizes(self, rows: Array) -> Array:
        return np.bincount(self.numbers[rows], minlength=len(self.names))

    def counts(self, rows: Array, sizes: Array) -> list[GroupCount]:
        """A theme's `rows` by group. `sizes` says how many of the label's texts each group has."""
        found = self.sizes(rows)
        shown = np.flatnonzero(sizes if self.are_months else found)
        if not self.are_months:
            shown = shown[np.lexsort((sizes[shown], -found[shown]))]
        columns = zip(shown.tolist(), found[shown].tolist(), sizes[shown].tolist(), strict=True)
        return [GroupCount(self.names[group], texts, of, texts / of) for group, texts, of in columns]
