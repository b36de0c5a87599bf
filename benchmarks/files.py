"""Each reader and writer, and `keysift predict` beside the bare Python call and beside a fastText script."""

import gzip
import io
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import polars as pl
from typer.main import get_command

import keysift
from benchmarks import file_peer
from benchmarks.bench import Bench
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import best_interleaved, best_seconds, in_own_process
from benchmarks.systems import FastText, Keysift
from keysift.apps.cli import app, tune_interpreter
from keysift.files.columns import texts_of
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions
from keysift.files.writers import writer_for
from keysift.files.writers.layout import OutputBatch, OutputLayout

PROGRAM = get_command(app)  # building it belongs to start-up
WRITTEN = ["csv", "tsv", "jsonl", "jsonl.gz", "parquet", "xlsx"]
READ = [*WRITTEN, "json", "fasttext", "txt", "folder"]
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
        "tsv": partial(rows.write_csv, separator="\t"),
        "jsonl": rows.write_ndjson,
        "jsonl.gz": lambda path: path.write_bytes(gzip.compress(rows.write_ndjson().encode(), 3)),
        "parquet": rows.write_parquet,
        "xlsx": rows.write_excel,
        "json": rows.write_json,
        "fasttext": partial(write_lines, "__label__{label} {text}\n"),
        "txt": partial(write_lines, "{text}\n"),
        "folder": write_folder,
    }
    folder.mkdir()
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


def measure(model_path: Path, records: list[Row], kinds: list[str], folder: Path, repeats: int) -> None:
    tune_interpreter()
    model, rows = keysift.load(model_path), pl.DataFrame(records)
    texts, paths = rows["text"].to_list(), save_as(kinds, rows, folder)
    calls = {
        n: best_seconds(lambda n=n: model.explain(texts, threads=n).to_polars(), repeats + 1) for n in (1, 2)
    }
    megabytes = rows["text"].str.len_bytes().sum() / 1e6
    print_table(
        f"{len(rows):,} texts, {megabytes:.0f} MB; `explain(...).to_polars()` takes {calls[1]:.3f} s on one "
        f"thread and {calls[2]:.3f} s on two:",
        format_rows(model_path, paths, calls, repeats),
    )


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


def against_script(
    title: str, records: list[Row], kinds: list[str], ours: Path, theirs: Path, folder: Path, repeats: int
) -> dict[str, str]:
    import fasttext

    tune_interpreter()
    rows = shaped(title, records)
    paths = save_as(kinds, rows, folder)
    peer = fasttext.load_model(str(theirs)), FastText(SHAPES[title][0]).prepare(rows["text"].to_list())
    jobs = {}
    for kind, path in paths.items():
        output = folder / f"out.{kind if kind in WRITTEN else 'csv'}"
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


def run(bench: Bench, kinds: list[str] = READ) -> None:
    for name in bench.among(["imdb"]):
        model_path, test = bench.trial(Keysift, name).model_path, bench.data.rows(name, "test")
        folder = Path(mkdtemp(dir=bench.scratch), "files")
        in_own_process(partial(measure, model_path, test, kinds, folder, bench.repeats), threads=2)
    columns = {}
    for title, (name, count) in SHAPES.items():
        if name in bench.sets:
            models = [bench.trial(system, name).model_path for system in (Keysift, FastText)]
            records, folder = bench.data.rows(name, "test"), Path(mkdtemp(dir=bench.scratch), "files")
            work = partial(against_script, title, records, kinds, *models, folder, bench.repeats)
            columns[f"{title}, {count:,} texts"] = in_own_process(work, threads=2)
    print_table(
        "The command's time, and its speed against the script's; above 1× keysift is the faster:",
        (
            {"job": job} | {title: own[job] for title, own in columns.items()}
            for job in next(iter(columns.values()), [])
        ),
    )
