"""Evidence that was saved as one string: a JSON, Python or NumPy list, bare offsets, or a plain quote."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_NOTHING = {"-", "--", "\N{EN DASH}", "—", "?", "n/a", "#n/a", "na", "<na>", "nan", "none", "null"}
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NUMPY_STRINGS = re.compile(rf"\[(?:(?:{_STRING.pattern})\s*)+\]")  # Python would join them into one
_OFFSETS = re.compile(r"(?:[][()\s\d,;:|\N{EN DASH}-]|array|list)+")
_UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def _literal(cell: str) -> Any:
    with suppress(*_UNREADABLE):
        return json.loads(cell)
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):  # of unknown escapes
        if _NUMPY_STRINGS.fullmatch(cell):
            return list(map(ast.literal_eval, _STRING.findall(cell)))
        return ast.literal_eval(cell)
    return None


def parse_cell(cell: str, text: str) -> Any:
    """What the string stands for. One that the text holds as it is can only be a quote."""
    cell = cell.strip()
    if cell.casefold() in _NOTHING or cell == "[]":
        return None
    if cell in text:
        return cell
    if cell.startswith(("[", "(", "{")) and isinstance(value := _literal(cell), list | tuple | dict):
        return value
    if _OFFSETS.fullmatch(cell):
        numbers = list(map(int, re.findall(r"\d{1,18}", cell)))
        if numbers and len(numbers) % 2 == 0:
            return list(zip(numbers[::2], numbers[1::2], strict=True))
    return cell
