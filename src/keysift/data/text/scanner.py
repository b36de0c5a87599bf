"""A chunk of texts, cut into words and sentences."""

import html
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.kernels import python_or_kernel
from keysift.core.kernels.hashing import build_table
from keysift.data.text.abbreviations import ROLES
from keysift.data.text.character_tables import ENTRIES, FOLDS
from keysift.data.text.containers import Chunk, encode
from keysift.data.text.split_sentences import find_sentences
from keysift.data.text.split_words import find_words

SCANNER_VERSION = 1
_NOTHING = 0xFF  # no byte of UTF-8

Tables = tuple[Array, Array, Array, Array]  # what each character is, its folded form, and the lexicon


class Scan(NamedTuple):
    data: Array  # the texts' own UTF-8 bytes, end to end
    text_bytes: Array  # (texts + 1,) offsets into data
    hashes: Array  # (words, 2) the word's hash, and a code for its stem or 0
    spans: Array  # (words, 2) byte offsets into data
    kinds: Array  # (words,) see character_kinds.py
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


@python_or_kernel
def _words(data: Array, text_bytes: Array, entries: Array, folds: Array) -> tuple[Array, Array, Array, Array]:
    room = len(data)
    hashes, spans = np.empty((room, 2), np.uint64), np.empty((room, 2), np.uint32)
    kinds, text_words = np.empty(room, np.uint8), np.empty(len(text_bytes), np.int64)
    count = find_words(data, text_bytes, entries, folds, hashes, spans, kinds, text_words)
    return hashes[:count], spans[:count], kinds[:count], text_words


def word_hashes(phrases: Sequence[str]) -> tuple[Array, Array]:
    """The hashes of all the phrases' words, and each phrase's offsets among them."""
    hashes, _, _, offsets = _words(*encode(phrases), ENTRIES, FOLDS)
    return hashes[:, 0].copy(), offsets


def first_word_hashes(word_list: str) -> Array:
    """The hash of each entry of a list that is separated by spaces."""
    # Only before a letter is "l'" one word, as it is in a text.
    hashes, offsets = word_hashes([f"{word}x" if word.endswith("'") else word for word in word_list.split()])
    return np.asarray(hashes[offsets[:-1]])


@cache
def scanner_tables() -> Tables:
    roles: dict[int, int] = {}
    for role, words in ROLES.items():
        for key in first_word_hashes(words).tolist():
            roles[key] = roles.get(key, 0) | role
    keys, values = np.array(list(roles), np.uint64), np.array(list(roles.values()), np.uint16)
    return ENTRIES, FOLDS, *build_table(keys, values, 1 << 13)


@python_or_kernel
def scan_with(tables: Tables, data: Array, text_bytes: Array) -> Scan:
    entries, folds, lexicon, roles = tables
    hashes, spans, kinds, text_words = _words(data, text_bytes, entries, folds)
    sentence_words, text_sentences = np.empty(len(kinds) + 1, np.int64), np.empty(len(text_words), np.int64)
    count = find_sentences(
        data, hashes, spans, kinds, text_words, lexicon, roles, sentence_words, text_sentences
    )
    return Scan(
        data, text_bytes, hashes, spans, kinds, text_words, sentence_words[: count + 1], text_sentences
    )


@python_or_kernel
def with_data(scanned: Scan, data: Array) -> Scan:
    """The same words, over other bytes."""
    _, text_bytes, hashes, spans, kinds, text_words, sentence_words, text_sentences = scanned
    return Scan(data, text_bytes, hashes, spans, kinds, text_words, sentence_words, text_sentences)


def scan(chunk: Chunk) -> Scan:
    return scan_with(scanner_tables(), *chunk)
