"""Parquet. PyArrow reads it a page at a time, where Polars would hold several whole row groups."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from keysift.core.text_file import BATCH_CHARACTERS, BATCH_ROWS, in_batches, reading
from keysift.errors import KeysiftError
from keysift.files.table import ReadOptions, Table, TableBatch, headings_of

_STEP_ROWS = 512  # few, since a file does not tell how long its repeated texts are


def read_parquet(path: Path, options: ReadOptions) -> Table:
    with _reading_parquet(path):
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        total: int = scan.select(pl.len()).collect().item()
    is_arrow = "Int128" not in repr(schema)  # a type that only Polars has

    def batches() -> Iterator[TableBatch]:
        done = 0
        with _reading_parquet(path):
            if not total:  # its columns still have types
                yield TableBatch(schema.to_frame().to_dict(), f"{path}, row", [], 1)
            for frame in _frames(path) if is_arrow else scan.collect_batches(chunk_size=8 * _STEP_ROWS):
                rows = range(done + 1, done + len(frame) + 1)
                done += len(frame)
                if rows:
                    yield TableBatch(frame.to_dict(), f"{path}, row", rows, done / total)

    return Table(str(path), headings_of(schema), batches)


def _frames(path: Path) -> Iterator[pl.DataFrame]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    def size(step: Any) -> int:
        return int(max(step.get_total_buffer_size(), len(step) * BATCH_CHARACTERS // BATCH_ROWS))

    # Spark's timestamps are in microseconds. As nanoseconds, its year 9999 would overflow.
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
