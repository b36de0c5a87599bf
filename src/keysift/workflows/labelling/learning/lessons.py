"""What the labelling loop gives a learner, and what it gets back."""

from dataclasses import dataclass
from typing import Protocol

from keysift.core.arrays import Array
from keysift.data.labels import Label


@dataclass(frozen=True)
class Lesson:
    """All that is known at one moment. Texts are given by their numbers in the pile."""

    labels: tuple[Label, ...]  # at least one
    keywords: tuple[tuple[str, ...], ...]  # for each label
    multilabel: bool
    rows: Array  # (answers,) the texts, each once, in the order answered
    truth: Array  # (answers, labels) bool
    is_random: Array  # (answers,) whether it is in the random sample
    quotes: tuple[tuple[tuple[int, int], ...], ...]  # (answers,) the marked spans, in code points
    closed: Array  # the texts not to ask: answered, skipped, or gone from the file
    other: int | None = None  # the label for texts that fit no other


class Round(Protocol):
    """One retraining. It never changes, so any thread may read it."""

    @property
    def lesson(self) -> Lesson: ...

    @property
    def probabilities(self) -> Array:
        """(texts, labels) float32, calibrated, for every text of the pile."""

    @property
    def held_out(self) -> Array:
        """(answers, labels): each answer's probabilities by a model that had not seen it."""

    @property
    def queue(self) -> Array:
        """The texts most worth asking next, best first. The loop mixes in the random ones."""

    def given(self, probabilities: Array) -> Array:
        """(rows, labels) bool: the labels that these probabilities give."""

    def key_sentence(self, text: int, label: int) -> tuple[int, int] | None:
        """The span of the sentence that speaks most for the label, in code points."""
