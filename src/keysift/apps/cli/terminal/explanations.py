"""Print texts with their evidence highlighted."""

from collections.abc import Sequence
from itertools import pairwise

from rich.console import Console
from rich.text import Text

from keysift.apps.cli.terminal.console import console, one_line, print_table, printable, table
from keysift.core.phrasing import percent, shortened, unsure_note, unsure_sentence
from keysift.model.explain.explanation import Explanation, Span

_MEANING_OF_WEIGHTS = {
    "attention": "The weights are attention: shares from 0 to 1 of where the model looked.",
    "occlusion": "The weights say how far the score falls when the sentence or word is dropped.",
    "blend": "What the encoder read is in italics. Its score is shared out among those sentences; "
    "word weights are sift's part alone, and do not add up to the score.",
}
_READ_WIDTH = 70  # enough to find a sentence in the text above


def print_explanations(explanations: Sequence[Explanation]) -> None:
    out = console()
    for index, explanation in enumerate(explanations):
        each_label = list(explanation.by_label.values()) or [explanation]
        for position, one in enumerate(each_label):
            if index or position:
                out.print()
            if not explanation.by_label:
                out.print("No label applies. The nearest is:")
            _print_one(out, one)
        if explanation.top:
            ranking = ", ".join(f"{one_line(label)} {percent(share)}" for label, share in explanation.top)
            out.print(f"  Likeliest labels: {ranking}")
        if explanation.tier:
            _print_tier(out, explanation)
    for kind in {explanation.kind for explanation in explanations} & _MEANING_OF_WEIGHTS.keys():
        out.print(f"\n{_MEANING_OF_WEIGHTS[kind]}", style="dim")


def _print_tier(out: Console, explanation: Explanation) -> None:
    """The sentences are listed too, since a pipe and some terminals show no italics."""
    by = "sift and the encoder, which read:" if explanation.read_sentences else "sift alone."
    out.print(f"  Decided by {by}", style="dim")
    for span in explanation.read_sentences:
        out.print(f"    {shortened(one_line(span.text), _READ_WIDTH)}", style="dim italic")


def _rival(explanation: Explanation) -> str:
    if explanation.rival_probability is None:
        return ""
    return f"  rather than {one_line(explanation.rival)}  {percent(explanation.rival_probability)}"


def _print_one(out: Console, explanation: Explanation) -> None:
    out.print(
        Text.assemble(
            (one_line(explanation.label), "bold"),
            f"  {percent(explanation.confidence)}",
            _rival(explanation),
            (f"  {unsure_note(explanation.unsure_reason)}" if explanation.unsure else "", "yellow"),
        )
    )
    out.print(_highlighted(explanation), soft_wrap=not out.is_terminal)
    rows = table("", "", "")
    rows.columns[1].justify = "right"
    sign = "" if explanation.kind == "attention" else "+"
    for heading, spans in (("  Key sentences", explanation.sentences), ("  Keywords", explanation.keywords)):
        for index, span in enumerate(spans):
            weight = Text(f"{span.weight:{sign}.2f}", "green" if span.weight >= 0 else "red")
            rows.add_row(Text("" if index else heading, "dim"), weight, one_line(span.text))
    if rows.row_count:
        print_table(rows)
    if explanation.rival is not None:
        label, rival = one_line(explanation.label), one_line(explanation.rival)
        out.print(
            f"  + is for {label}, and - for {rival}. The total starts at {explanation.base:+.2f} for any "
            f"text, and ends at {explanation.score:+.2f} for this one.",
            style="dim",
        )
    if why_unsure := unsure_sentence(explanation.unsure_reason):
        out.print(f"  {why_unsure}", style="dim")
    if explanation.notice:
        out.print(f"  {one_line(explanation.notice)}", style="dim")


def _highlighted(explanation: Explanation) -> Text:
    """Key sentences bold, keywords underlined: green for the label, red against it. Read ones italic."""
    marks: list[tuple[Span, str]] = [(span, "bold") for span in explanation.sentences if span.weight > 0]
    marks += [(span, f"underline {'green' if span.weight >= 0 else 'red'}") for span in explanation.keywords]
    marks += [(span, "italic") for span in explanation.read_sentences]
    source = explanation.text
    # Cleaning moves offsets, so it is done between the marks' edges.
    edges = sorted({0, len(source), *(edge for span, _ in marks for edge in (span.start, span.end))})
    text, moved = Text(), {0: 0}
    for start, end in pairwise(edges):
        text.append(printable(source[start:end]))
        moved[end] = len(text)
    for span, style in marks:
        text.stylize(style, moved[span.start], moved[span.end])
    return text
