"""Explanations as HTML: one rendering for notebooks and for whole pages."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

import jinja2

if TYPE_CHECKING:
    from keysift.explain.explanation import Explanation, Span

_UNWRITABLE = re.compile("[\x00\ud800-\udfff]")


class Piece(NamedTuple):
    text: str
    sentence: "Span | None"
    keyword: "Span | None"


def _covering(spans: Sequence["Span"], starts: Sequence[int]) -> Iterator["Span | None"]:
    """For each of the rising `starts`, the span that it lies in."""
    waiting = sorted(spans, key=lambda span: -span.start)
    for start in starts:
        while waiting and waiting[-1].end <= start:
            waiting.pop()
        yield waiting[-1] if waiting and waiting[-1].start <= start else None


def _passages(explanation: "Explanation") -> list[tuple["Span | None", list[Piece]]]:
    """The text, cut at the edges of its spans and grouped by key sentence."""
    text, sentences, keywords = explanation.text, explanation.sentences, explanation.keywords
    edges = sorted(
        {0, len(text), *(edge for span in (*sentences, *keywords) for edge in (span.start, span.end))}
    )
    texts = (text[start:end] for start, end in pairwise(edges))
    pieces = map(Piece, texts, _covering(sentences, edges), _covering(keywords, edges))
    return [(sentence, list(inside)) for sentence, inside in groupby(pieces, lambda piece: piece.sentence)]


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("keysift.views")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template("explanations.html", globals={"passages": _passages})


def render(explanations: Sequence["Explanation"], total: int, whole_page: bool) -> str:
    """`total` is how many there are, of which these are the first."""
    page = _template().render(explanations=explanations, total=total, whole_page=whole_page)
    return _UNWRITABLE.sub("\ufffd", page)
