"""JSONL. A row that came as JSON goes out as it was spelt, with our fields spliced on."""

import math
from collections.abc import Iterable, Sequence
from typing import IO

import polars as pl

from keysift.files.cells import as_text, to_json, type_of, values_of, whole_characters
from keysift.files.names import name_key
from keysift.files.table import Batch
from keysift.files.writers.layout import Layout, Outgrown, Part


def write_jsonl(stream: IO[bytes], layout: Layout, parts: Iterable[Part]) -> None:
    for part in parts:
        for name in part.rows.columns:
            if name_key(name) in part.added.columns:
                raise Outgrown(part.rows, name)
        if not len(part.rows):
            continue
        rows = part.rows.json_objects or _objects_of(part.rows)
        joints = ["," if '"' in row else "" for row in rows]  # an empty object takes no comma
        lines = zip(rows, joints, _encoded(part.added), strict=True)
        stream.write(b"".join([f"{row[:-1]}{joint}{ours[1:]}\n".encode() for row, joint, ours in lines]))
        stream.flush()


def _encoded(frame: pl.DataFrame) -> list[str]:
    return frame.to_struct().struct.json_encode().to_list()


def _objects_of(batch: Batch) -> Sequence[str]:
    frame = {}
    for name, column in batch.columns.items():
        dtype = type_of(column)
        if isinstance(column, pl.Series) and "Binary" not in repr(dtype):  # Polars cannot write bytes as JSON
            frame[name] = column
        elif dtype in (pl.String, pl.Null):
            frame[name] = as_text(column)
        else:
            return _objects_one_by_one(batch)
    return _encoded(pl.DataFrame(frame))


def _objects_one_by_one(batch: Batch) -> list[str]:
    """For columns that mix types, as a sheet's may."""
    rows = zip(*map(values_of, batch.columns.values()), strict=True)
    return [
        whole_characters(to_json(dict(zip(batch.columns, map(_finite, row), strict=True)))) for row in rows
    ]


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
