"""Search the texts by whole words, whatever their case, quotation marks and line breaks."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from keysift.core.arrays import Array
from keysift.data.text.containers import as_texts
from keysift.data.text.quotes import SPACELESS_FROM
from keysift.workflows.labelling.project.views import SearchHit, SearchHits, Spans

_SINGLE, _DOUBLE = "'`\u00b4\u2018\u2019\u201a\u02bc", '"\u201c\u201d\u201e\u00ab\u00bb'
_TERM = re.compile(f"[{_DOUBLE}]([^{_DOUBLE}]+)[{_DOUBLE}]|([^\\s{_DOUBLE}]+)")
_LETTER = f"[^\\W{SPACELESS_FROM}-\u1dff\u2e80-\U0010ffff]"  # of a script that parts words by spaces
_MOST_TERMS, _LONGEST_QUERY = 20, 500


class TextSearch:
    """A hit has every word of the query. Words in double quotes must follow one another."""

    def __init__(self, texts: Sequence[str], copies: Array) -> None:
        self._texts, self._is_present = texts, copies > 0
        self._matching = lru_cache(8)(self._find)  # for the later pages of a search

    @cached_property
    def _column(self) -> pl.Series:
        return as_texts(self._texts).to_polars()

    def search(self, query: str, offset: int, limit: int) -> SearchHits:
        terms = [phrase or word for phrase, word in _TERM.findall(query[:_LONGEST_QUERY])]
        terms = [term.strip() for term in terms if term.strip()][:_MOST_TERMS]
        found = self._matching(tuple(terms)) if terms else []
        patterns = list(map(_whole_words, terms))
        hits = (
            SearchHit(text, _spans(patterns, self._texts[text])) for text in found[offset : offset + limit]
        )
        return SearchHits(len(found), tuple(hits))

    def _find(self, terms: tuple[str, ...]) -> list[int]:
        # Polars narrows it down quickly and off the GIL, but its patterns cannot look behind.
        may_match = self._is_present.copy()
        for term in terms:
            may_match &= self._column.str.contains(f"(?i){_pattern(term, for_polars=True)}").to_numpy()
        found: list[int] = np.flatnonzero(may_match).tolist()
        for pattern in map(_whole_words, terms):
            found = [text for text in found if pattern.search(self._texts[text])]
        return found


def _pattern(term: str, for_polars: bool = False) -> str:
    def spelt(character: str) -> str:
        if character in _SINGLE:
            return f"[{_SINGLE}]"
        if for_polars and not character.isalnum():
            return "(?s:.)"
        return re.escape(character)

    return r"\s+".join("".join(map(spelt, word)) for word in term.split())


def _whole_words(term: str) -> re.Pattern[str]:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, term[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, term[-1]) else ""
    return re.compile(before + _pattern(term) + after, re.IGNORECASE)


def _spans(patterns: list[re.Pattern[str]], text: str) -> Spans:
    """In order, with those that overlap joined."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(match.span() for pattern in patterns for match in pattern.finditer(text)):
        if spans and start <= spans[-1][1]:
            start, earlier_end = spans.pop()
            end = max(end, earlier_end)
        spans.append((start, end))
    return tuple(spans)
