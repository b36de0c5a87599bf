"""Choose a few texts that together stand for many, by kernel herding (Chen, Welling and Smola, 2010)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, take_rows
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.word_ids import WordIds
from keysift.data.vectors.word_table import unit

MOST_CANDIDATES, MOST_AT_ONCE = 2000, 400  # every pair of candidates is compared
SHARPNESS = 4  # how quickly similarity fades as the model's logits for two texts differ


@dataclass(frozen=True)
class Herding:
    """Two texts are alike if they share rare words, and if the model leans to the same labels for both."""

    texts: ScannedTexts
    words: WordIds
    probabilities_of: Callable[[Array], Array]  # rows -> (rows, labels)
    most_candidates: int = MOST_CANDIDATES

    def choose(self, candidates: Array, count: int, earlier: Array) -> Array:
        """At most `count` of the candidates, which come shuffled, to complete the `earlier` rows."""
        count = min(count, len(candidates))
        parts = -(-count // MOST_AT_ONCE)
        chosen = [candidates[:0]]
        for part in range(parts):
            pool, old = (rows[part::parts][: self.most_candidates] for rows in (candidates, earlier))
            chosen.append(self._herd(pool, len(range(part, count, parts)), old))
        return np.concatenate(chosen)

    def _herd(self, candidates: Array, count: int, earlier: Array) -> Array:
        """Each next row is the most like all candidates, and the least like the rows so far."""
        size = len(candidates)
        similarity = self._similarity(np.r_[candidates, earlier])[:, :size]
        wanted, covered, places = similarity[:size].mean(0), similarity[size:].sum(0), []
        for taken in range(len(earlier), len(earlier) + count):
            place = int((wanted - covered / (taken + 1)).argmax())
            covered += similarity[place]
            covered[place] = np.inf
            places.append(place)
        return np.asarray(candidates[places])

    def _similarity(self, rows: Array) -> Array:
        """(rows, rows) with 0 between a row and itself."""
        logits = np.log(self.probabilities_of(rows) + 1e-9).astype(np.float32)
        if logits.shape[1] > 1:
            logits -= logits.mean(1, keepdims=True)
        logits, tfidf = unit(logits - logits.mean(0)), self._tfidf(rows)
        similarity = np.exp(SHARPNESS * (logits @ logits.T - 1)) + (tfidf @ tfidf.T).toarray()
        np.fill_diagonal(similarity, 0)
        return np.asarray(similarity)

    def _tfidf(self, rows: Array) -> csr_array:
        """(rows, words) of length 1: the IDF of each word that a text holds."""
        places, offsets = take_rows(self.texts.text_words, rows)
        cells = (np.ones(len(places), np.float32), self.words.numbers[places].astype(np.int64), offsets)
        counts = csr_array(cells, shape=(len(rows), len(self.words.keys)))
        counts.sum_duplicates()
        idf = 1 + np.log(len(self.texts.text_words) / (self.words.text_counts + 1.0))
        weighted = counts.sign() * idf
        return csr_array(weighted / np.sqrt((weighted * weighted).sum(1))[:, None], dtype=np.float32)
