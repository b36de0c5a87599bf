"""Parquet. Polars holds a whole row group in memory. PyArrow, if it is installed, holds only a page."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from keysift.core.extras import missing_modules
from keysift.core.text_file import BATCH_CHARACTERS, BATCH_ROWS, in_batches, reading
from keysift.errors import KeysiftError
from keysift.files.table import ReadOptions, Table, TableBatch, headings_of

_STEP_ROWS = 512  # few, since a file does not tell how long its repeated texts are
_SLICE_BYTES = 32_000_000  # of the file; many, since Polars reads the row group again for each slice


def read_parquet(path: Path, options: ReadOptions) -> Table:
    with _reading_parquet(path):
        scan = _scan(path)
        schema = scan.collect_schema()
        total: int = scan.select(pl.len()).collect().item()
        class_names = _class_names(path)
    by_arrow = not missing_modules("parquet") and "Int128" not in repr(schema)  # only Polars has that type

    def batches() -> Iterator[TableBatch]:
        done = 0
        with _reading_parquet(path):
            if not total:  # its columns still have types
                yield TableBatch(schema.to_frame().to_dict(), f"{path}, row", [], 1)
            for frame in _arrow_frames(path) if by_arrow else _polars_frames(path, scan, total):
                rows = range(done + 1, done + len(frame) + 1)
                done += len(frame)
                if rows:
                    yield TableBatch(frame.to_dict(), f"{path}, row", rows, done / total)

    return Table(str(path), headings_of(schema), batches, class_names=class_names)


def _class_names(path: Path) -> dict[str, list[str]]:
    """From the features that Hugging Face's `datasets` describes in the file's metadata."""

    def within(feature: Any, steps: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
        if isinstance(feature, list):
            yield from within(feature[0], steps)
        elif feature.get("_type") == "ClassLabel":
            yield ".".join(steps), list(map(str, feature["names"]))
        elif "_type" not in feature:
            for name, inner in feature.items():
                yield from within(inner, (*steps, name))
        elif "feature" in feature:  # a list of any kind
            yield from within(feature["feature"], steps)

    with path.open("rb") as stored:  # by name, Polars would take brackets for a pattern
        metadata = pl.read_parquet_metadata(stored)
    try:
        return dict(within(json.loads(metadata["huggingface"])["info"]["features"], ()))
    except (LookupError, ValueError, TypeError, AttributeError):  # none, or in a form that is not known
        return {}


def _scan(path: Path) -> pl.LazyFrame:
    """Spark's INT96 timestamps are read as microseconds. As nanoseconds, its year 9999 would overflow."""
    scan = partial(pl.scan_parquet, path.absolute(), glob=False, hive_partitioning=False)
    schema = dict(scan().collect_schema())
    for name, dtype in schema.items():
        if (coarser := _in_microseconds(dtype)) != dtype:
            with suppress(pl.exceptions.SchemaError):  # Polars allows this only for INT96
                scan(schema=schema | {name: coarser}).head(1).collect()
                schema[name] = coarser
    return scan(schema=schema)


def _in_microseconds(dtype: Any) -> Any:
    if isinstance(dtype, pl.List):
        return pl.List(_in_microseconds(dtype.inner))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _in_microseconds(field.dtype) for field in dtype.fields})
    return pl.Datetime("us") if dtype == pl.Datetime("ns") else dtype


def _polars_frames(path: Path, scan: pl.LazyFrame, total: int) -> Iterator[pl.DataFrame]:
    """By slices, since `collect_batches` would read several row groups ahead."""
    slice_rows = min(total * _SLICE_BYTES // path.stat().st_size + 1, 5 * BATCH_ROWS)
    for start in range(0, total, slice_rows):
        frame = scan.slice(start, slice_rows).collect()
        row_bytes = int(frame.estimated_size()) // len(frame) + 1
        yield from frame.iter_slices(min(BATCH_CHARACTERS // row_bytes + 1, BATCH_ROWS))


def _arrow_frames(path: Path) -> Iterator[pl.DataFrame]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    def size(step: Any) -> int:
        return int(max(step.get_total_buffer_size(), len(step) * BATCH_CHARACTERS // BATCH_ROWS))

    settings = {"buffer_size": 1 << 20, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
    try:
        with path.open("rb") as stored, ParquetFile(stored, **settings) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            widest = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
            step_rows = min(_STEP_ROWS, BATCH_CHARACTERS // 4 // (widest + 1) + 1)
            for steps in in_batches(file.iter_batches(step_rows, use_threads=False), size):
                yield pl.DataFrame(pa.Table.from_batches(steps).combine_chunks())
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):  # the disk's fault, and not the file's
            raise
        raise _damaged(path, error) from error


@contextmanager
def _reading_parquet(path: Path) -> Iterator[None]:
    try:
        with reading(str(path)):
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, error: BaseException) -> KeysiftError:
    reason = str(error).partition("\n")[0]
    return KeysiftError(f"{path} is not a whole Parquet file ({reason}). Export it again.")
