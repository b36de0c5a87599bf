"""Find a quote in the text that it was copied from, though spaces, case and punctuation have changed."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from keysift.core.arrays import Array

Span = tuple[int, int]

LONG_QUOTE = 12  # characters; a shorter one must not start or end inside a word
SPACELESS_FROM = "\u0e00"  # scripts from Thai on may have no spaces, so a word can end anywhere
_ELLIPSIS = re.compile(r"\.\s?\.\s?\.|…")


class _Letters(dict[int, str]):
    """For `str.translate`: letters and digits in lower case and without accents, and nothing else."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).casefold()
        self[code] = letters = "".join(filter(str.isalnum, parts))
        return letters


_LETTERS = _Letters()


def _starts(part: str, whole: str) -> Iterator[int]:
    start = whole.find(part) if part else -1
    while start >= 0:
        yield start
        start = whole.find(part, start + 1)


class QuoteFinder:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _letters(self) -> str:
        return self._text.translate(_LETTERS)

    @cached_property
    def _places(self) -> Array:
        """Where in the text each of the letters stands."""
        counts = [len(_LETTERS[code]) for code in map(ord, self._text)]
        return np.repeat(np.arange(len(counts)), counts)

    def _is_inside_word(self, place: int) -> bool:
        pair = self._text[place - 1 : place + 1] if place else ""
        return len(pair) == 2 and pair.isalnum() and max(pair) < SPACELESS_FROM

    def _whole(self, quote: str) -> list[Span]:
        letters = quote.translate(_LETTERS)
        if letters:
            ends = ((start, start + len(letters) - 1) for start in _starts(letters, self._letters))
            found = [(int(self._places[first]), int(self._places[last]) + 1) for first, last in ends]
        else:  # such as an emoji
            found = [(start, start + len(quote)) for start in _starts(quote, self._text)]
        of_words = [span for span in found if not any(map(self._is_inside_word, span))]
        return of_words or (found if len(letters) >= LONG_QUOTE else [])

    def find(self, quote: str) -> list[Span]:
        """Every place that has the quote; for one with an ellipsis, a place for each of its parts."""
        if found := self._whole(quote.strip()):
            return found
        parts = [self._whole(part) for part in _ELLIPSIS.split(quote) if part.translate(_LETTERS)]
        if not parts or not all(parts):
            return []
        # A short part may stand in many places, so each is taken nearest to the least common one.
        anchor = min(parts, key=len)[0][0]
        return [min(places, key=lambda span: abs(span[0] - anchor)) for places in parts]
