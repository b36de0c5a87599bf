"""The rows that are worth labelling, on a terminal."""

from collections.abc import Iterable

from keysift.analysis.suggest import Suggestion
from keysift.views.terminal import console, one_line, percent, print_table, shortened, table


def print_suggestions(suggestions: Iterable[Suggestion]) -> None:
    rows = table("row", "guess", "confidence", "key sentence", numbers=("row", "confidence"))
    for one in suggestions:
        guess = ", ".join(map(str, one.guess)) if isinstance(one.guess, list) else one.guess
        cells = (one.row + 1, guess, percent(one.confidence), shortened(one.evidence or one.text))
        rows.add_row(*map(one_line, cells))
    print_table(console(), rows)
