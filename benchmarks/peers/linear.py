"""The peers that are features and a linear classifier: TF-IDF, NBSVM and a frozen sentence encoder."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from benchmarks.data import Split
from benchmarks.peers import heads, minilm
from benchmarks.peers.choosing import Targets, best_cost, folds
from keysift.data.vectors.language import default_vectors

Head = Callable[[Any, np.ndarray, float], heads.Variants]
FEW_ROWS = 500  # on fewer, a cost so low that it gives the commonest label can win by chance
WORD_OR_MARK = r"\w+|[^\w\s]"


class Choice(NamedTuple):
    held_out_score: float
    cost: float
    variant: str
    threshold: float


def choose(head: Head, features: Any, targets: Targets, first_costs: Sequence[float]) -> Choice:
    splits, choices = folds(*targets.table.shape), {}
    held_out = np.concatenate([held for _, held in splits])

    def score_of(cost: float) -> float:
        scores: dict[str, list[np.ndarray]] = {}
        for kept, held in splits:
            for variant, weights in head(features[kept], targets.table[kept], cost).items():
                scores.setdefault(variant, []).append(weights.scores(features[held]))
        judged = {
            variant: targets.judge(np.concatenate(parts), held_out) for variant, parts in scores.items()
        }
        variant = max(judged, key=lambda variant: judged[variant][0])
        score, threshold = judged[variant]
        choices[cost] = Choice(score, cost, variant, threshold)
        return score

    return choices[best_cost(score_of, first_costs, may_fall=len(targets.table) >= FEW_ROWS)]


@dataclass
class LinearPeer:
    vectorizer: Any
    weights: heads.Weights
    targets: Targets
    threshold: float
    chosen: str

    @classmethod
    def train(
        cls, train: Split, vectorizers: dict[str, Any], head: Head, first_costs: Sequence[float]
    ) -> Self:
        """With the vectorizer, the cost and the variant that the held-out rows prefer."""
        targets = Targets.of(train.labels)
        features = {name: vectorizer.fit_transform(train.texts) for name, vectorizer in vectorizers.items()}
        choices = {name: choose(head, its, targets, first_costs) for name, its in features.items()}
        name = max(choices, key=lambda name: choices[name].held_out_score)
        _, cost, variant, threshold = choices[name]
        weights = head(features[name], targets.table, cost)[variant]
        chosen = ", ".join(filter(None, [name, f"C {cost}", variant]))
        return cls(vectorizers[name], weights, targets, threshold, chosen)

    def prepare(self, texts: list[str]) -> list[str]:
        return texts

    def scores(self, texts: list[str]) -> np.ndarray:
        """(texts, labels)"""
        features = self.vectorizer.transform(texts)
        return self.weights.scores(features.astype(np.float32))  # or the weights would be copied to float64

    def predict(self, texts: list[str]) -> list[Any]:
        return self.targets.labels(self.scores(texts), self.threshold)

    def save(self, path: Path) -> None:
        path.write_bytes(pickle.dumps(self))

    @staticmethod
    def load(path: Path) -> "LinearPeer":
        return pickle.loads(path.read_bytes())


def phrases(longest: int, spaceless: bool) -> Any:
    """Characters stand in for words where a script has no spaces."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        sublinear_tf=True, analyzer="char" if spaceless else "word", ngram_range=(1, longest)
    )


def tfidf_words(train: Split, spaceless: bool) -> LinearPeer:
    vectorizers = {"words": phrases(1, spaceless), "pairs": phrases(2, spaceless)}
    return LinearPeer.train(train, vectorizers, heads.svm, first_costs=[1])


def tfidf_characters(train: Split, spaceless: bool) -> LinearPeer:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    kind = (
        {"analyzer": "char", "ngram_range": (1, 3)}
        if spaceless
        else {"analyzer": "char_wb", "ngram_range": (2, 5)}
    )
    both = make_union(phrases(2, spaceless=False), TfidfVectorizer(sublinear_tf=True, min_df=2, **kind))
    return LinearPeer.train(train, {"": both}, heads.svm, first_costs=[0.3])


def nbsvm(train: Split, spaceless: bool) -> LinearPeer:
    from sklearn.feature_extraction.text import CountVectorizer

    # Triples help with two labels (Mesnil and others, 2015). With many they only take memory.
    longest = 3 if len(Targets.of(train.labels).names) == 2 else 2
    unit = {"analyzer": "char"} if spaceless else {"token_pattern": WORD_OR_MARK}
    presence = CountVectorizer(binary=True, ngram_range=(1, longest), dtype=np.float64, **unit)
    return LinearPeer.train(train, {"": presence}, heads.nbsvm, first_costs=[0.01])


class SentenceVectors:
    """MiniLM as a vectorizer: the English one, or the multilingual one for other languages."""

    def fit_transform(self, texts: list[str]) -> np.ndarray:
        self._encoder = default_vectors(texts)
        return self.transform(texts)

    def transform(self, texts: list[str]) -> np.ndarray:
        return minilm.encode(texts, name=self._encoder)


def frozen_minilm(train: Split, spaceless: bool) -> LinearPeer:
    return LinearPeer.train(
        train, {"": SentenceVectors()}, heads.logistic_regression, first_costs=[10, 3, 30, 1, 100]
    )
