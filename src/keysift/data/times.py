"""Read a cell as a weight or as a time, refusing what could mean two things."""

import math
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# With the year first, no locale puts the day before the month.
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})(?:\2([0-9]{1,2}))?([ T].*)?")
# As numbers, 01.2024 would come before 12.2023, and 2024.10 before 2024.2.
_MONTH_OR_NUMBER = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)[0-9]{2}|(19|20)[0-9]{2}\.(0?[1-9]|1[0-2])")


def as_number(cell: object) -> float | None:
    """A finite number, written with a point and without separators of thousands; otherwise None."""
    is_number = isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)
    text = str(cell).strip()
    if not (is_number or _NUMBER.fullmatch(text)):
        return None
    return number if math.isfinite(number := float(text)) else None


def as_weight(cell: object) -> float | None:
    number = as_number(cell)
    return number if number is not None and number >= 0 else None


def as_time(cell: object) -> float | datetime | None:
    """A number, or a moment in UTC, which a time with no zone is taken to be; otherwise None."""
    if isinstance(cell, str) and _MONTH_OR_NUMBER.fullmatch(cell.strip()):
        return None
    if (number := as_number(cell)) is not None:
        return number
    if isinstance(cell, str) and (parts := _YEAR_FIRST.fullmatch(cell.strip())):
        year, _, month, day, clock = parts.groups()
        clock = re.sub(r"^.([0-9]:)", r" 0\1", clock or "").removesuffix(" UTC")
        try:
            cell = datetime.fromisoformat(f"{year}-{month:0>2}-{day or '1':0>2}{clock}")
        except ValueError:
            return None
    if isinstance(cell, datetime):
        return cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell
    return datetime.combine(cell, time()) if isinstance(cell, date) else None
