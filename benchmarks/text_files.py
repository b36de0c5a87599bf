"""The part `files` for CSV and JSONL alone, which is quick."""

from benchmarks import files
from benchmarks.bench import Bench


def run(bench: Bench) -> None:
    files.run(bench, ["csv", "jsonl"])
