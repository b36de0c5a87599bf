"""A simulated person, who answers with a data set's own labels."""

import random
from typing import Any

from benchmarks.data import Split


class Person:
    """An `ask` for `keysift.label`. A share of its answers is that of another text with other labels."""

    def __init__(self, pile: Split, wrong: float = 0.0, seed: int = 0) -> None:
        self._truth, self._labels = dict(zip(*pile, strict=True)), pile.labels
        self._wrong, self._chance = wrong, random.Random(seed)

    def __call__(self, texts: list[str]) -> list[Any]:
        return [self._answer(self._truth[text]) for text in texts]

    def _answer(self, right: Any) -> Any:
        if self._chance.random() >= self._wrong:
            return right
        return self._chance.choice([label for label in self._labels if label != right])
