"""An audit of labels, and a check for drift, on a terminal."""

from keysift.analysis.drift import Drift
from keysift.analysis.suspects import Audit
from keysift.files.phrasing import counted
from keysift.views.html import named
from keysift.views.terminal import console, one_line, percent, print_table, shortened, table

_MOST_ROWS = 15
_SIGNALS = {"label_mix": "change in label mix", "unknown_words": "unknown words", "unsure": "unsure texts"}


def print_audit(audit: Audit) -> None:
    out, doubted = console(), sum(one.suggested != one.label for one in audit.suspects)
    out.print(f"Of {counted(audit.rows, 'row')}, {doubted:,} look as if they had another label.")
    if audit.suspects:
        rows = table("row", "label", "suggested", "doubt", "evidence", numbers=("row", "doubt"))
        for one in audit.suspects[:_MOST_ROWS]:
            evidence = one_line(shortened(one.evidence or one.text))
            rows.add_row(
                str(one.row + 1),
                one_line(named(one.label)),
                one_line(named(one.suggested)),
                percent(one.doubt),
                evidence,
            )
        out.print("\nThe most doubtful", style="bold")
        print_table(out, rows)
    if audit.confused_pairs:
        rows = table("label", "and", "rows mixed up", "overlap", numbers=("rows mixed up", "overlap"))
        for pair in audit.confused_pairs[:_MOST_ROWS]:
            rows.add_row(*map(one_line, pair.labels), f"{pair.rows:,}", f"{pair.overlap:.2f}")
        out.print("\nConfused so often that they may be one label (--label-map merges them)", style="bold")
        print_table(out, rows)
    if audit.conflicting_copies:
        copies, texts = sum(map(len, audit.conflicting_copies)), len(audit.conflicting_copies)
        out.print(
            f"\n{copies:,} rows are copies or near-copies with different labels, of {counted(texts, 'text')}."
        )


def print_drift(drift: Drift) -> None:
    out = console()
    out.print(f"{'Drift' if drift.drifted else 'No drift'} in {counted(drift.rows, 'text')}.\n", style="bold")
    numbers = ("in training", "now", "allowed rise")
    rows = table("", *numbers, "", numbers=numbers)
    for name, title in _SIGNALS.items():
        signal = getattr(drift, name)
        trained = (
            "" if name == "label_mix" else "unknown" if signal.trained is None else percent(signal.trained)
        )
        rows.add_row(title, trained, percent(signal.new), percent(signal.limit), "DRIFT" * signal.drifted)
    print_table(out, rows)
    rows = table("label", *numbers[:2], numbers=numbers)
    moved = sorted(drift.labels.items(), key=lambda item: -abs(item[1].new - item[1].trained))
    for label, shares in moved[:_MOST_ROWS]:
        rows.add_row(one_line(label), percent(shares.trained), percent(shares.new))
    out.print(
        "\nThe labels that moved most" if len(moved) > _MOST_ROWS else "\nPredicted labels", style="bold"
    )
    print_table(out, rows)
    if drift.new_words:
        out.print("\nThe commonest new words, with their counts of texts", style="bold")
        out.print(one_line(", ".join(f"{word} ({count:,})" for word, count in drift.new_words)))
