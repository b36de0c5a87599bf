"""Print predicted and suggested rows as tables."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from keysift.apps.cli.terminal.console import add_row, one_line, print_table, table
from keysift.core.phrasing import percent, shortened, unsure_note
from keysift.files.annotate import labelled_where_text
from keysift.files.html.highlight import labels_of
from keysift.workflows.labelling.suggestions import Suggestion

MOST_ROWS = 100  # more would scroll out of sight


def print_rows(
    batches: Iterable[pl.Series],
    labeller: Callable[[pl.Series], pl.DataFrame],
    endless: bool,
    label: object = None,
) -> bool:
    """Print the first rows, or each as it comes if `endless`, and tell whether that was all of them."""
    shown = 0
    for texts in batches:
        some = texts if endless else texts.head(MOST_ROWS - shown)
        if len(some):
            rows = table(
                "row", "predicted", "confidence", "key sentence", "keywords", numbers=("row", "confidence")
            )
            # Widths that do not depend on the cells keep one batch in line with the next.
            rows.expand, rows.show_header = True, not shown
            rows.columns[0].width, rows.columns[2].width = 4, 14
            rows.columns[1].ratio, rows.columns[3].ratio, rows.columns[4].ratio = 2, 5, 3
            labelled = labelled_where_text(labeller, some)
            if "tier" in labelled.columns:
                rows.add_column("tier", width=7)
            if label is not None:
                rows.columns[3].header = f"key sentence for {one_line(shortened(str(label), 30))}"
                rows.add_column("probability", width=11, justify="right")
            if "rival" in labelled.columns:
                rows.columns[3].header = "deciding sentence"
                rows.add_column("rather than", ratio=2)
            for number, row in enumerate(labelled.iter_rows(named=True), shown + 1):
                add_row(rows, number, *_cells(row))
            print_table(rows)
            shown += len(some)
        if len(some) < len(texts):
            return False
    return True


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    if row["predicted"] is None:
        return "", "", "(no text)"
    labels = labels_of(row["predicted"])
    others = [
        f"{entry['label']} ({percent(entry['probability'])})"
        for entry in row.get("top", [])
        if entry["label"] not in labels
    ]
    asked = "deciding" if "rival" in row else "evidence"
    sentence = next((span["text"] for span in row.get(f"{asked}_sentences", row["key_sentences"])), "")
    return (
        ", ".join(map(str, labels)) + (f"; or {', '.join(others)}" if others else ""),
        percent(row["confidence"]) + (f" {unsure_note(row['unsure_reason'])}" if row["unsure"] else ""),
        shortened(sentence),
        ", ".join(span["text"] for span in row.get(f"{asked}_keywords", row["keywords"])),
        *([row["tier"]] if "tier" in row else []),
        *([percent(row["probability"])] if "probability" in row else []),
        *([f"{row['rival']} ({percent(row['rival_probability'])})"] if "rival" in row else []),
    )


def print_suggestions(suggestions: Iterable[Suggestion]) -> None:
    rows = table("row", "guess", "confidence", "key sentence", numbers=("row", "confidence"))
    for one in suggestions:
        guess = ", ".join(map(str, labels_of(one.guess)))
        add_row(rows, one.row + 1, guess, percent(one.confidence), shortened(one.evidence or one.text))
    print_table(rows)
