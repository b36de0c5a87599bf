"""Choose the English or the multilingual default model, by the texts."""

import re
from collections.abc import Sequence

import numpy as np

from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.small_words import FILLERS
from keysift.data.vectors.sources import DEFAULT_VECTORS, MULTILINGUAL_VECTORS
from keysift.errors import KeysiftError

SAMPLE_TEXTS, SAMPLE_WORDS = 500, 80
# The multilingual model is somewhat worse at English, but the English one is far worse at all else.
FOREIGN_TEXTS = 0.1
FOREIGN_WORDS = 0.2  # of a text that is not English

_ENGLISH, _OTHERS = set(FILLERS[0].split()), set(" ".join(FILLERS[1:]).split())
_SMALL_ENGLISH = _ENGLISH - _OTHERS
_SMALL_FOREIGN = {word for word in _OTHERS - _ENGLISH if len(word) > 1} - {"no", "war", "hat", "son", "os"}
# Terse texts have no small words, and most languages have no list of them. So spelling counts too.
_ENGLISH_SPELLING = re.compile(r"th|wh|^you|ough|ight|ould|(?:..ing|..ed|.ly|ess|ow|ay|[bdgkp]s)$")
_FOREIGN_SPELLING = re.compile(
    r"[^\0-\x7f]|...[aiou]$|aa|ii|uu|ij|[cs]z|[^o]sch|cht|[^n]kt|j[^aeiou]|(?:ung|[dgky]an|..ah)$"
)
_ADDRESS_OR_CODE = re.compile(r"[@/\\_=<>{}]|[a-z0-9][.(][a-z]|[a-z][0-9]|[0-9][a-z]")
# Chinese, Japanese and Thai have no spaces, so two letters count as a word.
_UNSPACED = re.compile(r"[\u0e01-\u0e4e\u3041-\u30ff\u4e00-\u9fff]{1,2}")
_WORD = re.compile(r"[^\W\d_]+")


def _is_foreign(text: str) -> bool:
    spaced, unspaced_words = _UNSPACED.subn(" ", text.lower())
    prose = " ".join(part for part in spaced.split() if not _ADDRESS_OR_CODE.search(part))
    words, english, foreign = _WORD.findall(prose), 0, unspaced_words
    for word in words:
        if word in _SMALL_ENGLISH or _ENGLISH_SPELLING.search(word):
            english += 1
        elif word in _SMALL_FOREIGN or _FOREIGN_SPELLING.search(word):
            foreign += 1
    count = len(words) + unspaced_words
    if count == 1:
        return unspaced_words == 1 or not words[0].isascii()
    # One odd word among others is most often a name.
    return foreign > max(2 * english, 1) and foreign >= FOREIGN_WORDS * count


def _sample(texts: ScannedTexts | Sequence[str]) -> list[str]:
    """The starts of some texts. They are drawn at random, as a file may take its languages in turn."""
    count = len(texts.text_words) - 1 if isinstance(texts, ScannedTexts) else len(texts)
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, SAMPLE_TEXTS), replace=False))
    if isinstance(texts, ScannedTexts):
        lengths = np.minimum(np.diff(texts.text_words)[rows], SAMPLE_WORDS)
        starts = texts.phrases((texts.text_words[rows] + lengths - 1)[lengths > 0], lengths[lengths > 0])
    else:
        starts = [texts[row] for row in rows.tolist()]
    return [start[: 5 * SAMPLE_WORDS] for start in starts if start]


def default_vectors(texts: ScannedTexts | Sequence[str]) -> str:
    """The model that `vectors="auto"` stands for."""
    sample = _sample(texts)
    is_english = sum(map(_is_foreign, sample)) <= FOREIGN_TEXTS * len(sample)
    return DEFAULT_VECTORS if is_english else MULTILINGUAL_VECTORS


def source_of(choice: str, wants_default: bool, texts: ScannedTexts) -> str | None:
    """The file or model that the option `vectors` stands for, if any."""
    if choice == "auto":
        return default_vectors(texts) if wants_default else None
    if choice.lower().removesuffix(".gz").endswith(".bin"):
        raise KeysiftError(
            f"{choice} is a binary file of vectors. Give them as text, often named .vec or .txt."
        )
    return None if choice == "none" else choice
