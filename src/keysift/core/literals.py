"""Read a value that a cell spells out as JSON, Python or NumPy prints it."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NUMPY_STRINGS = re.compile(rf"\[(?:(?:{_STRING.pattern})\s*)+\]")  # Python would join them into one
_UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def read_literal(text: str) -> Any:
    """None if the text spells no value."""
    with suppress(*_UNREADABLE):
        return json.loads(text)
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):  # of unknown escapes
        if _NUMPY_STRINGS.fullmatch(text):
            return list(map(ast.literal_eval, _STRING.findall(text)))
        return ast.literal_eval(text)
    return None
