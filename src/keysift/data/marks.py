"""Marked evidence: from the offsets and quotes that people give to the sentences that they mean."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.phrasing import counted, quoted
from keysift.data.labels import as_column
from keysift.data.mark_cells import parse_cell
from keysift.data.text.containers import Texts, is_missing
from keysift.data.text.quotes import QuoteFinder, Span
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.errors import KeysiftError, warn

MARKED, UNMARKED, UNKNOWN = 1, 0, -1  # a sentence is UNKNOWN in a text that has no marks
MOST_NAMED = 5
SLIP = 2  # bytes by which a selection may reach into a neighbouring sentence without marking it

RowMarks = tuple[Span, ...]

# Line breaks, the bar of our own sheets, and the gap between two pairs of quotation marks.
_BETWEEN_QUOTES = re.compile(r"""[\r\n]+| \| |(?<=["”])\s*[,;]?\s+(?=["“])|(?<=["”])[,;](?=["“])""")
_HEADING = re.compile(r"\s*(?:\d+[.)]|[^:]{1,40}:) ")  # a list's number, or the label in our own sheets


class _Mark(NamedTuple):
    span: Span | None
    quote: str | None


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _refuse(value: object, where: str) -> KeysiftError:
    return KeysiftError(
        f"{where}: the evidence {quoted(value)} is neither a quote nor a place. Give quoted strings, "
        "(start, end) pairs of whole numbers, or objects with start and end."
    )


def _span(start: Any, end: Any, where: str) -> Span:
    if not all(_is_number(offset) and float(offset).is_integer() for offset in (start, end)):
        raise _refuse((start, end), where)
    return int(start), int(end)


def _of_fields(fields: Mapping[str, Any], where: str) -> Iterator[_Mark]:
    start, end, quote, weight = map(fields.get, ("start", "end", "text", "weight"))
    quote = quote if isinstance(quote, str) and quote.strip() else None
    if weight is not None and _is_number(weight) and weight < 0:  # `explain` found it against the label
        return
    if quote and is_missing(start) and is_missing(end):
        yield _Mark(None, quote)
    elif "start" in fields and "end" in fields:
        yield _Mark(_span(start, end, where), quote)
    else:
        raise _refuse(fields, where)


def _marks_in(value: Any, where: str) -> Iterator[_Mark]:
    if isinstance(value, str):
        if value.strip():
            yield _Mark(None, value)
    elif isinstance(value, Mapping):
        yield from _of_fields(value, where)
    elif hasattr(value, "start_char"):  # spaCy's span, whose `start` counts tokens
        yield _Mark(_span(value.start_char, value.end_char, where), None)
    elif hasattr(value, "start") and hasattr(value, "end"):
        names = ("start", "end", "text", "weight")
        yield from _of_fields({name: getattr(value, name, None) for name in names}, where)
    elif isinstance(value, Iterable) and not isinstance(value, bytes):
        items = list(value)
        is_tagged = len(items) == 3 and isinstance(items[2], str)  # labelling tools add the label
        if (len(items) == 2 or is_tagged) and _is_number(items[0]):
            yield _Mark(_span(items[0], items[1], where), None)
        else:
            for item in items:
                yield from _marks_in(item, where)
    elif not is_missing(value):
        raise _refuse(value, where)


@dataclass(frozen=True)
class LostQuotes:
    """Those that their texts do not have."""

    count: int = 0
    first: tuple[str, ...] = ()  # each with its row

    def __add__(self, other: "LostQuotes") -> "LostQuotes":
        return LostQuotes(self.count + other.count, (self.first + other.first)[:MOST_NAMED])

    def note(self) -> None:
        if self.count:
            rest = f" and {self.count - MOST_NAMED:,} more" if self.count > MOST_NAMED else ""
            warn(
                f"Left out {counted(self.count, 'quote')} that the row's text does not have: "
                f"{', '.join(self.first)}{rest}. Copy the words as they stand in the text."
            )


class MarkReader:
    """Reads one row's evidence after another, and keeps the quotes that it could not find."""

    def __init__(self) -> None:
        self.lost = LostQuotes()
        self.has_bare_offsets = False  # with no quote to check them by

    def read(self, value: Any, text: str, where: str) -> RowMarks:
        """In code points. `where` names the row in messages."""
        if not text.strip():  # the row is skipped anyway
            return ()
        finder, spans = QuoteFinder(text), set()
        if isinstance(value, str):
            value = parse_cell(value, text)
        for span, quote in _marks_in(value, where):
            if span is not None and (quote is None or (span[0] >= 0 and text[slice(*span)] == quote)):
                if not 0 <= span[0] < span[1] <= len(text):
                    raise KeysiftError(
                        f"{where}: the evidence runs from {span[0]:,} to {span[1]:,}, in a text of "
                        f"{counted(len(text), 'character')}. Give a start from 0 and a later end within the "
                        "text, in characters and not bytes, or quote the passage."
                    )
                self.has_bare_offsets |= quote is None
                spans.add(span)
            elif quote is not None:
                spans.update(self._find(finder, quote, where))
        return tuple(sorted(spans))

    def _find(self, finder: QuoteFinder, quote: str, where: str) -> list[Span]:
        """A quote that is not found whole may be several."""
        if found := finder.find(quote):
            return found
        for part in filter(str.strip, _BETWEEN_QUOTES.split(quote)):
            places = finder.find(part)
            if not places and (heading := _HEADING.match(part)):
                places = finder.find(part[heading.end() :])
            found += places
            if not places:
                self.lost += LostQuotes(1, (f"{quoted(part.strip())} ({where})",))
        return found


