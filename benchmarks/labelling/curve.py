"""The loop's model after some answers, against MiniLM with logistic regression on random rows."""

import warnings
from statistics import mean
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier

import keysift
from benchmarks import minilm
from benchmarks.data import MULTI_LABEL_SETS, DataFolder, Split
from benchmarks.labelling.person import Person
from benchmarks.learning.draws import shuffled_splits
from benchmarks.markdown import Row, percent, points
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
PILE, TEST_TEXTS = 4000, 1000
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


def peer_scores(pile: Split, test: Split, labels: list[str], answers: int, multilabel: bool) -> list[float]:
    """It has the encoder that keysift takes for the language. Only the first size has several draws."""
    encoder, scores = default_vectors(pile.texts), []
    new, wanted = minilm.encode(test.texts, name=encoder), table_of(test.labels, labels)

    def score(drawn: Split) -> float:
        vectors, truth = minilm.encode(drawn.texts, name=encoder), table_of(drawn.labels, labels)
        return f1_score(wanted, peer_guesses(vectors, truth, new, multilabel), average="micro")

    for multiple in PEER_MULTIPLES:
        size = multiple * answers
        starts = range(0, len(pile.texts) - size + 1, size)[: PEER_DRAWS if multiple == 1 else 1]
        if starts:
            scores.append(mean(score(pile.take(range(start, start + size))) for start in starts))
    return scores


def result_of(data: DataFolder, name: str, answers: int, draws: int, wrong: float) -> Result:
    """Scores are micro-F1, which for one label a text is the accuracy."""
    train, test = shuffled_splits(data, name)
    pile, test = train.take(range(SMALLER_PILES.get(name, PILE))), test.take(range(TEST_TEXTS))
    multilabel = name in MULTI_LABEL_SETS

    def labels_of(answers: list) -> list[str]:
        return sorted({label for one in answers for label in (one if multilabel else [one])})

    labels, scores = labels_of(pile.labels + test.labels), []
    for seed in range(draws):
        names = {label: [] for label in labels_of(pile.labels)}
        project = keysift.label(pile.texts, Person(pile, wrong, seed), names, answers, seed=seed, threads=1)
        found = table_of(project.model.predict(test.texts, threads=1), labels)
        scores.append(f1_score(table_of(test.labels, labels), found, average="micro"))
    return Result(name, mean(scores), peer_scores(pile, test, labels, answers, multilabel))


def row_of(result: Result, answers: int) -> Row:
    sizes = [multiple * answers for multiple in PEER_MULTIPLES[: len(result.peer)]]
    needed = f"over {sizes[-1]:,}"
    if max(result.peer) >= result.model:
        rows = np.exp(np.interp(result.model, np.maximum.accumulate(result.peer), np.log(sizes)))
        needed = f"{round(rows, -1):,.0f}" if result.peer[0] < result.model else f"{answers:,} or fewer"
    return {
        "set": result.name,
        f"keysift, {answers:,}": percent(result.model),
        **{f"MiniLM, {size:,}": percent(score) for size, score in zip(sizes, result.peer, strict=True)},
        "gain": points(result.model - result.peer[0]),
        "rows to catch up": needed,
    }


def mean_of(results: list[Result]) -> Result:
    peer = [mean(scores) for scores in zip(*(result.peer for result in results), strict=False)]
    return Result("mean, one label a text", mean(result.model for result in results), peer)
