"""This part runs `keysift.label` for 200 answers, with a set's true labels standing in for a person.

**The model.** The loop gets the labels' names and a pile of 4,000 training texts, or 2,000 of germeval17 and
reuters21578. `project.model` is scored on 1,000 test texts. The peer is the MiniLM of [the accuracy
part](accuracy.md). It learns from random rows of the same pile, and uses neither the names nor the other
rows. So the gain comes from those as well as from the loop's choice of rows, and no other active learner is
compared. The peer at 200 rows is the mean of three draws. Every other figure is one run, so one set's can be
a few points off. "Rows to catch up" is interpolated. The stand-in never errs, and the loop was designed with
these sets in view.

**The intervals.** The loop runs 30 times on 2,000 training texts, and the table says how often its 95%
intervals hold the truth. Accuracy is checked against the rows that the model labelled. "Random alone" is
Wilson's interval on as many random texts as the loop had. Widths and errors are those of the counts, as the
mean over the labels. With 30 runs, each share of accuracy's intervals is uncertain by about 10 points. That
interval, too, was designed with these sets in view. hoasa_id has several labels a text.
"""

from collections.abc import Iterator
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

import keysift
from benchmarks.bench import Bench
from benchmarks.data import MULTI_LABEL_SETS, DataFolder, Split
from benchmarks.labelling import intervals
from benchmarks.labelling.person import Person
from benchmarks.labelling.piles import PILE, bare_names, first_in_random_order, pile_of
from benchmarks.markdown import Row, percent, points, print_table
from benchmarks.peers.kept import MINILM
from benchmarks.trials import scores

SETS = [
    "ag_news",
    "amazon_cat",
    "banking77",
    "airline_reasons",
    "amazon_fine_food_binary",
    "imdb",
    "20newsgroups",
    "germeval17",
    "reuters21578",
]
ANSWERS, TEST_TEXTS = 200, 1000
SMALLER_PILES = {"germeval17": 2000, "reuters21578": 2000}  # these are slow to encode
PEER_DRAWS, PEER_MULTIPLES = 3, (1, 2, 4, 8)


class Result(NamedTuple):
    name: str
    model: float
    peer: list[float]  # with each multiple of the answers


def micro_f1(test: Split, predicted: list[Any]) -> float:
    """With one label a text it is the accuracy."""
    return scores(test.labels, predicted, multilabel=isinstance(test.labels[0], list))[1]


def peer_scores(pile: Split, test: Split) -> list[float]:
    """Only the first size has several draws."""

    def score(start: int, size: int) -> float:
        return micro_f1(test, MINILM.train(pile.take(range(start, start + size)), False).predict(test.texts))

    by_size = []
    for multiple in PEER_MULTIPLES:
        size = multiple * ANSWERS
        starts = range(0, len(pile.texts) - size + 1, size)[: PEER_DRAWS if multiple == 1 else 1]
        if starts:
            by_size.append(mean(score(start, size) for start in starts))
    return by_size


def result_of(data: DataFolder, name: str) -> Result:
    pile = pile_of(data, name, SMALLER_PILES.get(name, PILE))
    test = first_in_random_order(data.split(name, "test"), TEST_TEXTS)
    project = keysift.label(pile.texts, Person(pile), bare_names(pile), ANSWERS, seed=0, threads=1)
    return Result(name, micro_f1(test, project.model.predict(test.texts, threads=1)), peer_scores(pile, test))


def row_of(result: Result) -> Row:
    sizes = [multiple * ANSWERS for multiple in PEER_MULTIPLES[: len(result.peer)]]
    needed = f"over {sizes[-1]:,}"
    if max(result.peer) >= result.model:
        rows = np.exp(np.interp(result.model, np.maximum.accumulate(result.peer), np.log(sizes)))
        needed = f"{round(rows, -1):,.0f}" if result.peer[0] < result.model else f"{ANSWERS:,} or fewer"
    return {
        "set": result.name,
        f"keysift, {ANSWERS:,}": percent(result.model),
        **{f"MiniLM, {size:,}": percent(score) for size, score in zip(sizes, result.peer, strict=True)},
        "gain": points(result.model - result.peer[0]),
        "rows to catch up": needed,
    }


def mean_of(results: list[Result]) -> Result:
    peer = [mean(column) for column in zip(*(result.peer for result in results), strict=False)]
    return Result("mean, one label a text", mean(result.model for result in results), peer)


def model_rows(bench: Bench) -> Iterator[Row]:
    single = []
    for name in bench.among(SETS):
        result = result_of(bench.data, name)
        if name not in MULTI_LABEL_SETS:
            single.append(result)
        yield row_of(result)
    if len(single) > 1:
        yield row_of(mean_of(single))


def run(bench: Bench) -> None:
    print_table("Test accuracy in percent, or micro-F1 for several labels a text:", model_rows(bench))
    print_table(
        "The intervals, in percent of the runs or of the pile:",
        (intervals.row_of(bench.data, name, ANSWERS) for name in bench.among(intervals.SETS)),
    )
