"""The rows that every system of a cell learns from, and the texts that it is scored on."""

import random
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import keysift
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


class Draw(NamedTuple):
    name: str
    labelled: Split
    unlabelled: list[str]
    test: Split
    names: list[str]  # of all the set's labels

    def train_keysift(self, takes_unlabelled: bool = False, **options: object) -> "keysift.Model":
        (texts, labels), others = self.labelled, self.unlabelled if takes_unlabelled else []
        return keysift.train(texts + others, labels + [None] * len(others), **options)


@lru_cache(len(SETS))
def shuffled_splits(data: DataFolder, name: str) -> tuple[Split, Split]:
    train, test = data.train_and_test(name)
    return train.shuffled(), test.shuffled()


def first_of_each_label(labels: list[str], order: list[int], each: int) -> list[int]:
    seen, rows = Counter(), []
    for row in order:
        seen[labels[row]] += 1
        if seen[labels[row]] <= each:
            rows.append(row)
    return rows


def draw(data: DataFolder, name: str, size: int | None, is_per_label: bool = False) -> Draw:
    """Of `size` labelled rows, or of all. A larger draw holds every smaller one."""
    train, test = shuffled_splits(data, name)
    order = list(range(min(len(train.texts), MOST_ROWS.get(name, len(train.texts)))))
    random.Random(0).shuffle(order)
    rows = first_of_each_label(train.labels, order, size) if is_per_label else order[:size]
    labelled = set(rows)
    others = [text for row, text in enumerate(train.texts) if row not in labelled][:UNLABELLED_ROWS]
    tested = Split(*(column[:TEST_TEXTS] for column in test))
    return Draw(name, train.take(rows), others, tested, sorted(set(train.labels)))
