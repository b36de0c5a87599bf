"""This part counts the texts that one reads to find 95% of a screening set's positives, and checks the rule
that says when it is safe to stop.

A set's two splits are pooled, and its true labels stand in for a person. In five runs, keysift and ASReview
start from the same positive and the same negative text. ASReview runs its default model and retrains after
each answer. keysift retrains after every ten. In one more run, keysift starts from a few keywords instead.
"Count held" says how often the interval for the number of positives held the true number at the stop.

Both sets were in view while the design was chosen. Only the starts are new, so the table may flatter keysift.
The figures also hang on the last few positives: small changes in how words are counted move them by a tenth.
"""

import json
import math
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

import keysift
from benchmarks.bench import Bench
from benchmarks.data import SCREENING_SETS, DataFolder
from benchmarks.markdown import Row, percent, print_table

RECALL, SOUGHT, OTHER = 0.95, "include", "exclude"
SEEDS = range(100, 105)  # the design was chosen on lower ones
ASREVIEW_PYTHON = "ASREVIEW_PYTHON"  # this variable names the Python of an environment that has asreview
# The subject of each review, as someone who starts it would type it.
KEYWORDS = {
    "screen_kitchenham": ["systematic literature review", "software engineering"],
    "screen_nagtegaal": ["nudging", "healthcare professionals", "evidence-based medicine"],
}


class Search(NamedTuple):
    read_for_recall: int | None  # None if it stopped before that
    read_at_stop: int
    recall_at_stop: float
    count_held: bool


def pooled(data: DataFolder, name: str) -> dict[str, str]:
    train, test = data.train_and_test(name)
    return dict(zip(train.texts + test.texts, train.labels + test.labels, strict=True))


def start_of(is_positive: np.ndarray, seed: int) -> list[int]:
    """One positive and one negative."""
    chance = np.random.default_rng(seed)
    return [int(chance.choice(np.flatnonzero(kind))) for kind in (is_positive, ~is_positive)]


def search(truth: dict[str, str], start: list[int], keywords: list[str], seed: int) -> Search:
    known = [label if row in start else None for row, label in enumerate(truth.values())]
    read = [label for label in known if label]

    def ask(texts: list[str]) -> list[str]:
        read.extend(truth[text] for text in texts)
        return read[-len(texts) :]

    hints = {SOUGHT: keywords, OTHER: []}
    project = keysift.label(list(truth), ask, hints, None, labels=known, find=SOUGHT, seed=seed, threads=1)
    found, positives = np.cumsum(np.array(read) == SOUGHT), list(truth.values()).count(SOUGHT)
    enough, count = np.flatnonzero(found >= RECALL * positives), project.counts[SOUGHT]
    needed = int(enough[0]) + 1 if len(enough) else None
    return Search(needed, len(read), found[-1] / positives, count.low <= positives <= count.high)


def asreview_reads(python: str, texts: list[str], is_positive: np.ndarray, starts: list) -> Row:
    wanted = math.ceil(RECALL * is_positive.sum())
    task = {"texts": texts, "is_positive": is_positive.tolist(), "starts": starts, "wanted": wanted}
    command = [python, "-I", Path(__file__).with_name("asreview_peer.py")]
    answer = json.loads(subprocess.check_output(command, input=json.dumps(task), text=True))
    return {f"ASReview {answer['version']}": spread(answer["read"])}


def spread(counts: list[int]) -> str:
    if len(counts) == 1:
        return f"{counts[0]:,}"
    return f"{mean(counts):,.0f} ({min(counts):,} to {max(counts):,})"


def row_of(case: Row, searches: list[Search], texts: int, peer: Row) -> Row:
    """A search that stopped too early counts as reading every text."""
    return {
        **case,
        "keysift": spread([one.read_for_recall or texts for one in searches]),
        **peer,
        "safe to stop": spread([one.read_at_stop for one in searches]),
        "lowest recall then, %": percent(min(one.recall_at_stop for one in searches)),
        "count held": f"{sum(one.count_held for one in searches)} of {len(searches)}",
    }


def rows_of(data: DataFolder, name: str) -> Iterator[Row]:
    truth, python = pooled(data, name), os.environ.get(ASREVIEW_PYTHON)
    is_positive = np.array(list(truth.values())) == SOUGHT
    starts = {seed: start_of(is_positive, seed) for seed in SEEDS}
    peer = asreview_reads(python, list(truth), is_positive, list(starts.values())) if python else {}
    searches = [search(truth, start, [], seed) for seed, start in starts.items()]
    case: Row = {"set": name, "texts": f"{len(truth):,}", "positives": is_positive.sum()}
    yield row_of(case | {"start": "one yes, one no"}, searches, len(truth), peer)
    yield row_of(case | {"start": "keywords"}, [search(truth, [], KEYWORDS[name], SEEDS[0])], len(truth), {})


def run(bench: Bench) -> None:
    print_table(
        "Texts read, as the mean and range of the runs:",
        (row for name in bench.among(SCREENING_SETS) for row in rows_of(bench.data, name)),
    )
