"""Long trainings, one a line in a JSONL file, each with the commit and the device that it ran on."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from benchmarks.machine import describe_machine
from benchmarks.pages import describe_commit

Recipe = dict[str, Any]  # "set", "method" and "options": all that decides a result
Result = dict[str, Any]  # its recipe, its figures and its stamp


class NotRunError(Exception):
    """The trial has no result yet, and none was to be trained."""


def describe_device() -> str:
    import torch

    if torch.cuda.is_available():
        return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}."
    return describe_machine()


def checkpoint_path(folder: Path, recipe: Recipe) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()
    return folder / f"{recipe['set']}.{recipe['method']}.{digest[:8]}.checkpoint"


class TrialLog:
    """Several processes may train into one file at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.shown: list[Result] = []  # those that were asked for

    def _stored(self) -> list[Result]:
        return list(map(json.loads, self.path.read_bytes().splitlines())) if self.path.exists() else []

    def _append(self, result: Result) -> None:
        with self.path.open("ab", buffering=0) as file:
            file.write(f"{json.dumps(result)}\n".encode())

    def result(self, recipe: Recipe, work: Callable[[], Result] | None) -> Result:
        """The stored result, or else that of `work`."""
        found = next((result for result in self._stored() if result.items() >= recipe.items()), None)
        if found is None:
            if work is None:
                raise NotRunError
            found = recipe | _stamped(work, describe_device())
            self._append(found)
        if found not in self.shown:
            self.shown.append(found)
        return found

    def time_anew(self, recipe: Recipe, work: Callable[[], Result]) -> None:
        """Replace the stored result with one from this machine's CPU."""
        timed = recipe | _stamped(work, describe_machine())
        kept = [result for result in self._stored() if not result.items() >= recipe.items()]
        self.path.write_text("".join(f"{json.dumps(result)}\n" for result in [*kept, timed]), "utf-8")

    def stamp(self) -> str:
        """Where the results that were asked for come from. Those outside the largest run are named."""
        runs = defaultdict(list)
        for result in self.shown:
            where = f"at {result['commit']} on {result['date']}: {result['device']}"
            runs[where].append(f"{result['method']} on {result['set']}")
        if not runs:
            return "Nothing has been measured."
        largest, *others = sorted(runs, key=lambda where: -len(runs[where]))
        apart = [f"Measured apart ({', '.join(dict.fromkeys(runs[where]))}) {where}" for where in others]
        return " ".join([f"{len(runs[largest])} trials measured {largest}", *apart])


def _stamped(work: Callable[[], Result], device: str) -> Result:
    stamp = {"commit": describe_commit(), "date": str(date.today()), "device": device}
    return json.loads(json.dumps(work())) | stamp  # as it will be read back
