"""Recognise a text again after a spreadsheet changed its spaces, or a person mended a typo."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from heapq import nsmallest

_WORD = re.compile(r"\w+")
_END_LETTERS, _MOST_TYPOS, _MOST_CANDIDATES, _LEAST_LIKENESS = 8, 5, 30, 0.6


def without_layout(text: str) -> str:
    """Excel may spell a carriage return out."""
    return " ".join(text.replace("_x000D_", " ").split())


def mended_texts(old: Mapping[int, str], new: Sequence[str]) -> dict[str, int]:
    """The `new` texts that are one of the `old` but for typos, each with that one's number."""
    if not old:
        return {}
    wanted = {end for text in old.values() for end in _ends(text)}
    by_end = defaultdict(list)
    for text in new:
        for end in wanted.intersection(_ends(text)):
            by_end[end].append(text)
    found: dict[str, int] = {}
    for number, text in old.items():
        sharing = dict.fromkeys(other for end in _ends(text) for other in by_end[end] if other not in found)
        nearest = nsmallest(_MOST_CANDIDATES, sharing, key=lambda other: abs(len(other) - len(text)))
        matches = [other for other in nearest if _differ_by_typos(text, other)]
        if len(matches) == 1:  # with two, the answer might go to the wrong one
            found[matches[0]] = number
    return found


def _ends(text: str) -> tuple[str, str, str]:
    """A typo seldom touches all three."""
    words = _WORD.findall(text[:100].casefold())
    start, end = text.lstrip()[:_END_LETTERS], text.rstrip()[-_END_LETTERS:]
    return f"^{start.casefold()}", f"{end.casefold()}$", " ".join(words[1:3]) or "".join(words)[:2]


def _differ_by_typos(old: str, new: str) -> bool:
    """A word that was added or removed, such as "not", is no typo. Nor is another number."""
    before, after = (_WORD.findall(without_layout(text).casefold()) for text in (old, new))
    if not before or len(set(before) ^ set(after)) > 3 * _MOST_TYPOS:
        return False
    changes = [
        ("".join(before[start:end]), "".join(after[new_start:new_end]))
        for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]
    return len(changes) <= min(_MOST_TYPOS, 1 + len(before) // 6) and all(
        re.findall(r"\d", one) == re.findall(r"\d", other)
        and abs(len(one) - len(other)) <= 2
        and SequenceMatcher(None, one, other).ratio() >= _LEAST_LIKENESS
        for one, other in changes
    )
