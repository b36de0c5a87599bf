"""The model file: safetensors arrays, one JSON text and a checksum. Loading runs no code."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import DTypeLike

from keysift.arrays import Array
from keysift.errors import KeysiftError

FORMAT_VERSION = 3
_KEY = "keysift"  # a single metadata key: several would be written in a different order each time
_SIZE_BYTES = 8
# No learnt number comes near this, and products of numbers up to it stay finite.
LARGEST = 1e9


class DamagedError(Exception):
    """Says which part of a model cannot be trusted."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise DamagedError(what)


def is_moderate(array: Array) -> bool:
    """False for NaN too."""
    if array.dtype == np.float16:  # it cannot be large, and NumPy is slow to compare it
        return bool(np.isfinite(array).all())
    return bool(array.min(initial=0) >= -LARGEST and array.max(initial=0) <= LARGEST)


def require_numbers(logits: Array) -> None:
    """No check on load can show that a network of many layers overflows on no text at all."""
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
            n in (None, m) for n, m in zip(shape, array.shape, strict=True)
        )
        require(array.dtype == dtype and fits, f"{name} has the wrong shape or type")
        require(array.dtype.kind != "f" or is_moderate(array), f"{name} is too large or no number")
        if below is not None and array.size:
            require(array.min() >= 0 and array.max() < below, f"{name} is out of range")
        return array.copy()

    def number(self, name: str, least: float = 0, most: float = LARGEST) -> float:
        value = self.values[name]
        require(type(value) in (int, float) and least <= value <= most, f"its value {name} is unsound")
        return float(value)

    def part(self, prefix: str) -> "Section":
        """The arrays that `with_part` added."""
        start = f"{prefix}."
        return Section(
            {}, {name.removeprefix(start): a for name, a in self.arrays.items() if name.startswith(start)}
        )

    def with_part(self, prefix: str, arrays: dict[str, Array]) -> "Section":
        return Section(
            self.values, self.arrays | {f"{prefix}.{name}": array for name, array in arrays.items()}
        )

    def strings(self, name: str, count: int) -> list[str]:
        strings = self.array(name, np.uint8, None).tobytes().decode().split("\n")[:-1]
        require(len(strings) == count, f"{name} has the wrong length")
        return strings


def pack_strings(strings: Sequence[str]) -> Array:
    """Strings without line breaks, as one array for `Section.strings`."""
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


def _checksum(values: dict[str, Any], arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()


def to_bytes(sections: dict[str, Section]) -> bytes:
    # safetensors saves a strided array wrong, silently.
    arrays = {
        f"{part}.{name}": np.ascontiguousarray(array)
        for part, section in sections.items()
        for name, array in section.arrays.items()
    }
    values = json.loads(
        json.dumps({part: section.values for part, section in sections.items()}, allow_nan=False)
    )
    version = values.get("model", {}).get("format_version", 1)  # a checkpoint has no such section
    header = {"format_version": version, "sections": values, "checksum": _checksum(values, arrays)}
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(header, sort_keys=True)})


def _finite(text: str) -> float:
    require(math.isfinite(number := float(text)), "one of its values is no number")
    return number


def read_sections(path: Path) -> dict[str, Section]:
    with path.open("rb") as file:
        content = file.read(64)  # enough to refuse a large data file that was given by mistake
        if f'"{_KEY}":'.encode() not in content:
            raise KeysiftError(
                f"{path} is not a keysift model, or is damaged. Give a file that `keysift train` wrote."
            )
        content += file.read()
    try:
        arrays = safetensors.numpy.load(content)
    except safetensors.SafetensorError:
        raise DamagedError("it is cut short or garbled") from None
    size = int.from_bytes(content[:_SIZE_BYTES], "little")
    text = json.loads(content[_SIZE_BYTES : _SIZE_BYTES + size])["__metadata__"][_KEY]
    header = json.loads(text, parse_float=_finite, parse_constant=_finite)
    if header["format_version"] > FORMAT_VERSION:
        raise KeysiftError(
            f"{path} has format {header['format_version']}, and this keysift reads up to {FORMAT_VERSION}. "
            "Upgrade keysift."
        )
    require(header["checksum"] == _checksum(header["sections"], arrays), "its checksum does not match")
    sections = {part: Section(values) for part, values in header["sections"].items()}
    for full_name, array in arrays.items():
        part, _, array_name = full_name.partition(".")
        sections[part].arrays[array_name] = array
    return sections
