"""Plots that stand in a page of results."""

from pathlib import Path
from typing import Any


def new_figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def print_figure(figure: Any, folder: Path | None, name: str, description: str) -> None:
    """Save it beside the page, and print the link to it. A page that is only printed gets no plot."""
    from matplotlib import rc_context

    if folder is None:
        return
    for axes in figure.axes:
        axes.grid(color="#e8e8e8")
    folder.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "keysift"}):  # the same figures, the same file
        figure.savefig(folder / name, metadata={"Date": None})
    print(f"\n![{description}]({name})")
