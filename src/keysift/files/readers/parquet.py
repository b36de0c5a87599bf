"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from keysift.errors import KeysiftError
from keysift.files.table import BATCH_CHARACTERS, BATCH_ROWS, Batch, ReadOptions, Table, headings_of
from keysift.files.text_file import reading

_USUAL_COMPRESSION = 3


def read_parquet(path: Path, options: ReadOptions) -> Table:
    with _reading_parquet(path):
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        names = scan.collect_schema().names()
        total: int = scan.select(pl.len()).collect().item()
        batch_rows = BATCH_CHARACTERS * total // (path.stat().st_size * _USUAL_COMPRESSION)

    def batches() -> Iterator[Batch]:
        done = 0
        with _reading_parquet(path):
            if not total:  # its columns still have types
                yield Batch(scan.collect().to_dict(), f"{path}, row", [], 1)
            for frame in scan.collect_batches(chunk_size=min(batch_rows + 1, BATCH_ROWS)):
                rows = range(done + 1, done + len(frame) + 1)
                done += len(frame)
                if rows:
                    yield Batch(frame.to_dict(), f"{path}, row", rows, done / total)

    return Table(str(path), headings_of(names), batches)


@contextmanager
def _reading_parquet(path: Path) -> Iterator[None]:
    try:
        with reading(str(path)):
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise KeysiftError(f"{path} is not a whole Parquet file ({reason}). Export it again.") from error
