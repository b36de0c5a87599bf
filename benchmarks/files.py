"""Each reader and writer at two sizes, and `keysift predict` beside the bare Python call."""

import gzip
import io
from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import polars as pl

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import Row, print_table
from benchmarks.measuring import best_seconds, in_own_process
from benchmarks.systems import Keysift
from keysift.cli import app, tune_interpreter
from keysift.files.columns import texts_of
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions
from keysift.files.writers import writer_for
from keysift.files.writers.layout import Layout, Part

WRITTEN = ["csv", "tsv", "jsonl", "jsonl.gz", "parquet", "xlsx"]
SMALLER_BY = 5


def save_in_every_format(rows: pl.DataFrame, folder: Path) -> dict[str, Path]:
    folder.mkdir()
    paths = {kind: folder / f"rows.{kind}" for kind in [*WRITTEN, "json", "fasttext", "txt", "folder"]}
    rows.write_csv(paths["csv"])
    rows.write_csv(paths["tsv"], separator="\t")
    rows.write_ndjson(paths["jsonl"])
    paths["jsonl.gz"].write_bytes(gzip.compress(paths["jsonl"].read_bytes(), 3))
    rows.write_json(paths["json"])
    rows.write_parquet(paths["parquet"])
    rows.write_excel(paths["xlsx"])
    pairs = rows.select("text", "label").rows()
    paths["fasttext"].write_text("".join(f"__label__{label} {text}\n" for text, label in pairs), "utf-8")
    paths["txt"].write_text("".join(f"{text}\n" for text, _ in pairs), "utf-8")
    for row, (text, label) in enumerate(pairs):
        (paths["folder"] / label).mkdir(parents=True, exist_ok=True)
        (paths["folder"] / label / f"{row}.txt").write_text(text, "utf-8")
    return paths


def read(path: Path) -> None:
    for batch in open_table(path, ReadOptions()).batches():
        texts_of(batch, ["text"])


def predict(*arguments: object) -> None:
    """The command itself, in this process, so that start-up is left out."""
    with redirect_stderr(io.StringIO()) as messages:
        if app(["predict", *map(str, arguments)], standalone_mode=False):
            raise SystemExit(messages.getvalue())


def format_rows(
    model_path: Path, paths: dict[str, Path], calls: dict[int, float], repeats: int
) -> Iterator[Row]:
    model, loading = keysift.load(model_path), best_seconds(partial(keysift.load, model_path), repeats)
    for kind, path in paths.items():
        row: Row = {"format": kind, "read s": f"{best_seconds(partial(read, path), repeats):.3f}"}
        if kind in WRITTEN:
            table, output = open_table(path, ReadOptions()), path.with_name(f"out.{kind}")
            parts = [
                Part(batch, model.explain(texts_of(batch, ["text"])).to_polars(text=False))
                for batch in table.batches()
            ]
            runs = 1 if kind == "xlsx" else repeats
            writing = best_seconds(partial(writer_for(output), Layout(table.headings), parts), runs)
            row["write s"] = f"{writing:.3f}"
            for threads, call in calls.items() if kind != "xlsx" else [(1, calls[1])]:
                command = partial(predict, model_path, path, "-o", output, "--threads", threads)
                whole = best_seconds(command, runs) - loading
                row[f"`predict --threads {threads}`"] = f"{whole:.3f} s, {call / whole:.2f}×"
        yield row


def measure(model_path: Path, records: list[Row], folder: Path, repeats: int) -> None:
    tune_interpreter()
    model, rows = keysift.load(model_path), pl.DataFrame(records)
    texts, paths = rows["text"].to_list(), save_in_every_format(rows, folder)
    calls = {
        n: best_seconds(lambda n=n: model.explain(texts, threads=n).to_polars(), repeats + 1) for n in (1, 2)
    }
    megabytes = rows["text"].str.len_bytes().sum() / 1e6
    print_table(
        f"{len(rows):,} texts, {megabytes:.0f} MB; `explain(...).to_polars()` takes {calls[1]:.3f} s on one "
        f"thread and {calls[2]:.3f} s on two:",
        format_rows(model_path, paths, calls, repeats),
    )


def run(bench: Bench) -> None:
    for name in bench.among(["imdb"]):
        model_path, test = bench.trial(Keysift, name).model_path, bench.data.rows(name, "test")
        for records in (test[: len(test) // SMALLER_BY], test):
            folder = bench.scratch / f"files-{len(records)}"
            in_own_process(partial(measure, model_path, records, folder, bench.repeats), threads=2)