def _in_bytes(spans: RowMarks, text: str) -> RowMarks:
    if text.isascii():
        return spans
    content = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    starts = np.append(np.flatnonzero(content & 0xC0 != 0x80), len(content))
    return tuple((int(starts[start]), int(starts[end])) for start, end in spans)


def read_marks(evidence: Any, texts: Texts) -> list[RowMarks]:
    """Each row's marks in bytes, which stay in place when parts of a text are hidden."""
    reader, marks = MarkReader(), []
    for row, value in enumerate(as_column(evidence, "entries of evidence", len(texts))):
        text = "" if value is None else texts[row]
        marks.append(_in_bytes(reader.read(value, text, f"Text {row + 1:,}"), text))
    reader.lost.note()
    return marks


def marked_words(texts: ScannedTexts, marks: Sequence[RowMarks]) -> Array:
    """(words,) whether each is inside a mark, wholly or in part."""
    is_marked = np.zeros(len(texts.kinds), np.bool_)
    for chunk, (first_row, stop_row) in enumerate(pairwise(texts.chunk_texts.tolist())):
        if not any(of_chunk := marks[first_row:stop_row]):
            continue
        scan, own = texts.scan(chunk), is_marked[texts.chunk_words[chunk] :]
        origins = np.repeat(scan.text_bytes[:-1], list(map(len, of_chunk)))
        starts, ends = np.array(list(chain.from_iterable(of_chunk))).T + origins
        word_starts, word_ends = scan.spans.T.astype(np.int64)
        slips, edges = np.where(ends - starts > 4 * SLIP, SLIP, 0), scan.sentence_words
        first_sentences = np.searchsorted(word_ends[edges[1:] - 1], starts + slips, "right")
        stop_sentences = np.searchsorted(word_starts[edges[:-1]], ends - slips)
        firsts = np.maximum(np.searchsorted(word_ends, starts, "right"), edges[first_sentences])
        stops = np.minimum(np.searchsorted(word_starts, ends), edges[stop_sentences])
        for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
            own[first:stop] = True
    return is_marked


def sentence_marks(texts: ScannedTexts, is_marked_word: Array) -> Array:
    """(sentences,) int8: MARKED, UNMARKED or UNKNOWN."""
    before = offsets_of(is_marked_word)
    is_marked, has_marks = (np.diff(before[edges]) > 0 for edges in (texts.sentence_words, texts.text_words))
    return np.where(has_marks[owners(texts.text_sentences)], is_marked, UNKNOWN).astype(np.int8)
