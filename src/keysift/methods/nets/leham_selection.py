"""LE-HAM's sentence level (3.3.2 and 4.4).

Selection is a hard choice, so no gradient reaches its embedding table, which stays as it started. All that
the level knows of a word is then two numbers. They are worked out once, and sentences are selected once,
before the first epoch.
"""

from typing import NamedTuple

import numpy as np
import torch

from keysift.core.arrays import Array, owners
from keysift.methods.nets.label_attention import cosines, top_sum
from keysift.methods.nets.sequences import Sequences

WORDS_AT_ONCE = 4096


def _ranks(values: Array, offsets: Array) -> Array:
    """Each value's rank within its run, the largest being 0. A tie goes to the earlier."""
    runs, ranks = owners(offsets), np.empty(len(values), np.int64)
    ranks[np.lexsort((-values, runs))] = np.arange(len(values)) - offsets[runs]
    return ranks


class SentenceLevel(NamedTuple):
    scores: Array  # (words,) the sum of a word's top m1 cosines with the label list
    peaks: Array  # (words,) the largest of them

    @classmethod
    def of(cls, table: torch.Tensor, label_list: torch.Tensor, m1: int) -> "SentenceLevel":
        parts = (cosines(words, table[label_list]) for words in table.split(WORDS_AT_ONCE))  # eq. 3.6
        scores, peaks = zip(*((top_sum(g, m1), g.amax(1)) for g in parts), strict=True)
        return cls(torch.cat(scores).numpy(), torch.cat(peaks).numpy())

    def betas(self, texts: Sequences, m2: int) -> Array:
        """(sentences,) the sum of a sentence's top m2 word scores."""
        scores, offsets = self.scores[texts.ids], texts.sentence_items
        return np.bincount(owners(offsets), scores * (_ranks(scores, offsets) < m2), len(offsets) - 1)

    def select(self, texts: Sequences, select: int | str, h: float, m2: int) -> Sequences:
        ranks, of_item = _ranks(self.betas(texts, m2), texts.text_sentences), owners(texts.sentence_items)
        if isinstance(select, int):
            return texts.where((ranks < select)[of_item])
        has_keyword = np.bincount(of_item, self.peaks[texts.ids] > h, len(ranks)) > 0
        text = owners(texts.text_sentences)
        has_none = np.bincount(text, has_keyword, len(texts)) == 0
        # Ours: the paper pads the selection with the best sentence, up to the batch's longest. We do not.
        return texts.where((has_keyword | has_none[text] & (ranks == 0))[of_item])
