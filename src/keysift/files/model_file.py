"""The model file: safetensors arrays, one JSON text and a checksum. Loading runs no code."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from keysift.core.arrays import Array
from keysift.core.sections import DamagedError, Section, check_sound
from keysift.errors import KeysiftError

FORMAT_VERSION = 3
_KEY = "keysift"  # a single metadata key: several would be written in a different order each time
_SIZE_BYTES = 8
OPENING_BYTES = 64  # enough to tell a model, without reading a large data file that was given by mistake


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
    check_sound(math.isfinite(number := float(text)), "one of its values is no number")
    return number


def begins_as_model(content: bytes) -> bool:
    return f'"{_KEY}":'.encode() in content


def read_sections(path: Path) -> dict[str, Section]:
    with path.open("rb") as file:
        content = file.read(OPENING_BYTES)
        if not begins_as_model(content):
            raise KeysiftError(
                f"{path} is not a keysift model, or is damaged. Give a file that `keysift train` wrote."
            )
        return from_bytes(content + file.read(), str(path))


def from_bytes(content: bytes, name: str) -> dict[str, Section]:
    try:
        arrays = safetensors.numpy.load(content)
    except safetensors.SafetensorError:
        raise DamagedError("it is cut short or garbled") from None
    size = int.from_bytes(content[:_SIZE_BYTES], "little")
    text = json.loads(content[_SIZE_BYTES : _SIZE_BYTES + size])["__metadata__"][_KEY]
    header = json.loads(text, parse_float=_finite, parse_constant=_finite)
    if header["format_version"] > FORMAT_VERSION:
        raise KeysiftError(
            f"{name} has format {header['format_version']}, and this keysift reads up to {FORMAT_VERSION}. "
            "Upgrade keysift."
        )
    check_sound(header["checksum"] == _checksum(header["sections"], arrays), "its checksum does not match")
    sections = {part: Section(values) for part, values in header["sections"].items()}
    for full_name, array in arrays.items():
        part, _, array_name = full_name.partition(".")
        sections[part].arrays[array_name] = array
    return sections
