"""Let a command take a group of options as one value, which Typer cannot do by itself.

A group is a dataclass whose fields are made by `flag`.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import field, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option


def flag(
    metavar: str | None,
    help: str,
    *names: str,
    section: str,
    default: Any = None,
    only: str = "",
    help_in: Mapping[str, str] | None = None,
    **checks: Any,
) -> Any:
    """`only` names the commands that take it, with spaces between. In the others it keeps its default.

    `section` is its heading in the help. `help_in` has other words for some commands, named as in `only`.
    """
    other_words = {name: words for some, words in (help_in or {}).items() for name in some.split()}

    def option_of(command: str) -> Any:
        words = other_words.get(command, help)
        return Option(*names, metavar=metavar, help=words, rich_help_panel=section, **checks)

    return field(default=default, metadata={"option_of": option_of, "only": only.split()})


def _parameters(group: Any, command: str, own: Container[str]) -> dict[str, Parameter]:
    """A field gives way to a parameter of the command's `own` that has its name."""
    parameters = {}
    for one in fields(group):
        if one.name not in own and (not one.metadata["only"] or command in one.metadata["only"]):
            kind = Annotated[one.type, one.metadata["option_of"](command)]  # type: ignore[name-defined]
            parameters[one.name] = Parameter(
                one.name, Parameter.KEYWORD_ONLY, default=one.default, annotation=kind
            )
    return parameters


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with each group's fields in place of the group."""
    shown: dict[str, Parameter] = {}
    groups: dict[str, tuple[Any, list[str]]] = {}  # by parameter: the class, and the fields that it takes
    declared = signature(command).parameters
    for name, parameter in declared.items():
        if is_dataclass(parameter.annotation):
            taken = _parameters(parameter.annotation, command.__name__, declared)
            groups[name] = parameter.annotation, list(taken)
            shown |= taken
        else:
            shown[name] = parameter.replace(kind=Parameter.KEYWORD_ONLY)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, (group, field_names) in groups.items():
            values[name] = group(**{field_name: values.pop(field_name) for field_name in field_names})
        command(**values)

    run.__signature__ = Signature(list(shown.values()))  # type: ignore[attr-defined]
    return run
