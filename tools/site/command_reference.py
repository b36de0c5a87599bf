"""Add each command's --help to docs/reference/commands.md."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

import typer
from sphinx.application import Sphinx

from keysift.apps.cli import app as keysift_app


def escaped(text: str) -> str:
    """One line of Markdown, in which only backticks keep their meaning."""
    return re.sub(r"(`[^`]*`)|[\\*_<\[#|]", lambda found: found[1] or "\\" + found[0], " ".join(text.split()))


class MarkdownHelp:
    """Stands in for Typer's help formatter, whose method names these are."""

    indentation = staticmethod(nullcontext)

    def __init__(self) -> None:
        self.blocks: list[str] = []

    def write_usage(self, program: str, arguments: str = "") -> None:
        self.blocks.append(f"```text\n{program} {arguments}\n```")

    def write_paragraph(self) -> None:
        """Blocks are parted anyway."""

    def write_text(self, text: str) -> None:
        for paragraph in text.split("\n\n"):
            first, _, rest = paragraph.partition("\n")
            keeps_lines = first.strip() == "\b"
            self.blocks.append(
                f"```text\n{textwrap.dedent(rest)}\n```" if keeps_lines else escaped(paragraph)
            )

    def write_dl(self, rows: Iterable[tuple[str, str]]) -> None:
        self.blocks += [f"`{term}`\n: {escaped(meaning)}" for term, meaning in rows if term != "-h, --help"]

    @contextmanager
    def section(self, name: str) -> Iterator[None]:
        self.blocks.append(f"```{{rubric}} {name}\n```")
        yield


def add_help(app: Sphinx, page: str, source: list[str]) -> None:
    if page != "docs/reference/commands":
        return
    program = typer.main.get_command(keysift_app)
    root = program.make_context("keysift", [], resilient_parsing=True)
    for name in program.list_commands(root):
        command, help = program.get_command(root, name), MarkdownHelp()
        command.format_help(command.context_class(command, info_name=name, parent=root), help)
        source[0] += "\n\n".join(["", f"## keysift {name}", *help.blocks])


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_help)
