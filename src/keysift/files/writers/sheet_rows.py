"""The XML of a sheet's rows, made a column at a time: XlsxWriter's loop over cells is ten times slower."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
from xlsxwriter.utility import xl_col_to_name

from keysift.files.cells import as_text, values_of
from keysift.files.table import Column

_MOST_DIGITS = 15  # Excel keeps no more
_DAY, _DAY_ZERO = timedelta(days=1), datetime(1899, 12, 31)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}
_LIKE_AN_ESCAPE = "_x[0-9a-fA-F]{4}"
_RUN = '<r><rPr>{}<sz val="11"/><color theme="1"/><rFont val="Calibri"/></rPr>'


def plain_cells(column: Column, style: int, time_styles: Mapping[type, int]) -> pl.Series:
    """Each cell's XML after its address; null for an empty one. What a sheet has no type for is text."""
    values = pl.Series([None] * len(column), dtype=pl.String)
    if not (isinstance(column, pl.Series) and column.dtype == pl.String):
        cells = values_of(column)
        found = [None if type(cell) is str else _value(cell, style, time_styles) for cell in cells]
        values = pl.Series(found, dtype=pl.String)
        if not values.has_nulls():
            return values
        column = [None if value else cell for cell, value in zip(cells, found, strict=True)]
    frame = pl.DataFrame({"value": values, "text": as_text(column)})
    text = pl.when(pl.col("text") != "").then(_string(_element(pl.col("text")), style))
    return frame.select(pl.coalesce("value", text)).to_series()


def emphasised_cells(cells: Sequence[list[str]]) -> pl.Series:
    """As `plain_cells`, for texts in pieces: plain, bold, plain, and so on."""
    pieces = pl.DataFrame(
        {
            "piece": as_text([piece for cell in cells for piece in cell]),
            "row": [row for row, cell in enumerate(cells) for _ in cell],
        },
        schema_overrides={"row": pl.Int64},
    )
    place = pl.int_range(pl.len())
    is_bold = (place - pl.when(pl.col("row").is_first_distinct()).then(place).forward_fill()) % 2 == 1
    start = pl.when(is_bold).then(pl.lit(_RUN.format("<b/>"))).otherwise(pl.lit(_RUN.format("")))
    run = pl.when(pl.col("piece") != "").then(pl.format("{}{}</r>", start, _element(pl.col("piece"))))
    runs = pieces.select("row", runs=run).group_by("row", maintain_order=True).agg("runs")
    joined = runs.select(pl.col("runs").list.join(""))
    return joined.select(pl.when(pl.col("runs") != "").then(_string(pl.col("runs"), 0))).to_series()


def rows_xml(columns: Sequence[pl.Series], first_row: int) -> pl.DataFrame:
    """One column, with the XML of each row. The sheet's first row is number 1."""
    frame = pl.DataFrame({xl_col_to_name(place): column for place, column in enumerate(columns)})
    row = pl.col("row")
    cells = [pl.concat_str(pl.lit(f'<c r="{name}'), row, name) for name in frame.columns]
    return frame.with_columns(row=(pl.int_range(pl.len()) + first_row).cast(pl.String)).select(
        pl.concat_str(pl.format('<row r="{}">', row), *cells, pl.lit("</row>"), ignore_nulls=True)
    )


def _element(text: pl.Expr) -> pl.Expr:
    # A sheet spells control characters as _x001B_, so a text that looks like that needs an escape too.
    is_like = text.str.contains(rf"{_LIKE_AN_ESCAPE}[_\x00-\x08\x0b-\x1f\x{{fffe}}\x{{ffff}}]")
    guarded = pl.when(is_like).then(text.str.replace_all(_LIKE_AN_ESCAPE, "_x005F${0}")).otherwise(text)
    escaped = guarded.str.replace_many(_ESCAPES)
    return pl.format('<t xml:space="preserve">{}</t>', escaped)


def _string(content: pl.Expr, style: int) -> pl.Expr:
    return pl.format(f'" s="{style}" t="inlineStr"><is>{{}}</is></c>', content)


def _value(cell: Any, style: int, time_styles: Mapping[type, int]) -> str | None:
    if isinstance(cell, bool):
        return f'" s="{style}" t="b"><v>{cell:d}</v></c>'
    if _is_sheet_number(cell):
        return f'" s="{style}"><v>{cell:.16G}</v></c>'
    if type(cell) in time_styles and _is_sheet_time(cell):
        return f'" s="{time_styles[type(cell)]}"><v>{_days(cell):.16G}</v></c>'
    return None


def _is_sheet_number(cell: object) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    if isinstance(cell, Decimal):
        return cell.is_finite() and len(cell.as_tuple().digits) <= _MOST_DIGITS
    return isinstance(cell, int) and abs(cell) < 10**_MOST_DIGITS


def _is_sheet_time(cell: Any) -> bool:
    """A sheet has no time zones, and no dates before 1900."""
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900


def _days(cell: date | time | timedelta) -> float:
    if isinstance(cell, timedelta):
        return cell / _DAY
    if isinstance(cell, time):
        return _days(datetime.combine(_DAY_ZERO, cell))
    days = ((cell if isinstance(cell, datetime) else datetime.combine(cell, time())) - _DAY_ZERO) / _DAY
    return days + (days >= 60)  # Excel counts a 29 February 1900
