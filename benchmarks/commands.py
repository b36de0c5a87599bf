"""Time and memory of the commands and the readers, small and at ten times the size."""

import os
import random
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.markdown import Row, print_table
from benchmarks.measuring import in_own_process, timed

SETS, SIZES = ["amazon_cat", "imdb"], [2_500, 25_000]
ANSWERS = 100
COMMANDS = [
    "predict MODEL DATA -o report.html",
    "evaluate MODEL DATA --against OLD -o scores.html",
    "digest MODEL DATA -o digest.html",
    "audit DATA -o audit.xlsx",
    "drift MODEL DATA",
    "suggest MODEL DATA --label new -o to-label.xlsx",
    "discover DATA -o categories.txt",
    "label answered.jsonl --label label -o sheet.csv",
    "info MODEL",
    *(f"predict MODEL data.{kind} -o out.jsonl" for kind in ("csv", "xlsx", "parquet", "mbox", "ris")),
    "predict MODEL DATA -o out.xlsx",
]
MESSAGE = "From a@b.example Mon Jan  1 09:00:00 2024\nFrom: a@b.example\nSubject: {row}\n\n{text}\n\n"
REFERENCE = "TY  - JOUR\nTI  - Number {row}\nAB  - {text}\nER  - \n\n"


def varied(train: Split, size: int) -> Iterator[dict[str, str]]:
    """Each text is the thirds of three real ones with its label, so that few are copies."""
    chance, by_label = random.Random(0), defaultdict(list)
    for text, label in zip(*train, strict=True):
        by_label[label].append(text.split(" "))
    for label in chance.choices(train.labels, k=size):
        parts = enumerate(chance.sample(by_label[label], 3))
        words = [word for at, own in parts for word in own[len(own) * at // 3 : len(own) * (at + 1) // 3]]
        yield {"text": " ".join(words), "label": label}


def write_data(train: Split, size: int, folder: Path) -> Path:
    """The same texts in every format that COMMANDS read. Gives the JSONL file."""
    rows, data = pl.DataFrame(varied(train, size)), folder / "data.jsonl"
    rows.write_ndjson(data)
    rows.write_csv(data.with_suffix(".csv"))
    rows.write_excel(data.with_suffix(".xlsx"))
    rows.write_parquet(data.with_suffix(".parquet"))
    first_labels = pl.when(pl.int_range(size) < ANSWERS).then("label")
    rows.with_columns(first_labels).write_ndjson(folder / "answered.jsonl")
    lines = rows["text"].str.replace_all(r"\s+", " ").str.replace("^From ", ">From ")
    for suffix, form in {".mbox": MESSAGE, ".ris": REFERENCE}.items():
        records = (form.format(row=row, text=text) for row, text in enumerate(lines))
        data.with_suffix(suffix).write_text("".join(records), "utf-8")
    return data


def cost(command: str, folder: Path) -> str:
    arguments = [sys.executable, "-m", "keysift", *command.replace("DATA", "data.jsonl").split()]
    process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    (_, status, usage), seconds = timed(lambda: os.wait4(process.pid, 0))
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        raise SystemExit(f"keysift {command} failed.")
    return f"{seconds:.1f} s, {usage.ru_maxrss / 1e3:,.0f} MB"


def rows_of(bench: Bench, name: str) -> list[Row]:
    train, rows = bench.data.split(name, "train"), [{"command": f"`{command}`"} for command in COMMANDS]
    for size in SIZES:
        folder = bench.scratch / f"commands-{name}-{size}"
        folder.mkdir()
        keysift.train(*train.sample(5000, 0)).save(folder / "MODEL")
        keysift.train(*train.sample(1000, 0)).save(folder / "OLD")
        data = write_data(train, size, folder)
        for command, row in zip(COMMANDS, rows, strict=True):
            heading = f"{size:,} texts, {data.stat().st_size / 1e6:.0f} MB"
            row[heading] = in_own_process(partial(cost, command, folder), 2)
    return rows


def run(bench: Bench) -> None:
    for name in bench.among(SETS):
        print_table(f"Texts made from {name}; time with start-up, and peak memory:", rows_of(bench, name))
