"""An explanation on a terminal: the text with its evidence marked, then the evidence with its weights."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from keysift.views.terminal import console, one_line, percent, print_table, printable, table

if TYPE_CHECKING:
    from keysift.explain.explanation import Explanation, Span

_MEANING_OF_WEIGHTS = {
    "attention": "The weights are attention: shares from 0 to 1 of where the model looked.",
    "occlusion": "The weights say how far the score falls when the sentence or word is dropped.",
}


def print_explanations(explanations: Sequence["Explanation"]) -> None:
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
    if explanations and (meaning := _MEANING_OF_WEIGHTS.get(explanations[0].kind)):
        out.print(f"\n{meaning}", style="dim")


def _print_one(out: Console, explanation: "Explanation") -> None:
    out.print(
        Text.assemble(
            (one_line(explanation.label), "bold"),
            f"  {percent(explanation.confidence)}",
            ("  unsure" if explanation.unsure else "", "yellow"),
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
        print_table(out, rows)
    else:
        out.print("  Nothing in this text speaks for the label.", style="dim")


def _highlighted(explanation: "Explanation") -> Text:
    """Key sentences bold, keywords underlined: green for the label, red against it."""
    marks: list[tuple[Span, str]] = [(span, "bold") for span in explanation.sentences if span.weight > 0]
    marks += [(span, f"underline {'green' if span.weight >= 0 else 'red'}") for span in explanation.keywords]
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
