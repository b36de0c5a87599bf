"""Markdown tables, and the forms of the figures in them."""

from collections.abc import Iterable

Row = dict[str, object]


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.0f}×"


def print_table(caption: str, rows: Iterable[Row]) -> None:
    """The first row's keys are the headings. A table with no rows is left out."""
    for number, row in enumerate(rows):
        if number == 0:
            headings = list(row)
            print(f"\n{caption}\n\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
        print(f"| {' | '.join(str(row.get(heading, '')) for heading in headings)} |", flush=True)
