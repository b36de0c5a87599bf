"""One result as highlighted HTML, for every page and for notebooks. Its style is assets/evidence.css."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from markupsafe import Markup

from keysift.core.phrasing import unsure_note
from keysift.files.html.page import BREAK_TAG, macro, writable

Result = Mapping[str, Any]  # `text`, and the columns that `predict` writes to JSONL
Span = Mapping[str, Any]

LONGEST_TEXT = 20_000  # characters; of a longer text only the passages around the evidence are shown
_MOST_PASSAGES, _LONGEST_PASSAGE, _CONTEXT = 10, 1_000, 200  # passages of each kind of span
_PADDING = "\uffff"  # Unicode keeps it for such inner uses


class Piece(NamedTuple):
    text: str
    sentence: Span | None = None
    keyword: Span | None = None
    is_read: bool = False  # by the encoder of embed or deep
    left_out: int = 0  # characters, in place of a text


class HighlightedPassage(NamedTuple):
    sentence: Span | None
    is_read: bool
    pieces: list[Piece]


class Side(NamedTuple):
    """A text as one label sees it."""

    label: Any  # None if a multi-label model gave none
    confidence: float | None
    passages: list[HighlightedPassage]
    notice: str | None  # that nothing stands out


def _padded_line_breaks(text: str) -> str:
    """With a line break for each `<br />`, padded to the tag's length so that every offset stays right."""
    return BREAK_TAG.sub(lambda tag: "\n".ljust(len(tag[0]), _PADDING), text)


def _covering(spans: Sequence[Span], starts: Sequence[int]) -> Iterator[Span | None]:
    """For each of the rising `starts`, the span that it lies in."""
    waiting = sorted((span for span in spans if span["weight"]), key=lambda span: -span["start"])
    for start in starts:
        while waiting and waiting[-1]["end"] <= start:
            waiting.pop()
        yield waiting[-1] if waiting and waiting[-1]["start"] <= start else None


def _gaps(length: int, *kinds: Sequence[Span]) -> list[tuple[int, int]]:
    """The ranges to leave out of a long text."""
    if length <= LONGEST_TEXT:
        return []
    kept = [
        (span["start"] - _CONTEXT, min(span["end"], span["start"] + _LONGEST_PASSAGE) + _CONTEXT)
        for spans in kinds
        for span in sorted(spans, key=lambda span: -abs(span["weight"]))[:_MOST_PASSAGES]
    ]
    gaps, reached = [], _LONGEST_PASSAGE
    for start, end in [*sorted(kept), (length, length)]:
        if start > reached:
            gaps.append((reached, start))
        reached = max(reached, end)
    return gaps


def _passages(
    text: str, sentences: Sequence[Span], keywords: Sequence[Span], read: Sequence[Span]
) -> list[HighlightedPassage]:
    """The text, cut at the edges of its spans and grouped by key sentence."""
    kinds = sentences, keywords, [{**span, "weight": 1} for span in read]  # marked whatever they weigh
    gaps = _gaps(len(text), *kinds)
    cuts = {0, len(text), *(span[edge] for spans in kinds for span in spans for edge in ("start", "end"))}
    for gap in gaps:
        cuts = {cut for cut in cuts if not gap[0] < cut < gap[1]}.union(gap)
    edges, text = sorted(cuts), _padded_line_breaks(text)
    pieces = (
        Piece("", left_out=end - start)
        if (start, end) in gaps
        else Piece(text[start:end].replace(_PADDING, ""), sentence, keyword, bool(read_span))
        for (start, end), sentence, keyword, read_span in zip(
            pairwise(edges), *(_covering(spans, edges) for spans in kinds), strict=False
        )
    )
    runs = groupby(pieces, lambda piece: (piece.sentence, piece.is_read))
    return [HighlightedPassage(sentence, is_read, list(inside)) for (sentence, is_read), inside in runs]


def labels_of(predicted: Any) -> list[Any]:
    return predicted if isinstance(predicted, list) else [predicted]


def named(predicted: Any) -> str:
    return ", ".join(map(str, labels_of(predicted))) or "no label"


def render_result(result: Result) -> Markup:
    """The labels, and the text with its evidence marked; a span of negative weight is against the label."""
    labels = labels_of(result["predicted"])
    confidences = result.get("confidences") or [result["confidence"] if labels else None]
    sides, read = [], result.get("read_sentences", [])
    for place, label in enumerate(labels or [None]):
        sentences, keywords = (
            [span for span in result[name] if span.get("label", label) == label]
            for name in ("key_sentences", "keywords")
        )
        confidence = confidences[place] if place < len(confidences) else None
        notice = result["notices"][place] if "notices" in result else None
        passages = _passages(result["text"] or "", sentences, keywords, read)
        sides.append(Side(label, confidence, passages, notice))
    rival = None if result.get("rival") is None else (result["rival"], result["rival_probability"])
    others = [
        entry for entry in result.get("top") or [] if entry["label"] not in [*labels, result.get("rival")]
    ]
    unsure = result["unsure"] and unsure_note(result.get("unsure_reason"))
    html = macro("evidence.html", "result")(
        sides, unsure, others, result.get("tier"), rival, result.get("nearest")
    )
    return Markup(writable(html))
