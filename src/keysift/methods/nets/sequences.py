"""Texts as ids for a network, each with its place in the Scan that it came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from keysift.core.arrays import Array, offsets_of, owners, take_rows
from keysift.methods.nets.ragged import Batch, Runs


class LengthLimits(NamedTuple):
    """0 is no limit."""

    max_words: int = 0  # of a text
    max_sentences: int = 0
    max_sentence_words: int = 0


@dataclass(frozen=True)
class Sequences:
    ids: Array  # (items,)
    words: Array  # (items,) the Scan's word that each id stands for, or is a piece of
    sentences: Array  # (items,) the Scan's sentence
    text_items: Array  # (texts + 1,)

    def __len__(self) -> int:
        return len(self.text_items) - 1

    @classmethod
    def of(cls, ids: Array, words: Array, sentence_words: Array, text_words: Array) -> "Sequences":
        """`words` rise."""
        return cls(ids, words, owners(sentence_words)[words], np.searchsorted(words, text_words))

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.text_items)

    @cached_property
    def sentence_items(self) -> Array:
        """(sentences + 1,) the offsets of the sentences that have any items."""
        is_start = np.append(np.diff(self.sentences, prepend=-1) != 0, True)
        is_start[self.text_items] = True  # occlusion puts copies of one text side by side
        return np.flatnonzero(is_start)

    @cached_property
    def text_sentences(self) -> Array:
        return np.searchsorted(self.sentence_items, self.text_items)

    def take(self, texts: Array) -> "Sequences":
        items, text_items = take_rows(self.text_items, texts)
        return Sequences(self.ids[items], self.words[items], self.sentences[items], text_items)

    def where(self, kept: Array) -> "Sequences":
        text_items = offsets_of(kept)[self.text_items]
        return Sequences(self.ids[kept], self.words[kept], self.sentences[kept], text_items)

    def cut(self, limits: LengthLimits) -> "Sequences":
        if not any(limits):
            return self
        items, sentence, text = np.arange(len(self.ids)), owners(self.sentence_items), owners(self.text_items)
        places = (
            items - self.text_items[text],
            sentence - self.text_sentences[text],
            items - self.sentence_items[sentence],
        )
        are_within = [place < limit for place, limit in zip(places, limits, strict=True) if limit]
        return self.where(np.all(are_within, 0))

    def batch(self, device: torch.device) -> Batch:
        arrays = (self.ids, np.diff(self.sentence_items), np.diff(self.text_sentences))
        ids, words, sentences = (torch.from_numpy(array.astype(np.int64)).to(device) for array in arrays)
        return Batch(ids, Runs(words), Runs(sentences))


def join(parts: Sequence[Sequences]) -> Sequences:
    ids, words, sentences = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("ids", "words", "sentences")
    )
    return Sequences(ids, words, sentences, offsets_of(np.concatenate([part.lengths for part in parts])))


def in_groups(lengths: Array, room: int, least_length: int = 1) -> Iterator[Array]:
    """Texts of like length, so many that they fill `room` when padded, to `least_length` at least."""
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < len(order):
        count = max(room // max(int(lengths[order[start]]), least_length), 1)
        yield order[start : start + count]
        start += count
