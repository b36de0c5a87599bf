"""The ways in which programs quote the cells of a CSV file."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from keysift.core.phrasing import listed, quoted
from keysift.errors import KeysiftError


class QuoteStyle(NamedTuple):
    mark: str
    has_backslashes: bool  # a quote inside a cell follows a backslash, as from Spark, MySQL and Weka
    description: str

    def shows_in(self, lines: str, separator: str) -> bool:
        """Whether these lines have what sets the style apart from the standard one."""
        if self.has_backslashes:
            return "\\" + self.mark in lines
        edge = re.escape(separator)
        return self.mark == "'" and bool(re.search(rf"(?m)(?:^|{edge}) ?'|'(?:{edge}|\r?$)", lines))


STANDARD = QuoteStyle('"', False, "double quotes")
# Where several show in a line, the first is the one to advise.
STYLES = {
    "double": STANDARD,
    "single-backslash": QuoteStyle("'", True, "single quotes, with a backslash before those in a cell"),
    "backslash": QuoteStyle('"', True, "a backslash before each quote in a cell, as Spark writes"),
    "single": QuoteStyle("'", False, "single quotes around cells"),
}


def style_named(name: str | None) -> QuoteStyle:
    if name is not None and name not in STYLES:
        raise KeysiftError(f"--quotes is {quoted(name)}. Give one of {listed(STYLES)}.")
    return STYLES[name or "double"]


def with_plain_backslashes(lines: Iterable[str], style: QuoteStyle, separator: str) -> Iterable[str]:
    """Python's parser drops every backslash. Double those that escape nothing, as in C:\\temp."""
    escape = re.compile(rf"(\\[\\\r\n{re.escape(style.mark + separator)}])|\\")
    return (escape.sub(lambda found: found[1] or "\\\\", line) for line in lines)


def advice_on(lines: str, style: QuoteStyle, separator: str) -> str:
    """A sentence to end a refusal of these lines with."""
    for name, other in STYLES.items():
        if other != style and other.shows_in(lines, separator):
            return f"If the file has {other.description}, add --quotes {name}."
    return "--quotes reads files with single quotes or backslashes."
