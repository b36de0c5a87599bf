"""Training with embed, marks and unlabelled rows: on a few short texts, and on ten times as many."""

import warnings
from collections.abc import Iterator
from functools import partial

import keysift
from benchmarks.bench import Bench
from benchmarks.data import DataFolder
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import Works, best_across_checkouts

SET = "ag_news"
SIZES = (300, 3000)
LABELLED_SHARE = 0.1  # of the rows, where the others have no label
MARKED_WORDS = 6  # a news item's first words are its headline


def option_works(data: DataFolder, size: int) -> Works:
    warnings.simplefilter("ignore")  # they advise on the data
    texts, labels = data.split(SET, "train").sample(size, seed=0)
    few = [label if row < LABELLED_SHARE * size else None for row, label in enumerate(labels)]
    marks = [[(0, len(" ".join(text.split(" ")[:MARKED_WORDS])))] for text in texts]
    train = partial(keysift.train, texts, threads=1)
    return {
        "sift": partial(train, labels, method="sift"),
        "sift, marks": partial(train, labels, method="sift", evidence=marks),
        "sift, unlabelled rows": partial(train, few, method="sift"),
        "embed": partial(train, labels, method="embed"),
        "embed, marks": partial(train, labels, method="embed", evidence=marks),
        "embed, unlabelled rows": partial(train, few, method="embed"),
    }


def warmed_option_works(data: DataFolder, size: int) -> Works:
    for work in option_works(data, SIZES[0] // 2).values():
        work()
    return option_works(data, size)


def option_rows(bench: Bench) -> Iterator[Row]:
    small, large = (
        best_across_checkouts(
            [(partial(warmed_option_works, bench.data, size), None)], bench.repeats, runs=1
        )[0]
        for size in SIZES
    )
    for way in small:
        yield {
            "training": way,
            f"{SIZES[0]:,} texts": f"{small[way]:.2f}",
            f"{SIZES[1]:,} texts": f"{large[way]:.2f}",
            "growth": times(large[way] / small[way]),
        }


def run(bench: Bench) -> None:
    if bench.among([SET]):
        print_table(f"CPU seconds of training on {SET}, one thread:", option_rows(bench))
