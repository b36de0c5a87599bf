"""This part runs each command once on 2,500 texts and once on 25,000.

Each text is made of the thirds of three texts of amazon_cat, so that few are copies. `DATA` is a JSONL file
of them, and 100 rows of `answered.jsonl` have a label. `MODEL` is trained on 5,000 real texts, and `OLD` on
1,000. The time includes start-up and encoding, but not compiling or downloading. Memory is the peak resident
size of the whole process. An HTML page holds at most 10,000 texts.
"""

import subprocess
import sys
from pathlib import Path

import polars as pl

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.made import varied
from benchmarks.markdown import print_table
from benchmarks.measuring import temporary_folder

SET, SIZES = "amazon_cat", [2_500, 25_000]
WARM_UP_SIZE = 300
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
WITH_OWN_KERNELS = 8  # so many of the first commands compile or download on their first run
DRIFTED = 3  # the exit code of `drift` when it finds some
MESSAGE = "From a@b.example Mon Jan  1 09:00:00 2024\nFrom: a@b.example\nSubject: {row}\n\n{text}\n\n"
REFERENCE = "TY  - JOUR\nTI  - Number {row}\nAB  - {text}\nER  - \n\n"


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
    """Its time and its peak memory."""
    launcher = [sys.executable, "-I", Path(__file__).with_name("launcher.py")]
    program = [sys.executable, "-m", "keysift", *command.replace("DATA", "data.jsonl").split()]
    done = subprocess.run([*launcher, *program], cwd=folder, capture_output=True, text=True, check=True)
    exit_code, seconds, kilobytes = map(float, done.stdout.split())
    if exit_code not in (0, DRIFTED):
        raise RuntimeError(f"keysift {command} failed: {done.stderr}")
    return f"{seconds:.1f} s, {kilobytes * 1024 / 1e6:,.0f} MB"


def costs_at(size: int, train: Split, commands: list[str]) -> tuple[str, list[str]]:
    """A column's heading, and its cells."""
    with temporary_folder() as folder:
        keysift.train(*train.sample(5000, 0)).save(folder / "MODEL")
        keysift.train(*train.sample(1000, 0)).save(folder / "OLD")
        megabytes = write_data(train, size, folder).stat().st_size / 1e6
        return f"{size:,} texts, {megabytes:.0f} MB", [cost(command, folder) for command in commands]


def run(bench: Bench) -> None:
    if SET not in bench.sets:
        return
    train = bench.data.split(SET, "train")
    costs_at(WARM_UP_SIZE, train, COMMANDS[:WITH_OWN_KERNELS])
    columns = dict(costs_at(size, train, COMMANDS) for size in SIZES)
    print_table(
        "Time and peak memory:",
        (
            {"command": f"`{command}`"} | {heading: cells[row] for heading, cells in columns.items()}
            for row, command in enumerate(COMMANDS)
        ),
    )
