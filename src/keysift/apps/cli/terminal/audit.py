"""Print an audit."""

from keysift.apps.cli.terminal.console import add_row, console, print_table, table
from keysift.core.phrasing import counted, percent, shortened
from keysift.files.html.highlight import named
from keysift.workflows.audit.suspects import Audit

_MOST_ROWS = 15


def print_audit(audit: Audit) -> None:
    out, doubted = console(), sum(one.suggested != one.label for one in audit.suspects)
    look = "looks as if it" if doubted == 1 else "look as if they"
    out.print(f"Of {counted(audit.rows, 'row')}, {doubted:,} {look} had another label.")
    if audit.suspects:
        rows = table("row", "label", "suggested", "doubt", "evidence", numbers=("row", "doubt"))
        for one in audit.suspects[:_MOST_ROWS]:
            evidence = shortened(one.evidence or one.text)
            add_row(rows, one.row + 1, named(one.label), named(one.suggested), percent(one.doubt), evidence)
        print_table(rows, "\nThe most doubtful")
    if audit.confused_pairs:
        rows = table("label", "and", "rows mixed up", "overlap", numbers=("rows mixed up", "overlap"))
        for pair in audit.confused_pairs[:_MOST_ROWS]:
            add_row(rows, *pair.labels, f"{pair.rows:,}", f"{pair.overlap:.2f}")
        print_table(rows, "\nConfused so often that they may be one label (--label-map merges them)")
    if audit.conflicting_copies:
        copies, texts = sum(map(len, audit.conflicting_copies)), len(audit.conflicting_copies)
        out.print(
            f"\n{copies:,} rows are copies or near-copies with different labels, of {counted(texts, 'text')}."
        )
