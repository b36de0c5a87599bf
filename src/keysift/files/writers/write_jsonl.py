"""JSONL. A row that came as JSON goes out as it was spelt, with our fields spliced on."""

import io
import math
from collections.abc import Iterable
from typing import IO

import polars as pl

from keysift.core.names import name_key, whole_characters
from keysift.files.cells import as_text, plain, to_json, type_of, values_of
from keysift.files.table import TableBatch
from keysift.files.writers.layout import Outgrown, OutputBatch, OutputLayout


def write_jsonl(stream: IO[bytes], layout: OutputLayout, parts: Iterable[OutputBatch]) -> None:
    for part in parts:
        for name in part.rows.columns:
            if name_key(name) in part.added.columns:
                raise Outgrown(part.rows, name)
        if not len(part.rows):
            continue
        rows = pl.Series(part.rows.json_objects or _objects_of(part.rows), dtype=pl.String)
        row, ours = pl.col("row"), pl.col("ours").struct.json_encode().str.strip_prefix("{")
        joint = pl.when(row.str.contains('"', literal=True)).then(pl.lit(","))  # none after an empty object
        lines = pl.DataFrame({"row": rows, "ours": part.added.to_struct()}).select(
            pl.concat_str(row.str.strip_suffix("}"), joint, ours, ignore_nulls=True)
        )
        buffer = io.BytesIO()  # the stream's own errors, such as a full disk, then stay Python's
        lines.write_csv(buffer, include_header=False, quote_style="never")
        stream.write(buffer.getbuffer())
        stream.flush()


def _objects_of(batch: TableBatch) -> pl.Series | list[str]:
    frame = {}
    for name, column in batch.columns.items():
        dtype = type_of(column)
        if isinstance(column, pl.Series) and "Binary" not in repr(dtype):  # Polars cannot write bytes as JSON
            frame[name] = plain(column)
        elif dtype in (pl.String, pl.Null):
            frame[name] = as_text(column)
        else:
            return _objects_one_by_one(batch)
    return pl.DataFrame(frame).to_struct().struct.json_encode()


def _objects_one_by_one(batch: TableBatch) -> list[str]:
    """For columns that mix types, as a sheet's may."""
    rows = zip(*map(values_of, batch.columns.values()), strict=True)
    return [
        whole_characters(to_json(dict(zip(batch.columns, map(_finite, row), strict=True)))) for row in rows
    ]


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
