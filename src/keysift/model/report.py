"""How good predictions are. Every score is a fraction."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

import numpy as np

from keysift.core.arrays import Array, owners, take_rows
from keysift.core.sections import check_sound
from keysift.data.labels import Label, Targets
from keysift.methods.tally import Tally
from keysift.model.ranking import READING_STEPS, Ranking

CALIBRATION_BINS = 10
Z_95 = 1.96
LOPSIDED = 0.8  # the accuracy of always guessing the commonest label


def wilson_bound(right: Any, rows: Any, z: float) -> Any:
    """Wilson's upper bound on a rate, or with a negative `z` the lower one."""
    spread = np.sqrt(np.maximum(right * (rows - right), 0) / rows + z * z / 4)
    return (right + z * z / 2 + z * spread) / (rows + z * z)


@dataclass(frozen=True, slots=True)
class LabelScore:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True, slots=True)
class Confusion:
    actual: Label
    predicted: Label
    count: int


@dataclass(frozen=True, slots=True)
class CalibrationBin:
    confidence: float  # the mean in this bin
    accuracy: float
    count: int


def _confusions(
    truth: Targets, predicted: Targets, is_hit: Array, labels: Sequence[Label]
) -> list[Confusion]:
    """Each label that a row should have had, against each that it got instead."""
    count, rows = truth.count, owners(truth.offsets)
    predicted_rows = owners(predicted.offsets)
    missed = ~np.isin(rows * count + truth.numbers, predicted_rows * count + predicted.numbers)
    wrong_rows, wrong = predicted_rows[~is_hit], predicted.numbers[~is_hit]
    places, offsets = take_rows(np.searchsorted(wrong_rows, np.arange(len(truth) + 1)), rows[missed])
    actual = truth.numbers[missed][owners(offsets)]
    pairs, counts = np.unique(actual * count + wrong[places], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return [
        Confusion(labels[pair // count], labels[pair % count], times)
        for pair, times in zip(pairs[order].tolist(), counts[order].tolist(), strict=True)
    ]


def _calibration(confidences: Array, is_hit: Array) -> list[CalibrationBin]:
    bins = np.minimum(confidences * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
    return [
        CalibrationBin(float(confidences[inside].mean()), float(is_hit[inside].mean()), int(inside.sum()))
        for inside in (bins == number for number in np.unique(bins))
    ]


@dataclass(frozen=True, repr=False)
class Report:
    """A model's scores on labelled texts. Every score is a fraction from 0 to 1.

    For a multi-label task, a row is right if it got exactly the right labels.

    Attributes:
        rows: How many rows were scored.
        accuracy: The share of them that are right.
        accuracy_interval: Its 95% interval, by Wilson's method.
        baseline_accuracy: The accuracy of always guessing the commonest label.
        macro_f1: The mean F1 of the labels that occur or were predicted.
        micro_f1: The F1 of all labels' counts together.
        calibration_error: The mean gap between confidence and accuracy.
        unsure_share: The share of the texts that are unsure.
        sure_accuracy: The accuracy on the other texts, or None if every text is unsure.
        per_label: For each label, its `precision`, `recall`, `f1` and `support` (how many rows have it).
        confusions: The mistakes, the commonest first. Each has `actual`, `predicted` and `count`.
        calibration: Up to ten bins of confidence. Each has its mean `confidence`, `accuracy` and `count`.
        unknown_labels: Labels that are in the data but not in the model. Their rows count as wrong.
        wrong_and_sure: For each label, the share of its texts that did not get it and were not unsure.
        rankings: For each label, how well its probability sorts its texts to the top: `auc`,
            `average_precision` and `reading`. That is the share of all texts to read, likeliest first, to
            find 5%, 10% and so on of the label's texts. `to_find(0.95)` looks one up. A label that all rows
            or none have is left out, and past 30 million texts times labels, so are the rarest. It is empty
            in `Model.validation` past 20 labels, and for a test on Spark.
    """

    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    baseline_accuracy: float
    macro_f1: float
    micro_f1: float
    calibration_error: float
    unsure_share: float
    sure_accuracy: float | None
    per_label: dict[Label, LabelScore]
    confusions: list[Confusion]
    calibration: list[CalibrationBin]
    unknown_labels: list[Label]
    wrong_and_sure: dict[Label, float] = field(default_factory=dict)
    rankings: dict[Label, Ranking] = field(default_factory=dict)

    @classmethod
    def of(
        cls, truth: Targets, predicted: Targets, confidences: Array, unsure: Array, labels: Sequence[Label]
    ) -> Self:
        """Internal. `confidences` go with predicted.numbers. `labels` are the model's, then unknown ones."""
        tally, rows = Tally.of(truth, predicted), len(truth)
        right = int(tally.is_right.sum())
        bins = _calibration(confidences, tally.is_hit)
        gaps = math.fsum(abs(part.confidence - part.accuracy) * part.count for part in bins)
        sizes = np.diff(truth.offsets)
        alone = np.bincount(truth.numbers[truth.offsets[:-1][sizes == 1]], minlength=1)
        columns = (tally.precision, tally.recall, tally.f1, tally.support)
        label_scores = map(LabelScore, *(column.tolist() for column in columns))
        sure_rows = np.flatnonzero(~unsure)
        sure = Tally.of(truth.take(sure_rows), predicted.take(sure_rows))
        hidden = (sure.support - sure.hits) / np.maximum(tally.support, 1)
        low, high = (float(np.clip(wilson_bound(right, rows, z), 0, 1)) for z in (-Z_95, Z_95))
        return cls(
            rows=rows,
            accuracy=right / rows,
            accuracy_interval=(min(low, right / rows), max(high, right / rows)),
            baseline_accuracy=max(int(alone.max()), int((sizes == 0).sum())) / rows,
            macro_f1=tally.macro_f1,
            micro_f1=tally.micro_f1,
            calibration_error=gaps / max(len(confidences), 1),
            unsure_share=float(unsure.mean()),
            sure_accuracy=None if unsure.all() else float(tally.is_right[~unsure].mean()),
            per_label=dict(zip(labels, label_scores, strict=True)),
            confusions=_confusions(truth, predicted, tally.is_hit, labels),
            calibration=bins,
            unknown_labels=list(labels[predicted.count :]),
            wrong_and_sure=dict(zip(labels, hidden.tolist(), strict=True)),
        )

    @property
    def overlooked(self) -> list[Label]:
        """The labels that accuracy says little about, since another has 80% of the rows. Rarest first."""
        if self.baseline_accuracy < LOPSIDED:
            return []
        sizes = {label: score.support for label, score in self.per_label.items()}
        return sorted(
            (label for label, size in sizes.items() if 0 < size < self.rows / 2), key=sizes.__getitem__
        )

    def to_dict(self) -> dict[str, Any]:
        """Give the fields as plain values, ready for `json.dumps`.

        Example:
            >>> model.validation.to_dict()["per_label"]["billing"]
            {'precision': ..., 'recall': ..., 'f1': ..., 'support': 90}
        """
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return values | {
            "accuracy_interval": list(self.accuracy_interval),
            "per_label": {label: asdict(score) for label, score in self.per_label.items()},
            "confusions": [
                {"actual": c.actual, "predicted": c.predicted, "count": c.count} for c in self.confusions
            ],
            "calibration": [asdict(part) for part in self.calibration],
            "unknown_labels": list(self.unknown_labels),
            "wrong_and_sure": dict(self.wrong_and_sure),
            "rankings": {label: asdict(ranking) for label, ranking in self.rankings.items()},
        }

    def saved(self) -> dict[str, Any]:
        """Internal. As `to_dict`, with pairs for what goes by label: JSON turns int keys into strings."""
        values = self.to_dict()
        return values | {
            name: list(values[name].items()) for name in ("per_label", "wrong_and_sure", "rankings")
        }

    @classmethod
    def restore(cls, values: dict[str, Any]) -> Self:
        """Internal. Reads what `saved` gave."""
        typed: dict[str, Any] = {
            "accuracy_interval": tuple(values["accuracy_interval"]),
            "per_label": {label: LabelScore(**score) for label, score in values["per_label"]},
            "confusions": [Confusion(**confusion) for confusion in values["confusions"]],
            "calibration": [CalibrationBin(**part) for part in values["calibration"]],
            "unknown_labels": list(values["unknown_labels"]),
            "wrong_and_sure": dict(values.get("wrong_and_sure", ())),
            "rankings": {label: Ranking(**ranking) for label, ranking in values.get("rankings", ())},
        }
        are_whole = all(len(ranking.reading) == READING_STEPS for ranking in typed["rankings"].values())
        check_sound(are_whole, "a reading curve is unsound")
        return cls(**values | typed)

    def __repr__(self) -> str:
        scores = ", ".join(
            f"{name}={getattr(self, name):.4f}" for name in ("accuracy", "macro_f1", "micro_f1")
        )
        unknown = f", unknown_labels={self.unknown_labels}" if self.unknown_labels else ""
        return f"Report(rows={self.rows}, {scores}{unknown})"
