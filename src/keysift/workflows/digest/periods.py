"""The days, weeks, months or years that a digest's texts fall in."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.workflows.digest.results import Period, Unit

MOST_DAYS: dict[Unit, int] = {"day": 31, "week": 183, "month": 5 * 366}  # the longest span to count in each
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_A_MONDAY = np.datetime64("1970-01-05")


def day_name(day: date) -> str:
    """In English, whatever the locale."""
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


def _name(start: date, unit: Unit) -> str:
    if unit == "year":
        return str(start.year)
    return f"{_MONTHS[start.month - 1]} {start.year}" if unit == "month" else day_name(start)


def _numbered(days: Any, unit: Unit) -> Any:
    """Each day's period, counted from 1970."""
    if unit == "week":
        return (days - _A_MONDAY).astype(np.int64) // 7
    return days.astype(f"datetime64[{unit[0].upper()}]").astype(np.int64)


def _first_days(numbers: Any, unit: Unit) -> Any:
    if unit == "week":
        return _A_MONDAY + 7 * numbers
    return numbers.astype(f"datetime64[{unit[0].upper()}]").astype("datetime64[D]")


def _unit(days: Array) -> Unit:
    span = int((days.max() - days.min()).astype(np.int64)) + 1
    if span <= MOST_DAYS["month"] and (_first_days(_numbered(days, "month"), "month") == days).all():
        return "month"  # these were written as months
    return next((unit for unit, most in MOST_DAYS.items() if span <= most), "year")


def _near_the_rest(days: Array) -> Array:
    """A stand-in such as 1970-01-01, or a mistyped year, would flatten the whole chart."""
    numbers = days.astype(np.int64)
    low, high = np.quantile(numbers, [0.02, 0.98], method="nearest")
    reach = max(high - low, 366)
    return np.asarray((numbers >= low - reach) & (numbers <= high + reach))


@dataclass(frozen=True)
class Periods:
    unit: Unit
    periods: list[Period]  # in order, with no gap
    numbers: Array  # (rows,) -1 for a row that is in none

    @classmethod
    def of(cls, days: Array, rows: Array) -> Self | None:
        """For these `rows` of the `days`. None unless they fill two periods."""
        rows = rows[~np.isnat(days[rows])]
        if not len(rows):
            return None
        rows = rows[_near_the_rest(days[rows])]
        dated = days[rows]
        unit = _unit(dated)
        counted = _numbered(dated, unit)
        if counted.min() == counted.max():
            return None
        numbers = np.full(len(days), -1)
        numbers[rows] = counted - counted.min()
        edges = _first_days(np.arange(counted.min(), counted.max() + 2), unit)
        starts, ends = edges[:-1], edges[1:] - 1
        # Dates that are all first days stand for their whole periods.
        first, last = (starts[0], ends[-1]) if np.isin(dated, starts).all() else (dated.min(), dated.max())
        periods = [
            Period(
                _name(start.item(), unit),
                str(max(start, first)),
                str(min(end, last)),
                int(texts),
                bool(first <= start and end <= last),
            )
            for start, end, texts in zip(starts, ends, np.bincount(numbers[rows]), strict=True)
        ]
        return cls(unit, periods, numbers)

    def sizes(self, rows: Array) -> list[int]:
        """How many of these rows each period has."""
        sizes: list[int] = np.bincount(self.numbers[rows] + 1, minlength=len(self.periods) + 1)[1:].tolist()
        return sizes
