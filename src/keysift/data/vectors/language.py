"""Choose the English or the multilingual default model, by the texts."""

import re
from collections.abc import Sequence

import numpy as np

from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.small_words import FILLERS
from keysift.data.vectors.sources import DEFAULT_VECTORS, MULTILINGUAL_VECTORS

SAMPLE_TEXTS, SAMPLE_WORDS = 400, 60
FOREIGN_SHARE = 0.15  # of the texts
_ENGLISH = frozenset(FILLERS[0].split())
_FOREIGN = frozenset(" ".join(FILLERS[1:]).split()) - _ENGLISH
_WORD = re.compile(r"[^\W\d_]+")


def _is_foreign(text: str) -> bool:
    words = _WORD.findall(text.lower())
    return (
        sum(word in _FOREIGN or not word.isascii() for word in words)
        > sum(word in _ENGLISH for word in words) + 1
    )


def default_vectors(texts: ScannedTexts | Sequence[str]) -> str:
    """The model that `vectors="auto"` stands for. It reads the starts of a few hundred texts."""
    count = len(texts.text_words) - 1 if isinstance(texts, ScannedTexts) else len(texts)
    rows = np.arange(0, count, count // SAMPLE_TEXTS + 1)
    if isinstance(texts, ScannedTexts):
        lengths = np.minimum(np.diff(texts.text_words)[rows], SAMPLE_WORDS)
        sample = texts.phrases((texts.text_words[rows] + lengths - 1)[lengths > 0], lengths[lengths > 0])
    else:
        sample = [texts[row][: 6 * SAMPLE_WORDS] for row in rows.tolist()]
    return (
        MULTILINGUAL_VECTORS
        if sum(map(_is_foreign, sample)) > FOREIGN_SHARE * len(sample)
        else DEFAULT_VECTORS
    )
