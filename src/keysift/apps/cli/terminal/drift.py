"""Print a check for drift."""

from keysift.apps.cli.terminal.console import add_row, console, one_line, print_table, table
from keysift.core.phrasing import counted, percent
from keysift.workflows.drift import Drift

_MOST_ROWS = 15
_SIGNALS = {"label_mix": "change in label mix", "unknown_words": "unknown words", "unsure": "unsure texts"}


def print_drift(drift: Drift) -> None:
    out = console()
    out.print(f"{'Drift' if drift.drifted else 'No drift'} in {counted(drift.rows, 'text')}.\n", style="bold")
    numbers = ("in training", "now", "allowed rise")
    rows = table("", *numbers, "", numbers=numbers)
    for name, title in _SIGNALS.items():
        signal = getattr(drift, name)
        trained = "unknown" if signal.trained is None else percent(signal.trained)
        if name == "label_mix":  # it is a change since training
            trained = ""
        add_row(
            rows,
            title,
            trained,
            percent(signal.new),
            percent(signal.limit),
            "DRIFT" if signal.drifted else "",
        )
    print_table(rows)
    rows = table("label", *numbers[:2], numbers=numbers)
    moved = sorted(drift.labels.items(), key=lambda item: -abs(item[1].new - item[1].trained))
    for label, shares in moved[:_MOST_ROWS]:
        rows.add_row(one_line(label), percent(shares.trained), percent(shares.new))
    print_table(rows, "\nThe labels that moved most" if len(moved) > _MOST_ROWS else "\nPredicted labels")
    if drift.new_words:
        out.print("\nThe commonest new words, with their counts of texts", style="bold")
        out.print(one_line(", ".join(f"{word} ({count:,})" for word, count in drift.new_words)))
