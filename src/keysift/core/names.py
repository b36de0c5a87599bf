"""How names of columns, sheets and labels are compared and made up."""

import re
import unicodedata
from collections.abc import Iterable

PREFIX = "keysift_"
_SURROGATE = re.compile("[\ud800-\udfff]")


def whole_characters(text: str) -> str:
    """Replace halves of characters, which JSON can spell and UTF-8 cannot. Offsets stay as they were."""
    return _SURROGATE.sub("\ufffd", text)


def name_key(name: str) -> str:
    """Names match whatever their case, outer spaces and spelling of accents."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def free_name(name: str, columns: Iterable[str]) -> str:
    """The name for a column of ours, which gives way to the user's `columns`."""
    taken = set(map(name_key, columns))
    while name in taken:
        name = PREFIX + name
    return name


def label_key(label: object) -> str:
    """Labels match as names do, and whatever their type: 7, "7", and the "7.0" that pandas writes."""
    key = name_key(str(label))
    return key.removesuffix(".0") if key.removesuffix(".0").removeprefix("-").isdecimal() else key


def numbered_name(number: int | str) -> str:
    """The name of a column that has none. The first is number 1."""
    return f"column_{number}"
