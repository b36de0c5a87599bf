"""Add each command's --help to docs/reference/commands.md."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

import typer
from sphinx.application import Sphinx

from keysift.apps.cli import app as keysift_app
from keysift.apps.cli.help_layout import OPTIONS, Row

CODE_OR_OPTION = re.compile(r"(`[^`]*`)|(?<![\w-])(--[a-z][a-z-]*|-[a-z])\b")
ALWAYS_IN_FULL = ("Arguments", OPTIONS)
MAIN_COMMAND = "train"  # the later commands link to it for the options that they share with it


def escaped(text: str) -> str:
    """One line of Markdown, with options as code. Only backticks keep their meaning."""
    line = CODE_OR_OPTION.sub(lambda found: found[1] or f"`{found[2]}`", " ".join(text.split()))
    return re.sub(r"(`[^`]*`)|[\\*_<\[#|]", lambda found: found[1] or "\\" + found[0], line)


def link(command: str) -> str:
    return f"[`{command}`](#keysift-{command})"


class MarkdownHelp:
    """Stands in for Typer's help formatter, whose method names these are."""

    indentation = staticmethod(nullcontext)

    def __init__(self, shared: set[Row]) -> None:
        self.blocks: list[str] = []
        self.rows: set[Row] = set()
        self._shared, self._section = shared, ""

    def write_usage(self, program: str, arguments: str = "") -> None:
        self.blocks.append(f"```text\n{program} {arguments}\n```")

    def write_paragraph(self) -> None:
        """Blocks are parted anyway."""

    def write_text(self, text: str) -> None:
        for paragraph in text.split("\n\n"):
            first, _, rest = paragraph.partition("\n")
            keeps_lines = first.strip() == "\b"
            self.blocks.append(f"```sh\n{textwrap.dedent(rest)}\n```" if keeps_lines else escaped(paragraph))

    def write_dl(self, rows: Iterable[Row]) -> None:
        repeated = []
        for term, meaning in rows:
            self.rows.add((term, meaning))
            if (term, meaning) in self._shared and self._section not in ALWAYS_IN_FULL:
                repeated.append(f"`{term}`")
            elif term != "-h, --help":
                self.blocks.append(f"`{term}`\n: {escaped(meaning)}")
        if repeated:
            self.blocks.append(f"{', '.join(repeated)}\n: As for {link(MAIN_COMMAND)}.")

    @contextmanager
    def section(self, name: str) -> Iterator[None]:
        self._section = name
        self.blocks.append(f"```{{rubric}} {name}\n```")
        yield


def add_help(app: Sphinx, page: str, source: list[str]) -> None:
    if page != "docs/reference/commands":
        return
    program = typer.main.get_command(keysift_app)
    root = program.make_context("keysift", [], resilient_parsing=True)
    names = program.list_commands(root)
    source[0] = re.sub(f"`({'|'.join(names)})`", lambda found: link(found[1]), source[0])
    shared: set[Row] = set()
    for name in names:
        command, formatter = program.get_command(root, name), MarkdownHelp(shared)
        command.format_help(command.context_class(command, info_name=name, parent=root), formatter)
        source[0] += "\n\n".join(["", f"## keysift {name}", *formatter.blocks])
        if name == MAIN_COMMAND:
            shared = formatter.rows


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_help)
