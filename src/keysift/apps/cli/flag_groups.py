"""Let a command take a group of options as one value, which Typer cannot do by itself.

A group is a dataclass whose fields are made by `flag`.
"""

from collections.abc import Callable, Mapping
from dataclasses import field, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option


def flag(
    metavar: str | None, help: str, *names: str, default: Any = None, only: str = "", **checks: Any
) -> Any:
    """`only` names the commands that take it, with spaces between. In the others it keeps its default."""
    option = Option(*names, metavar=metavar, help=help, **checks)
    return field(default=default, metadata={"option": option, "only": only.split()})


def _parameters(group: Any, command: str) -> dict[str, Parameter]:
    parameters = {}
    for one in fields(group):
        if not one.metadata["only"] or command in one.metadata["only"]:
            kind = Annotated[one.type, one.metadata["option"]]  # type: ignore[name-defined]
            parameters[one.name] = Parameter(
                one.name, Parameter.KEYWORD_ONLY, default=one.default, annotation=kind
            )
    return parameters


def with_flag_groups(command: Callable[..., None], listed_before: Mapping[str, str]) -> Callable[..., None]:
    """The command as Typer needs it, with each group's fields in place of the group.

    A field is left out if the command has a parameter of that name.
    """
    own = signature(command).parameters
    shown: dict[str, Parameter] = {}
    groups: dict[str, tuple[Any, list[str]]] = {}  # by parameter: the class, and the fields that it takes
    for name, parameter in own.items():
        if is_dataclass(parameter.annotation):
            taken = _parameters(parameter.annotation, command.__name__)
            taken = {field_name: one for field_name, one in taken.items() if field_name not in own}
            groups[name] = parameter.annotation, list(taken)
            shown |= taken
        else:
            shown[name] = parameter.replace(kind=Parameter.KEYWORD_ONLY)
    order = list(shown)
    for name, following in listed_before.items():
        order.remove(name)
        order.insert(order.index(following), name)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, (group, field_names) in groups.items():
            values[name] = group(**{field_name: values.pop(field_name) for field_name in field_names})
        command(**values)

    run.__signature__ = Signature([shown[name] for name in order])  # type: ignore[attr-defined]
    return run
