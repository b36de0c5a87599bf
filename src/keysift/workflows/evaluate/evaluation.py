"""A model's scores together with the rows behind them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.data.labels import Label, Targets, find_label, number_labels, read_truth
from keysift.data.text.containers import Texts, as_texts
from keysift.errors import KeysiftError
from keysift.methods.tally import Tally
from keysift.model.model import Model, checked_model
from keysift.model.report import Report
from keysift.workflows.evaluate.changes import Changes

COVERAGE_STEPS = 100
Cell = tuple[int | None, int | None]  # the numbers of an actual and a predicted label; None for no label


@dataclass(frozen=True, slots=True)
class CoveragePoint:
    confidence: float  # keep the texts with at least this much
    share: float  # of all texts
    accuracy: float  # among those kept


class ScoredRows(NamedTuple):
    """The labelled rows, and what the model made of them."""

    model: Model
    texts: Texts  # unlabelled ones too
    rows: Array  # (labelled,) their places among the texts
    truth: Targets
    predicted: Targets
    is_right: Array
    threads: int | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` returns."""

    report: Report
    coverage: list[CoveragePoint] = field(repr=False)  # the most confident texts first
    changes: Changes | None  # from the model given as `against`
    scored: ScoredRows = field(repr=False)

    @cached_property
    def cells(self) -> dict[Cell, list[int]]:
        """The confusion matrix, as places among the labelled rows."""
        cells: dict[Cell, list[int]] = defaultdict(list)
        pairs = zip(map(set, self.scored.truth.lists()), map(set, self.scored.predicted.lists()), strict=True)
        for place, (actual, predicted) in enumerate(pairs):
            for number in actual & predicted:
                cells[number, number].append(place)
            if actual != predicted:
                for cell in product(actual - predicted or [None], predicted - actual or [None]):
                    cells[cell].append(place)
        return dict(cells)

    def rows(self, actual: Label | None, predicted: Label | None) -> list[int]:
        """The rows, from 0, behind a cell of the confusion matrix.

        For a multi-label model, None stands for no label: `rows("a", None)` missed "a" and got no wrong one.
        """
        labels = list(self.report.per_label)
        first, second = (
            None if label is None else find_label(label, labels, name)
            for name, label in (("actual", actual), ("predicted", predicted))
        )
        rows: list[int] = self.scored.rows[self.cells.get((first, second), [])].tolist()
        return rows

    def to_dict(self) -> dict[str, Any]:
        """The report's values, with `coverage` and `changes` beside them, ready for `json.dumps`."""
        return self.report.to_dict() | {
            "coverage": list(map(asdict, self.coverage)),
            "changes": self.changes and self.changes.to_dict(),
        }

    def to_html(self) -> str:
        """A self-contained page."""
        from keysift.workflows.evaluate.evaluation_page import render_evaluation

        return render_evaluation(self)


def _coverage(confidences: Array, is_right: Array) -> list[CoveragePoint]:
    """Accuracy among the most confident texts. Texts of equal confidence are kept or dropped together."""
    order = np.argsort(-confidences, kind="stable")
    ranked, right, rows = confidences[order], np.cumsum(is_right[order]), len(order)
    steps = -(-rows * np.arange(1, COVERAGE_STEPS + 1) // COVERAGE_STEPS)
    return [
        CoveragePoint(float(ranked[kept - 1]), kept / rows, int(right[kept - 1]) / kept)
        for kept in np.unique(np.searchsorted(-ranked, -ranked[steps - 1], "right")).tolist()
    ]


def _changes(scored: ScoredRows, labelled: Texts, labels: list[Label], old_model: Model) -> Changes:
    """The old model's labels are matched by name, so the two need not know the same ones."""
    old = old_model.verdicts(labelled, scored.threads)[0]
    renumbered, extra = number_labels([(label,) for label in old_model.labels], labels, False)
    old = replace(old, numbers=renumbered.numbers[old.numbers])
    truth, old, new = (
        replace(part, count=renumbered.count) for part in (scored.truth, old, scored.predicted)
    )
    return Changes.of(scored.texts, scored.rows, truth, old, new, labels + extra)


def evaluate(
    model: Model,
    texts: Iterable[str | None],
    labels: Iterable[Any],
    *,
    against: Model | None = None,
    threads: int | None = None,
) -> Evaluation:
    """As `model.evaluate`, with the rows behind the scores. `against` is an older model to compare with."""
    checked_model(model)
    if against is not None and checked_model(against, "against").multilabel != model.multilabel:
        raise KeysiftError(
            "One of these models gives several labels to a text, and the other one. Compare two of a kind."
        )
    given = as_texts(texts)
    rows, truth, unknown = read_truth(labels, len(given), model.labels, model.multilabel)
    labelled = given.take(rows)
    report, predicted, label_confidences = model.scored(labelled, truth, unknown, threads)
    confidences = np.zeros(len(rows))
    np.maximum.at(confidences, owners(predicted.offsets), label_confidences)
    scored = ScoredRows(model, given, rows, truth, predicted, Tally.of(truth, predicted).is_right, threads)
    changes = None if against is None else _changes(scored, labelled, list(report.per_label), against)
    return Evaluation(report, _coverage(confidences, scored.is_right), changes, scored)
