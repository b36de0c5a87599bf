"""The peak memory of `keysift predict` on files far larger than that."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from benchmarks.bench import Bench
from benchmarks.commands import cost
from benchmarks.markdown import Row, print_table
from benchmarks.measuring import in_own_process
from benchmarks.systems import Keysift

MEGABYTES = [int(size) for size in os.environ.get("LARGE_FILES_MB", "300,3000").split(",")]


def by_pyarrow(rows: pl.LazyFrame, path: Path, one_group: bool = False) -> None:
    table = rows.collect().to_arrow(compat_level=pl.CompatLevel.oldest())
    pq.write_table(table, path, row_group_size=len(table) if one_group else None)


FORMATS: dict[str, tuple[str, Callable[[pl.LazyFrame, Path], object]]] = {
    "JSONL": ("jsonl", pl.LazyFrame.sink_ndjson),
    "CSV": ("csv", pl.LazyFrame.sink_csv),
    "Parquet in one row group": ("parquet", partial(by_pyarrow, one_group=True)),
    "Parquet, as Polars writes it": ("parquet", pl.LazyFrame.sink_parquet),
    "Parquet, as PyArrow writes it": ("parquet", by_pyarrow),
}
SHORTENED = [title for title in FORMATS if "writes it" in title]  # one row group is the hardest case


def save(records: list[Row], megabytes: int, title: str, path: Path) -> None:
    """Each text ends in its row's number, so that Parquet cannot store it as a repeat."""
    rows = pl.DataFrame(records).select("text", "label")
    count = int(megabytes * 1e6 / rows["text"].str.len_bytes().mean())
    repeated = pl.concat([rows.lazy()] * (count // len(rows) + 1)).head(count).with_row_index("id")
    FORMATS[title][1](repeated.with_columns(text=pl.format("{} {}", "text", "id")), path)


def row_of(title: str, records: list[Row], model_path: Path, folder: Path) -> Row:
    row: Row = {"file": title}
    data, output = (folder / f"{name}.{FORMATS[title][0]}" for name in ("large", "labelled"))
    for megabytes in MEGABYTES[:-1] if title in SHORTENED else MEGABYTES:
        in_own_process(partial(save, records, megabytes, title, data), 2)
        command = f"predict {model_path.name} {data.name} -o {output.name} --threads 2"
        row[f"{megabytes:,} MB of text"] = in_own_process(partial(cost, command, folder), 2)
        data.unlink()
        output.unlink()
    return row


def run(bench: Bench) -> None:
    for name in bench.among(["imdb"]):
        model_path, records = bench.trial(Keysift, name).model_path, bench.data.rows(name, "test")
        print_table(
            "`keysift predict` into the same format; time with start-up, and peak memory:",
            (row_of(title, records, model_path, model_path.parent) for title in FORMATS),
        )
