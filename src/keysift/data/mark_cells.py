"""Evidence that was saved as one string: a JSON, Python or NumPy list, bare offsets, or a plain quote."""

import re
from typing import Any

from keysift.core.literals import read_literal

_NOTHING = {"-", "--", "\N{EN DASH}", "—", "?", "n/a", "#n/a", "na", "<na>", "nan", "none", "null"}
_OFFSETS = re.compile(r"(?:[][()\s\d,;:|\N{EN DASH}-]|array|list)+")


def parse_cell(cell: str, text: str) -> Any:
    """What the string stands for. One that the text holds as it is can only be a quote."""
    cell = cell.strip()
    if cell.casefold() in _NOTHING or cell == "[]":
        return None
    if cell in text:
        return cell
    if cell.startswith(("[", "(", "{")) and isinstance(value := read_literal(cell), list | tuple | dict):
        return value
    if _OFFSETS.fullmatch(cell):
        numbers = list(map(int, re.findall(r"\d{1,18}", cell)))
        if numbers and len(numbers) % 2 == 0:
            return list(zip(numbers[::2], numbers[1::2], strict=True))
    return cell
