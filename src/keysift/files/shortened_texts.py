"""A review sheet's copy of a text that is too long for a cell, and how the whole text is found again."""

import hashlib
import re
from collections.abc import Iterable

from keysift.data.text.containers import Texts

_KEPT = 32_000  # UTF-16 units, as Excel counts; the rest of a cell is room for the mark
_MARK = re.compile(r"\[shortened by keysift: (\d{1,9})-([0-9a-f]{12})\]")


def _without_spaces(text: str) -> str:
    """A spreadsheet may change the spaces and line breaks."""
    return "".join(text.split())


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def shortened(text: str) -> str:
    """The start of the text, and a mark with the length and checksum of the rest."""
    start = text.encode("utf-16-le")[: 2 * _KEPT].decode("utf-16-le", "ignore")
    rest = _without_spaces(text[len(start) :])
    return f"{start} [shortened by keysift: {len(rest)}-{_checksum(rest)}]"


def long_texts(texts: Texts) -> dict[int, str]:
    """By row, the texts that may be shortened copies or their originals."""
    return {row: texts[row] for row in (texts.sizes() >= _KEPT).nonzero()[0].tolist()}


def original_row(copy: str, candidates: Iterable[tuple[int, str]]) -> int | None:
    """The row whose text was shortened to `copy`. A text joined from several cells may have several marks."""
    start, *marks = _MARK.split(copy)
    if not marks:
        return None
    start = _without_spaces(start)
    for row, text in candidates:
        if start.startswith(_without_spaces(text[:100])) and _fits(_without_spaces(text), start, marks):
            return row
    return None


def _fits(text: str, start: str, marks: list[str]) -> bool:
    rebuilt = start
    for length, checksum, after in zip(marks[::3], marks[1::3], marks[2::3], strict=True):
        left_out = text[len(rebuilt) : len(rebuilt) + int(length)]
        if _checksum(left_out) != checksum:
            return False
        rebuilt += left_out + _without_spaces(after)
    return rebuilt == text


def original_rows(texts: Texts) -> list[int]:
    """Each row's own number or, for a shortened copy, that of the row with the whole text."""
    rows, candidates = list(range(len(texts))), long_texts(texts)
    for row, text in candidates.items():
        if (original := original_row(text, candidates.items())) is not None:
            rows[row] = original
    return rows
