"""A quick key sentence for the text on the screen, without a trained model."""

import numpy as np

from keysift.core.arrays import Array, look_up_sorted, owners
from keysift.data.text.offsets import END, locate
from keysift.data.text.scanner import Scan
from keysift.data.vectors.word_table import WordTable

ADDED_TEXTS = 5  # a word is taken to occur in so many more texts, of the usual labels


class KeyWords:
    """How much each word speaks for each label, going by the probabilities of the texts that hold it."""

    def __init__(self, words: WordTable, probabilities: Array) -> None:
        self._order = np.argsort(words.keys)
        self._keys, self._text_counts = words.keys[self._order], words.text_counts
        self._counts, self._shares = (
            words.presence.T @ probabilities,
            probabilities.mean(0).clip(1e-4, 1 - 1e-4),
        )

    def _weights(self, hashes: Array, label: int) -> Array:
        words, usual = look_up_sorted(self._keys, self._order, hashes, -1), self._shares[label]
        weights, known = np.zeros(len(words)), words[words >= 0]
        shares = (self._counts[known, label] + ADDED_TEXTS * usual) / (self._text_counts[known] + ADDED_TEXTS)
        weights[words >= 0] = shares - usual
        return weights

    def best_sentence(self, scan: Scan, label: int) -> tuple[int, int] | None:
        """Its span in the scan's one text, in code points. None if the text has no word."""
        edges = scan.sentence_words
        sums = np.bincount(owners(edges), self._weights(scan.hashes[:, 0].copy(), label))
        if not len(sums):
            return None
        best = int((sums / np.sqrt(np.diff(edges))).argmax())
        words = np.array([[edges[best], edges[best + 1] - 1]])
        start, end = locate(scan, np.arange(2), words)[0, : END + 1].tolist()
        return start, end
