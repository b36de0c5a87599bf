"""The peer that most people with few labels would pick: frozen all-MiniLM-L6-v2 and logistic regression."""

from functools import cache

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import VectorSource

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TOKENS = 256  # as sentence-transformers reads with this model
COSTS, FOLDS = (1, 3, 10, 30, 100, 300), 5


@cache
def load(name: str) -> SentenceEncoder:
    return SentenceEncoder.of(VectorSource(name))


def encode(texts: list[str], threads: int | None = 1, name: str = ENCODER) -> np.ndarray:
    """(texts, size), each of length 1."""
    encoder = load(name)
    vectors = encoder(encoder.tokens(texts, TOKENS, threads), threads)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def best_cost(vectors: np.ndarray, labels: np.ndarray) -> float:
    """By held-out errors, then log loss. Unlike LogisticRegressionCV, this takes a label with one row."""
    errors, losses = np.zeros((2, len(COSTS)))
    for kept, held in KFold(min(FOLDS, len(labels)), shuffle=True, random_state=0).split(labels):
        held = held[np.isin(labels[held], labels[kept])]
        if not len(held) or len(set(labels[kept])) < 2:
            continue
        head = LogisticRegression(max_iter=1000, warm_start=True)
        for at, cost in enumerate(COSTS):
            head.set_params(C=cost).fit(vectors[kept], labels[kept])
            errors[at] += np.sum(head.predict(vectors[held]) != labels[held])
            is_true = labels[held, None] == head.classes_
            losses[at] -= np.log(head.predict_proba(vectors[held])[is_true].clip(1e-30)).sum()
    return min(zip(errors, losses, COSTS, strict=True))[-1]
