"""What every writer takes: the input's rows with our columns beside them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import polars as pl

from keysift.core.names import PREFIX, free_name
from keysift.errors import KeysiftError
from keysift.files.cells import common_types, type_of
from keysift.files.table import CsvDialect, SheetOrigin, TableBatch, headings_of

_Span = tuple[Any, int, int, str]  # label, start, end, text
_BETWEEN_SENTENCES, _LABELLED, _LINE_BREAK = " | ", "{}: {}", r"[\r\n]\s*"


class Outgrown(KeysiftError):
    """Later rows brought a column or a type that the output, as begun, has no room for."""

    def __init__(self, batch: TableBatch, name: str) -> None:
        super().__init__(
            f"{batch.where(0)} or soon after: the column {name!r} is new or changes its type. "
            "Write to a file with -o, which can be started again."
        )


@dataclass(frozen=True, slots=True)
class OutputBatch:
    """Input rows, and the columns to add to them."""

    rows: TableBatch
    added: pl.DataFrame


@dataclass(frozen=True, slots=True)
class OutputLayout:
    """The input's columns, as far as they are known before writing starts."""

    headings: dict[str, str]
    types: dict[str, pl.DataType] = field(default_factory=dict)  # empty until every row has been seen
    from_spreadsheet: bool = False
    label_separator: str | None = None
    choices: dict[str, list[str]] = field(default_factory=dict)  # by column, for a sheet's drop-down
    may_shorten: bool = False  # a sheet for review may hold just the start of a text that fits no cell
    origin: CsvDialect | SheetOrigin | None = None

    def added_name(self, name: str) -> str:
        """Our column gives way to an input column of the same name."""
        return free_name(name, self.headings)

    def with_columns_of(self, batches: Iterable[TableBatch]) -> "OutputLayout":
        """With every column that these batches have, and the type that holds all its cells."""
        types: dict[str, pl.DataType] = {}
        for batch in batches:
            types = common_types(types, {name: type_of(column) for name, column in batch.columns.items()})
        new = [name for name in types if name not in self.headings]
        return replace(self, headings=self.headings | headings_of(new), types=types)

    def checked(self, parts: Iterable[OutputBatch]) -> Iterator[OutputBatch]:
        """The parts, for a format whose columns are fixed by its first row."""
        for part in parts:
            for name in part.rows.columns.keys() - self.headings.keys():
                raise Outgrown(part.rows, name)
            yield part


def readable(added: pl.DataFrame, label_separator: str | None, decimal_mark: str = ".") -> pl.DataFrame:
    """Our columns for a sheet, where a cell holds text for a person and not a list."""

    def spelt(number: pl.Expr) -> pl.Expr:
        return number.cast(pl.String).str.replace(".", decimal_mark, literal=True)

    cells = []
    for name, dtype in added.schema.items():
        if dtype.is_float() and decimal_mark != ".":
            cells.append(spelt(pl.col(name)))
        if not isinstance(dtype, pl.List):
            continue
        fields = dict(dtype.inner) if isinstance(dtype.inner, pl.Struct) else {}
        part = pl.element().struct.field
        if "probability" in fields:
            item, separator = pl.format("{} ({})", part("label"), spelt(part("probability").round(3))), "; "
        elif "text" in fields:
            item = pl.format(_LABELLED, part("label"), part("text")) if "label" in fields else part("text")
            separator = _BETWEEN_SENTENCES if name.endswith("sentences") else "; "
        else:
            item, separator = pl.element().cast(pl.String), label_separator or "; "
        cells.append(pl.col(name).list.eval(item).list.join(separator).str.replace_all(_LINE_BREAK, " "))
    return added.with_columns(cells)


def around_keywords(added: pl.DataFrame) -> dict[str, Iterator[list[str]]]:
    """For a column of key sentences, each readable cell in pieces: plain, keyword, plain, and so on."""
    spans = {name.replace(PREFIX, ""): added[name] for name in added.columns if added[name].dtype == pl.List}
    pairs = [("key_sentences", "keywords")]
    pairs += [(f"{kind}_sentences", f"{kind}_keywords") for kind in ("evidence", "deciding")]
    return {
        spans[sentences].name: map(
            _pieces,
            _spans(spans[sentences], pl.lit(True)),
            _spans(spans[keywords], pl.col("weight") > 0, "start"),
        )
        for sentences, keywords in pairs
        if spans.keys() >= {sentences, keywords}
    }


def _spans(column: pl.Series, is_wanted: pl.Expr, *order: str) -> Iterator[list[_Span]]:
    """For each row. Tuples from flat columns are many times quicker to make than `to_list`'s dicts."""
    flat = (
        column.to_frame("spans").with_row_index("row").explode("spans", empty_as_null=False, keep_nulls=False)
    )
    flat = flat.unnest("spans").filter(is_wanted).sort("row", *order, maintain_order=True)
    labels = flat["label"].to_list() if "label" in flat else [None] * len(flat)
    spans = list(zip(labels, *(flat[name].to_list() for name in ("start", "end", "text")), strict=True))
    starts = flat["row"].to_numpy().searchsorted(range(len(column) + 1))
    return (spans[start:end] for start, end in pairwise(starts.tolist()))


def _pieces(sentences: list[_Span], keywords: list[_Span]) -> list[str]:
    pieces = [""]
    for place, (label, first, last, text) in enumerate(sentences):
        if place:
            pieces[-1] += _BETWEEN_SENTENCES
        if label is not None:
            pieces[-1] += _LABELLED.format(label, "")
        done = first
        for keyword_label, start, end, _ in keywords:
            start = start if start > done else done
            if start < end and start < last and keyword_label == label:
                pieces[-1] += text[done - first : start - first]
                pieces += (text[start - first : end - first], "")
                done = end
        pieces[-1] += text[done - first :]
    return [re.sub(_LINE_BREAK, " ", piece) if "\n" in piece or "\r" in piece else piece for piece in pieces]
