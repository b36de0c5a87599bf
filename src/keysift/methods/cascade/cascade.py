"""The part of prediction that does not depend on the kind of encoder."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section, check_sound
from keysift.core.threads import run_all
from keysift.data.text.containers import encode
from keysift.data.text.scanner import Scan, scan
from keysift.methods.cascade.blend import Blend, confidences_of
from keysift.methods.contract import Kind, Method, Piece, Result
from keysift.methods.sift.sift import Sift, SiftReading

LONGEST_PASSAGE = 1 << 14  # pieces or words
LENGTH_SMOOTHING = 5  # words; without them a sentence of one strong word would always win


class PredictionCall(NamedTuple):
    """What the chunks of one call share."""

    threads: int | None
    outputs: dict[str, Array]  # for the sentences that were read so far


_CALL: ContextVar[PredictionCall | None] = ContextVar("call", default=None)


def current_call() -> PredictionCall:
    return _CALL.get() or PredictionCall(1, {})


def priorities_of(importances: Array, lengths: Array) -> Array:
    """How much sift wants each sentence read, for the words that it costs."""
    return np.asarray(importances / np.sqrt(lengths + LENGTH_SMOOTHING))


class Cascade(Method):
    kind: ClassVar[Kind] = "exact"  # where sift decides alone

    def __init__(self, saved: Section, labels: int, multilabel: bool) -> None:
        self._values = values = saved.values
        self.sift = Sift(Section(values, saved.part("sift").arrays), labels, multilabel)
        self.blend = Blend(*saved.array("blend", np.float64, 2).tolist())
        efforts, thresholds = saved.array("curve", np.float64, 2, None).tolist()
        self._threshold, self._room = thresholds[efforts.index(values["effort"])], values["max_words"]
        check_sound(isinstance(self._room, int) and 0 < self._room <= LONGEST_PASSAGE, "max_words is unsound")
        check_sound(isinstance(values["encoder_helps"], bool | None), "encoder_helps is unsound")

    @cached_property
    def blank(self) -> Array:
        """(1, labels) the logits of an empty text."""
        return self.sift.read(scan(encode([""]))).logits

    @property
    def settings(self) -> dict[str, Any]:
        return self._values | {"threshold": self._threshold, "blend": self.blend._asdict()}

    def run_all(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece], threads: int | None
    ) -> list[Result]:
        """The encoder takes nearly all of the time, so the threads share its texts, and not the chunks."""
        if not self._threshold:
            return run_all(work, pieces, threads)
        token = _CALL.set(PredictionCall(threads, {}))
        try:
            return [work(piece) for piece in pieces]
        finally:
            _CALL.reset(token)

    def respell(self, scan: Scan) -> Scan:
        return self.sift.respell(scan)

    def doubted(self, first: SiftReading) -> Array:
        """The texts that go to the encoder."""
        return np.flatnonzero(confidences_of(first.logits, self.sift.multilabel) < self._threshold)

    def keywords(self, count: int) -> list[list[tuple[str, float]]]:
        return self.sift.keywords(count)
