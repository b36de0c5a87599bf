"""This part runs `keysift.label` for 200 answers, with a set's true labels standing in for a person.

**The model.** The loop gets the labels' names and a pile of 4,000 training texts, or 2,000 of germeval17 and
reuters21578. `project.model` is scored on 1,000 test texts. The peer is a frozen MiniLM with logistic
regression, multilingual for germeval17, whose cost is chosen by cross-validation. It learns from random rows
of the same pile. The peer at 200 rows is the mean of three draws. Every other figure is one run, so one set's
can be a few points off. "Rows to catch up" is interpolated.

**The intervals.** The loop runs 30 times on 2,000 training texts, and the table says how often its 95%
intervals hold the truth. Accuracy is checked against the rows that the model labelled. "Random alone" is
Wilson's interval on as many random texts as the loop had. Widths and errors are those of the counts, as the
mean over the labels. With 30 runs, each share of accuracy's intervals is uncertain by about 10 points. That
interval was designed with these sets in view. hoasa_id has several labels a text.
"""

import warnings
from collections.abc import Iterator
from statistics import mean
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier

import keysift
from benchmarks import minilm
from benchmarks.bench import Bench
from benchmarks.data import MULTI_LABEL_SETS, DataFolder, Split
from benchmarks.labelling import intervals
from benchmarks.labelling.person import Person
from benchmarks.labelling.piles import PILE, first_in_random_order, pile_of
from benchmarks.markdown import Row, percent, points, print_table
from keysift.data.vectors.language import default_vectors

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


def table_of(answers: list, labels: list[str]) -> np.ndarray:
    return np.array(
        [[label in (one if isinstance(one, list) else [one]) for label in labels] for one in answers]
    )


def with_likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Every text of the multi-label set has a label, and keysift makes use of that too."""
    return (probabilities >= 0.5) | (probabilities == probabilities.max(1, keepdims=True))


def peer_guesses(vectors: np.ndarray, truth: np.ndarray, new: np.ndarray, multilabel: bool) -> np.ndarray:
    """(new, labels) bool. The cost is chosen by cross-validation."""
    if not multilabel:
        labels = truth.argmax(1)
        head = LogisticRegression(C=minilm.best_cost(vectors, labels), max_iter=1000).fit(vectors, labels)
        return head.predict(new)[:, None] == np.arange(truth.shape[1])

    def head_with(cost: float) -> OneVsRestClassifier:
        return OneVsRestClassifier(LogisticRegression(C=cost, max_iter=1000))

    def held_out_score(cost: float) -> float:
        found = np.zeros(truth.shape)
        for kept, held in KFold(3, shuffle=True, random_state=0).split(vectors):
            found[held] = head_with(cost).fit(vectors[kept], truth[kept]).predict_proba(vectors[held])
        return f1_score(truth, with_likeliest(found), average="micro")

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of labels with no row
        cost = max(minilm.COSTS, key=held_out_score)
        return with_likeliest(head_with(cost).fit(vectors, truth).predict_proba(new))


def peer_scores(pile: Split, test: Split, labels: list[str], multilabel: bool) -> list[float]:
    """It has the encoder that keysift takes for the language. Only the first size has several draws."""
    encoder, scores = default_vectors(pile.texts), []
    new, wanted = minilm.encode(test.texts, name=encoder), table_of(test.labels, labels)

    def score(drawn: Split) -> float:
        vectors, truth = minilm.encode(drawn.texts, name=encoder), table_of(drawn.labels, labels)
        return f1_score(wanted, peer_guesses(vectors, truth, new, multilabel), average="micro")

    for multiple in PEER_MULTIPLES:
        size = multiple * ANSWERS
        starts = range(0, len(pile.texts) - size + 1, size)[: PEER_DRAWS if multiple == 1 else 1]
        if starts:
            scores.append(mean(score(pile.take(range(start, start + size))) for start in starts))
    return scores


def result_of(data: DataFolder, name: str) -> Result:
    """Scores are micro-F1, which for one label a text is the accuracy."""
    pile = pile_of(data, name, SMALLER_PILES.get(name, PILE))
    test = first_in_random_order(data.split(name, "test"), TEST_TEXTS)
    multilabel = name in MULTI_LABEL_SETS

    def labels_of(answers: list) -> list[str]:
        return sorted({label for one in answers for label in (one if multilabel else [one])})

    labels, names = labels_of(pile.labels + test.labels), {label: [] for label in labels_of(pile.labels)}
    project = keysift.label(pile.texts, Person(pile), names, ANSWERS, seed=0, threads=1)
    found = table_of(project.model.predict(test.texts, threads=1), labels)
    score = f1_score(table_of(test.labels, labels), found, average="micro")
    return Result(name, score, peer_scores(pile, test, labels, multilabel))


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
    peer = [mean(scores) for scores in zip(*(result.peer for result in results), strict=False)]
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
