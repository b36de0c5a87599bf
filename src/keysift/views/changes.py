"""What changed from an older model, in words and on a terminal."""

from keysift.analysis.changes import Changes
from keysift.files.phrasing import counted
from keysift.metrics import Report
from keysift.views.html import named
from keysift.views.terminal import console, one_line, percent, print_table, shortened, table

_MOST_OF_AN_OUTCOME = 10


def verdict(changes: Changes) -> str:
    if not changes.changed:
        return "The two models give the same predictions."
    chance = "p < 0.001" if changes.p_value < 0.001 else f"p = {changes.p_value:.3f}"
    if not changes.gain:
        return f"The two models are right equally often ({chance})."
    size = f"The {'gain' if changes.gain > 0 else 'loss'} of {100 * abs(changes.gain):.2f} points"
    return f"{size} {'is beyond' if changes.beyond_chance else 'could be'} chance ({chance})."


def print_changes(changes: Changes, report: Report, multilabel: bool) -> None:
    out, scores = console(), table("", "old", "new", numbers=("old", "new"))
    accuracy = "  exact match" if multilabel else "  accuracy"
    scores.add_row(accuracy, percent(changes.old_accuracy), percent(report.accuracy))
    scores.add_row("  macro-F1", percent(changes.old_macro_f1), percent(report.macro_f1))
    out.print("\nAgainst the old model", style="bold")
    print_table(out, scores)
    out.print(verdict(changes))
    if not changes.changed:
        return
    out.print(
        f"{counted(len(changes.changed), 'prediction')} changed: {changes.fixed:,} fixed, "
        f"{changes.broken:,} broken, {changes.still_wrong:,} still wrong.\n"
    )
    rows = table("row", "change", "actual", "old", "new", "text", numbers=("row",))
    for outcome in ("broken", "fixed", "still wrong"):
        for one in [one for one in changes.changed if one.outcome == outcome][:_MOST_OF_AN_OUTCOME]:
            cells = (one.row + 1, outcome, *map(named, (one.actual, one.old, one.new)), shortened(one.text))
            rows.add_row(*map(one_line, cells))
    print_table(out, rows)
    if rest := len(changes.changed) - rows.row_count:
        out.print(f"... and {rest:,} more; --json has them all, and -o shows their evidence.")
