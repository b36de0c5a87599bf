"""This part times each file format, and `keysift predict` from file to file.

Each time is the best of the repeats, by the clock. Start-up and loading the models are left out. Polars and
the parsers may use two cores.

**Formats.** 10,000 imdb test reviews are saved in each format. "Read" is parsing the file into texts.
"Write" is writing the rows with their results. The command writes the format that it reads, and the ratio is
its speed against `explain(texts).to_polars()` on a list in memory, with the same number of threads.

**Against a script.** The peer is the script that one would write instead: Polars reads the whole file,
fastText labels it, and Polars writes it back. The script writes a label and a confidence. keysift also finds
and writes the key sentences and keywords. Both label on one thread, and preparing fastText's text is not
timed. *One line* is the first ten words of ag_news texts, *usual* is imdb, *very long* is 30,000 characters
of imdb, and *Chinese* is zh_hotel.
"""

import gzip
import io
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import polars as pl
from typer.main import get_command

import keysift
from benchmarks.bench import Bench
from benchmarks.data import DataFolder, Split
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import best_interleaved, best_seconds, in_own_process
from benchmarks.timed import file_peer
from benchmarks.timed.quick_peers import quick_fasttext
from benchmarks.timed.saved_model import saved_model
from keysift.apps.cli import app, tune_interpreter
from keysift.files.columns import texts_of
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions
from keysift.files.writers import writer_for
from keysift.files.writers.layout import OutputBatch, OutputLayout

PROGRAM = get_command(app)  # building it belongs to start-up
WRITTEN = ["csv", "jsonl", "jsonl.gz", "parquet", "xlsx"]
READ = [*WRITTEN, "json", "fasttext", "txt", "folder"]
SCRIPTED = ["csv", "jsonl", "parquet", "xlsx"]
FORMAT_SET, FORMAT_TEXTS = "imdb", 10_000
LINE_WORDS, LONG_CHARACTERS = 10, 30_000  # a sheet's cell holds little more
# A title -> the set, and the number of texts.
SHAPES = {
    "one line": ("ag_news", 20_000),
    "usual": ("imdb", 3000),
    "very long": ("imdb", 130),
    "Chinese": ("zh_hotel", 6000),
}


def save_as(kinds: list[str], rows: pl.DataFrame, folder: Path) -> dict[str, Path]:
    pairs = rows.select("text", "label").rows()

    def write_folder(path: Path) -> None:
        for row, (text, label) in enumerate(pairs):
            (path / label).mkdir(parents=True, exist_ok=True)
            (path / label / f"{row}.txt").write_text(text, "utf-8")

    def write_lines(form: str, path: Path) -> None:
        path.write_text("".join(form.format(text=text, label=label) for text, label in pairs), "utf-8")

    writers = {
        "csv": rows.write_csv,
        "jsonl": rows.write_ndjson,
        "jsonl.gz": lambda path: path.write_bytes(gzip.compress(rows.write_ndjson().encode(), 3)),
        "parquet": rows.write_parquet,
        "xlsx": rows.write_excel,
        "json": rows.write_json,
        "fasttext": partial(write_lines, "__label__{label} {text}\n"),
        "txt": partial(write_lines, "{text}\n"),
        "folder": write_folder,
    }
    paths = {kind: folder / f"rows.{kind}" for kind in kinds}
    for kind, path in paths.items():
        writers[kind](path)
    return paths


def read(path: Path) -> None:
    for batch in open_table(path, ReadOptions()).batches():
        texts_of(batch, ["text"])


def run_command(*arguments: object) -> None:
    """The command itself, in this process, so that start-up is left out."""
    with redirect_stderr(io.StringIO()) as messages, redirect_stdout(io.StringIO()):
        if PROGRAM(list(map(str, arguments)), standalone_mode=False):
            raise RuntimeError(messages.getvalue())


