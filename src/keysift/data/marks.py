"""Marked evidence: from the offsets and quotes that people give to the sentences that they mean."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.phrasing import counted, quoted
from keysift.data.labels import as_column
from keysift.data.text.containers import Texts, is_missing
from keysift.data.text.quotes import QuoteFinder, Span
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.errors import KeysiftError, warn

MARKED, UNMARKED, UNKNOWN = 1, 0, -1  # a sentence is UNKNOWN in a text that has no marks
MOST_NAMED = 5
SLIP = 2  # bytes by which a selection may reach into a neighbouring sentence without marking it

RowMarks = tuple[Span, ...]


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


class MarkReader:
    """Reads one row's evidence after another, and keeps the quotes that it could not find."""

    def __init__(self) -> None:
        self._lost: list[str] = []
        self.has_bare_offsets = False  # with no quote to check them by

    def read(self, value: Any, text: str, where: str) -> RowMarks:
        """In code points. `where` names the row in messages."""
        finder, spans = QuoteFinder(text), set()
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
        """A quote that is not found whole may be several, on lines of their own."""
        if found := finder.find(quote):
            return found
        for line in filter(str.strip, quote.splitlines()):
            places = finder.find(line)
            found += places
            if not places:
                self._lost.append(f"{quoted(line.strip())} ({where})")
        return found

    def note_lost(self) -> None:
        if lost := self._lost:
            rest = f" and {len(lost) - MOST_NAMED:,} more" if len(lost) > MOST_NAMED else ""
            warn(
                f"Left out {counted(len(lost), 'quote')} that the row's text does not have: "
                f"{', '.join(lost[:MOST_NAMED])}{rest}. Copy the words as they stand in the text."
            )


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
        marks.append(_in_bytes(reader.read(value, text, f"Text {row + 1:,}"), text) if text.strip() else ())
    reader.note_lost()
    return marks


def sentence_marks(texts: ScannedTexts, marks: Sequence[RowMarks]) -> Array:
    """(sentences,) int8: MARKED, UNMARKED or UNKNOWN."""
    is_marked = np.zeros(texts.text_sentences[-1], np.bool_)
    for chunk, first_row in enumerate(texts.chunk_texts[:-1].tolist()):
        of_chunk = marks[first_row : texts.chunk_texts[chunk + 1]]
        if not any(of_chunk):
            continue
        scan, first = texts.scan(chunk), texts.text_sentences[first_row]
        starts = scan.spans[scan.sentence_words[:-1], 0].astype(np.int64)
        ends = scan.spans[scan.sentence_words[1:] - 1, 1].astype(np.int64)
        for origin, spans in zip(scan.text_bytes.tolist(), of_chunk, strict=False):
            for start, end in spans:
                slip = SLIP if end - start > 4 * SLIP else 0
                low = np.searchsorted(ends, origin + start + slip, "right")
                is_marked[first + low : first + np.searchsorted(starts, origin + end - slip)] = True
    rows = owners(texts.text_sentences)
    has_marks = np.bincount(rows[is_marked], minlength=len(marks)) > 0
    return np.where(has_marks[rows], is_marked, UNKNOWN).astype(np.int8)
