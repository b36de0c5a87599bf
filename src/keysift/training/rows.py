"""The caller's training data, as one value with a column for each thing that a row can have."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import RowLabels, as_column, read_labels
from keysift.data.marks import RowMarks, read_marks
from keysift.data.row_roles import ORDINARY
from keysift.data.text.containers import Texts
from keysift.errors import KeysiftError

NO_ROWS = "There are no rows to train on. Give texts and their labels."
_BAD_WEIGHTS = "A sample weight is missing, negative or no number, or all are 0. Give numbers from 0 up."


def _read_weights(sample_weight: Any, count: int) -> Array:
    if sample_weight is None:
        return np.ones(count)
    column = as_column(sample_weight, "sample weights", count)
    try:
        weights = np.array(column, np.float64)
    except (TypeError, ValueError):
        raise KeysiftError(_BAD_WEIGHTS) from None
    if weights.shape != (count,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise KeysiftError(_BAD_WEIGHTS)
    return weights


def check_test_pair(test: object) -> None:
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise KeysiftError("test is not a pair. Give (texts, labels).")


@dataclass(frozen=True)
class Rows:
    texts: Texts
    multilabel: bool
    labels: list[RowLabels | None]  # None for an unlabelled row
    weights: Array
    groups: list[Any] | None
    times: list[Any] | None
    roles: Array  # see row_roles.py
    numbers: Array  # each row's place in the caller's data
    marks: list[RowMarks] | None = None  # the evidence, in bytes of each text

    @classmethod
    def of(
        cls,
        texts: Texts,
        labels: Any,
        weights: Any = None,
        groups: Any = None,
        times: Any = None,
        evidence: Any = None,
    ) -> "Rows":
        """Checks the columns, which may come in any container."""
        count = len(texts)
        if not count:
            raise KeysiftError(NO_ROWS)
        row_labels, multilabel = read_labels([None] * count if labels is None else labels, count)
        return cls(
            texts,
            multilabel,
            row_labels,
            _read_weights(weights, count),
            None if groups is None else as_column(groups, "groups", count),
            None if times is None else as_column(times, "times", count),
            np.full(count, ORDINARY, np.uint8),
            np.arange(count),
            None if evidence is None else read_marks(evidence, texts),
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_label(self) -> Array:
        return np.array([labels is not None for labels in self.labels], np.bool_)

    def _columns(self) -> dict[str, Any]:
        return {name: column for name, column in vars(self).items() if isinstance(column, list | np.ndarray)}

    def take(self, rows: Array) -> "Rows":
        places = rows.tolist()
        columns: dict[str, Any] = {
            name: list(map(column.__getitem__, places)) if isinstance(column, list) else column[rows]
            for name, column in self._columns().items()
        }
        return replace(self, texts=self.texts.take(rows), **columns)

    @staticmethod
    def joined(parts: list["Rows"], texts: Texts) -> "Rows":
        """`texts` are those of all the parts."""
        columns: dict[str, Any] = {}
        for name, first in parts[0]._columns().items():
            values = [getattr(part, name) for part in parts]
            is_list = isinstance(first, list)
            columns[name] = (
                [value for part in values for value in part] if is_list else np.concatenate(values)
            )
        return replace(parts[0], texts=texts, multilabel=any(part.multilabel for part in parts), **columns)

    def with_scaled_weights(self) -> "Rows":
        """With 1 as the largest weight, so that no sum overflows."""
        if not self.weights.any():
            raise KeysiftError(_BAD_WEIGHTS)
        return replace(self, weights=self.weights / self.weights.max())
