"""Linear classifiers. Each turns features and a cost into weights, and may offer several variants."""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.peers.choosing import MANY_LABELS

NEVER = -1e4  # the score of a label that no training row has
TOLERANCE, LIBLINEARS_TOLERANCE = 0.01, 0.1  # the second is enough for many labels, each a fit of its own
INTERPOLATIONS = (1, 0.5, 0.25)


class Weights(NamedTuple):
    of_features: np.ndarray  # (features, labels)
    biases: np.ndarray  # (labels,)

    def scores(self, features: Any) -> np.ndarray:
        return features @ self.of_features + self.biases


Variants = dict[str, Weights]  # by what sets each apart


def empty_weights(features: Any, table: np.ndarray) -> Weights:
    biases = np.where(table.all(0), -NEVER, NEVER).astype(np.float32)
    return Weights(np.zeros((features.shape[1], table.shape[1]), np.float32), biases)


def learnable(table: np.ndarray) -> np.ndarray:
    """The labels that some rows have and some lack."""
    return np.flatnonzero(table.any(0) & ~table.all(0))


def fitted(classifier: Any, features: Any, table: np.ndarray) -> Weights:
    """With several labels a text, each label is set against the rest."""
    weights, columns = empty_weights(features, table), learnable(table)
    if (table.sum(1) != 1).any():
        for column in columns:
            classifier.fit(features, table[:, column])
            weights.of_features[:, column], weights.biases[column] = (
                classifier.coef_[0],
                classifier.intercept_[0],
            )
    elif len(columns):
        classifier.fit(features, table.argmax(1))
        signs = np.array([-1, 1]) if len(columns) == 2 else 1  # two labels share one row of weights
        weights.of_features[:, columns] = classifier.coef_.T * signs
        weights.biases[columns] = classifier.intercept_ * signs
    return weights


def linear_svc(cost: float, labels: int) -> Any:
    from sklearn.svm import LinearSVC

    tolerance = LIBLINEARS_TOLERANCE if labels > MANY_LABELS else TOLERANCE
    return LinearSVC(C=cost, dual=True, tol=tolerance, random_state=0)


def svm(features: Any, table: np.ndarray, cost: float) -> Variants:
    return {"": fitted(linear_svc(cost, table.shape[1]), features, table)}


def logistic_regression(features: Any, table: np.ndarray, cost: float) -> Variants:
    from sklearn.linear_model import LogisticRegression

    return {"": fitted(LogisticRegression(C=cost, max_iter=1000), features, table)}


def nbsvm(features: Any, table: np.ndarray, cost: float) -> Variants:
    """Wang and Manning (2012), equations 2 and 4, with each label against the rest."""
    variants = {beta: empty_weights(features, table) for beta in INTERPOLATIONS}
    columns, totals = learnable(table), features.T @ np.ones(len(table))
    if len(columns) == 2 and (table.sum(1) == 1).all():
        for weights in variants.values():
            weights.biases[columns[0]] = 0
        columns = columns[1:]
    for column in columns:
        counts = features.T @ table[:, column].astype(float)
        inside, outside = 1 + counts, 1 + totals - counts
        ratios = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        scaled = features.copy()
        scaled.data = ratios[features.indices]  # the features are 0 or 1
        classifier = linear_svc(cost, table.shape[1]).fit(scaled, table[:, column])
        learned = classifier.coef_[0]
        for beta, weights in variants.items():
            weights.of_features[:, column] = ratios * ((1 - beta) * np.abs(learned).mean() + beta * learned)
            weights.biases[column] = classifier.intercept_[0]
    return {f"β {beta}": weights for beta, weights in variants.items()}
