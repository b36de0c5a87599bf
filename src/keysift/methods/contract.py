"""The seam between a method and what all methods share.

A method has four duties: it trains, it gives logits, it gives weighted spans, and it names what to save.
Labels, calibration, `unsure`, explanations, reports and the file are written once, above it.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Protocol,
    Self,
    TypeVar,
)

import numpy as np

from keysift.core.arrays import Array
from keysift.core.progress import Progress
from keysift.core.sections import Section
from keysift.data.labels import Label, Targets
from keysift.data.shards import Shards
from keysift.data.text.containers import Chunk
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan
from keysift.data.text.vocabulary import Vocabulary
from keysift.data.text.word_ids import WordIds, number_words

if TYPE_CHECKING:
    from keysift.data.label_hints import MatchedHints
    from keysift.data.vectors.sentence_encoder import SentenceEncoder

Piece = TypeVar("Piece")
Result = TypeVar("Result")
Kind = Literal["exact", "attention", "occlusion", "blend"]
Tier = Literal["sift", "encoder"]
TIERS: tuple[Tier, Tier] = ("sift", "encoder")


class Shard(NamedTuple):
    """Some of the training rows, in the order of their folds."""

    texts: Chunk
    targets: Targets
    weights: Array
    folds: Array
    roles: Array


class GuessQuality(NamedTuple):
    """How good a model can be that has learnt guessed labels."""

    reliability: float = 1.0  # the share of the guesses that are thought to be right
    ceiling: float = 1.0

    def accuracy(self, agreement: float) -> float:
        """To be expected of a model that agrees so often with held-out guesses."""
        return min(agreement * self.reliability, self.ceiling)


class Guesses(NamedTuple):
    """What to learn as each fold is held out, and last as none is. No guess has seen a held-out label."""

    targets: list[Targets]  # FOLDS + 1 of them, with the given labels of the labelled rows
    is_trusted: Array  # (FOLDS + 1, rows) False for a guess that is not to be learnt

    def take(self, rows: Array) -> "Guesses":
        return Guesses([targets.take(rows) for targets in self.targets], self.is_trusted[:, rows])


@dataclass(frozen=True)
class TrainingSet:
    texts: ScannedTexts
    words: WordIds
    vocabulary: Vocabulary
    labels: list[Label]
    keywords: list[list[str]]  # for each label
    vectors: str | None  # see data/vectors/sources.py
    targets: Targets  # guessed ones too
    is_labelled: Array  # (rows,) False where the label is a guess
    row_weights: Array  # (rows,) with mean 1 where labels are given; 0 for a guess that is not to be learnt
    held_out_weights: Array  # (rows,) for fits on held-out logits: a text's copies count as one
    copies: Array  # (rows,) a group number that a text shares with its copies and near-copies
    folds: Array  # (rows,) from 0 to FOLDS - 1
    roles: Array  # (rows,) see row_roles.py
    validation: Array  # rows of the last fold, for a method that holds out only once; there may be none
    seed: int
    threads: int | None
    progress: Progress
    checkpoint: Path | None
    hints: "MatchedHints | None" = None
    guesses: Guesses | None = None
    guess_quality: GuessQuality | None = None
    shards: Shards[Shard] | None = None  # every row, if all of the above is only of a sample
    marks: Array | None = None  # (sentences,) int8, see data/marks.py; None if no sentence is marked
    marked_words: Array | None = None  # (words,) bool; given with `marks`
    encoder: "SentenceEncoder | None" = None  # that `vectors` names, if it has been opened already
    # What an encoder has read so far. A second training on the same texts need not read it again.
    sentence_vectors: dict[str, Array] = field(default_factory=dict)

    def take(self, rows: Array) -> "TrainingSet":
        """Some of the rows, of a set with no hints, guesses, shards or marks."""
        texts = self.texts.take(rows, self.threads)
        words = number_words(texts)
        by_row = ("is_labelled", "row_weights", "held_out_weights", "copies", "folds", "roles")
        return replace(
            self,
            texts=texts,
            words=words,
            vocabulary=Vocabulary.of(texts, words),
            targets=self.targets.take(rows),
            validation=np.flatnonzero(np.isin(rows, self.validation)),
            **{name: getattr(self, name)[rows] for name in by_row},
        )

    def identity(self) -> list[Any]:
        """Equal for two trainings only if they were given the same."""
        rows = hashlib.sha256(repr(self.labels).encode())
        for chunk in self.texts.chunks:
            rows.update(chunk.data[: chunk.text_bytes[-1]].data)
        lengths = np.concatenate([np.diff(chunk.text_bytes) for chunk in self.texts.chunks])
        for numbers in (lengths, self.targets.offsets, self.targets.numbers):
            rows.update(numbers.astype("<i8").data)
        weights = hashlib.sha256(self.row_weights.tobytes() + self.validation.tobytes())
        return [rows.hexdigest(), weights.hexdigest(), self.keywords, self.vectors, self.seed]


def cut_notice(method: str, cut: int, texts: int) -> str:
    return f"{method} reads only the start of a long text: {cut:,} of {texts:,} were cut."


class HeldOut(NamedTuple):
    """Logits for rows, each from weights that did not see that row. There may be none."""

    rows: Array  # (held,)
    logits: Array  # (held, labels)


class Effort(NamedTuple):
    """A point on the curve of a method that trades speed for accuracy."""

    share: float  # of the texts that go to the slow tier
    logits: Array  # of the held-out rows
    texts_per_second: float  # on one core


class MethodFit(NamedTuple):
    saved: Section
    held_out: HeldOut
    efforts: Sequence[Effort] = ()  # a method that has any obeys the value "effort" of what it saves
    unlabelled: Array | None = None  # its final logits for the unlabelled rows, if those are slow to get anew


class Picks(NamedTuple):
    """Some runs of words of each text of a Scan."""

    offsets: Array  # (texts + 1,)
    words: Array  # (picks, 2) the first and the last word
    weights: Array  # (picks,)


class Evidence(NamedTuple):
    """How much each word and sentence of a Scan speaks for a label."""

    words: Array  # (words,) float64
    sentences: Array  # (sentences,) float64
    is_selection: bool = False  # every sentence with weight is a key sentence


class Reading(Protocol):
    """What a method made of one chunk of texts."""

    @property
    def logits(self) -> Array:
        """(texts, labels) float64. A text's row does not depend on the other texts."""

    @property
    def cut(self) -> int:
        """How many of the texts were too long to be read whole."""

    @property
    def closely_read(self) -> Picks | None:
        """What a second tier read of each text, if the method has one."""

    def evidence(self, labels: Array, scales: Array, with_words: bool) -> Evidence:
        """Weights for labels[text], times scales[text]. A text whose label is -1 gets zeros.

        Exact weights add up to the label's logit (single-label: less the mean of the other labels'),
        less the same figure for an empty text. Without `with_words`, the words' weights may be left 0.
        """


