"""A chunk of texts, cut into words and sentences."""

import html
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from keysift.arrays import Array
from keysift.kernels.hashing import build_table
from keysift.text.boundaries import find_sentences
from keysift.text.lexicon import ROLES
from keysift.text.texts import Chunk, encode
from keysift.text.words import ENTRIES, FOLDS, find_words

SCANNER_VERSION = 1


class Scan(NamedTuple):
    data: Array  # the texts' own UTF-8 bytes, end to end
    text_bytes: Array  # (texts + 1,) offsets into data
    hashes: Array  # (words, 2) the word's hash, and a code for its stem or 0
    spans: Array  # (words, 2) byte offsets into data
    kinds: Array  # (words,) see kinds.py
    text_words: Array  # (texts + 1,)
    sentence_words: Array  # (sentences + 1,)
    text_sentences: Array  # (texts + 1,)

    def phrase(self, first_word: int, last_word: int) -> str:
        """Some words in lower case, with one space for whatever lay between them."""
        parts, previous_end = [], None
        for start, end in self.spans[first_word : last_word + 1].tolist():
            parts += [b" " * (previous_end not in (None, start)), self.data[start:end].tobytes()]
            previous_end = end
        return html.unescape(b"".join(parts).decode(errors="replace")).lower()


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
