"""Rows that `suggest` picks against random ones, with the true labels standing in for a person."""

import os
import random
import statistics
import warnings
from pathlib import Path

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.few_labels import SETS, from_names
from benchmarks.markdown import Row, percent, points, print_table
from benchmarks.measuring import best_seconds
from benchmarks.remembering import remembered_encodings

POOL, LABELLED, ROUNDS, DRAWS = 5000, 200, 2, 3
TIMED_TEXTS = 100_000


def only(pool: Split, rows: set[int]) -> list[str | None]:
    return [label if row in rows else None for row, label in enumerate(pool.labels)]


def after_suggested(first: "keysift.Model", pool: Split, seed: int) -> "keysift.Model":
    model, rows = first, set()
    for _ in range(ROUNDS):
        picked = keysift.suggest(model, pool.texts, LABELLED // ROUNDS, labels=only(pool, rows), seed=seed)
        rows |= {one.row for one in picked}
        model = from_names(pool, only(pool, rows), picked=rows)
    return model


def after_random(pool: Split, seed: int) -> "keysift.Model":
    return from_names(pool, only(pool, set(random.Random(seed).sample(range(len(pool.texts)), LABELLED))))


def accuracy_row(bench: Bench, name: str) -> Row:
    train, test = bench.data.train_and_test(name)
    pool = train.sample(POOL, 0)
    first = from_names(pool, None)
    by_chance = [after_random(pool, seed).evaluate(*test).accuracy for seed in range(DRAWS)]
    models = [after_suggested(first, pool, seed) for seed in range(DRAWS)]
    suggested = [model.evaluate(*test).accuracy for model in models]

    def spread(scores: list[float]) -> str:
        return f"{percent(statistics.mean(scores))} ({percent(min(scores))} to {percent(max(scores))})"

    return {
        "set": name,
        "names alone": percent(first.evaluate(*test).accuracy),
        f"{LABELLED} random": spread(by_chance),
        f"{LABELLED} suggested": spread(suggested),
        "gain": points(statistics.mean(suggested) - statistics.mean(by_chance)),
    }


def speed_row(bench: Bench, name: str) -> Row:
    """Each text is two real ones, so that few are copies."""
    train, chance = bench.data.split(name, "train"), random.Random(0)
    texts = [" ".join(chance.sample(train.texts, 2)) for _ in range(TIMED_TEXTS)]
    model = keysift.train(*train)
    seconds = best_seconds(lambda: keysift.suggest(model, texts), bench.repeats)
    return {"set": name, "MB": f"{sum(map(len, texts)) / 1e6:.0f}", "seconds": f"{seconds:.1f}"}


def run(bench: Bench) -> None:
    folder = Path(os.environ.get("KEYSIFT_BENCH_ENCODINGS", bench.scratch / "encodings"))
    with warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning):
        with remembered_encodings(folder):
            print_table(
                f"Test accuracy, in percent: the mean of {DRAWS} draws, and their range:",
                (accuracy_row(bench, name) for name in bench.among(SETS)),
            )
        print_table(
            f"Picking 50 rows of {TIMED_TEXTS:,}:",
            (speed_row(bench, name) for name in bench.among(["ag_news", "banking77"])),
        )
