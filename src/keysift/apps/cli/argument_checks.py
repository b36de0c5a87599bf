"""The checks that every command makes of its arguments, before any work."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer import BadParameter
from typer.core import TyperOption

from keysift.apps.cli.flags import checkpoint_of
from keysift.apps.cli.help_layout import OptionsInSections
from keysift.core.atomic import check_not_an_input
from keysift.core.scratch import clear_temporary_folder


class Command(OptionsInSections):
    """An option may repeat if it is declared as a list. Every path but `output` is taken for an input."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = list(args)  # parsing empties the list
        rest = super().parse_args(ctx, args)
        self._refuse_repeats(ctx, given)
        return rest

    def _refuse_repeats(self, ctx: Any, args: list[str]) -> None:
        """Typer keeps only an option's last value, so parse once more as if each took a list."""
        parser = self.make_parser(ctx)
        single = [
            copy.copy(option)
            for option in self.params
            if isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
        ]
        for option in single:
            option.multiple = True
            option.add_to_parser(parser, ctx)
        values, _, _ = parser.parse_args(args)
        for option in single:
            first, *others = dict.fromkeys(values.get(option.name or "", [None]))
            if others and option.name == "llm_url":  # it may hold a password
                raise BadParameter("it takes one value, but is given several. Keep one.", ctx, option)
            if others:
                raise BadParameter(
                    f"it takes one value, but is given {first!r} and {others[0]!r}. Keep one.", ctx, option
                )

    def invoke(self, ctx: Any) -> Any:
        clear_temporary_folder()
        if output := ctx.params.get("output"):
            inputs = list(_inputs(ctx.params))
            check_not_an_input(output, inputs)
            if self.name == "train":
                check_not_an_input(checkpoint_of(output), inputs)
        return super().invoke(ctx)


def _inputs(arguments: dict[str, Any]) -> Iterator[Path]:
    for name, given in arguments.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if isinstance(value, Path) and name != "output":
                yield value
            elif value and name == "vectors":  # a name or a path
                yield Path(value)
            elif name == "settings" and value and (setting := value.rpartition("=")[2].strip()):
                yield Path(setting)  # perhaps an encoder's folder
