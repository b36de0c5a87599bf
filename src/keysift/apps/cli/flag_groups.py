"""Let a command take a group of options as one value, which Typer cannot do by itself.

A group is a dataclass whose fields are annotated like a command's parameters.
"""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

CommandFunction = Callable[..., None]


class Only:
    """Marks a field that just these commands take. In the others it keeps its default."""

    def __init__(self, *commands: str) -> None:
        self.commands = commands


def _flags_for(command: str, group: Any) -> list[Parameter]:
    return [
        flag
        for flag in signature(group).parameters.values()
        if all(command in mark.commands for mark in flag.annotation.__metadata__ if isinstance(mark, Only))
    ]


def with_flag_groups(**listed_before: str) -> Callable[[CommandFunction], CommandFunction]:
    """Show Typer each group's fields in place of the group. `a="b"` lists `a` just before `b` in --help."""

    def decorate(command: CommandFunction) -> CommandFunction:
        shown: dict[str, Parameter] = {}
        groups: dict[str, tuple[Any, list[str]]] = {}  # by parameter: the class, and the fields that it takes
        for name, parameter in signature(command).parameters.items():
            flags = [parameter]
            if is_dataclass(parameter.annotation):
                flags = _flags_for(command.__name__, parameter.annotation)
                groups[name] = parameter.annotation, [flag.name for flag in flags]
            shown |= {flag.name: flag.replace(kind=Parameter.KEYWORD_ONLY) for flag in flags}
        order = list(shown)
        for name, following in listed_before.items():
            order.remove(name)
            order.insert(order.index(following), name)

        @wraps(command)
        def run(**values: Any) -> None:
            for name, (group, fields) in groups.items():
                values[name] = group(**{field: values.pop(field) for field in fields})
            command(**values)

        run.__signature__ = Signature([shown[name] for name in order])  # type: ignore[attr-defined]
        return run

    return decorate
