"""Print a model's scores, and what changed from an older model."""

from typing import Any

from keysift.apps.cli.terminal.console import add_row, console, one_line, print_table, table
from keysift.core.phrasing import counted, listed, percent, quoted, shortened
from keysift.files.html.highlight import named
from keysift.model.chance import is_guessing
from keysift.model.report import Report
from keysift.workflows.evaluate.changes import Changes, verdict

MOST_LABELS = 100
_MOST_OVERLOOKED = 3
_READING_RECALLS = (0.5, 0.8, 0.9, 0.95, 1.0)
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
    _print_rankings(report)
    if report.confusions:
        rows = table("actual", "predicted", "rows", numbers=("rows",))
        for mistake in report.confusions[:_MOST_CONFUSIONS]:
            add_row(rows, mistake.actual, mistake.predicted, f"{mistake.count:,}")
        print_table(rows, "\nCommonest mistakes")


def _print_rankings(report: Report) -> None:
    if not report.rankings:
        return
    columns = ("AUC", "avg. precision", *(f"{recall:.0%}" for recall in _READING_RECALLS))
    rows = table("label", *columns, numbers=columns)
    for label in commonest({label: report.per_label[label].support for label in report.rankings}):
        ranking = report.rankings[label]
        to_read = (percent(ranking.to_find(recall)) for recall in _READING_RECALLS)
        add_row(rows, label, f"{ranking.auc:.3f}", f"{ranking.average_precision:.3f}", *to_read)
    print_table(rows, "\nRanking")
    console().print("Column 80% has the share of all texts to read, likeliest first, to find 80% of a label.")


def _print_overlooked(report: Report) -> None:
    """What matters where one label has nearly all the rows."""
    out, baseline = console(), percent(report.baseline_accuracy)
    out.print(f"Accuracy says little here: always guessing the commonest label gets {baseline}.")
    for label in report.overlooked[:_MOST_OVERLOOKED]:
        score = report.per_label[label]
        found = f"finds {round(score.recall * score.support):,} of {counted(score.support, 'text')}"
        shares = f"recall {percent(score.recall)}, precision {percent(score.precision)}"
        out.print(f"For {one_line(quoted(label))} the model {found}: {shares}.")
        if (hidden := report.wrong_and_sure.get(label)) is not None and score.recall < 1:
            out.print(f"  If you also read the unsure texts, you see {percent(1 - hidden)} of them.")
        if ranking := report.rankings.get(label):
            to_read = f"read the likeliest {percent(ranking.to_find(0.95))} of all texts"
            out.print(f"  To find 95% of them, {to_read} (AUC {ranking.auc:.3f}).")
    out.print()


def print_scores(title: str, report: Report, multilabel: bool, all_rows: int = 0) -> None:
    if report.overlooked:
        _print_overlooked(report)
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
    if is_guessing(report):
        console().print("On these rows the model is not clearly better than guessing.")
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
