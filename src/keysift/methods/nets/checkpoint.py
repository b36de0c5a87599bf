"""A training's state in a file, to go on from after an interruption. Like a model, it holds no pickle."""

import hashlib
import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from keysift.core.atomic import written_whole
from keysift.core.sections import DamagedError, Section
from keysift.errors import KeysiftError, warn
from keysift.files.model_file import read_sections, to_bytes

State = dict[str, torch.Tensor]
LONGEST_SHARE = 0.05  # of the time goes to saving


def as_arrays(state: Mapping[str, torch.Tensor]) -> dict[str, Any]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in state.items()}


class Checkpoint:
    """With no path it does nothing."""

    def __init__(self, path: Path | None, identity: object) -> None:
        self._path, self._due = path, 0.0
        self._identity = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    def load(self) -> tuple[dict[str, Any], dict[str, State]] | None:
        if self._path is None or not self._path.exists():
            return None
        try:
            sections = read_sections(self._path)
            counters = sections.pop("checkpoint").values
        except (KeysiftError, DamagedError, OSError, LookupError, ValueError):
            raise KeysiftError(
                f"{self._path} is not a whole keysift checkpoint. Remove it, or name another."
            ) from None
        if counters.pop("identity") != self._identity:
            warn(f"{self._path} is from other data or settings, so training starts anew.")
            return None
        states = {
            part: {name: torch.tensor(array) for name, array in section.arrays.items()}
            for part, section in sections.items()
        }
        return counters, states

    def save(self, counters: Mapping[str, Any], states: Mapping[str, State]) -> None:
        if self._path is None or (start := time.monotonic()) < self._due:
            return
        sections = {part: Section({}, as_arrays(state)) for part, state in states.items()}
        sections["checkpoint"] = Section({**counters, "identity": self._identity})
        with written_whole(self._path) as temporary:
            temporary.write_bytes(to_bytes(sections))
        self._due = start + (time.monotonic() - start) / LONGEST_SHARE
