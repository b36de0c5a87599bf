"""The evaluation report's plots, as SVG that takes its colours from the page."""

import io
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from keysift.model.report import Z_95, Report, wilson_bound
from keysift.workflows.evaluate.evaluation import CoveragePoint

# Matplotlib cannot write a CSS variable, so these colours stand in for them.
_INK, _RULE, _ACCENT = "#000001", "#000002", "#000003"
_VARIABLES = {_INK: "var(--faint)", _RULE: "var(--rule)", _ACCENT: "var(--accent)"}
_STYLE: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), _INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "axes.grid": True,
    "grid.color": _RULE,
    "svg.fonttype": "none",
    "svg.hashsalt": "keysift",  # the same data gives the same page
}


def plots(report: Report, coverage: Sequence[CoveragePoint]) -> tuple[Markup, Markup]:
    """Calibration, and accuracy against the share kept. Neither holds any text of the user's."""
    with style.context(["default", _STYLE]):
        return _svg(_calibration(report)), _svg(_coverage(report, coverage))


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(4.4, 3.2), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.set_xlim(0, 1.02)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _calibration(report: Report) -> Axes:
    axes = _axes("confidence", "share right")
    axes.plot([0, 1], [0, 1], "--", color=_INK, linewidth=1)
    for part in report.calibration:
        low, high = (wilson_bound(part.accuracy * part.count, part.count, z) for z in (-Z_95, Z_95))
        axes.plot([part.confidence] * 2, [low, high], color=_ACCENT, linewidth=1)
        axes.plot(part.confidence, part.accuracy, "o", color=_ACCENT, clip_on=False)
    axes.set_ylim(0, 1.02)
    return axes


def _coverage(report: Report, coverage: Sequence[CoveragePoint]) -> Axes:
    axes = _axes("share of texts kept, the most confident first", "share right")
    shares, accuracies = [point.share for point in coverage], [point.accuracy for point in coverage]
    axes.plot(shares, accuracies, color=_ACCENT, marker="." if len(coverage) < 20 else "")
    if report.sure_accuracy is not None:
        axes.plot(1 - report.unsure_share, report.sure_accuracy, "D", color=_INK, label="all but the unsure")
        axes.legend(loc="lower left")
    lowest = max(0.0, min(*accuracies, report.sure_accuracy or 1) - 0.05)
    axes.set_ylim(lowest, 1 + (1 - lowest) / 50)
    return axes


def _svg(axes: Axes) -> Markup:
    figure: Any = axes.figure
    written, no_metadata = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(written, format="svg", transparent=True, metadata=no_metadata)
    svg = "<svg" + written.getvalue().partition("<svg")[2]
    for colour, variable in _VARIABLES.items():
        svg = svg.replace(colour, variable)
    return Markup(svg)
