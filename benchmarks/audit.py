"""Find flipped labels, beside cleanlab on TF-IDF."""

import random
import warnings

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.markdown import Row, percent, print_table, times
from benchmarks.measuring import best_interleaved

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
    from cleanlab.rank import get_label_quality_scores

    features = TfidfVectorizer(sublinear_tf=True).fit_transform(data.texts)
    numbers = np.unique(data.labels, return_inverse=True)[1]
    classifier = LogisticRegression(C=cost, max_iter=1000)
    probabilities = cross_val_predict(classifier, features, numbers, cv=5, method="predict_proba", n_jobs=2)
    return 1 - get_label_quality_scores(numbers, probabilities)


def precision(doubts: np.ndarray, rows: list[int]) -> float:
    return float(np.isin(np.argsort(-np.nan_to_num(doubts))[: len(rows)], rows).mean())


def row_of(bench: Bench, name: str) -> Row:
    draws = [flipped(bench.data.split(name, "train"), seed) for seed in range(DRAWS)]
    ours = np.mean([precision(our_doubts(data), rows) for data, rows in draws])
    theirs, cost = max(
        (np.mean([precision(cleanlabs_doubts(data, cost), rows) for data, rows in draws]), cost)
        for cost in (1, 10)
    )
    works = {"ours": lambda: our_doubts(draws[0][0]), "theirs": lambda: cleanlabs_doubts(draws[0][0], cost)}
    seconds = best_interleaved(works, bench.repeats)
    return {
        "set": name,
        "keysift": percent(ours),
        "cleanlab": percent(theirs),
        "keysift's s": f"{seconds['ours']:.1f}",
        "cleanlab's s": f"{seconds['theirs']:.1f}",
        "speed": times(seconds["theirs"] / seconds["ours"]),
    }


def run(bench: Bench) -> None:
    with warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning):
        print_table(
            "Precision at the number flipped, in percent:",
            (row_of(bench, name) for name in bench.among(SETS)),
        )