def format_rows(
    model_path: Path, paths: dict[str, Path], calls: dict[int, float], repeats: int
) -> Iterator[Row]:
    model, loading = keysift.load(model_path), best_seconds(partial(keysift.load, model_path), repeats)
    for kind, path in paths.items():
        row: Row = {"format": kind, "read s": f"{best_seconds(partial(read, path), repeats):.3f}"}
        if kind in WRITTEN:
            table, output = open_table(path, ReadOptions()), path.with_name(f"out.{kind}")
            parts = [
                OutputBatch(batch, model.explain(texts_of(batch, ["text"])).to_polars(text=False))
                for batch in table.batches()
            ]
            writing = best_seconds(partial(writer_for(output), OutputLayout(table.headings), parts), repeats)
            row["write s"] = f"{writing:.3f}"
            for threads, call in calls.items():
                command = partial(
                    run_command, "predict", model_path, path, "-o", output, "--threads", threads
                )
                whole = best_seconds(command, repeats) - loading
                row[f"`predict --threads {threads}`"] = f"{whole:.3f} s, {call / whole:.2f}×"
        yield row


def format_table(model_path: Path, test: Split, repeats: int) -> tuple[str, list[Row]]:
    """Its caption and its rows."""
    tune_interpreter()
    model, rows = keysift.load(model_path), pl.DataFrame({"text": test.texts, "label": test.labels})
    texts, paths = rows["text"].to_list(), save_as(READ, rows, model_path.parent)
    calls = {
        n: best_seconds(lambda n=n: model.explain(texts, threads=n).to_polars(), repeats + 1) for n in (1, 2)
    }
    caption = (
        f"{len(rows):,} texts, {rows['text'].str.len_bytes().sum() / 1e6:.0f} MB. The Python call takes "
        f"{calls[1]:.3f} s on one thread and {calls[2]:.3f} s on two:"
    )
    return caption, list(format_rows(model_path, paths, calls, repeats))


def shaped(title: str, records: list[Row]) -> pl.DataFrame:
    rows, count = pl.DataFrame(records), SHAPES[title][1]
    text = pl.col("text").str.replace_all(r"\s+", " ")
    if title == "one line":
        text = text.str.split(" ").list.head(LINE_WORDS).list.join(" ")
    rows = rows.select(text, "label").sample(count, with_replacement=count > len(rows), seed=0)
    if title == "very long":
        whole = pl.DataFrame(records)["text"].str.replace_all(r"\s+", " ").str.join(" ").item()
        starts = range(0, count * LONG_CHARACTERS, LONG_CHARACTERS)
        rows = rows.with_columns(text=pl.Series([whole[at : at + LONG_CHARACTERS] for at in starts]))
    return rows


def against_script(title: str, data: DataFolder, ours: Path, repeats: int) -> dict[str, str]:
    tune_interpreter()
    name = SHAPES[title][0]
    rows, fasttext = shaped(title, data.rows(name, "test")), quick_fasttext(name, data.split(name, "train"))
    paths, jobs = save_as(SCRIPTED, rows, ours.parent), {}
    peer = fasttext.model, fasttext.prepare(rows["text"].to_list())
    for kind, path in paths.items():
        output = path.with_name(f"out.{kind}")
        jobs[f"predict, {kind}"] = (
            ("predict", ours, path, "-o", output),
            partial(file_peer.predict, *peer, path, output),
        )
    jobs["evaluate, csv"] = ("evaluate", ours, paths["csv"]), partial(file_peer.evaluate, *peer, paths["csv"])
    loading, cells = best_seconds(partial(keysift.load, ours), repeats + 1), {}
    for job, (arguments, script) in jobs.items():
        works = {"ours": partial(run_command, *arguments, "--threads", 1), "theirs": script}
        seconds = best_interleaved(works, repeats)
        whole = seconds["ours"] - loading
        cells[job] = f"{whole:.2f} s, {times(seconds['theirs'] / whole)}"
    return cells


def run(bench: Bench) -> None:
    for name in bench.among([FORMAT_SET]):
        test = bench.data.split(name, "test").sample(FORMAT_TEXTS, seed=0)
        with saved_model(bench, name) as path:
            print_table(*in_own_process(partial(format_table, path, test, bench.repeats), threads=2))
    columns = {}
    for title, (name, count) in SHAPES.items():
        if name in bench.sets:
            with saved_model(bench, name) as path:
                work = partial(against_script, title, bench.data, path, bench.repeats)
                columns[f"{title}, {count:,} texts"] = in_own_process(work, threads=2)
    print_table(
        "The command's time, and its speed against the script's; above 1× keysift is the faster:",
        (
            {"job": job} | {title: own[job] for title, own in columns.items()}
            for job in next(iter(columns.values()), [])
        ),
    )
