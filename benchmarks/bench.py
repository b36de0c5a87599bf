"""What the parts share: the data, and trials that run once however many parts need them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import keysift
from benchmarks.data import DataFolder
from benchmarks.measuring import in_own_process
from benchmarks.systems import TRAINING_THREADS, Keysift, System, warm_up
from benchmarks.trials import Trial, run_trial

# Peers' models are kept for these alone: the training part gives their sizes.
TIMED_SETS = ["imdb", "ag_news", "zh_hotel"]


@dataclass
class Bench:
    data: DataFolder
    sets: list[str]  # asked for, and present
    scratch: Path
    repeats: int
    against: Path | None = None  # another checkout of keysift, to time beside this one
    output: Path | None = None  # the folder of the pages and their plots
    _embeds: dict[str, "keysift.Model"] = field(default_factory=dict)
    _trials: dict[tuple[type[System], str], Trial] = field(default_factory=dict)

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.sets]

    def trial(self, system: type[System], name: str) -> Trial:
        if (system, name) not in self._trials:
            if system is Keysift:
                warm_up(self.data.split(name, "train"))  # or the compiler would count toward peak memory
            is_kept = system is Keysift or name in TIMED_SETS
            model_path = self.scratch / f"{name}.{system.__name__.lower()}" if is_kept else None
            work = partial(run_trial, system(name), self.data, name, self.scratch, model_path)
            self._trials[system, name] = in_own_process(work, TRAINING_THREADS)
        return self._trials[system, name]

    def model(self, name: str) -> "keysift.Model":
        """keysift with its defaults."""
        return keysift.load(self.trial(Keysift, name).model_path)

    def embed(self, name: str) -> "keysift.Model":
        if name not in self._embeds:
            self._embeds[name] = keysift.train(*self.data.split(name, "train"), method="embed")
        return self._embeds[name]

    def report(self, name: str) -> "keysift.Report":
        return self.model(name).evaluate(*self.data.split(name, "test"))
