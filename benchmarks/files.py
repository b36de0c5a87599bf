"""Time each reader and writer at two sizes, and `keysift predict` beside the bare Python call.

python -m benchmarks.files DATA_FOLDER [--threads N] [--repeats N]

DATA_FOLDER holds imdb/train.jsonl.gz and imdb/test.jsonl.gz.
"""

import argparse
import gzip
import io
import json
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import keysift
from keysift.cli import app, tune_interpreter
from keysift.files.columns import texts_of
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions
from keysift.files.writers import writer_for
from keysift.files.writers.layout import Layout, Part

WRITTEN = ["csv", "tsv", "jsonl", "jsonl.gz", "parquet", "xlsx"]


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The best of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def load(path: Path) -> pl.DataFrame:
    with gzip.open(path) as lines:
        return pl.DataFrame(map(json.loads, lines))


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


def measure(model_path: Path, rows: pl.DataFrame, folder: Path, threads: int, repeats: int) -> None:
    model, texts = keysift.load(model_path), rows["text"].to_list()
    paths = save_in_every_format(rows, folder)
    call = seconds(lambda: model.explain(texts, threads=threads).to_polars(), repeats + 1)
    loading = seconds(lambda: keysift.load(model_path), repeats)
    megabytes = rows["text"].str.len_bytes().sum() / 1e6
    print(f"\n{len(rows):,} texts, {megabytes:.0f} MB; explain(...).to_polars() takes {call:.3f} s")
    print(f"{'format':10}{'read s':>9}{'write s':>9}{'predict s':>11}{'speed beside the call':>23}")
    for kind, path in paths.items():
        line = f"{kind:10}{seconds(partial(read, path), repeats):9.3f}"
        if kind in WRITTEN:
            table, output = open_table(path, ReadOptions()), folder / f"out.{kind}"
            parts = [
                Part(batch, model.explain(texts_of(batch, ["text"])).to_polars(text=False))
                for batch in table.batches()
            ]
            runs = 1 if kind == "xlsx" else repeats
            writing = seconds(partial(writer_for(output), Layout(table.headings), parts), runs)
            whole = (
                seconds(partial(predict, model_path, path, "-o", output, "--threads", threads), runs)
                - loading
            )
            line += f"{writing:9.3f}{whole:11.3f}{call / whole:23.2f}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument(
        "--threads", type=int, default=1, help="for the kernels, in the call and the command alike"
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    tune_interpreter()
    warnings.simplefilter("ignore", keysift.KeysiftWarning)
    train, test = (load(options.data / "imdb" / f"{split}.jsonl.gz") for split in ("train", "test"))
    with TemporaryDirectory() as scratch:
        model_path = Path(scratch, "imdb.keysift")
        keysift.train(train["text"], train["label"].to_list()).save(model_path)
        for rows in (test.head(len(test) // 5), test):
            measure(model_path, rows, Path(scratch, str(len(rows))), options.threads, options.repeats)


if __name__ == "__main__":
    main()
