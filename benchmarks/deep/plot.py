"""Accuracy against texts a second."""

from pathlib import Path
from typing import NamedTuple


class Point(NamedTuple):
    title: str
    accuracy: float | None  # None if it was not measured
    texts_a_second: float


def draw(path: Path, curves: dict[str, list[Point]], others: list[Point]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter, StrMethodFormatter

    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    for title, points in (*curves.items(), ("the plain encoders", others)):
        style = {"color": "#555", "marker": "s", "linestyle": ""} if points is others else {"marker": "o"}
        axes.plot([p.texts_a_second for p in points], [p.accuracy for p in points], label=title, **style)
        for point in points:
            place = (point.texts_a_second, point.accuracy)
            axes.annotate(point.title, place, (0, 7), textcoords="offset points", ha="center", size=9)
    axes.set(xscale="log", xlabel="IMDB reviews a second", ylabel="test accuracy")
    axes.margins(0.1)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 1))
    axes.grid(color="#e8e8e8")
    axes.legend(loc="lower left")
    path.parent.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "keysift"}):
        figure.savefig(path, metadata={"Date": None})
