"""A model is stored as sections of JSON values and arrays, which are checked as they are taken."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from keysift.core.arrays import Array
from keysift.errors import KeysiftError

# No learnt number comes near this, and products of numbers up to it stay finite.
LARGEST = 1e9


class DamagedError(Exception):
    """Says which part of a model cannot be trusted."""


def check_sound(condition: object, what: str) -> None:
    if not condition:
        raise DamagedError(what)


def is_moderate(array: Array) -> bool:
    """False for NaN too."""
    if array.dtype == np.float16:  # it cannot be large, and NumPy is slow to compare it
        return bool(np.isfinite(array).all())
    return bool(array.min(initial=0) >= -LARGEST and array.max(initial=0) <= LARGEST)


def require_numbers(logits: Array) -> None:
    """A damaged network may overflow on only some texts, which the checks on load cannot find."""
    if not np.isfinite(logits).all():
        raise KeysiftError("The model is damaged: its network gives no number for a text. Train it anew.")


@dataclass(frozen=True)
class Section:
    """What one part of a model saves: JSON values, and arrays that are checked as they are taken."""

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)

    def array(self, name: str, dtype: DTypeLike, *shape: int | None, below: int | None = None) -> Array:
        """A fresh copy. None in `shape` is any length; `below` bounds an array of indices."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        check_sound(array.dtype == dtype and fits, f"{name} has the wrong shape or type")
        check_sound(array.dtype.kind != "f" or is_moderate(array), f"{name} is too large or no number")
        if below is not None and array.size:
            check_sound(array.min() >= 0 and array.max() < below, f"{name} is out of range")
        return array.copy()

    def number(self, name: str, least: float = 0, most: float = LARGEST) -> float:
        value = self.values[name]
        check_sound(type(value) in (int, float) and least <= value <= most, f"its value {name} is unsound")
        return float(value)

    def part(self, prefix: str) -> "Section":
        """The arrays that `with_part` added."""
        start = f"{prefix}."
        arrays = {name.removeprefix(start): a for name, a in self.arrays.items() if name.startswith(start)}
        return Section({}, arrays)

    def with_part(self, prefix: str, arrays: dict[str, Array]) -> "Section":
        added = {f"{prefix}.{name}": array for name, array in arrays.items()}
        return Section(self.values, self.arrays | added)

    def strings(self, name: str, count: int) -> list[str]:
        strings = self.array(name, np.uint8, None).tobytes().decode().split("\n")[:-1]
        check_sound(len(strings) == count, f"{name} has the wrong length")
        return strings


def pack_strings(strings: Sequence[str]) -> Array:
    """Strings without line breaks, as one array for `Section.strings`."""
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)
