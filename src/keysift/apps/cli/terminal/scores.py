"""Print a model's scores, and what changed from an older model."""

from typing import Any

from keysift.apps.cli.terminal.console import add_row, console, one_line, print_table, table
from keysift.core.phrasing import counted, listed, percent, shortened
from keysift.files.html.highlight import named
from keysift.model.report import Report
from keysift.workflows.evaluate.changes import Changes, verdict

MOST_LABELS = 100
_MOST_CONFUSIONS = 10
_MOST_OF_AN_OUTCOME = 10


def print_report(report: Report, multilabel: bool) -> None:
    print_scores("Score", report, multilabel)
    columns = ("precision", "recall", "F1", "support")
    rows = table("label", *columns, numbers=columns)
    for label in commonest({label: score.support for label, score in report.per_label.items()}):
        score = report.per_label[label]
        add_row(rows, label, *map(percent, (score.precision, score.recall, score.f1)), f"{score.support:,}")
    print_table(rows, "")
    print_rest(len(report.per_label))
    if report.confusions:
        rows = table("actual", "predicted", "rows", numbers=("rows",))
        for mistake in report.confusions[:_MOST_CONFUSIONS]:
            add_row(rows, mistake.actual, mistake.predicted, f"{mistake.count:,}")
        print_table(rows, "\nCommonest mistakes")


def print_scores(title: str, report: Report, multilabel: bool, all_rows: int = 0) -> None:
    low, high = report.accuracy_interval
    rows = table("", "", "")
    rows.add_row(
        "  exact match" if multilabel else "  accuracy",
        percent(report.accuracy),
        f"likely {percent(low)} to {percent(high)}; "
        f"always guessing the commonest label gets {percent(report.baseline_accuracy)}",
    )
    if multilabel:
        rows.add_row("  micro-F1", percent(report.micro_f1), "")
    rows.add_row("  macro-F1", percent(report.macro_f1), "every label counts alike")
    sure = ""
    if report.sure_accuracy is not None:
        sure = f"of the other texts, {percent(report.sure_accuracy)} are right"
    rows.add_row("  unsure", percent(report.unsure_share), sure)
    rows.add_row(
        "  calibration error", percent(report.calibration_error), "the gap between confidence and accuracy"
    )
    rows.columns[1].justify = "right"
    size = f"{report.rows:,} of {all_rows:,} rows" if report.rows < all_rows else counted(report.rows, "row")
    print_table(rows, f"{title} ({size})")
    if report.unknown_labels:
        unknown = one_line(listed(report.unknown_labels))
        console().print(f"The model does not know {unknown}; those rows count as wrong.")


def commonest(counts: dict[Any, int]) -> list[Any]:
    """As many labels as fit a screen or two, in their own order."""
    kept = set(sorted(counts, key=counts.__getitem__, reverse=True)[:MOST_LABELS])
    return [label for label in counts if label in kept]


def print_rest(labels: int) -> None:
    if labels > MOST_LABELS:
        console().print(f"... and {counted(labels - MOST_LABELS, 'rarer label')}; --json has them all.")


def print_changes(changes: Changes, report: Report, multilabel: bool) -> None:
    out, scores = console(), table("", "old", "new", numbers=("old", "new"))
    accuracy = "  exact match" if multilabel else "  accuracy"
    scores.add_row(accuracy, percent(changes.old_accuracy), percent(report.accuracy))
    scores.add_row("  macro-F1", percent(changes.old_macro_f1), percent(report.macro_f1))
    print_table(scores, "\nAgainst the old model")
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
            add_row(rows, *cells)
    print_table(rows)
    if rest := len(changes.changed) - rows.row_count:
        out.print(f"... and {rest:,} more; --json has them all, and -o shows their evidence.")
