"""fastText, from the settings of its tutorial to those that the held-out rows prefer."""

import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from benchmarks.data import Split
from benchmarks.peers.choosing import MANY_LABELS, Targets, folds

PREFIX = "__label__"
TUTORIAL = {"wordNgrams": 2, "epoch": 25, "lr": 0.5, "dim": 50, "bucket": 200_000}
DEFAULT_BUCKETS = {"bucket": 2_000_000}  # for accuracy: fewer pairs and subwords share a vector
# Each is tried in turn on top of the best so far.
CHANGES = [{"wordNgrams": 1}, {"epoch": 60, "lr": 1.0}]
LONGER = {"epoch": 250, "lr": 1.0}  # for many labels, which are slow to learn
SUBWORDS, MOST_CHARACTERS_FOR_SUBWORDS = {"minn": 3, "maxn": 5}, 2_000_000  # they take five times as long


def spaced(texts: list[str], spaceless: bool) -> list[str]:
    """In lower case, with spaces around punctuation, and around each character of a script that has none."""
    token = re.compile(r"[a-z0-9]+|\S" if spaceless else r"\w+|\S")
    return [" ".join(token.findall(text.lower())) for text in texts]


def write_rows(path: Path, prepared: list[str], table: np.ndarray) -> None:
    """Labels go by their number, since fastText's cannot hold a space."""
    with path.open("w", encoding="utf-8") as file:
        for text, row in zip(prepared, table, strict=True):
            print(*(f"{PREFIX}{column}" for column in np.flatnonzero(row)), text, file=file)


def fitted(prepared: list[str], table: np.ndarray, settings: dict[str, Any]) -> Any:
    import fasttext

    with TemporaryDirectory() as scratch:
        write_rows(path := Path(scratch, "rows.txt"), prepared, table)
        # One thread, since several race and give another model each time.
        return fasttext.train_supervised(str(path), thread=1, verbose=0, **settings)


def logits(model: Any, prepared: list[str], labels: int) -> np.ndarray:
    """(texts, labels)"""
    probabilities = np.zeros((len(prepared), labels))
    for row, marks, values in zip(probabilities, *model.predict(prepared, k=-1), strict=True):
        row[[int(mark.removeprefix(PREFIX)) for mark in marks]] = values
    probabilities = probabilities.clip(1e-9, 1 - 1e-9)
    return np.log(probabilities / (1 - probabilities))


@dataclass
class FastTextPeer:
    model: Any
    targets: Targets
    threshold: float
    spaceless: bool
    chosen: str

    @classmethod
    def train(cls, train: Split, spaceless: bool) -> Self:
        targets, prepared = Targets.of(train.labels), spaced(train.texts, spaceless)
        splits = folds(*targets.table.shape)[:2]
        held_out = np.concatenate([held for _, held in splits])

        def judge(settings: dict[str, Any]) -> tuple[float, float]:
            scores = []
            for kept, held in splits:
                model = fitted([prepared[row] for row in kept], targets.table[kept], settings)
                scores.append(logits(model, [prepared[row] for row in held], len(targets.names)))
            return targets.judge(np.concatenate(scores), held_out)

        best = TUTORIAL | DEFAULT_BUCKETS | {"loss": "ova" if targets.multilabel else "softmax"}
        score, threshold = judge(best)
        tries_subwords = not spaceless and sum(map(len, prepared)) <= MOST_CHARACTERS_FOR_SUBWORDS
        changes = [*CHANGES, LONGER] if len(targets.names) > MANY_LABELS else CHANGES
        for change in [*changes, SUBWORDS] if tries_subwords else changes:
            if (judged := judge(best | change))[0] > score:
                best, (score, threshold) = best | change, judged
        chosen = f"phrases of {best['wordNgrams']}, {best['epoch']} epochs{', subwords' * ('minn' in best)}"
        return cls(fitted(prepared, targets.table, best), targets, threshold, spaceless, chosen)

    def prepare(self, texts: list[str]) -> list[str]:
        return spaced(texts, self.spaceless)

    def predict(self, prepared: list[str]) -> list[Any]:
        if self.targets.multilabel:
            return self.targets.labels(logits(self.model, prepared, len(self.targets.names)), self.threshold)
        names = {f"{PREFIX}{column}": name for column, name in enumerate(self.targets.names)}
        return [names[marks[0]] for marks in self.model.predict(prepared)[0]]

    def save(self, path: Path) -> None:
        self.model.save_model(f"{path}.bin")
        path.write_bytes(pickle.dumps([self.targets, self.threshold, self.spaceless, self.chosen]))

    @classmethod
    def load(cls, path: Path) -> Self:
        import fasttext

        return cls(fasttext.load_model(f"{path}.bin"), *pickle.loads(path.read_bytes()))
