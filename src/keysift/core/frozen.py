"""Make instances of a frozen dataclass quickly. Its own `__init__` spends a call on each field."""

from collections.abc import Callable
from dataclasses import fields, make_dataclass
from typing import Any, TypeVar

T = TypeVar("T")


def quick_maker(frozen: type[T]) -> Callable[..., T]:
    """It takes every field, in order. The dataclass must have slots, and no `__post_init__`.

    It fills in a plain class with the same slots, whose instance then becomes one of the frozen class.
    """

    def freeze(plain: Any) -> None:
        plain.__class__ = frozen

    names = [field.name for field in fields(frozen)]  # type: ignore[arg-type]
    namespace = {"__post_init__": freeze}
    return make_dataclass(
        f"Plain{frozen.__name__}", names, namespace=namespace, repr=False, eq=False, slots=True
    )
