"""From the scanner's words to a network's ids."""

import unicodedata
from typing import Any, Protocol, Self

import numpy as np

from keysift.core.arrays import Array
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
    return list(
        map(plain, data.texts.phrases(data.words.first_place[numbers], np.ones(len(numbers), np.int64)))
    )


def plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).replace("’", "'")


def commonest(data: TrainingSet, count: int) -> Array:
    """Word numbers, by how many texts hold them."""
    return np.argsort(-data.words.text_counts[1:].astype(np.int64), kind="stable")[:count] + 1


class Lookup:
    """Hashes to ids."""

    def __init__(self, keys: Array, ids: Array) -> None:
        order = np.argsort(keys)
        self._keys, self._ids = keys[order], ids[order]

    @classmethod
    def restore(cls, saved: Section, size: int) -> Self:
        keys = saved.array("keys", np.uint64, None)
        check_sound(len(keys), "it has no words")
        return cls(keys, saved.array("ids", np.int32, len(keys), below=size))

    def __call__(self, hashes: Array, missing: int) -> Array:
        places = np.minimum(np.searchsorted(self._keys, hashes), len(self._keys) - 1)
        return np.where(self._keys[places] == hashes, self._ids[places], missing)


class WordReader:
    """The commonest words and marks have an id each, from 1. All others share one."""

    @classmethod
    def fit(cls, data: TrainingSet, settings: dict[str, Any]) -> Section:
        keys = data.words.keys[commonest(data, settings["vocabulary"])]
        return Section({}, {"keys": keys, "ids": np.arange(1, len(keys) + 1, dtype=np.int32)})

    def __init__(self, saved: Section, settings: dict[str, Any]) -> None:
        self.size = len(saved.arrays["keys"]) + 1
        self._lookup = Lookup.restore(saved, self.size)

    def __call__(self, scan: Scan) -> Sequences:
        ids = self._lookup(scan.hashes[:, 0], UNKNOWN)
        return Sequences.of(ids, np.arange(len(ids)), scan.sentence_words, scan.text_words)
