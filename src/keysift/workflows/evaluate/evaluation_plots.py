"""The evaluation report's plots, as SVG that takes its colours from the page."""

from collections.abc import Sequence

from markupsafe import Markup

from keysift.files.html.page import macro
from keysift.model.ranking import Ranking
from keysift.model.report import Z_95, Report, wilson_bound
from keysift.workflows.evaluate.coverage import CoveragePoint


def plots(report: Report, coverage: Sequence[CoveragePoint]) -> tuple[Markup, Markup]:
    """Calibration, and accuracy against the share kept. Neither holds any text of the user's."""
    bars = [
        (part, *(wilson_bound(part.accuracy * part.count, part.count, z) for z in (-Z_95, Z_95)))
        for part in report.calibration
    ]
    accuracies = [point.accuracy for point in coverage]
    if report.sure_accuracy is not None:
        accuracies.append(report.sure_accuracy)
    return (
        macro("plots.html", "calibration")(bars),
        macro("plots.html", "coverage")(coverage, report, _ticks(min(accuracies) - 0.05)),
    )


def reading_plot(ranking: Ranking) -> Markup:
    """The share of a label's texts found, against the share of all texts read."""
    steps = len(ranking.reading)
    return macro("plots.html", "reading")(
        [(read, step / steps) for step, read in enumerate([0, *ranking.reading])]
    )


def _ticks(lowest: float) -> range:
    """Round percentages, from 100 down to the share `lowest` or below."""
    span = min(100, round(100 * (1 - lowest)))
    step = next(step for step in (1, 2, 5, 10, 20) if span <= 7 * step)
    return range(100, 100 - span - step, -step)
