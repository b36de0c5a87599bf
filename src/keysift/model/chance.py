"""Whether a model's scores can be told from guessing."""

import math
from statistics import NormalDist

from keysift.data.labels import Label
from keysift.errors import warn
from keysift.model.report import Report, wilson_bound

LUCK = 0.025  # how often a model that only guesses may seem to know some label
# In cross-validation two like rows each teach the other's label, so one stroke of luck counts twice.
WIDENING = math.sqrt(2)


def _knows(report: Report, label: Label, z: float) -> bool:
    """Whether the label's texts are ranked, or picked, better than luck would."""
    score, rows = report.per_label[label], report.rows
    if ranking := report.rankings.get(label):
        spread = math.sqrt((rows + 1) / (12 * score.support * (rows - score.support)))  # Mann and Whitney
        if ranking.auc > 0.5 + z * spread:
            return True
    hits = score.recall * score.support
    return bool(hits and wilson_bound(hits, hits / score.precision, -z) > score.support / rows)


def is_guessing(report: Report) -> bool:
    """Accuracy alone would wrong a model that finds a rare label, so each label is also tested."""
    if report.accuracy_interval[0] > report.baseline_accuracy:
        return False
    labels = [label for label, score in report.per_label.items() if 0 < score.support < report.rows]
    if not labels:  # rows that all have the same labels cannot tell
        return False
    z = WIDENING * NormalDist().inv_cdf(1 - LUCK / len(labels))
    return not any(_knows(report, label, z) for label in labels)


def warn_if_guessing(held_out: Report | None) -> None:
    if held_out is not None and is_guessing(held_out):
        warn(
            f"The model is not clearly better than guessing: it gets {held_out.accuracy:.1%} of "
            f"{held_out.rows:,} held-out rows right, and always guessing the commonest label gets "
            f"{held_out.baseline_accuracy:.1%}. Check that the labels belong to these texts, label more "
            "rows, or try another method."
        )
