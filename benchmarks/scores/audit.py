"""This part checks how well `audit` finds wrong labels.

A tenth of the training labels is changed to another label at random. The score is the share of changed rows
among as many top suspects, as the mean of three draws.

The peer is cleanlab's `get_label_quality_scores`, on five-fold probabilities from TF-IDF and
`LogisticRegression`. It gets whichever of `C=1` and `C=10` scores better.
"""

import random

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.markdown import Row, percent, print_table

SETS = ["ag_news", "amazon_cat"]
FLIPPED_SHARE, DRAWS = 0.1, 3


def flipped(train: Split, seed: int) -> tuple[Split, list[int]]:
    chance, labels, names = random.Random(seed), list(train.labels), sorted(set(train.labels))
    rows = chance.sample(range(len(labels)), round(FLIPPED_SHARE * len(labels)))
    for row in rows:
        labels[row] = chance.choice([name for name in names if name != labels[row]])
    return Split(train.texts, labels), rows


def our_doubts(data: Split) -> np.ndarray:
    return keysift.audit(*data).doubts


def cleanlabs_doubts(data: Split, cost: float) -> np.ndarray:
    features = TfidfVectorizer(sublinear_tf=True).fit_transform(data.texts)
    numbers = np.unique(data.labels, return_inverse=True)[1]
    classifier = LogisticRegression(C=cost, max_iter=1000)
    probabilities = cross_val_predict(classifier, features, numbers, cv=5, method="predict_proba")
    return 1 - get_label_quality_scores(numbers, probabilities)


def precision(doubts: np.ndarray, rows: list[int]) -> float:
    return float(np.isin(np.argsort(-np.nan_to_num(doubts))[: len(rows)], rows).mean())


def row_of(bench: Bench, name: str) -> Row:
    draws = [flipped(bench.data.split(name, "train"), seed) for seed in range(DRAWS)]
    ours = np.mean([precision(our_doubts(data), rows) for data, rows in draws])
    theirs = max(
        np.mean([precision(cleanlabs_doubts(data, cost), rows) for data, rows in draws]) for cost in (1, 10)
    )
    return {"set": name, "keysift": percent(ours), "cleanlab": percent(theirs)}


def run(bench: Bench) -> None:
    rows = (row_of(bench, name) for name in bench.among(SETS))
    print_table("Changed rows among the top suspects, in percent:", rows)
