"""The groups that a digest is broken down by: a column's values, or the months of its dates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.names import name_key
from keysift.core.phrasing import quoted
from keysift.errors import warn
from keysift.workflows.digest.column_values import cell_names, days_of, have_year_last
from keysift.workflows.digest.results import GroupCount

BLANK, NO_DATE = "(blank)", "(no date)"


@dataclass(frozen=True)
class Groups:
    names: list[str]
    numbers: Array  # (rows,)
    days: Array | None  # (rows,) if the groups are months

    @property
    def are_months(self) -> bool:
        return self.days is not None

    @classmethod
    def of(cls, by: Any, rows: int) -> Self:
        cells = cell_names(by, "by", rows)
        days = days_of(cells)
        if days is not None:
            cells = np.where(np.isnat(days), NO_DATE, np.datetime_as_string(days, "M")).tolist()
            names = sorted(set(cells), key=lambda name: (name == NO_DATE, name))
        else:
            if have_year_last(cells):
                warn(
                    f"Dates like {quoted(next(filter(None, cells)))} can be read in two ways, "
                    "so each is a group of its own. To count by month, write the year first: 2025-03-31."
                )
            spellings: dict[str, str] = {}
            cells = [spellings.setdefault(name_key(cell), cell or BLANK) for cell in cells]
            names = sorted(set(cells))
        numbers = {name: number for number, name in enumerate(names)}
        return cls(names, np.array([numbers[cell] for cell in cells], np.int64), days)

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
