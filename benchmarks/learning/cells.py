"""One system trained and scored on one draw. Each result is kept in a file, so a run can be resumed."""

import json
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import keysift
from benchmarks.data import DataFolder
from benchmarks.learning import learners
from benchmarks.learning.draws import ALL, TEST_TEXTS, Draw, Size, draw
from benchmarks.remembering import Encodings
from benchmarks.systems import TfidfPairs, TfidfWords

TITLES = {
    "tfidf": "TF-IDF",
    "minilm": "MiniLM",
    "setfit": "SetFit",
    "sift": "sift",
    "unlabelled": "sift with unlabelled rows",
    "embed": "embed",
}
KEYSIFT = {
    "sift": learners.KeysiftLearner("sift"),
    "unlabelled": learners.KeysiftLearner("sift", takes_unlabelled=True),
    "embed": learners.KeysiftLearner("embed"),
}
WHOLLY_SCORED_SET = "banking77"  # with all its rows, it is also scored on its whole test set


class Score(NamedTuple):
    accuracy: float
    seconds: float  # of CPU, to train
    whole_accuracy: float | None = None


@dataclass
class Cells:
    data: DataFolder
    folder: Path
    encodings: Encodings
    systems: list[str]  # only these are trained; the others are read from the folder, where it has them
    sets: list[str]  # likewise
    draws: int
    setfit_steps: int
    trains_again: bool

    def __post_init__(self) -> None:
        self._seen: dict[Path, Score | None] = {}

    def score(self, system: str, name: str, size: Size) -> Score | None:
        """The mean over the draws, or None if one of them is missing."""
        scores = [self._one(system, name, size, seed) for seed in range(1 if size == ALL else self.draws)]
        if None in scores:
            return None
        accuracies, seconds, whole_accuracies = zip(*scores, strict=True)
        return Score(statistics.mean(accuracies), statistics.mean(seconds), whole_accuracies[0])

    def _one(self, system: str, name: str, size: Size, seed: int) -> Score | None:
        variant = f"setfit-{self.setfit_steps}" if system == "setfit" else system
        path = self.folder / f"{name}.{str(size).replace(',', '').replace(' ', '-')}.{seed}.{variant}.json"
        if path not in self._seen:
            if system in self.systems and name in self.sets and (self.trains_again or not path.exists()):
                path.unlink(missing_ok=True)
                self._train(system, draw(self.data, name, size, seed), size, path)
            self._seen[path] = Score(**json.loads(path.read_text())) if path.exists() else None
        return self._seen[path]

    def _learners(self, system: str) -> list[Callable[[Draw], learners.Trainer]]:
        peers = {
            "tfidf": [partial(learners.tfidf, kind) for kind in (TfidfWords, TfidfPairs)],
            "minilm": [learners.frozen_minilm],
            "setfit": [partial(learners.setfit, self.setfit_steps)],
        }
        return peers[system] if system in peers else [KEYSIFT[system]]

    def _train(self, system: str, rows: Draw, size: Size, path: Path) -> None:
        is_whole = rows.name == WHOLLY_SCORED_SET and size == ALL
        texts, labels = (column if is_whole else column[:TEST_TEXTS] for column in rows.test)

        def scored(learner: Callable[[Draw], learners.Trainer]) -> Score:
            model, seconds = self.encodings.cpu_timed(learner(rows))
            predicted = model.predict(texts, threads=1) if system in KEYSIFT else model.predict(texts)
            hits = np.array(predicted) == np.array(labels)
            return Score(hits[:TEST_TEXTS].mean(), seconds, hits.mean() if is_whole else None)

        try:
            best = max(map(scored, self._learners(system)), key=lambda score: score.accuracy)
        except keysift.KeysiftError as error:  # as with more labels than rows; the other cells still count
            print(f"{path.stem} was refused: {error}", file=sys.stderr)
            return
        unfinished = path.with_suffix(".part")
        unfinished.write_text(json.dumps(best._asdict()))
        unfinished.replace(path)
        print(f"{path.stem}: {best.accuracy:.1%}, {best.seconds:.1f} s", file=sys.stderr)
