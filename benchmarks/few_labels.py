"""From label names alone to every label, beside a frozen sentence encoder with logistic regression."""

import os
import random
import statistics
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

import keysift
from benchmarks import minilm
from benchmarks.bench import Bench
from benchmarks.data import SINGLE_LABEL_SETS, Split
from benchmarks.learning.draws import TEST_TEXTS, first_of_each_label, shuffled
from benchmarks.markdown import Row, percent, points, print_table, times
from benchmarks.measuring import best_seconds, timed
from benchmarks.remembering import remembered_encodings
from keysift.data.vectors.sources import DEFAULT_VECTORS

SETS = ["ag_news", "banking77", "imdb", "amazon_cat"]
FEW, DRAWS, CURVE = 8, 3, (0, 2, 8, 32, 128, 512)
TIMED_TEXTS = 300
PLOT = Path("few-labels.svg")


def some_labels(train: Split, each: int, seed: int) -> list[str | None]:
    """So many rows of each label keep it."""
    order = list(range(len(train.labels)))
    random.Random(seed).shuffle(order)
    kept = set(first_of_each_label(train.labels, order, each))
    return [label if row in kept else None for row, label in enumerate(train.labels)]


def from_names(train: Split, labels: list[str | None] | None, **options: object) -> "keysift.Model":
    return keysift.train(train.texts, labels, keywords={label: [] for label in train.labels}, **options)


def labelled_rows(train: Split, each: int, seed: int) -> Split:
    return train.take(row for row, label in enumerate(some_labels(train, each, seed)) if label is not None)


def minilm_accuracy(train: Split, test: Split, each: int, seed: int) -> float:
    texts, labels = (column[:TEST_TEXTS] for column in shuffled(test))
    if each:
        predicted = minilm.MiniLM(labelled_rows(train, each, seed), threads=None).predict(texts)
    else:
        predicted = minilm.nearest_names(sorted(set(train.labels)), texts, threads=None)
    return float(np.mean(predicted == labels))


def speed_row(bench: Bench, name: str) -> Row:
    train, test = bench.data.train_and_test(name)
    model, seconds = timed(lambda: from_names(train, None))
    some = test.sample(TIMED_TEXTS, 0).texts
    minilm.load(minilm.ENCODER)
    ours = len(test.texts) / best_seconds(lambda: model.predict(test.texts, threads=1), bench.repeats + 1)
    theirs = len(some) / best_seconds(lambda: minilm.encode(some, 1), 1)
    return {
        "set": name,
        "training s": f"{seconds:.0f}",
        "texts a second": f"{ours:,.0f}",
        "the encoder's": f"{theirs:,.0f}",
        "ratio": times(ours / theirs),
    }


def draw(curves: dict[str, dict[str, dict[str, float]]]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(8, 6), layout="constrained")
    for axes, (name, lines) in zip(figure.subplots(2, 2).flat, curves.items(), strict=False):
        for (title, line), style in zip(lines.items(), ("o-", "s--", "^:"), strict=True):
            axes.plot(list(line), list(line.values()), style, label=title, markersize=4)
        axes.set(title=name, xlabel="labelled rows for each label", ylabel="test accuracy")
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(color="#e8e8e8")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "keysift"}):
        figure.savefig(PLOT, metadata={"Date": None})


def accuracy_row(bench: Bench, name: str, curves: dict[str, dict[str, dict[str, float]]]) -> Row:
    train, test = bench.data.train_and_test(name)
    largest = max(Counter(train.labels).values())

    @cache
    def ours(each: int, seed: int) -> float:
        return from_names(train, some_labels(train, each, seed)).evaluate(*test).accuracy

    def plain(each: int) -> float:
        return keysift.train(*labelled_rows(train, each, 0)).evaluate(*test).accuracy

    def theirs(each: int, seed: int) -> float:
        return minilm_accuracy(train, test, each, seed)

    steps = {str(each): each for each in CURVE if each < largest / 2} | {"all": largest}
    curves[name] = {
        "keysift, with names and unlabelled texts": {step: ours(each, 0) for step, each in steps.items()},
        "keysift, labelled rows alone": {step: plain(each) for step, each in steps.items() if each},
        "frozen MiniLM": {step: theirs(each, 0) for step, each in steps.items() if step != "all"},
    }
    few = [ours(FEW, seed) for seed in range(DRAWS)]
    return {
        "set": name,
        "names alone": percent(ours(0, 0)),
        "MiniLM, names alone": percent(theirs(0, 0)),
        f"and {FEW} a label": percent(statistics.mean(few)),
        "worst and best draw": f"{percent(min(few))}, {percent(max(few))}",
        f"MiniLM, {FEW} a label": percent(statistics.mean(theirs(FEW, seed) for seed in range(DRAWS))),
    }


def all_labels_row(bench: Bench, name: str) -> Row:
    train, test = bench.data.train_and_test(name)
    plain, helped = (
        keysift.train(*train, vectors=vectors).evaluate(*test).accuracy for vectors in (None, DEFAULT_VECTORS)
    )
    return {"set": name, "without": percent(plain), "with": percent(helped), "gain": points(helped - plain)}


def run(bench: Bench) -> None:
    names, curves = bench.among(SETS), {}
    folder = Path(os.environ.get("KEYSIFT_BENCH_ENCODINGS", bench.scratch / "encodings"))
    with warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning):
        with remembered_encodings(folder):
            print_table("Test accuracy, in percent:", (accuracy_row(bench, name, curves) for name in names))
        if curves:
            draw(curves)
            print(f"\nThe curves are in {PLOT}.")
        print_table(
            "With every label, test accuracy without and with the default vectors:",
            (all_labels_row(bench, name) for name in bench.among(SINGLE_LABEL_SETS)),
        )
        print_table(
            "From names alone; prediction is on one thread:",
            (speed_row(bench, name) for name in bench.among(["ag_news", "imdb"])),
        )
