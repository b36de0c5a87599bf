"""A comparison as a picture. Matplotlib is imported only to draw."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from keysift.core.atomic import check_writable, written_whole
from keysift.core.extras import require
from keysift.errors import KeysiftError
from keysift.workflows.compare.comparison import BASELINE, Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("svg", "png")
_METHOD_COLOUR, _BASELINE_COLOUR = "#1f5fa8", "#6b6b6b"
_SPEED_MARGIN = 3  # as a factor, on each side


def check_plot_path(path: Path) -> None:
    if _format(path) not in _FORMATS:
        raise KeysiftError(f"Cannot draw a plot as {path}. Give a name that ends in .svg or .png.")
    require("compare", "The plot")
    check_writable(path)


def save_comparison(comparison: Comparison, path: Path) -> None:
    check_plot_path(path)
    from matplotlib import rc_context

    # The names stay text in an SVG, to be searched for and edited.
    with rc_context({"svg.fonttype": "none"}), written_whole(path) as temporary:
        draw_comparison(comparison).savefig(temporary, format=_format(path))


def draw_comparison(comparison: Comparison) -> "Figure":
    """Accuracy with its interval, against texts a second."""
    from matplotlib.figure import Figure  # not pyplot, which would look for a screen and keep the figure
    from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

    from keysift.workflows.compare.plot_labels import Mark, name_marks

    marks = [
        Mark(
            row.method,
            row.texts_per_second,
            row.accuracy,
            *row.accuracy_interval,
            _BASELINE_COLOUR if row.method == BASELINE else _METHOD_COLOUR,
        )
        for row in comparison.rows
        if row.texts_per_second and row.accuracy is not None and row.accuracy_interval
    ]
    if not marks:
        raise KeysiftError("Every method failed, so there is nothing to draw. Mend their errors first.")
    figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
    axes = figure.add_subplot(xscale="log")
    for mark in marks:
        reach: Any = [[mark.y - mark.low], [mark.high - mark.y]]
        axes.errorbar(mark.x, mark.y, reach, fmt="o", color=mark.colour, elinewidth=1, capsize=3)
    speeds = [mark.x for mark in marks]
    axes.set_xlim(min(speeds) / _SPEED_MARGIN * 0.9, max(speeds) * _SPEED_MARGIN * 1.2)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("texts a second (log scale)")
    axes.set_ylabel(f"{'exact match' if comparison.multilabel else 'accuracy'}, with its 95% interval")
    title = f"Trained on {comparison.train_rows:,} rows, scored on {comparison.test_rows:,}"
    if failed := [row.method for row in comparison.rows if row.error is not None]:
        title += f". Failed: {', '.join(failed)}"
    axes.set_title(title, loc="left", fontsize=11, wrap=True)
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # the names are placed for this very layout
    name_marks(axes, marks)
    return figure


def _format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
