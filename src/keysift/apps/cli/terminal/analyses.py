"""Print a digest, an audit, a drift check or a comparison."""

from itertools import chain, pairwise

from rich.filesize import decimal

from keysift.apps.cli.terminal.console import console, one_line, print_table, table
from keysift.core.phrasing import counted, percent, shortened
from keysift.files.html.highlight import named
from keysift.files.html.page import render_page
from keysift.workflows.audit.suspects import Audit
from keysift.workflows.compare.comparison import BASELINE, Comparison, ComparisonRow
from keysift.workflows.digest.results import Digest, GroupCount, LabelDigest, Quote, Theme
from keysift.workflows.drift import Drift

GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE, GROUPS_ON_A_TERMINAL, MONTHS_ON_A_TERMINAL = 15, 36, 5, 12


def _origin(digest: Digest) -> str:
    texts, predicted = counted(digest.texts, "text"), digest.texts_predicted
    if predicted in (0, digest.texts):
        return f"{texts}, by their {'predicted' if predicted else 'given'} labels."
    return f"{texts}: {digest.texts - predicted:,} by their given labels, {predicted:,} by predicted ones."


def _coverage(label: LabelDigest) -> str:
    share = percent(label.texts_with_a_theme / label.texts)
    rest = f"{share} have one of these themes" if label.themes else "no theme stands out"
    return f"{counted(label.texts, 'text')}; {rest}"


def _pieces(quote: Quote) -> list[tuple[str, bool]]:
    """The sentence in parts, each with whether it is one of the theme's words."""
    edges = pairwise([0, *chain.from_iterable(quote.matches), len(quote.text)])
    return [(quote.text[start:end], bool(at % 2)) for at, (start, end) in enumerate(edges)]


def _some_groups(digest: Digest, theme: Theme, groups: int, months: int) -> tuple[list[GroupCount], str]:
    """The largest groups or the latest months, and a word on the others."""
    shown = theme.by[-months:] if digest.by_month else theme.by[:groups]
    rest = len(theme.by) - len(shown)
    return shown, f"and {counted(rest, 'earlier month' if digest.by_month else 'other')}" * bool(rest)


def digest_page(digest: Digest, source: str = "", by: str | None = None) -> str:
    """One self-contained page. `source` and `by` name the data and the column that it is broken down by."""
    return render_page(
        "digest.html",
        digest=digest,
        source=source,
        by=by or "group",
        origin=_origin(digest),
        coverage=_coverage,
        pieces=_pieces,
        some_groups=lambda theme: _some_groups(digest, theme, GROUPS_ON_A_PAGE, MONTHS_ON_A_PAGE),
    )


def print_digest(digest: Digest) -> None:
    from rich.padding import Padding
    from rich.text import Text

    out = console()

    def line(indent: int, *parts: str | tuple[str, str]) -> None:
        text = Text.assemble(*parts)
        out.print(Padding.indent(text, indent) if out.is_terminal else Text(" " * indent) + text)

    line(0, _origin(digest))
    for label in digest.labels:
        line(0, "\n", (one_line(label.label), "bold underline"), f": {_coverage(label)}")
        for theme in label.themes:
            elsewhere = (
                "" if theme.rate_elsewhere is None else f", against {percent(theme.rate_elsewhere)} elsewhere"
            )
            out.print()
            line(
                2,
                (one_line(theme.name), "bold"),
                f": {counted(theme.texts, 'text')}, {percent(theme.rate)}{elsewhere}",
            )
            line(4, (one_line(", ".join(f"{word} {count:,}" for word, count in theme.words.items())), "dim"))
            shown, rest = _some_groups(digest, theme, GROUPS_ON_A_TERMINAL, MONTHS_ON_A_TERMINAL)
            if shown:
                groups = [f"{group.group}: {group.texts:,} of {group.of:,}" for group in shown]
                line(4, one_line("; ".join(filter(None, [*groups, rest]))))
            for quote in theme.quotes:
                parts = [(one_line(part), "underline" * is_word) for part, is_word in _pieces(quote)]
                line(4, (f"row {quote.row + 1}  ", "dim"), *parts)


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
    print_table(out, rows)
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
        *[percent(figures["micro_f1"])] * multilabel,
        _duration(figures["train_seconds"]),
        f"{float(f'{speed:.3g}'):,.10g}",  # a timing has no more than three good digits
        decimal(figures["file_bytes"]),
    ]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
