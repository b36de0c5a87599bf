"""Check and convert the values that a caller gives."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar

from keysift.errors import KeysiftError

T = TypeVar("T")


def positive(value: Any) -> float:
    """a number above 0"""
    if not 0 < float(value) < math.inf:
        raise ValueError
    return float(value)


def fraction(value: Any) -> float:
    """a number from 0 to 1"""
    if not 0 <= float(value) <= 1:
        raise ValueError
    return float(value)


def whole_number(value: Any) -> int:
    """a whole number from 0"""
    if not isinstance(value, Integral | str) or isinstance(value, bool) or int(value) < 0:
        raise ValueError
    return int(value)


def strings(value: Any) -> list[str]:
    """a list of strings"""
    values = (
        [value]
        if isinstance(value, str)
        else sorted(value)
        if isinstance(value, set | frozenset)
        else list(value)
    )
    if not all(isinstance(item, str) for item in values):
        raise ValueError
    return values


def one_of(*choices: T) -> Callable[[Any], T]:
    def choose(value: Any) -> T:
        return choices[[str(choice) for choice in choices].index(str(value))]

    choose.__doc__ = " or ".join(map(str, choices))
    return choose


def checked(name: str, value: Any, convert: Callable[[Any], T]) -> T:
    """`convert(value)`. A converter's docstring says what it takes."""
    try:
        return convert(value)
    except (TypeError, ValueError):
        raise KeysiftError(f"{name} is {value!r}; give {convert.__doc__ or 'another value'}.") from None
