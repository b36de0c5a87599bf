"""Which sentences of a text the encoder reads, and how much each counts."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, offsets_of, owners, take_rows
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan
from keysift.methods.cascade.cascade import priorities_of

LONGEST_SENTENCE = 128  # words; the encoder takes no more tokens than this
# With few labels sift's choice is poor. So every sentence has some priority, against a mean of 1 in
# its text, and the opening words have up to half as much again.
LEAST_PRIORITY, OPENING_BONUS, OPENING_WORDS = 0.3, 0.5, 30
TINY = 1e-9


def shares_of(values: Array, texts: Array) -> Array:
    """Each value over the sum of its text's."""
    return np.asarray(values / np.maximum(np.bincount(texts, values)[texts], TINY))


class KeySentences(NamedTuple):
    """Those of some texts, in reading order."""

    offsets: Array  # (texts + 1,)
    sentences: Array  # (key sentences,) their numbers among all sentences
    last_words: Array  # of the part that is read
    lengths: Array  # in words
    weights: Array  # each text's add up to 1

    @classmethod
    def of(cls, texts: Scan | ScannedTexts, rows: Array, importances: Array, room: int) -> Self:
        """By priority, for as long as half of the next one fits into `room` words."""
        sentences, offsets = take_rows(texts.text_sentences, rows)
        owner, importances = owners(offsets), importances[sentences].astype(np.float64)
        starts = texts.sentence_words[sentences]
        lengths = texts.sentence_words[sentences + 1] - starts
        priorities = shares_of(priorities_of(importances, lengths), owner) * np.diff(offsets)[owner]
        opening = np.exp((texts.text_words[rows][owner] - starts) / OPENING_WORDS)
        order = np.lexsort((-(priorities + LEAST_PRIORITY) * (1 + OPENING_BONUS * opening), owner))
        read = np.minimum(lengths, min(room, LONGEST_SENTENCE))
        spent = offsets_of(read[order])
        kept = np.sort(order[spent[:-1] - spent[offsets[owner]] + read[order] / 2 < room])
        weights = shares_of(importances, owner) + shares_of(read, owner)
        return cls(
            offsets_of(np.bincount(owner[kept], minlength=len(rows))),
            sentences[kept],
            (starts + read - 1)[kept],
            read[kept],
            shares_of(weights[kept], owner[kept]),
        )

    def take(self, texts: Array) -> "KeySentences":
        kept, offsets = take_rows(self.offsets, texts)
        return KeySentences(offsets, *(column[kept] for column in self[1:]))

    def gated(self, gates: Array) -> "KeySentences":
        return self._replace(weights=shares_of(self.weights * gates, owners(self.offsets)))

    def pooled(self, values: Array) -> Array:
        """(key sentences, size) -> (texts, size) the weighted means."""
        cells = self.weights.astype(values.dtype), np.arange(len(values)), self.offsets
        return np.asarray(csr_array(cells, shape=(len(self.offsets) - 1, len(values))) @ values)
