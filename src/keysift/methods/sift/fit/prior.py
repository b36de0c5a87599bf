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
UNSEEN_SQUARED_SCALE = 0.3  # of a usual word's


def _seed_phrases(hints: MatchedHints) -> tuple[Array, Array, csr_array]:
    """The keys and lengths of the phrases that stand for the seeds, and (phrases, labels) their strengths.

    A seed of several words stands as its pairs, which every recipe has.
    """
    scanned = hints.given.scanned
    keys, seeds = phrase_keys(scanned, "topic"), owners(scanned.text_words)
    lengths = np.minimum(np.diff(scanned.text_words), 2)[seeds]
    keys = keys[np.arange(len(keys)), lengths - 1]
    kept = (keys != 0) & ((lengths > 1) | (scanned.kinds & KIND <= EMOJI))
    parts = np.bincount(seeds[kept], minlength=len(hints.given.seeds))
    return keys[kept], lengths[kept], hints.given.strengths[seeds[kept]] / parts[seeds[kept], None]


def with_hint_phrases(corpus: Corpus, hints: MatchedHints) -> Corpus:
    """Also with the keywords, and the words that have a vector, though no text holds them."""
    keys, lengths, _ = _seed_phrases(hints)
    if hints.words.source:
        keys, lengths = np.append(keys, hints.words.keys), np.append(lengths, np.ones(len(hints.words.keys)))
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
    )


class Prior:
    """The solver sees each text's summed word vectors beside its phrases.

    What it learns of those is linear in the words, so it folds into their weights and costs nothing later.
    """

    def __init__(
        self, hints: MatchedHints, rows: FoldedRows, corpus: Corpus, bags: Bags, scales: Scales
    ) -> None:
        words, (keys, _, strengths) = hints.words, _seed_phrases(hints)
        self._size, self._rows = len(corpus.keys), rows
        self.seeds, self._strengths = places_of(keys, corpus.keys), strengths.tocsc()
        self._words = places_of(words.keys, corpus.keys) if words.source else np.empty(0, np.int64)
        # All that the prior bears on, whether or not a label's shortlist holds them. The words come first.
        self.phrases = np.append(self._words, np.setdiff1d(self.seeds, self._words))
        squares = scales.squares[WHOLE]
        # A word that training never met has a weight now, so it needs a scale too.
        known = self.phrases
        least = UNSEEN_SQUARED_SCALE * np.median(np.append(squares[(corpus.lengths == 1) & (squares > 0)], 1))
        scales.squares[:, known] = np.where(scales.squares[:, known] > 0, scales.squares[:, known], least)
        length = np.sqrt(np.mean(self._table(bags).sign() @ squares))
        labelled = rows.is_labelled.sum() / rows.targets.count
        fade = PRIOR_IN_ROWS / (PRIOR_IN_ROWS + labelled)
        self._seed_weight = KEYWORD_PUSH * length * fade
        self._vectors = np.zeros((0, 0), np.float32)
        self._directions = np.zeros((rows.targets.count, 0), np.float32)
        if words.source:
            self._vectors = words.vectors * words.strengths[:, None]
            spread = np.sqrt(np.mean(np.sum((self.sums(bags) / FULL_VALUE) ** 2, 1)))
            self._vectors *= np.float32(
                VECTOR_LENGTH * length / max(spread, 1e-9) / np.sqrt(1 + labelled / VECTORS_IN_ROWS)
            )
            directions = hints.given.directions(words)
            self._directions = fade * unit(directions - directions.mean(0)) * directions.any(1, keepdims=True)

    def _table(self, bags: Bags) -> csr_array:
        cells = bags.values.astype(np.float32), bags.phrases.astype(np.int32), bags.offsets.copy()
        return csr_array(cells, shape=(len(bags.offsets) - 1, self._size))

    def sums(self, bags: Bags) -> Array:
        """(texts, size) on the scale of the bags' values."""
        return np.ascontiguousarray(self._table(bags)[:, self._words] @ self._vectors, np.float32)

    def of_labels(self, labels: Array) -> tuple[Array, Array]:
        """What the column of these labels starts from: a weight for each phrase, and each axis."""
        signs = np.zeros(self._rows.targets.count, np.float32)
        if self._rows.columns < len(signs):
            signs[:] = -1, 1
        else:
            signs[labels] = 1 / len(labels)
        weights = np.bincount(self.seeds, self._seed_weight * (self._strengths @ signs), self._size)
        return weights, signs @ self._directions / np.abs(signs).sum()

    def fold(self, directions: Array, weights: Array, is_excerpt: bool) -> None:
        """Add what was learnt of the vectors (problems, size) to the weights (problems, phrases).

        An excerpt's phrases begin with `self.phrases`.
        """
        weights[:, slice(len(self._words)) if is_excerpt else self._words] += directions @ self._vectors.T
