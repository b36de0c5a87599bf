"""Users' text on a terminal: shown as text, never obeyed as control codes or markup."""

import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

_CONTROL = re.compile(
    r"\x1b\[[0-9;?]{0,40}[@-~]"  # colours and cursor moves, with their parameters
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]"
    r"|[\u202a-\u202e\u2066-\u2069]"  # these would turn around the rest of the line
)
_LINE_END = re.compile(r"\r\n|[\r\v\f\x85\u2028\u2029]")
_PIPE_WIDTH = 100_000  # in a file or a pipe no line is wrapped


def printable(text: str) -> str:
    return _LINE_END.sub("\n", _CONTROL.sub("", text))


def one_line(value: object) -> str:
    return re.sub(r"[\t\n]+", " ", printable(str(value)))


def console() -> "Console":
    """For stdout."""
    from rich.console import Console

    class PlainConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # to end as every command does

    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    return PlainConsole(markup=False, emoji=False, highlight=False, width=width)


def table(*headings: str, numbers: tuple[str, ...] = ()) -> "Table":
    """A table with no borders, whose cells wrap and are never cut. `numbers` are set to the right."""
    from rich.table import Column, Table

    columns = [
        Column(name, justify="right" if name in numbers else "left", overflow="fold") for name in headings
    ]
    return Table(*columns, box=None, pad_edge=False, show_header=any(headings))


def add_row(rows: "Table", *cells: object) -> None:
    rows.add_row(*map(one_line, cells))


def print_table(rows: "Table", title: str | None = None) -> None:
    """Without the spaces that would pad each line to the longest. An empty title gives an empty line."""
    from rich.text import Text

    out = console()
    if title is not None:
        out.print(title, style="bold")
    for segments in out.render_lines(rows, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        out.print(line, soft_wrap=True)


def print_indented(out: "Console", indent: int, *parts: str | tuple[str, str]) -> None:
    """A part is a text, or a text and its style. On a terminal, wrapped lines are indented too."""
    from rich.padding import Padding
    from rich.text import Text

    text = Text.assemble(*parts)
    out.print(Padding.indent(text, indent) if out.is_terminal else Text(" " * indent) + text)
