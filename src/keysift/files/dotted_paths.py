"""Reach into nested cells by a dotted path, such as `data.text` or `messages.0.content`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from keysift.core.literals import read_literal

# The keys by which an item of a list says what it is: Label Studio's question, and the speaker of a turn.
_NAMING_KEYS = ("from_name", "role", "from")
_DEEPEST = 8


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Each way to part a path into a key and the rest. A key may hold dots, and the longest comes first."""
    yield path, ""
    end = len(path)
    while (end := path.rfind(".", 0, min(end, len(path) - 1))) > 0:
        yield path[:end], path[end + 1 :]


def parsed(cell: Any) -> Any:
    """The list or object that a cell of CSV or of a sheet spells, as JSON or Python does. Else the cell."""
    if not (isinstance(cell, str) and cell[:1] + cell.rstrip()[-1:] in ("[]", "{}", "()")):
        return cell
    value = read_literal(cell)
    if isinstance(value, tuple):
        return list(value)
    return value if isinstance(value, list | dict) else cell


def descend(value: Any, path: str) -> tuple[Any, str]:
    """Follow a path until it ends or meets a list: the value there, and what is left of the path."""
    while path:
        value = parsed(value)
        step, _, rest = path.partition(".")
        if isinstance(value, list):
            if not step.isdecimal():
                break
            value, path = (value[int(step)] if int(step) < len(value) else None), rest
        elif not isinstance(value, dict):  # another file may have a lone value in place of a list of one
            return (value if path == "0" else None), ""
        elif found := next((split for split in splits(path) if split[0] in value), None):
            value, path = value[found[0]], found[1]
        elif any(value.get(key) == step for key in _NAMING_KEYS):
            path = rest
        else:
            return None, ""
    return value, path


def flattened(values: Iterable[Any]) -> list[Any]:
    """The values, with each list's items in its place, and without the missing ones."""
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if item is not None]


def follow(value: Any, path: str) -> Any:
    """What a path leads to, or None. Past a list, that is a list only if it leads to several values."""
    value, rest = descend(value, path)
    if not rest:
        return value
    found = flattened(follow(item, rest) for item in value)
    return found if len(found) > 1 else next(iter(found), None)


def cells_at(column: Any, path: str) -> Any:
    """Each cell of a column, followed along a path."""
    if not isinstance(column, Sequence):  # Polars hands out a struct's field with no copy
        fields = [field.name for field in getattr(column.dtype, "fields", ())]
        for key, rest in splits(path):
            if key in fields:
                return cells_at(column.struct.field(key), rest) if rest else column.struct.field(key)
        column = column.to_list()
    return [follow(cell, path) for cell in column]


def paths_in(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The path to each plain value and each named question inside `value`, with what is there."""
    value = parsed(value)
    if isinstance(value, dict) and value.get("from_name"):
        yield f"{path}.{value['from_name']}", value
    if isinstance(value, list | dict):
        if depth < _DEEPEST:
            inner = value.items() if isinstance(value, dict) else ((None, item) for item in value)
            for key, item in inner:
                yield from paths_in(item, path if key is None else f"{path}.{key}", depth + 1)
    elif value is not None:
        yield path, value
