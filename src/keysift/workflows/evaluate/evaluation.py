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
    """A model's scores together with the rows behind them, from `keysift.evaluate`.

    Attributes:
        report: The `keysift.Report`.
        coverage: Up to 100 places to cut, the most confident first. Keeping the texts with at least a point's
            `confidence` keeps its `share` of all texts, with its `accuracy`.
        changes: How the model differs from the one given as `against`, or None. `old_accuracy` and
            `old_macro_f1` are that model's, and `gain` is the rise in accuracy. `fixed`, `broken` and
            `still_wrong` count the predictions that changed. `changed` lists them, each with `row`, `text`,
            `actual`, `old`, `new` and `outcome`. `p_value` is that of McNemar's exact test, and
            `beyond_chance` says whether it is under 0.05.
        scored: Internal.
    """

    report: Report
    coverage: list[CoveragePoint] = field(repr=False)
    changes: Changes | None
    scored: ScoredRows = field(repr=False)

    @cached_property
    def cells(self) -> dict[Cell, list[int]]:
        """Internal. The confusion matrix, as places among the labelled rows."""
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
        """Find the rows behind a cell of the confusion matrix.

        Args:
            actual: The label that the rows have.
            predicted: The label that the model gave them. For a multi-label model, None on either side stands
                for no label: `rows("a", None)` missed "a" and got no wrong label.

        Returns:
            The rows' numbers, from 0.

        Example:
            >>> result = keysift.evaluate(model, ["I was charged twice.", "It came late."], ["billing"] * 2)
            >>> result.rows("billing", "delivery")
            [1]
        """
        labels = list(self.report.per_label)
        first, second = (
            None if label is None else find_label(label, labels, name)
            for name, label in (("actual", actual), ("predicted", predicted))
        )
        rows: list[int] = self.scored.rows[self.cells.get((first, second), [])].tolist()
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Give what `keysift evaluate --json` prints: the report's values, `coverage` and `changes`.

        Example:
            >>> keysift.evaluate(model, texts, labels).to_dict()["rows"]
            360
        """
        return self.report.to_dict() | {
            "coverage": list(map(asdict, self.coverage)),
            "changes": self.changes and self.changes.to_dict(),
        }

    def to_html(self, *, model_name: str = "", data_name: str = "", old_name: str = "") -> str:
        """Give the evaluation report as a string: one page with plots, a confusion matrix and the texts.

        Args:
            model_name, data_name, old_name: Names for the page's heading, such as those of the files. The
                last is that of the older model.

        Example:
            >>> page = keysift.evaluate(model, texts, labels).to_html(data_name="reviews.csv")
        """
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
    """Score a model on labelled texts, keep the rows behind the scores, and compare it with another.

    Args:
        model: A `keysift.Model`.
        texts, labels, threads: As for `Model.evaluate`.
        against: An older model to run on the same texts. Labels are matched by name. Both models must be
            single-label, or both multi-label.

    Returns:
        A `keysift.Evaluation`.

    Example:
        >>> old, new = keysift.train(texts[:40], labels[:40]), keysift.train(texts[:260], labels[:260])
        >>> result = keysift.evaluate(new, texts[260:], labels[260:], against=old)
        >>> result.changes.gain > 0, result.changes.beyond_chance
        (True, True)
    """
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
