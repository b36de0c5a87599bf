"""Every word of the training texts, unpruned: what the model knows, and which words are small or common."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels.hashing import build_table
from keysift.core.sections import Section, check_sound
from keysift.data.text.character_bonds import find_bonds
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import first_word_hashes
from keysift.data.text.small_words import FILLERS, NEGATIONS
from keysift.data.text.word_ids import WordIds

COMMON, FILLER, NEGATION = 1, 2, 4
SMALL, DEPENDENT, TECHNICAL = 8, 16, 32  # these shape only what is shown; see unshown.py
NO_KEYWORD = FILLER | SMALL | DEPENDENT | TECHNICAL
COMMON_SHARE, COMMON_TEXTS = 0.2, 8
LANGUAGE_SHARE = 0.01  # of the texts must hold a language's commonest words for its fillers to count


def far_beyond(lengths: Array) -> float:
    """The length past which a text is an outlier among these."""
    return 2 * float(np.percentile(lengths, 99)) + 2


class VocabularyTable(NamedTuple):
    keys: Array  # slots for `find`
    values: Array


@dataclass(frozen=True)
class Vocabulary:
    """Number 0 stands for every unknown word."""

    keys: Array  # (words,)
    text_counts: Array  # (words,)
    flags: Array  # (words,)
    pair_keys: Array  # of words in scripts without spaces (before format 3, pairs); see character_bonds.py
    pair_bonds: Array  # one for each of those
    boilerplate: Array = field(default_factory=lambda: np.empty(0, np.uint64))  # see boilerplate.py

    @classmethod
    def of(cls, texts: ScannedTexts, words: WordIds) -> Self:
        keys, counts, rows = words.keys, words.text_counts, len(texts.text_words) - 1
        flags = np.where(counts > max(COMMON_SHARE * rows, COMMON_TEXTS), COMMON, 0).astype(np.uint8)
        widespread = keys[counts >= LANGUAGE_SHARE * rows]
        for language, fillers in enumerate(map(first_word_hashes, FILLERS)):
            if language == 0 or np.isin(fillers[:3], widespread).all():
                flags[np.isin(keys, fillers)] |= FILLER
        flags[np.isin(keys, first_word_hashes(NEGATIONS)) & (flags & FILLER == 0)] |= NEGATION
        return cls(keys, counts, flags, *find_bonds(texts, words))

    @classmethod
    def restore(cls, saved: Section) -> Self:
        keys = saved.array("keys", np.uint64, None)
        check_sound(len(keys), "its vocabulary is empty")
        pair_keys = saved.array("pair_keys", np.uint64, None)
        return cls(
            keys,
            saved.array("text_counts", np.uint32, len(keys)),
            saved.array("flags", np.uint8, len(keys)),
            pair_keys,
            saved.array("pair_bonds", np.uint8, len(pair_keys)),
            saved.array("boilerplate", np.uint64, None) if "boilerplate" in saved.arrays else keys[:0],
        )

    def saved(self) -> Section:
        return Section({}, {entry.name: getattr(self, entry.name) for entry in fields(self)})

    @cached_property
    def bonds(self) -> VocabularyTable:
        """Most searches are in vain, and in a table this empty they end at the first step."""
        size = 1 << min((8 * len(self.pair_keys)).bit_length(), 18)
        return VocabularyTable(*build_table(self.pair_keys, self.pair_bonds, size))

    @cached_property
    def boilerplate_table(self) -> Array:
        return build_table(self.boilerplate, self.boilerplate, 1 << 12)[0]

    @cached_property
    def numbers(self) -> VocabularyTable:
        return VocabularyTable(*build_table(self.keys[1:], np.arange(1, len(self.keys), dtype=np.uint32)))

    @cached_property
    def flagged(self) -> VocabularyTable:
        """The few words that have flags, in a table so empty that a search seldom takes two steps."""
        flagged = np.flatnonzero(self.flags & ~np.uint8(TECHNICAL))
        return VocabularyTable(*build_table(self.keys[flagged], self.flags[flagged], 1 << 13))
