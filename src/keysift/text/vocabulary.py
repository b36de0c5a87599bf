"""Every word of the training texts, unpruned: what the model knows, and which words are small or common."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from keysift.arrays import Array
from keysift.files.model_file import Section, require
from keysift.kernels import kernel
from keysift.kernels.hashing import build_table, find, home
from keysift.kernels.machine import prefetch
from keysift.text.counting import LOOK_AHEAD, Numbered
from keysift.text.scanner import Scan, first_word_hashes
from keysift.text.small_words import FILLERS, NEGATIONS

COMMON, FILLER, NEGATION = 1, 2, 4
COMMON_SHARE, COMMON_TEXTS = 0.2, 8
LANGUAGE_SHARE = 0.01  # of the texts must hold a language's commonest words for its fillers to count


def far_beyond(lengths: Array) -> float:
    """The length past which a text is unlike those that have these lengths."""
    return 2 * float(np.percentile(lengths, 99)) + 2


@kernel
def _look_up(hashes: Array, table: Array, all_flags: Array, numbers: Array, flags: Array) -> None:
    """`table` has rows of (key, number)."""
    keys = table[:, 0]
    for word in range(len(hashes)):
        prefetch(table, 2 * home(keys, hashes[min(word + LOOK_AHEAD, len(hashes) - 1), 0]))
        number = table[find(keys, hashes[word, 0]), 1]
        numbers[word], flags[word] = number, all_flags[number]


@dataclass(frozen=True)
class Vocabulary:
    """Number 0 stands for every unknown word."""

    keys: Array  # (words,)
    text_counts: Array  # (words,)
    flags: Array  # (words,)

    @classmethod
    def of(cls, words: Numbered, rows: int) -> Self:
        keys, counts = words.keys, words.text_counts
        flags = np.where(counts > max(COMMON_SHARE * rows, COMMON_TEXTS), COMMON, 0).astype(np.uint8)
        widespread = keys[counts >= LANGUAGE_SHARE * rows]
        for language, fillers in enumerate(map(first_word_hashes, FILLERS)):
            if language == 0 or np.isin(fillers[:3], widespread).all():
                flags[np.isin(keys, fillers)] |= FILLER
        flags[np.isin(keys, first_word_hashes(NEGATIONS)) & (flags & FILLER == 0)] |= NEGATION
        return cls(keys, counts, flags)

    @classmethod
    def restore(cls, saved: Section) -> Self:
        keys = saved.array("keys", np.uint64, None)
        require(len(keys), "its vocabulary is empty")
        return cls(
            keys, saved.array("text_counts", np.uint32, len(keys)), saved.array("flags", np.uint8, len(keys))
        )

    def saved(self) -> Section:
        return Section({}, {"keys": self.keys, "text_counts": self.text_counts, "flags": self.flags})

    @cached_property
    def _table(self) -> Array:
        # Words are numbered as they were first met, so the commonest sit in the slot where a search starts.
        return np.column_stack(build_table(self.keys[1:], np.arange(1, len(self.keys), dtype=np.uint64)))

    def look_up(self, scan: Scan) -> tuple[Array, Array]:
        """Each word's number and flags."""
        numbers, flags = np.empty(len(scan.kinds), np.uint32), np.empty(len(scan.kinds), np.uint8)
        _look_up(scan.hashes, self._table, self.flags, numbers, flags)
        return numbers, flags
