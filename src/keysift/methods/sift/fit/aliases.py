"""Other spellings of a known word: without accents or hamza, with "ue" for "ü", without "ال"."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.character_kinds import CASELESS, KIND
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan
from keysift.data.text.word_ids import are_widespread
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.variants import PREFIXES, SHORTEST_ROOT, Aliases
from keysift.methods.sift.word_parts import PLAIN_LETTERS

USUAL_SHARE = 0.005  # of the training texts' words
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae", "œ": "oe"})
ARTICLES = [prefix for prefix in PREFIXES if len(prefix) > 1]


def _other_spellings(word: str) -> Iterator[str]:
    plain = unicodedata.normalize("NFKD", word).translate(PLAIN_LETTERS)
    roots = [plain.removeprefix(article) for article in ARTICLES if plain.startswith(article)]
    for spelling in dict.fromkeys([plain, word.translate(UMLAUTS), *roots]):
        if spelling != word and len(spelling) >= SHORTEST_ROOT:
            yield spelling


class AliasFinder:
    def __init__(self, data: TrainingSet) -> None:
        words, texts = data.words, data.texts
        numbers = 1 + np.argsort(-words.text_counts[1:].astype(np.int64), kind="stable")  # commonest first
        numbers = numbers[texts.kinds[words.first_place[numbers]] & KIND <= CASELESS]
        spellings = texts.phrases(words.first_place[numbers].astype(np.int64), np.ones_like(numbers))
        found = [
            (number, word, other)
            for number, word in zip(numbers.tolist(), spellings, strict=True)
            if not word.isascii()
            for other in _other_spellings(word)
        ]
        owners = np.array([number for number, _, _ in found], np.int64)
        own, others = (scan(encode([entry[column] for entry in found])) for column in (1, 2))
        is_one_word = (np.diff(own.text_words) == 1) & (np.diff(others.text_words) == 1)
        owners, self._keys = owners[is_one_word], others.hashes[others.text_words[:-1][is_one_word], 0]
        stems = own.hashes[own.text_words[:-1][is_one_word], 1]
        if len(owners):  # a stem's code spells its letters, which only a word that may be shown can afford
            stems *= are_widespread(words.numbers, texts.text_words, data.copies, len(words.keys))[owners]
        self._hashes = np.stack([words.keys[owners], stems], 1)
        texts_with_one = words.text_counts[np.unique(owners)].sum()
        self._are_usual = bool(texts_with_one > USUAL_SHARE * words.text_counts.sum())

    def among(self, seen: Array, weighted: Array) -> Aliases:
        """The spellings that were not `seen` themselves, of the `weighted` words. Both are hashes."""
        fitting = np.flatnonzero(np.isin(self._hashes[:, 0], weighted) & ~np.isin(self._keys, seen))
        keys, firsts = np.unique(self._keys[fitting], return_index=True)
        return Aliases(keys, self._hashes[fitting[firsts]], self._are_usual)
