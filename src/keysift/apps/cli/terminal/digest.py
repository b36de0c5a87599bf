"""Print a digest."""

from functools import partial

from keysift.apps.cli.terminal.console import console, one_line, print_indented
from keysift.core.phrasing import counted, percent
from keysift.workflows.digest.digest_page import quote_pieces, some_groups
from keysift.workflows.digest.results import Digest
from keysift.workflows.digest.summary import change_phrase, coverage, origin, summary_lines

GROUPS_ON_A_TERMINAL, MONTHS_ON_A_TERMINAL = 5, 12


def print_digest(digest: Digest, date_column: str) -> None:
    out = console()
    line = partial(print_indented, out)

    for sentence in summary_lines(digest):
        line(0, one_line(sentence))
    if not digest.texts_predicted:  # or the summary has said so
        line(0, (origin(digest), "dim"))
    if digest.periods:
        line(0, (f"Trends are by {digest.period}, from the column {one_line(date_column)}.", "dim"))
    for label in digest.labels:
        line(0, "\n", (one_line(label.label), "bold underline"), f": {coverage(label)}")
        for theme in label.themes:
            rates = f"{counted(theme.texts, 'text')}, {percent(theme.rate)}"
            if theme.rate_elsewhere is not None:
                rates += f", against {percent(theme.rate_elsewhere)} elsewhere"
            out.print()
            line(2, (one_line(theme.name), "bold"), f": {rates}")
            line(4, (one_line(", ".join(f"{word} {count:,}" for word, count in theme.words.items())), "dim"))
            if theme.change:
                line(4, f"It {change_phrase(digest, theme.change)}.")
            shown, rest = some_groups(digest, theme, GROUPS_ON_A_TERMINAL, MONTHS_ON_A_TERMINAL)
            if shown:
                groups = [f"{group.group}: {group.texts:,} of {group.of:,}" for group in shown]
                line(4, one_line("; ".join(filter(None, [*groups, rest]))))
            for quote in theme.quotes:
                pieces = quote_pieces(quote)
                parts = [(one_line(piece), "underline" if is_word else "") for piece, is_word in pieces]
                line(4, (f"row {quote.row + 1}  ", "dim"), *parts)