class Method(Protocol):
    name: ClassVar[str]
    kind: ClassVar[Kind]
    setting_types: ClassVar[Mapping[str, Callable[[Any], Any]]]  # each checks and converts a given value
    takes_keywords: ClassVar[bool] = False
    takes_vectors: ClassVar[bool] = False
    takes_unlabelled: ClassVar[bool] = False  # it can learn from label names, keywords and unlabelled rows
    takes_marks: ClassVar[bool] = False  # it learns from `TrainingSet.marks`
    needs_encoder: ClassVar[bool] = False  # the one that `vectors` names
    is_best_with_few_rows: ClassVar[bool] = False  # so no other method is proposed for them
    takes_checkpoint: ClassVar[bool] = False
    takes_shards: ClassVar[bool] = False
    is_cross_validated: ClassVar[bool] = False  # or else it holds out `validation` only

    def __init__(self, saved: Section, labels: int, multilabel: bool) -> None:
        """Check every array that a kernel will trust."""

    @classmethod
    def restore(cls, saved: Section, labels: int, multilabel: bool) -> Self:
        """A fresh model is restored like a loaded one."""
        return cls(saved, labels, multilabel)

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
        """What to save, and the held-out logits."""

    @property
    def fast_logits(self) -> Callable[[Chunk], Array] | None:
        """A shorter way to `read(respell(scan(chunk))).logits`, if the method has one."""
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """The settings in force, those that training chose included."""

    def run_all(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece], threads: int | None
    ) -> list[Result]:
        """`work` on each piece, in order, with the threads used as suits this method."""

    def respell(self, scan: Scan) -> Scan:
        """The scan with unknown words as the known ones that they stand for. It uses up the one given."""
        return scan

    def read(self, scan: Scan) -> Reading: ...

    def keywords(self, count: int) -> list[list[tuple[str, float]]]:
        """For each label, the phrases that speak most for it."""
