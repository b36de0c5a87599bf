"""From the scanner's words to a network's ids."""

import unicodedata
from typing import Any, Protocol

import numpy as np

from keysift.core.arrays import Array, look_up_sorted
from keysift.core.sections import Section, check_sound
from keysift.data.text.scanner import Scan
from keysift.methods.contract import TrainingSet
from keysift.methods.nets.sequences import Sequences

UNKNOWN = 0


class Reader(Protocol):
    size: int  # every id is below this

    @classmethod
    def fit(cls, data: TrainingSet, settings: dict[str, Any]) -> Section: ...

    def __init__(self, saved: Section, settings: dict[str, Any]) -> None: ...

    def __call__(self, scan: Scan) -> Sequences: ...


def spellings(data: TrainingSet, numbers: Array) -> list[str]:
    """The text of words of the training vocabulary."""
    words = data.texts.phrases(data.words.first_place[numbers], np.ones(len(numbers), np.int64))
    return list(map(plain, words))


def plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).replace("’", "'")


def commonest(data: TrainingSet, count: int) -> Array:
    """Word numbers, by how many texts hold them."""
    return np.argsort(-data.words.text_counts[1:].astype(np.int64), kind="stable")[:count] + 1


def restore_ids(saved: Section, size: int) -> tuple[Array, Array]:
    """The sorted hashes of the known words, and the id of each."""
    keys = saved.array("keys", np.uint64, None)
    check_sound(len(keys), "it has no words")
    order = np.argsort(keys)
    return keys[order], saved.array("ids", np.int32, len(keys), below=size)[order]


class WordReader:
    """The commonest words and marks have an id each, from 1. All others share one."""

    @classmethod
    def fit(cls, data: TrainingSet, settings: dict[str, Any]) -> Section:
        keys = data.words.keys[commonest(data, settings["vocabulary"])]
        return Section({}, {"keys": keys, "ids": np.arange(1, len(keys) + 1, dtype=np.int32)})

    def __init__(self, saved: Section, settings: dict[str, Any]) -> None:
        self.size = len(saved.arrays["keys"]) + 1
        self._keys, self._ids = restore_ids(saved, self.size)

    def __call__(self, scan: Scan) -> Sequences:
        ids = look_up_sorted(self._keys, self._ids, scan.hashes[:, 0], UNKNOWN)
        return Sequences.of(ids, np.arange(len(ids)), scan.sentence_words, scan.text_words)
