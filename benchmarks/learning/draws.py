"""The rows that every system of a cell learns from, and the texts that it is scored on."""

import random
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from benchmarks.data import DataFolder, Split

SETS = [
    "ag_news",
    "airline_reasons",
    "amazon_cat",
    "amazon_fine_food_binary",
    "banking77",
    "imdb",
    "movie_rationales",
    "nlbse24_issues",
    "20newsgroups",
]
MOST_ROWS = {"amazon_cat": 4000, "imdb": 4000, "20newsgroups": 4000}  # long texts are slow to encode
TEST_TEXTS, UNLABELLED_ROWS = 1500, 4000


class Size(NamedTuple):
    rows: int | None  # None for all
    is_per_label: bool = False

    def __str__(self) -> str:
        return "all" if self.rows is None else f"{self.rows:,}{' a label' if self.is_per_label else ''}"


ALL = Size(None)


class Draw(NamedTuple):
    name: str
    labelled: Split
    unlabelled: list[str]
    test: Split  # in random order, so that its first texts are a sample


def shuffled(split: Split) -> Split:
    return split.sample(len(split.texts), seed=0)


@lru_cache(len(SETS))
def shuffled_splits(data: DataFolder, name: str) -> tuple[Split, Split]:
    train, test = data.train_and_test(name)
    return shuffled(train), shuffled(test)


def first_of_each_label(labels: list[str], order: list[int], each: int) -> list[int]:
    seen, rows = Counter(), []
    for row in order:
        seen[labels[row]] += 1
        if seen[labels[row]] <= each:
            rows.append(row)
    return rows


def draw(data: DataFolder, name: str, size: Size, seed: int) -> Draw:
    """With one seed, a larger draw holds every smaller one."""
    train, test = shuffled_splits(data, name)
    order = list(range(min(len(train.texts), MOST_ROWS.get(name, len(train.texts)))))
    random.Random(seed).shuffle(order)
    rows = first_of_each_label(train.labels, order, size.rows) if size.is_per_label else order[: size.rows]
    labelled = set(rows)
    others = [text for row, text in enumerate(train.texts) if row not in labelled]
    return Draw(name, train.take(rows), others[:UNLABELLED_ROWS], test)
