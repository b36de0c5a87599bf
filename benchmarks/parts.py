"""The parts of the benchmarks. Each is a module with `run(bench)`, whose docstring is its page's method."""

from collections.abc import Iterable
from typing import NamedTuple

# A timed part needs an idle machine. A part of scores prints no times, so other jobs may run beside it.
TIMED, SCORES = GROUPS = "timed", "scores"


class Part(NamedTuple):
    title: str
    module: str  # imported on use, so that a missing library fails only the parts that need it
    group: str
    remembers: bool = False  # whether the runner spares it from encoding a text twice


PARTS = {
    "accuracy": Part("Accuracy", "scores.accuracy", SCORES, remembers=True),
    "evidence": Part("Evidence", "scores.evidence", SCORES),
    "learning": Part("Learning from few labels", "learning.curve", SCORES, remembers=True),
    # It times in processes of their own, which remember nothing.
    "speed": Part("Speed", "timed.speed", TIMED, remembers=True),
    "training": Part("Training", "timed.training", TIMED),
    "embed-speed": Part("The speed of embed", "timed.embed_speed", TIMED),
    "calls": Part("The Python calls", "timed.calls", TIMED),
    "start-up": Part("Start-up", "timed.start_up", TIMED),
    "files": Part("Files", "timed.files", TIMED),
    "commands": Part("The commands", "timed.commands", TIMED),
    "serve": Part("Serving", "timed.serve", TIMED),
    "spark": Part("Spark", "timed.spark", TIMED),
    "scale": Part("Large data", "timed.scale", TIMED),
    "many-labels": Part("Many labels", "timed.many_labels", TIMED),
    "labelling-page": Part("The labelling page", "labelling.page", TIMED),
    "traps": Part("Traps", "scores.traps", SCORES, remembers=True),
    "rare-labels": Part("Rare labels", "scores.rare_labels", SCORES),
    "audit": Part("Finding wrong labels", "scores.audit", SCORES),
    "digest": Part("The digest's themes", "scores.digest", SCORES, remembers=True),
    "discover": Part("Discovering categories", "scores.discover", SCORES, remembers=True),
    "suggest": Part("Suggested rows", "scores.suggest", SCORES, remembers=True),
    "labelling": Part("The labelling loop", "labelling.loop", SCORES, remembers=True),
    "finding": Part("Finding all of one kind", "labelling.finding", SCORES, remembers=True),
    "llm": Part("An LLM as the labeller", "labelling.llm", SCORES, remembers=True),
}


def chosen_parts(names: Iterable[str]) -> list[str]:
    """A group stands for its parts, and no name for all of them. Each part comes once."""
    chosen = [part for name in names for part, own in PARTS.items() if name in (part, own.group)]
    return list(dict.fromkeys(chosen or PARTS))
