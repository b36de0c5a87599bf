"""What the frozen encoder makes of the texts and of the labels' names: the costly part of teaching."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.progress import Progress
from keysift.data.label_hints import MatchedHints
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.sentence_encoder import SentenceEncoder


class EncodedTexts(NamedTuple):
    """It holds no row's label, so one serves any number of rounds of labelling."""

    rows: Array  # the texts that were read
    vectors: Array  # (those rows, size) of length 1
    names: Array  # (labels, size) the direction of each label's name and keywords
    openings: Sequence[str] = ()  # what was read of those rows

    @classmethod
    def none(cls) -> Self:
        nothing = np.zeros((0, 0), np.float32)
        return cls(np.zeros(0, np.int64), nothing, nothing)

    @classmethod
    def of(
        cls,
        encoder: SentenceEncoder | None,
        texts: ScannedTexts,
        hints: MatchedHints,
        order: Array,
        threads: int | None,
        progress: Progress,
    ) -> Self:
        """The texts are read in this `order`, as far as time allows. With no encoder, none is."""
        if encoder is None:
            return cls.none()
        openings, vectors = encoder.read_some(texts, order, threads, progress)
        return cls(order[: len(vectors)], vectors, hints.given.encoded(encoder), openings)
