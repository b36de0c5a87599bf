"""The columns of a Spark DataFrame that the caller names, checked before any job starts."""

from collections.abc import Sequence
from typing import Any

import pyarrow
import pyspark
from pyspark.sql import Column, DataFrame, functions, types

from keysift.core.checks import checked, strings
from keysift.core.names import name_key
from keysift.core.phrasing import listed, quoted
from keysift.data.text.containers import Texts, as_texts
from keysift.errors import KeysiftError
from keysift.files.dotted_paths import splits

_NAMES = (types.StringType, types.CharType, types.VarcharType, types.NumericType, types.BooleanType)
_DATES = (types.DateType, types.TimestampType, types.TimestampNTZType)
_TYPES: dict[str, tuple[type, ...]] = {
    "text": (*_NAMES, *_DATES, types.NullType),
    "label": _NAMES,
    "weight": (types.NumericType,),
    "evidence": (types.StringType, types.VarcharType, types.ArrayType, types.StructType),
    "group": (*_NAMES, *_DATES),
    "time": (*_NAMES, *_DATES),
}


def check_frame(frame: object, name: str = "df") -> None:
    if not hasattr(functions, "arrow_udf"):
        raise KeysiftError(f"This is PySpark {pyspark.__version__}. keysift needs 4.1 or later.")
    if not isinstance(frame, DataFrame):
        kind = f"{type(frame).__module__.partition('.')[0]}.{type(frame).__name__}"
        raise KeysiftError(f"{name} is of type {kind}. Give a Spark DataFrame.")


def is_connect(frame: DataFrame) -> bool:
    """Spark Connect has no SparkContext, so neither RDDs nor broadcasts."""
    return ".connect." in type(frame).__module__


def column_of(frame: DataFrame, name: str, role: str) -> Column:
    """`role` is the argument that named it."""
    column, kind = _found(frame, str(name), role)
    inner = kind.elementType if role == "label" and isinstance(kind, types.ArrayType) else kind
    is_indicators = role == "label" and isinstance(kind, types.MapType | types.StructType)
    if not (is_indicators or isinstance(inner, _TYPES[role])):
        raise KeysiftError(
            f"The column {quoted(name)} holds {kind.simpleString()}, which is no {role}. "
            f"Cast it, or pick another with {role}=."
        )
    if isinstance(kind, types.MapType):
        return functions.map_entries(column)  # Spark can neither hash nor group maps
    return column.cast("double") if isinstance(kind, types.DecimalType) and role != "text" else column


def has_column(frame: DataFrame, name: str) -> bool:
    """Or the column that a dotted path starts in."""
    return bool(_first_step(frame.schema, name)[0])


def _first_step(struct: types.StructType, path: str) -> tuple[list[types.StructField], str]:
    """The fields that a path starts with, and the rest of it."""
    for key, rest in splits(path):
        exact = [field for field in struct if field.name == key]
        if found := exact or [field for field in struct if name_key(field.name) == name_key(key)]:
            return found, rest
    return [], path


def _found(frame: DataFrame, name: str, role: str) -> tuple[Column, types.DataType]:
    """By its name, or by a dotted path through structs."""
    kind: types.DataType = frame.schema
    steps, rest = list[str](), name
    while rest or not steps:
        if not isinstance(kind, types.StructType):
            raise KeysiftError(
                f"The path {quoted(name)} leads into {kind.simpleString()}, but in Spark a path goes through "
                f"structs only. Put the {role} in a column of its own, and pick that with {role}=."
            )
        found, left = _first_step(kind, rest)
        if len(found) != 1:
            holder = quoted(".".join(steps)) if steps else "The frame"
            raise KeysiftError(
                f"{holder} has the columns {listed(kind.names)}, but {'several are' if found else 'none is'} "
                f"named {quoted(rest)}. Pick one with {role}=."
            )
        steps.append(found[0].name)
        kind, rest = found[0].dataType, left
    return functions.col(".".join("`" + step.replace("`", "``") + "`" for step in steps)), kind


def label_cells(column: Any) -> list[Any]:
    """An Arrow column of labels as Python values, with a map's entries as a dict again."""
    cells: list[Any] = column.to_pylist()
    if pyarrow.types.is_struct(getattr(column.type, "value_type", column.type)):
        return [{one["key"]: one["value"] for one in cell} if type(cell) is list else cell for cell in cells]
    return cells


def text_of(frame: DataFrame, names: str | Sequence[str]) -> Column:
    """Several columns are joined by a blank line, as those of a file are."""
    parts = [column_of(frame, name, "text").cast("string") for name in checked("text", names, strings)]
    if not parts:
        raise KeysiftError("text names no column. Give one, or a list of them.")
    if len(parts) == 1:
        return parts[0]
    return functions.concat_ws("\n\n", *(functions.when(part.rlike(r"(?U)\S"), part) for part in parts))


def texts_in(column: Any) -> Texts:
    """Spark's strings may hold bytes that are not UTF-8. These are replaced, as Spark does to show them."""
    try:
        column.validate(full=True)
    except pyarrow.ArrowInvalid:
        cells = column.cast(pyarrow.large_binary()).to_pylist()
        return as_texts([(cell or b"").decode(errors="replace") for cell in cells])
    return as_texts(column)
