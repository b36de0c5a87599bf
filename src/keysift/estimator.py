"""The scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from keysift.api import train
from keysift.core.arrays import Array
from keysift.core.extras import require
from keysift.errors import KeysiftError
from keysift.model.explain.explanation import Explanations
from keysift.model.options import GivenOptions

require("sklearn", "KeysiftClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


def _one_column(table: Any) -> Any:
    """A ColumnTransformer or `frame[["text"]]` hands over a table of one column."""
    shape: tuple[int, ...] = getattr(table, "shape", ())
    if len(shape) == 2 and shape[1] == 1 and not issparse(table):
        return np.asarray(table, object)[:, 0]
    return [table] if isinstance(table, str) else table


@dataclass(kw_only=True, repr=False, eq=False)
class KeysiftClassifier(GivenOptions, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`keysift.train` for Pipeline, GridSearchCV and the rest. It takes raw texts and the same options.

    `y` is one label a text, a list of labels a text, or a matrix of 0 and 1 with a column for each label;
    `predict` answers in the same form. The trained model is `model_`.
    """

    threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.classifier_tags.multi_label = True
        return tags

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, evidence: Any = None
    ) -> Self:
        labels = _one_column(y)
        self._is_matrix = len(getattr(labels, "shape", ())) == 2
        if self._is_matrix:
            matrix = labels.toarray() if issparse(labels) else np.asarray(labels)
            if not np.isin(matrix, (0, 1)).all():
                raise KeysiftError("y has several columns, but not only 0 and 1. Give one column of labels.")
            labels = [np.flatnonzero(row).tolist() for row in matrix]
        self.model_ = train(
            _one_column(X),
            labels,
            sample_weight=sample_weight,
            groups=groups,
            evidence=evidence,
            **self.get_params(),
        )
        names = self.model_.labels
        same_type = len(set(map(type, names))) == 1
        self.classes_ = (
            np.arange(matrix.shape[1]) if self._is_matrix else np.array(names, None if same_type else object)
        )
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        predicted = self.model_.predict(_one_column(X), threads=self.threads)
        assert isinstance(predicted, list)
        if self._is_matrix:
            matrix = np.zeros((len(predicted), len(self.classes_)), np.int64)
            for row, labels in zip(matrix, predicted, strict=True):
                row[labels] = 1
            return matrix
        return predicted if self.model_.multilabel else np.array(predicted, self.classes_.dtype)

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        probabilities = self.model_.predict_proba(_one_column(X), threads=self.threads)
        if not self._is_matrix:
            return probabilities
        every_column = np.zeros(
            (len(probabilities), len(self.classes_))
        )  # a column may have had no 1 in training
        every_column[:, np.array(self.model_.labels)] = probabilities
        return every_column

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy; for a multi-label task, the share of texts with exactly the right labels."""
        check_is_fitted(self)
        if self._is_matrix or not self.model_.multilabel:
            return float(super().score(X, y, sample_weight))
        is_right = [set(got) == set(wanted) for got, wanted in zip(self.predict(X), y, strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    def explain(self, X: Any, **options: Any) -> Explanations:
        """See `Model.explain`."""
        check_is_fitted(self)
        explanations: Explanations = self.model_.explain(
            _one_column(X), **{"threads": self.threads, **options}
        )
        return explanations
