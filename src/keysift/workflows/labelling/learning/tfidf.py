"""The words, stems and pairs of words in a pile of texts, weighted by TF-IDF."""

import numpy as np
from scipy.sparse import csr_array, vstack

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.kernels.hashing import MIX
from keysift.data.text.character_kinds import KIND, MARK
from keysift.data.text.containers import encode
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan, scan

BITS = 22  # of a term's hash
MOST_WORDS = 15_000_000  # of the whole pile; beyond that the longest texts are cut
ONCE = 32  # the stored value of a term that a text has once; values are bytes
# Words among a text's first words and marks count so many times, since they tend to name its subject.
OPENING, OPENING_COUNTS = 15, 3
F = np.float32


def _term_values(scanned: Scan, most_words: int) -> csr_array:
    """(texts, hashes) 1 + log(count), times ONCE."""
    text_of = owners(scanned.text_words)
    places = np.arange(len(text_of)) - scanned.text_words[text_of]
    # Punctuation tells of a text's style, not of its subject.
    is_kept = (places < most_words) & ((scanned.kinds & KIND) < MARK)
    (words, stems), text_of = scanned.hashes[is_kept].T * MIX, text_of[is_kept]
    stems = np.where(stems != 0, stems, words) * MIX
    pairs = ((words[:-1] >> np.uint64(7)) ^ words[1:]) * MIX
    in_one_text = text_of[:-1] == text_of[1:]
    counted = np.repeat(np.arange(len(words)), np.where(places[is_kept] < OPENING, OPENING_COUNTS, 1))
    terms = np.concatenate([words[counted], stems[counted], pairs[in_one_text]]) >> np.uint64(64 - BITS)
    term_texts = np.concatenate([text_of[counted], text_of[counted], text_of[1:][in_one_text]])
    cells = term_texts.astype(np.uint64) << np.uint64(BITS) | terms
    cells, counts = np.unique(cells, return_counts=True)
    texts = len(scanned.text_words) - 1
    offsets = offsets_of(np.bincount((cells >> np.uint64(BITS)).astype(np.int64), minlength=texts))
    values = np.rint(ONCE * (1 + np.log(counts))).clip(0, 255).astype(np.uint8)
    columns = (cells % np.uint64(1 << BITS)).astype(np.int32)
    return csr_array((values, columns, offsets.astype(np.int32)), shape=(texts, 1 << BITS))


class Tfidf:
    """A term that only one text has is left out, since it can lead to no other."""

    def __init__(self, texts: ScannedTexts) -> None:
        lengths = np.sort(np.diff(texts.text_words))
        if_cut_here = np.cumsum(lengths) + lengths * np.arange(len(lengths))[::-1]
        self._most_words = max(
            int(lengths[if_cut_here <= MOST_WORDS].max(initial=0)), MOST_WORDS // len(lengths)
        )
        parts = [_term_values(scanned, self._most_words) for scanned in texts.scans()]
        text_counts = np.bincount(np.concatenate([part.indices for part in parts]), minlength=1 << BITS)
        is_shared = text_counts > 1
        is_shared[0] = True  # so that there is always a term
        self._columns = np.where(is_shared, np.cumsum(is_shared) - 1, -1).astype(np.int32)
        self.idf = (1 + np.log((1 + len(lengths)) / (1 + text_counts[is_shared]))).astype(F)  # (terms,)
        parts = [self._shared_terms(part) for part in parts]
        self._norms = np.concatenate([self.lengths(part) for part in parts])
        self.values = csr_array(vstack(parts))  # (texts, terms)

    def _shared_terms(self, values: csr_array) -> csr_array:
        columns = self._columns[values.indices]
        offsets = offsets_of(columns >= 0)[values.indptr].astype(np.int32)
        kept = values.data[columns >= 0].astype(F), columns[columns >= 0], offsets
        return csr_array(kept, shape=(values.shape[0], len(self.idf)))

    def values_of(self, text: str) -> csr_array:
        """(1, terms) for a text from outside the pile."""
        return self._shared_terms(_term_values(scan(encode([text])), self._most_words))

    def lengths(self, values: csr_array) -> Array:
        """(texts,) as the solver takes them."""
        return np.asarray(np.sqrt(values.power(2) @ np.square(self.idf) + F(1e-9)))

    def scores(self, weights: Array) -> Array:
        """(texts,) for `weights` that include the IDF, with each text scaled to length 1."""
        return np.asarray(self.values @ weights.astype(F) / self._norms)
