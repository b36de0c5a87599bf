"""How --help is laid out. Typer groups commands and options only with Rich, which is slow to import."""

from collections.abc import Callable
from inspect import cleandoc, getdoc
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

# The sections of a command's options, in the order in which they are shown.
OPTIONS = "Options"
EVIDENCE = "Evidence"
READING = "Reading the data"
LABELS = "Reading the labels"
TRAINING = "Training"
FEW_LABELS = "Training with few labels or none"
SCORING = "Scoring"
DECIDING = "Deciding on a label"
HIDING = "Hiding text"
LLM = "Asking an LLM"
_SECTIONS = (OPTIONS, EVIDENCE, READING, LABELS, TRAINING, FEW_LABELS, SCORING, DECIDING, HIDING, LLM)

Row = tuple[str, str]  # a name, and what it is for


def help_and_examples(command: Callable[..., None]) -> tuple[str, str]:
    """A command's docstring ends in its examples, which the help shows after the options."""
    text, _, examples = (getdoc(command) or "").partition("\nExamples:")
    return text, cleandoc(examples)


class CommandsByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        jobs: dict[str, list[Row]] = {}
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand)
            summary = (command.help or "").partition("\n")[0]
            jobs.setdefault(command.rich_help_panel or "", []).append((name.ljust(width), summary))
        _write_sections(formatter, jobs)


class OptionsInSections(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Row]] = {heading: [] for heading in ("Arguments", *_SECTIONS)}
        options = [one for one in self.get_params(ctx) if isinstance(one, TyperOption)]
        headings = [option.rich_help_panel or OPTIONS for option in options]
        for option, heading in zip(options, headings, strict=True):
            has_company = headings.count(heading) > 1
            sections[heading if has_company else OPTIONS].append(_option_row(option))
        sections["Arguments"] = [_argument_row(one) for one in self.params if one not in options]
        _write_sections(formatter, sections)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if self.epilog:
            with formatter.section("Examples"):
                formatter.write_text(f"\b\n{self.epilog}")  # the mark keeps the lines as they are


def _argument_row(argument: Any) -> Row:
    """Typer's own row would show the Python type."""
    return argument.metavar, argument.help


def _option_row(option: TyperOption) -> Row:
    """Typer's own row would add the range, as in [x>=1]."""
    names = ", ".join(sorted(option.opts, key=len))
    meaning = option.help or ""
    if option.required:
        meaning += "  [required]"
    elif option.default is not None and not option.is_flag:
        meaning += f"  [default: {option.default}]"
    return names if option.is_flag else f"{names} {option.metavar}", meaning


def _write_sections(formatter: Any, sections: dict[str, list[Row]]) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
