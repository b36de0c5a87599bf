"""What sift knows before it sees a label: the user's keywords, and which words are alike."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, owners
from keysift.data.label_hints import MatchedHints
from keysift.data.text.character_kinds import EMOJI, KIND
from keysift.data.vectors.word_table import places_of, unit
from keysift.methods.sift.fit.corpus import FULL_VALUE, Bags, Corpus
from keysift.methods.sift.fit.problems import WHOLE, FoldedRows
from keysift.methods.sift.fit.scales import Scales
from keysift.methods.sift.phrases import phrase_keys

VECTOR_LENGTH = 0.55  # of a text's summed word vectors, against that of its phrases
KEYWORD_PUSH = 0.5  # on a usual text's decision, which runs from -1 to 1
# With so many labelled rows a label, names and keywords count half, and so do the vectors.
PRIOR_IN_ROWS, VECTORS_IN_ROWS = 100, 2000
UNMET_MASS = 0.3  # of a usual word's


def _cue_phrases(guide: MatchedHints) -> tuple[Array, Array, csr_array]:
    """The keys and lengths of the phrases that stand for the cues, and (phrases, labels) their strengths.

    A cue of several words stands as its pairs, which every recipe has.
    """
    scanned = guide.anchors.scanned
    keys, cues = phrase_keys(scanned, "topic"), owners(scanned.text_words)
    lengths = np.minimum(np.diff(scanned.text_words), 2)[cues]
    keys = keys[np.arange(len(keys)), lengths - 1]
    kept = (keys != 0) & ((lengths > 1) | (scanned.kinds & KIND <= EMOJI))
    parts = np.bincount(cues[kept], minlength=len(guide.anchors.cues))
    return keys[kept], lengths[kept], guide.anchors.strengths[cues[kept]] / parts[cues[kept], None]


def with_guides_phrases(corpus: Corpus, guide: MatchedHints) -> Corpus:
    """Also with the keywords, and the words that have a vector, though no text holds them."""
    keys, lengths, _ = _cue_phrases(guide)
    if guide.words.source:
        keys, lengths = np.append(keys, guide.words.keys), np.append(lengths, np.ones(len(guide.words.keys)))
    keys, firsts = np.unique(keys, return_index=True)
    is_new = ~np.isin(keys, corpus.keys)
    added, old = int(is_new.sum()), len(corpus.keys)
    stems = np.pad(corpus.stems, (0, added), constant_values=old)
    return replace(
        corpus,
        stems=np.where(stems < old, stems, old + added),
        keys=np.append(corpus.keys, keys[is_new]),
        lengths=np.append(corpus.lengths, lengths[firsts[is_new]].astype(np.uint8)),
        first_place=np.pad(corpus.first_place, (0, added)),
        text_counts=np.pad(corpus.text_counts, (0, added)),
    )


class Prior:
    """The solver sees each text's summed word vectors beside its phrases.

    What it learns of those is linear in the words, so it folds into their weights and costs nothing later.
    """

    def __init__(
        self, guide: MatchedHints, rows: FoldedRows, corpus: Corpus, bags: Bags, scales: Scales
    ) -> None:
        words, (keys, _, strengths) = guide.words, _cue_phrases(guide)
        self._size, self._rows = len(corpus.keys), rows
        self._cues, self._strengths = places_of(keys, corpus.keys), strengths.tocsc()
        self._words = places_of(words.keys if words.source else words.keys[:0], corpus.keys)
        squares = scales.squares[WHOLE]
        # A word that training never met has a weight now, so it needs a mass too.
        known = np.append(self._words, self._cues)
        least = UNMET_MASS * np.median(np.append(squares[(corpus.lengths == 1) & (squares > 0)], 1))
        scales.squares[:, known] = np.where(scales.squares[:, known] > 0, scales.squares[:, known], least)
        length = np.sqrt(np.mean(self._table(bags).sign() @ squares))
        labelled = rows.is_labelled.sum() / rows.targets.count
        fade = PRIOR_IN_ROWS / (PRIOR_IN_ROWS + labelled)
        self._cue_weight = KEYWORD_PUSH * length * fade
        self._vectors = np.zeros((0, 0), np.float32)
        self._directions = np.zeros((rows.targets.count, 0), np.float32)
        if words.source:
            self._vectors = words.vectors * words.strengths[:, None]
            spread = np.sqrt(np.mean(np.sum((self.sums(bags) / FULL_VALUE) ** 2, 1)))
            self._vectors *= np.float32(
                VECTOR_LENGTH * length / max(spread, 1e-9) / np.sqrt(1 + labelled / VECTORS_IN_ROWS)
            )
            directions = guide.anchors.directions(words)
            self._directions = fade * unit(directions - directions.mean(0)) * directions.any(1, keepdims=True)

    def _table(self, bags: Bags) -> csr_array:
        used = slice(bags.offsets[-1])
        cells = (
            bags.values[used].astype(np.float32),
            bags.phrases[used].astype(np.int32),
            bags.offsets.copy(),
        )
        return csr_array(cells, shape=(len(bags.offsets) - 1, self._size))

    def sums(self, bags: Bags) -> Array:
        """(texts, size) on the scale of the bags' values."""
        return np.ascontiguousarray(self._table(bags)[:, self._words] @ self._vectors, np.float32)

    def of_column(self, column: int) -> tuple[Array, Array]:
        """The weights to start from: each phrase's, and that of each axis of the vectors."""
        signs = np.zeros(self._rows.targets.count, np.float32)
        if self._rows.columns < len(signs):
            signs[:] = -1, 1
        else:
            signs[column] = 1
        weights = np.bincount(self._cues, self._cue_weight * (self._strengths @ signs), self._size)
        return weights, signs @ self._directions / np.abs(signs).sum()

    def fold(self, directions: Array, weights: Array) -> None:
        """Add what was learnt of the vectors (problems, size) to the weights (problems, phrases)."""
        weights[:, self._words] += directions @ self._vectors.T
