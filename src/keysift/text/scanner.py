"""A chunk of texts, cut into words and sentences."""

import html
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from keysift.arrays import Array, offsets_of
from keysift.kernels.hashing import build_table
from keysift.text.boundaries import find_sentences
from keysift.text.lexicon import ROLES
from keysift.text.texts import Chunk, encode
from keysift.text.words import ENTRIES, FOLDS, find_words

SCANNER_VERSION = 1
_NOTHING = 0xFF  # no byte of UTF-8


class Scan(NamedTuple):
    data: Array  # the texts' own UTF-8 bytes, end to end
    text_bytes: Array  # (texts + 1,) offsets into data
    hashes: Array  # (words, 2) the word's hash, and a code for its stem or 0
    spans: Array  # (words, 2) byte offsets into data
    kinds: Array  # (words,) see kinds.py
    text_words: Array  # (texts + 1,)
    sentence_words: Array  # (sentences + 1,)
    text_sentences: Array  # (texts + 1,)

    def phrases(self, last_words: Array, lengths: Array) -> list[str]:
        """Runs of words in lower case, with one space for whatever lay between two of them."""
        offsets = offsets_of(lengths)
        starts, ends = self.spans[np.arange(offsets[-1]) + np.repeat(last_words + 1 - offsets[1:], lengths)].T
        # Each word takes one byte more, which becomes what follows it, or is dropped.
        sizes = ends.astype(np.int64) - starts + 1
        edges = offsets_of(sizes)
        content = self.data[np.arange(edges[-1]) + np.repeat(starts - edges[:-1], sizes)]
        following = np.where(ends != np.roll(starts, -1), ord(" "), _NOTHING)
        following[offsets[1:] - 1] = ord("\n")
        content[edges[1:] - 1] = following
        phrases = content[content != _NOTHING].tobytes().decode(errors="replace").split("\n")[:-1]
        return [html.unescape(phrase).lower() for phrase in phrases]

    def spellings(self, words: Array) -> list[str]:
        return self.phrases(words, np.ones_like(words))


def _words(chunk: Chunk) -> tuple[Array, Array, Array, Array]:
    room = len(chunk.data)
    hashes, spans = np.empty((room, 2), np.uint64), np.empty((room, 2), np.uint32)
    kinds, text_words = np.empty(room, np.uint8), np.empty(len(chunk.text_bytes), np.int64)
    count = find_words(chunk.data, chunk.text_bytes, ENTRIES, FOLDS, hashes, spans, kinds, text_words)
    return hashes[:count], spans[:count], kinds[:count], text_words


def word_hashes(phrases: Sequence[str]) -> tuple[Array, Array]:
    """The hashes of all the phrases' words, and each phrase's offsets among them."""
    hashes, _, _, offsets = _words(encode(phrases))
    return hashes[:, 0].copy(), offsets


def first_word_hashes(word_list: str) -> Array:
    """The hash of each entry of a list that is separated by spaces."""
    # Only before a letter is "l'" one word, as it is in a text.
    hashes, offsets = word_hashes([word + "x" * word.endswith("'") for word in word_list.split()])
    return np.asarray(hashes[offsets[:-1]])


@cache
def _lexicon() -> tuple[Array, Array]:
    roles: dict[int, int] = {}
    for role, words in ROLES.items():
        for key in first_word_hashes(words).tolist():
            roles[key] = roles.get(key, 0) | role
    return build_table(np.array(list(roles), np.uint64), np.array(list(roles.values()), np.uint16), 1 << 13)


def scan(chunk: Chunk) -> Scan:
    hashes, spans, kinds, text_words = _words(chunk)
    sentence_words, text_sentences = np.empty(len(kinds) + 1, np.int64), np.empty(len(text_words), np.int64)
    count = find_sentences(
        chunk.data, hashes, spans, kinds, text_words, *_lexicon(), sentence_words, text_sentences
    )
    return Scan(*chunk, hashes, spans, kinds, text_words, sentence_words[: count + 1], text_sentences)
