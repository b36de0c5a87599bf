"""The scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from keysift.api import train
from keysift.core.arrays import Array
from keysift.core.extras import require
from keysift.data.label_shapes import PlainLabels
from keysift.data.labels import number_labels, plain_labels, read_labels, settled_labels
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
    """A scikit-learn classifier of raw texts, for Pipeline, GridSearchCV and the rest.

    It needs the extra `sklearn`. After `fit`, `model_` is the `keysift.Model`, and `classes_` names the
    columns of the results.

    Args:
        keywords, other, method, vectors, seed, class_weight, balance: As for `keysift.train`.
        precision, recall, ignore_words, ignore_patterns, strip, settings, threads: Likewise.

    Example:
        >>> from sklearn.model_selection import GridSearchCV
        >>> grid = {"settings": [{"recipe": "tone"}, {"recipe": "topic"}]}
        >>> search = GridSearchCV(keysift.KeysiftClassifier(), grid, cv=2).fit(texts, labels)
        >>> search.best_estimator_.model_.save("best.keysift")
    """

    threads: int | None = None
    _shape = "matrix"  # of y; older pickles have only `_is_matrix`

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.classifier_tags.multi_label = True
        return tags

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, evidence: Any = None
    ) -> Self:
        """Train a model.

        Args:
            X: The texts, as for `keysift.train`, or a table of one column.
            y: The labels, in any form that `keysift.train` takes.
            sample_weight, groups, evidence: As for `keysift.train`.

        Returns:
            The classifier itself.

        Example:
            >>> keysift.KeysiftClassifier().fit(texts, labels).classes_.tolist()
            ['billing', 'defect', 'delivery', 'praise']
        """
        labels = None if y is None else settled_labels(y)
        self.model_ = train(
            _one_column(X),
            labels,
            sample_weight=sample_weight,
            groups=groups,
            evidence=evidence,
            **self.get_params(),
        )
        self._shape = "names" if labels is None else labels.shape
        self._is_matrix = self._shape != "names"
        names = labels.names if labels and self._is_matrix else self.model_.labels
        self.classes_ = np.array(names, None if len(set(map(type, names))) == 1 else object)
        return self

    def _indicators(self, labels: list[Any]) -> Array:
        """(rows, classes) of 0 and 1, from each row's label or list of labels."""
        rows = [row if isinstance(row, list) else [] if row is None else [row] for row in labels]
        targets, _ = number_labels(list(map(tuple, rows)), self.classes_.tolist(), True)
        return targets.table()[:, : len(self.classes_)].astype(np.int64)

    def predict(self, X: Any) -> Any:
        """Label texts.

        Args:
            X: The texts.

        Returns:
            The labels, in the form that `y` had in `fit`. For a DataFrame, an array of the same columns.

        Example:
            >>> keysift.KeysiftClassifier().fit(texts, labels).predict(["My parcel is late."]).tolist()
            ['delivery']
        """
        check_is_fitted(self)
        predicted = self.model_.predict(_one_column(X), threads=self.threads)
        assert isinstance(predicted, list)
        if not self._is_matrix:
            return predicted if self.model_.multilabel else np.array(predicted, self.classes_.dtype)
        matrix = self._indicators(predicted)
        if self._shape == "dicts":
            return [dict(zip(self.classes_.tolist(), row, strict=True)) for row in matrix.tolist()]
        return matrix.tolist() if self._shape == "lists" else matrix

    def predict_proba(self, X: Any) -> Array:
        """Give an array of probabilities, with a row for each text and a column for each of `classes_`.

        Args:
            X: The texts.

        Example:
            >>> keysift.KeysiftClassifier().fit(texts, labels).predict_proba(texts).shape
            (360, 4)
        """
        check_is_fitted(self)
        probabilities = self.model_.predict_proba(_one_column(X), threads=self.threads)
        if not self._is_matrix:
            return probabilities
        # The model sorts its labels, and lacks a column that had no 1 in training.
        return np.asarray(probabilities @ self._indicators(self.model_.labels))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy. For a multi-label task, that is the share of texts with exactly their labels.

        Args:
            X, y: The texts and their labels, as for `KeysiftClassifier.fit`.
            sample_weight: How much each row counts in the score.

        Example:
            >>> keysift.KeysiftClassifier().fit(texts, labels).score(["My parcel is late."], ["delivery"])
            1.0
        """
        check_is_fitted(self)
        if not (self._is_matrix or self.model_.multilabel):
            return float(super().score(X, y, sample_weight))
        wanted, classes = plain_labels(y), self.classes_.tolist()
        if self._is_matrix and list(wanted.names) == list(range(len(classes))) and 0 not in classes:
            # Columns without names go by their places, as those of `predict` do.
            wanted = PlainLabels(None if row is None else self.classes_[row].tolist() for row in wanted)
        predicted = self.model_.predict(_one_column(X), threads=self.threads)
        assert isinstance(predicted, list)
        got_rows, _ = read_labels(PlainLabels(predicted), len(predicted))
        wanted_rows, _ = read_labels(wanted, len(predicted))
        is_right = [set(got or ()) == set(row or ()) for got, row in zip(got_rows, wanted_rows, strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    def explain(self, X: Any, **options: Any) -> Explanations:
        """Give the texts' `keysift.Explanations`.

        Args:
            X: The texts.
            options: As for `Model.explain`.

        Example:
            >>> classifier = keysift.KeysiftClassifier().fit(texts, labels)
            >>> classifier.explain(["Hello. My parcel is late."], sentences=1)[0].sentences[0].text
            'My parcel is late.'
        """
        check_is_fitted(self)
        explanations: Explanations = self.model_.explain(
            _one_column(X), **{"threads": self.threads, **options}
        )
        return explanations
