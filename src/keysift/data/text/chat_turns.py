"""A list of chat turns is one text, with a turn a line."""

from typing import Any

import numpy as np

_WORDS_KEYS = ("content", "text", "value", "message", "utterance", "body", "parts")
_DEEPEST = 4


def chat_text(turns: Any) -> str | None:
    """What was said, without the speakers' names. None if these are no turns."""
    if not _is_list(turns):
        return None
    lines = [_words(turn) for turn in turns]
    if None in lines and not any(
        isinstance(turn, dict) and line for turn, line in zip(turns, lines, strict=True)
    ):
        return None
    return "\n".join(filter(None, lines))  # a turn such as a tool call has no words


def is_turn(value: object) -> bool:
    """Whether this is one turn, with its speaker."""
    return isinstance(value, dict) and ("role" in value or "from" in value) and _words(value) is not None


def _is_list(value: object) -> bool:
    # pandas reads a list in Parquet as an array.
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _words(turn: Any, depth: int = 0) -> str | None:
    """Of a turn, or of its parts, among which an image has none."""
    if turn is None or isinstance(turn, str):
        return turn or ""
    if depth > _DEEPEST:
        return None
    if isinstance(turn, dict):
        said = [turn[key] for key in _WORDS_KEYS if key in turn]
        return _words(next((one for one in said if one is not None), None), depth + 1) if said else None
    if depth and _is_list(turn):
        return " ".join(filter(None, (_words(part, depth + 1) for part in turn)))
    return None
