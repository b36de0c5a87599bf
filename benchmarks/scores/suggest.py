"""This part checks whether the rows that `suggest` picks teach more than random rows do.

A model starts from the labels' names and 4,000 unlabelled training texts. Then 200 of the texts get their
true labels: random ones, or suggested ones in two rounds of 100. Each model is scored on the test split. The
method was tuned on training data only.
"""

import random
import statistics

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.labelling.piles import bare_names, pile_of
from benchmarks.markdown import Row, percent, points, print_table

SETS = ["ag_news", "banking77", "imdb", "amazon_cat"]
LABELLED, ROUNDS, DRAWS = 200, 2, 3


def from_names(pool: Split, labels: list[str | None] | None, **options: object) -> "keysift.Model":
    return keysift.train(pool.texts, labels, keywords=bare_names(pool), **options)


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
    pool, test = pile_of(bench.data, name), bench.data.split(name, "test")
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


def run(bench: Bench) -> None:
    print_table(
        f"Test accuracy in percent, as the mean and range of {DRAWS} draws:",
        (accuracy_row(bench, name) for name in bench.among(SETS)),
    )
