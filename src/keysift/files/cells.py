"""Turn a column's cells into text, or into one Polars type, losing nothing."""

import base64
import json
import math
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import reduce
from typing import Any

import polars as pl

from keysift.core.names import whole_characters
from keysift.core.phrasing import quoted
from keysift.errors import KeysiftError, warn
from keysift.files.table import Column

MIXED = pl.Object()  # no one type holds every value; such a column is written as text
_PLAIN_TYPES: dict[type, pl.DataType] = {
    type(None): pl.Null(),
    str: pl.String(),
    bool: pl.Boolean(),
    float: pl.Float64(),
    date: pl.Date(),
    datetime: pl.Datetime("us"),
    time: pl.Time(),
    timedelta: pl.Duration("us"),
}
_LARGEST_EXACT = 2**53


def plain(column: pl.Series) -> pl.Series:
    """Refuse a type whose stored values are not what they stand for: pandas keeps 2024-01 as 648."""
    if isinstance(column.dtype, pl.BaseExtension):
        raise KeysiftError(
            f"The column {quoted(column.name)} has the type {column.dtype.ext_name()}, which keysift can "
            "only copy to .parquet. Write that format, or save the column as text."
        )
    return column


def values_of(column: Column) -> Sequence[Any]:
    return plain(column).to_list() if isinstance(column, pl.Series) else column


def is_blank(value: object) -> bool:
    """Nothing, only spaces, or the NaN that pandas writes for nothing."""
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and math.isnan(value))


def cell_text(value: object) -> str:
    """One cell as a CSV file would hold it."""
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return to_json(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value)


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=cell_text)


def as_text(column: Column) -> pl.Series:
    """Every cell as text; empty cells stay null."""
    if isinstance(column, pl.Series):
        if not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)):
            return plain(column).cast(pl.String)
        column = column.to_list()
    if not set(map(type, column)) <= {str, type(None)}:
        column = [None if value is None else cell_text(value) for value in column]
    return text_series(column)


def text_series(column: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(values=column, dtype=pl.String)
    except UnicodeEncodeError:
        warn("Some texts hold half a character, such as an emoji that was cut; it is read as U+FFFD.")
        return pl.Series(values=[text and whole_characters(text) for text in column], dtype=pl.String)


def type_of(column: Column) -> pl.DataType:
    """The narrowest type that holds every cell."""
    if isinstance(column, pl.Series):
        return column.dtype
    kinds = set(map(type, column))
    types = [_PLAIN_TYPES[type(None)]]
    types += [_PLAIN_TYPES[kind] for kind in kinds & _PLAIN_TYPES.keys()]
    if int in kinds:
        largest = max(abs(value) for value in column if type(value) is int)
        types.append(pl.Int64() if largest < (_LARGEST_EXACT if float in kinds else 2**63) else MIXED)
    if list in kinds:
        inner = type_of([item for value in column if type(value) is list for item in value])
        types.append(MIXED if inner == MIXED else pl.List(inner))
    if dict in kinds:
        objects = [value for value in column if type(value) is dict]
        keys = dict.fromkeys(key for value in objects for key in value)
        types.append(_struct({key: type_of([value.get(key) for value in objects]) for key in keys}))
    return reduce(common_type, types)


def common_type(one: Any, other: Any) -> pl.DataType:
    """The type that holds the values of both, or MIXED."""
    common: pl.DataType = MIXED
    if one == other or other == pl.Null:
        common = one
    elif one == pl.Null:
        common = other
    elif isinstance(one, pl.List) and isinstance(other, pl.List):
        inner = common_type(one.inner, other.inner)
        common = MIXED if inner == MIXED else pl.List(inner)
    elif isinstance(one, pl.Struct) and isinstance(other, pl.Struct):
        common = _struct(common_types(dict(one), dict(other)))
    elif one.is_signed_integer() and other.is_signed_integer():
        common = pl.Int64()
    elif {one, other} in ({pl.Float64(), pl.Int64()}, {pl.Float64(), pl.Float32()}):
        common = pl.Float64()
    elif {one, other} == {pl.Date(), pl.Datetime("us")}:
        common = pl.Datetime("us")
    return common


def common_types(ones: dict[str, Any], others: dict[str, Any]) -> dict[str, pl.DataType]:
    """`common_type` by name, for the names of both."""
    return {
        name: common_type(ones.get(name, pl.Null()), others.get(name, pl.Null())) for name in ones | others
    }


def as_type(column: Column, dtype: pl.DataType) -> pl.Series:
    """The cells in a type that `type_of` or `common_type` found for them."""
    if dtype in (MIXED, pl.String):
        return as_text(column)
    if isinstance(column, pl.Series) and column.dtype == dtype:
        return column
    if dtype == pl.Float64 and type_of([0.0, *values_of(column)]) == MIXED:
        raise KeysiftError(
            "A column mixes fractions with whole numbers that Parquet would round. Write .jsonl instead."
        )
    try:
        return pl.Series(values=values_of(column), dtype=dtype, strict=False)
    except UnicodeEncodeError:
        return as_type(json.loads(whole_characters(to_json(values_of(column)))), dtype)


def _struct(fields: dict[str, pl.DataType]) -> pl.DataType:
    # Parquet has no struct without fields, and no name with half a character.
    is_writable = fields and all(whole_characters(name) == name for name in fields)
    return pl.Struct(fields) if is_writable and MIXED not in fields.values() else MIXED
