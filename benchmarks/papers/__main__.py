"""Reproduce the two papers' tables. It takes hours; run it again and it goes on where it stopped."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.data import DataFolder
from benchmarks.markdown import percent, print_table
from benchmarks.papers import cells
from benchmarks.papers.trials import SPARSE_SETS, NotRunError, Result, Trials
from keysift.core.threads import thread_count
from keysift.methods.registry import METHODS


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("results", type=Path, metavar="RESULTS_FOLDER", help="keeps results and checkpoints")
    parser.add_argument(
        "--only", nargs="*", default=["*"], metavar="SET/ROW", help="train only these: 'imdb/han'"
    )
    parser.add_argument("--threads", type=int, default=thread_count(None))
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    trials = Trials(DataFolder(options.data), options.results, options.threads, may_train=True)

    def is_wanted(name: str, row: str) -> bool:
        is_there = trials.data.holds(SPARSE_SETS.get(name, name))
        return is_there and any(fnmatch(f"{name}/{row}", pattern) for pattern in options.only)

    def cell(name: str, row: str, work: Callable[..., Result], *arguments: str, key: str = "test") -> str:
        try:
            return percent(work(replace(trials, may_train=is_wanted(name, row)), *arguments)[key])
        except NotRunError:
            return "not run"

    print_table(
        "Kotlyarova's models on imdb, test accuracy in percent:",
        (
            {
                "model": row,
                "her figure": cells.KOTLYAROVA.get(row, ""),
                "ours": cell("imdb", row, cells.kotlyarova, row),
            }
            for row in [*cells.KOTLYAROVA, "sift"]
        ),
    )
    print_table(
        "Min's table 5.4, test accuracy in percent:",
        (
            {"model": row}
            | dict(zip(("his products", "his binary"), cells.MIN.get(row, ("", "")), strict=True))
            | {name: cell(name, row, cells.mins, name, row) for name in cells.MINS_SETS}
            for row in [*cells.MIN, "sift"]
        ),
    )
    print_table(
        "The reviews in which one or two sentences carry the label, test accuracy in percent:",
        (
            {"model": row} | {name: cell(name, row, cells.mins, name, row) for name in SPARSE_SETS}
            for row in [*cells.MIN, "sift"]
        ),
    )
    print_table(
        "LE-HAM with adaptive selection, by its label list:",
        (
            {"label list": kind}
            | {
                name: cell(name, "leham", cells.leham, name, kind)
                for name in [*cells.MINS_SETS, *SPARSE_SETS]
            }
            for kind in cells.LABEL_LISTS
        ),
    )
    print_table(
        "movie_rationales, in percent:",
        (
            {"model": row}
            | {
                heading: cell("movie_rationales", row, cells.rationales, row, key=key)
                for heading, key in (("accuracy", "test"), ("first key sentence is marked", "agreement"))
            }
            for row in METHODS
        ),
    )
    if is_wanted("amazon_cat", "speed"):
        from benchmarks.papers.leham_speed import speed_row

        print_table("LE-HAM's training, texts a second:", [speed_row(trials.splits("amazon_cat")[0])])


if __name__ == "__main__":
    main()
