"""The seam between a method and what all methods share.

A method has four duties: it trains, it gives logits, it gives weighted spans, and it names what to save.
Labels, calibration, `unsure`, explanations, reports and the file are written once, above it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

from keysift.arrays import Array
from keysift.files.model_file import Section
from keysift.labels import Targets
from keysift.text.collection import Collection
from keysift.text.counting import Numbered
from keysift.text.scanner import Scan
from keysift.text.vocabulary import Vocabulary

Kind = Literal["exact", "attention", "occlusion"]
Progress = Callable[[str, int, int], None]  # stage, done, total


@dataclass(frozen=True)
class TrainingSet:
    texts: Collection
    words: Numbered
    vocabulary: Vocabulary
    targets: Targets
    row_weights: Array  # (rows,) positive, with mean 1
    held_out_weights: Array  # (rows,) for fits on held-out logits: a text's copies count as one
    folds: Array  # (rows,) from 0 to FOLDS - 1; a method holds out whole folds, the last one first
    seed: int
    threads: int | None
    progress: Progress


class HeldOut(NamedTuple):
    """Logits for rows, each from weights that did not see that row. There may be none."""

    rows: Array  # (held,)
    logits: Array  # (held, labels)


class Evidence(NamedTuple):
    """How much each word and sentence of a Scan speaks for a label."""

    words: Array  # (words,) float64
    sentences: Array  # (sentences,) float64


class Reading(Protocol):
    """What a method made of one chunk of texts."""

    @property
    def logits(self) -> Array:
        """(texts, labels) float64. A text's row does not depend on the other texts."""

    def evidence(self, labels: Array, scales: Array) -> Evidence:
        """Weights for labels[text], times scales[text]. A text whose label is -1 gets zeros.

        Exact weights add up to the label's logit (single-label: less the mean of the other labels'),
        less the same figure for an empty text.
        """


class Method(Protocol):
    name: ClassVar[str]
    kind: ClassVar[Kind]
    setting_types: ClassVar[Mapping[str, Callable[[Any], Any]]]  # each checks and converts a given value

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> tuple[Section, HeldOut]:
        """What to save, and the held-out logits. A fresh model is restored like a loaded one."""

    @classmethod
    def restore(cls, saved: Section, labels: int, multilabel: bool) -> Self:
        """Check every array that a kernel will trust."""

    @property
    def settings(self) -> dict[str, Any]:
        """The settings in force, those that training chose included."""

    def read(self, scan: Scan) -> Reading: ...

    def keywords(self, count: int) -> list[list[tuple[str, float]]]:
        """For each label, the phrases that speak most for it."""
