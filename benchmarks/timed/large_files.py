"""The peak memory of `keysift predict` on files far larger than that."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from benchmarks.data import Split
from benchmarks.markdown import Row
from benchmarks.measuring import in_own_process
from benchmarks.timed.commands import cost

MEGABYTES = [300, 1500]


def as_one_row_group(frame: pl.LazyFrame, path: Path) -> None:
    table = frame.collect().to_arrow(compat_level=pl.CompatLevel.oldest())
    pq.write_table(table, path, row_group_size=len(table))


WRITERS: dict[str, Callable[[pl.LazyFrame, Path], object]] = {
    "jsonl": pl.LazyFrame.sink_ndjson,
    "csv": pl.LazyFrame.sink_csv,
    "parquet": as_one_row_group,
}


def save(test: Split, megabytes: int, kind: str, path: Path) -> None:
    """Each text ends in its row's number, so that Parquet cannot store it as a repeat."""
    frame = pl.DataFrame({"text": test.texts, "label": test.labels})
    count = int(megabytes * 1e6 / frame["text"].str.len_bytes().mean())
    repeated = pl.concat([frame.lazy()] * (count // len(frame) + 1)).head(count).with_row_index("id")
    WRITERS[kind](repeated.with_columns(text=pl.format("{} {}", "text", "id")), path)


def rows(test: Split, model_path: Path) -> Iterator[Row]:
    for kind in WRITERS:
        row: Row = {"format": kind}
        data, output = (model_path.with_name(f"{name}.{kind}") for name in ("large", "labelled"))
        for megabytes in MEGABYTES:
            in_own_process(partial(save, test, megabytes, kind, data), threads=2)
            command = f"predict {model_path.name} {data.name} -o {output.name} --threads 2"
            row[f"{megabytes:,} MB of text"] = cost(command, model_path.parent)
            data.unlink()
            output.unlink()
        yield row
