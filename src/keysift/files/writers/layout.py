"""What every writer takes: the input's rows with our columns beside them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from keysift.errors import KeysiftError
from keysift.files.names import name_key
from keysift.files.table import Batch

_PREFIX = "keysift_"


class Outgrown(KeysiftError):
    """Later rows brought a column or a type that the output, as begun, has no room for."""

    def __init__(self, batch: Batch, name: str) -> None:
        super().__init__(
            f"{batch.where(0)} or soon after: the column {name!r} is new or changes its type. "
            "Write to a file with -o, which can be started again."
        )


@dataclass(frozen=True, slots=True)
class Part:
    """Input rows, and the columns to add to them."""

    rows: Batch
    added: pl.DataFrame


@dataclass(frozen=True, slots=True)
class Layout:
    """The input's columns, as far as they are known before writing starts."""

    headings: dict[str, str]
    types: dict[str, pl.DataType] = field(default_factory=dict)  # empty until every row has been seen
    from_spreadsheet: bool = False
    label_separator: str | None = None
    choices: dict[str, list[str]] = field(default_factory=dict)  # by column, for a sheet's drop-down

    def added_name(self, name: str) -> str:
        """Our column gives way to an input column of the same name."""
        taken = {name_key(column) for column in self.headings}
        while name in taken:
            name = _PREFIX + name
        return name

    def checked(self, parts: Iterable[Part]) -> Iterator[Part]:
        """The parts, for a format whose columns are fixed by its first row."""
        for part in parts:
            for name in part.rows.columns.keys() - self.headings.keys():
                raise Outgrown(part.rows, name)
            yield part


def readable(added: pl.DataFrame, label_separator: str | None) -> pl.DataFrame:
    """Our columns for a sheet, where a cell holds text for a person and not a list."""
    cells = []
    for name, dtype in added.schema.items():
        if not isinstance(dtype, pl.List):
            continue
        fields = dict(dtype.inner) if isinstance(dtype.inner, pl.Struct) else {}
        part = pl.element().struct.field
        if "probability" in fields:
            item, separator = pl.format("{} ({})", part("label"), part("probability").round(3)), "; "
        elif "text" in fields:
            item = pl.format("{}: {}", part("label"), part("text")) if "label" in fields else part("text")
            separator = " | " if name.endswith("sentences") else "; "
        else:
            item, separator = pl.element().cast(pl.String), label_separator or "; "
        cells.append(pl.col(name).list.eval(item).list.join(separator).str.replace_all(r"[\r\n]\s*", " "))
    return added.with_columns(cells)
