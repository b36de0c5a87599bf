"""What every writer takes: the input's rows with our columns beside them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from keysift.errors import KeysiftError
from keysift.files.names import name_key
from keysift.files.table import Batch

_PREFIX = "keysift_"
_BETWEEN_SENTENCES, _LABELLED, _LINE_BREAK = " | ", "{}: {}", r"[\r\n]\s*"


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
            item = pl.format(_LABELLED, part("label"), part("text")) if "label" in fields else part("text")
            separator = _BETWEEN_SENTENCES if name.endswith("sentences") else "; "
        else:
            item, separator = pl.element().cast(pl.String), label_separator or "; "
        cells.append(pl.col(name).list.eval(item).list.join(separator).str.replace_all(_LINE_BREAK, " "))
    return added.with_columns(cells)


def around_keywords(added: pl.DataFrame) -> dict[str, Iterator[list[str]]]:
    """For the column of key sentences, each readable cell in pieces: plain, keyword, plain, and so on."""
    spans = {name.replace(_PREFIX, ""): added[name] for name in added.columns if added[name].dtype == pl.List}
    if not spans.keys() >= {"key_sentences", "keywords"}:
        return {}
    sentences, keywords = spans["key_sentences"], spans["keywords"]
    return {sentences.name: map(_pieces, sentences.to_list(), keywords.to_list())}


def _pieces(sentences: list[dict[str, Any]] | None, keywords: list[dict[str, Any]] | None) -> list[str]:
    pieces = [""]
    in_order = sorted((span for span in keywords or [] if span["weight"] > 0), key=lambda span: span["start"])
    for place, sentence in enumerate(sentences or []):
        label, text, done = sentence.get("label"), sentence["text"], 0
        pieces[-1] += _BETWEEN_SENTENCES * bool(place) + (
            "" if label is None else _LABELLED.format(label, "")
        )
        for keyword in in_order:
            start, end = (max(keyword[edge] - sentence["start"], done) for edge in ("start", "end"))
            if keyword.get("label") == label and text[start:end]:
                pieces[-1] += text[done:start]
                pieces += [text[start:end], ""]
                done = end
        pieces[-1] += text[done:]
    return [re.sub(_LINE_BREAK, " ", piece) if "\n" in piece or "\r" in piece else piece for piece in pieces]
