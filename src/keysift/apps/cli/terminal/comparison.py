"""Print a comparison of methods."""

from rich.filesize import decimal

from keysift.apps.cli.terminal.console import console, one_line, print_table, table
from keysift.core.phrasing import counted, percent
from keysift.workflows.compare.comparison import BASELINE, Comparison, ComparisonRow

_SCORED_ON = {
    "test": "the test data ({rows})",
    "random": "{rows} held out, near-copies together",
    "groups": "{rows} held out, each group whole",
    "time": "the latest {rows}",
}


def print_comparison(comparison: Comparison) -> None:
    out = console()
    scored_on = _SCORED_ON[comparison.split].format(rows=counted(comparison.test_rows, "row"))
    out.print(f"Trained on {counted(comparison.train_rows, 'row')}; scored on {scored_on}.\n")
    accuracy = "exact match" if comparison.multilabel else "accuracy"
    f1 = ("macro-F1", "micro-F1") if comparison.multilabel else ("macro-F1",)
    columns = (accuracy, "95% interval", *f1, "training", "texts/s", "file")
    rows = table("method", *columns, numbers=columns)
    for row in comparison.rows:
        rows.add_row(row.method, *_cells(row, comparison.multilabel))
    print_table(rows)
    out.print()
    if features := comparison[BASELINE].settings.get("features"):
        out.print(f"{BASELINE} is the baseline: TF-IDF of {features}, with a linear SVM.")
    for row in comparison.rows:
        if row.error is not None:
            out.print(one_line(f"{row.method} failed: {row.error}"))


def summary(row: ComparisonRow) -> str:
    """A line for while the other methods are still to come."""
    if row.accuracy is None or row.train_seconds is None:
        return f"{row.method} failed: {row.error}"
    return f"{row.method}: {percent(row.accuracy)} right, after {_duration(row.train_seconds)} of training."


def _cells(row: ComparisonRow, multilabel: bool) -> list[str]:
    if row.error is not None:
        return ["failed"]
    figures = row.to_dict()
    low, high = figures["accuracy_interval"]
    speed = figures["texts_per_second"]
    return [
        percent(figures["accuracy"]),
        f"{100 * low:.1f} to {100 * high:.1f}",
        percent(figures["macro_f1"]),
        *([percent(figures["micro_f1"])] if multilabel else []),
        _duration(figures["train_seconds"]),
        f"{float(f'{speed:.3g}'):,.10g}",  # a timing has no more than three good digits
        decimal(figures["file_bytes"]),
    ]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
