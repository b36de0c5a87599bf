"""The parts of the benchmarks. Each is a module with `run(bench)`, whose docstring is its page's method."""

from collections.abc import Iterable
from typing import NamedTuple

# A timed part needs an idle machine. A part of scores prints no times, so other jobs may run beside it.
TIMED, SCORES = GROUPS = "timed", "scores"


class Part(NamedTuple):
    title: str
    module: str  # imported on use, so that a missing library fails only the parts that need it
    group: str


PARTS = {
    "accuracy": Part("Accuracy", "accuracy", SCORES),
    "speed": Part("Speed", "speed", TIMED),
    "training": Part("Training", "training", TIMED),
    "evidence": Part("Evidence", "evidence", SCORES),
    "learning": Part("Learning from few labels", "learning.curve", SCORES),
    "embed-speed": Part("The speed of embed", "embed_speed", TIMED),
    # Beyond the comparison with the peers.
    "start-up": Part("Start-up", "start_up", TIMED),
    "files": Part("Files", "files", TIMED),
    "commands": Part("The commands", "commands", TIMED),
    "serve": Part("Serving", "serve", TIMED),
    "spark": Part("Spark", "spark", TIMED),
    "many-labels": Part("Many labels", "many_labels", TIMED),
    "traps": Part("Traps", "traps", SCORES),
    "rare-labels": Part("Rare labels", "rare_labels", SCORES),
    "audit": Part("Finding wrong labels", "audit", SCORES),
    "digest": Part("The digest's themes", "digest", SCORES),
    "discover": Part("Discovering categories", "discover", SCORES),
    "suggest": Part("Suggested rows", "suggest", SCORES),
}


def chosen_parts(names: Iterable[str]) -> list[str]:
    """A group stands for its parts, and no name for all of them. Each part comes once."""
    chosen = [part for name in names for part, own in PARTS.items() if name in (part, own.group)]
    return list(dict.fromkeys(chosen or PARTS))
