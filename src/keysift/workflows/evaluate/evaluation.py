"""A model's scores together with the rows behind them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from keysift.core.arrays import Array
from keysift.data.labels import Label, Targets, find_label, number_labels, read_truth
from keysift.data.text.containers import Texts, as_texts
from keysift.errors import KeysiftError
from keysift.files.annotate import has_text
from keysift.methods.tally import Tally
from keysift.model.model import Model, checked_model
from keysift.model.report import Report
from keysift.workflows.evaluate.changes import Changes
from keysift.workflows.evaluate.coverage import CoveragePoint, coverage

COVERAGE_STEPS = 100
Cell = tuple[int | None, int | None]  # the numbers of an actual and a predicted label; None for no label


class ScoredRows(NamedTuple):
    """The labelled rows, and what the model made of them."""

    model: Model
    texts: Texts  # unlabelled ones too
    rows: Array  # (labelled,) their places among the texts
    truth: Targets
    predicted: Targets
    is_right: Array
    confidences: Array
    reasons: Array  # why each is unsure; see model/unsure.py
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

    def to_html(self, *, model_name: str = "", data_name: str = "", old_name: str = "") -> str:
        """A self-contained page. The names, such as those of the files, are for its heading."""
        from keysift.workflows.evaluate.evaluation_page import render_evaluation

        return render_evaluation(self, model_name, data_name, old_name)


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
    report, said = model.scored(labelled, truth, unknown, threads)
    # `predict` writes no confidence for a row with no text, so no cut keeps it.
    confidences = said.confidences * has_text(labelled.to_polars()).to_numpy()
    is_right = Tally.of(truth, said.predicted).is_right
    scored = ScoredRows(
        model, given, rows, truth, said.predicted, is_right, confidences, said.reasons, threads
    )
    changes = None if against is None else _changes(scored, labelled, list(report.per_label), against)
    return Evaluation(report, coverage(confidences, is_right, COVERAGE_STEPS), changes, scored)
