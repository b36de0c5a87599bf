"""The words of some texts: which text holds which, and each word's vector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, look_up_sorted
from keysift.data.text.character_kinds import EMOJI, KIND
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import word_hashes
from keysift.data.text.word_ids import WordIds
from keysift.data.vectors.sources import VectorSource

MOST_WORDS = 50_000
# Few texts hold few words. The source's own commonest fill the list up to here, so that the model knows them.
AMPLE_WORDS = 25_000
RARITY_POWER = 0.7
LEARNT_SIZE, LEARNT_TEXTS = 100, 20_000


def unit(vectors: Array) -> Array:
    """Each row at length 1, or 0."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9)))


def places_of(keys: Array, among: Array) -> Array:
    """Where each key stands among the others; -1 if nowhere."""
    order = np.argsort(among, kind="stable")
    return look_up_sorted(among[order], order, keys, -1)


def _presence(texts: ScannedTexts, columns: Array, count: int) -> csr_array:
    """`columns` has a number for each word of the texts, and `count` for one that is left out."""
    cells = np.ones(len(columns), np.float32), columns, texts.text_words.copy()
    counts = csr_array(cells, shape=(len(texts.text_words) - 1, count + 1))[:, :-1]
    counts.sum_duplicates()
    return counts.sign()


@dataclass(frozen=True)
class WordTable:
    """The commonest come first, and last those that no text holds."""

    spellings: list[str]
    keys: Array  # (words,)
    presence: csr_array  # (texts, words) of 0 and 1
    source: VectorSource | None

    @classmethod
    def of(cls, texts: ScannedTexts, numbered: WordIds, source: str | None, wanted: Sequence[str]) -> Self:
        """The `wanted` words are among them, whether they occur or not."""
        wanted_keys = word_hashes(wanted)[0]
        is_word = (texts.kinds[numbered.first_place] & KIND <= EMOJI) & (numbered.text_counts > 0)
        ranked = np.flatnonzero(is_word)
        ranked = ranked[np.argsort(-numbered.text_counts[ranked].astype(np.int64), kind="stable")]
        kept = ranked[(np.arange(len(ranked)) < MOST_WORDS) | np.isin(numbered.keys[ranked], wanted_keys)]
        spellings = texts.phrases(numbered.first_place[kept].astype(np.int64), np.ones(len(kept), np.int64))
        others, opened = list(wanted), VectorSource(source) if source else None
        if opened and len(kept) < AMPLE_WORDS:
            others += opened.common_words("".join(spellings), AMPLE_WORDS - len(kept))
        hashes, offsets = word_hashes(others)
        single = np.flatnonzero(np.diff(offsets) == 1)
        single = single[np.sort(np.unique(hashes[offsets[single]], return_index=True)[1])]
        single = single[~np.isin(hashes[offsets[single]], numbered.keys[kept])]
        spellings += [others[place] for place in single.tolist()]

        columns = np.full(len(numbered.keys), len(spellings), np.int32)
        columns[kept] = np.arange(len(kept))
        presence = _presence(texts, columns[numbered.numbers], len(spellings))
        return cls(spellings, np.append(numbered.keys[kept], hashes[offsets[single]]), presence, opened)

    def presence_in(self, texts: ScannedTexts, numbered: WordIds) -> csr_array:
        """(texts, words) which of these words some other texts hold."""
        places = places_of(numbered.keys, self.keys)
        columns = np.where(places < 0, len(self.keys), places).astype(np.int32)
        return _presence(texts, columns[numbered.numbers], len(self.keys))

    def with_presence(self, presence: csr_array) -> Self:
        """The same words and vectors, in other texts."""
        table = replace(self, presence=presence)
        vars(table)["vectors"] = self.vectors  # fills the cached property
        return table

    def tfidf(self, holders: csr_array) -> csr_array:
        """(rows, words) of length 1, without the words that only one text of the table holds."""
        rarities = (np.log(self.presence.shape[0] / (self.text_counts + 1)) + 1) * (self.text_counts > 1)
        rare = csr_array(holders * rarities.astype(np.float32))
        return csr_array(rare / np.sqrt((rare * rare).sum(1) + np.float32(1e-9))[:, None], dtype=np.float32)

    @cached_property
    def text_counts(self) -> Array:
        return np.bincount(self.presence.indices, minlength=len(self.keys))

    @cached_property
    def strengths(self) -> Array:
        """How much each word counts in a text's vector."""
        idf = np.log((self.presence.shape[0] + 2) / (self.text_counts + 1))
        return np.asarray(idf**RARITY_POWER, np.float32)

    @cached_property
    def vectors(self) -> Array:
        """(words, size) centred and of length 1, or zeros. With no source, they are learnt from the texts."""
        vectors = unit(self.source.vectors(self.spellings) if self.source else self._learnt())
        found = vectors.any(1, keepdims=True)
        return unit((vectors - vectors.sum(0) / np.float32(found.sum() + 1)) * found)

    def without_model(self) -> Self:
        """The same vectors, but the source's tokenizer and table are let go: they can take hundreds of MB."""
        if not self.source:
            return self
        light = replace(self, source=VectorSource(self.source.name))
        vars(light)["vectors"] = self.vectors  # fills the cached property
        return light

    def _learnt(self) -> Array:
        """Latent semantic analysis: words are alike if they share texts."""
        some = self.presence[:: self.presence.shape[0] // LEARNT_TEXTS + 1] * self.strengths
        some = csr_array(some / np.sqrt((some * some).sum(1) + np.float32(1e-9))[:, None])
        sizes, axes = randomized_svd(some, min(LEARNT_SIZE, *some.shape))
        return np.asarray(axes.T * np.sqrt(sizes) * (self.text_counts > 0)[:, None], np.float32)

    def holders(self, hashes: Array, offsets: Array) -> csr_array:
        """(phrases, words) which of the words each of some phrases has."""
        places = places_of(hashes, self.keys)
        cells = ((places >= 0).astype(np.float32), np.maximum(places, 0), offsets.copy())
        return csr_array(cells, shape=(len(offsets) - 1, len(self.keys)))

    def summed(self, holders: csr_array) -> Array:
        """(rows, size) the sum of each row's word vectors."""
        return np.asarray(holders @ (self.vectors * self.strengths[:, None]))

    def pooled(self, holders: csr_array) -> Array:
        """(rows, size) the direction of each row's words."""
        return unit(self.summed(holders))


def randomized_svd(matrix: csr_array, count: int) -> tuple[Array, Array]:
    """The `count` largest singular values, and their right vectors as rows (Halko et al. 2011)."""
    from scipy.linalg import lu, qr, svd

    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if is_wide else matrix
    basis = np.random.RandomState(0).normal(size=(tall.shape[1], count + 10)).astype(matrix.dtype)
    for _ in range(3):  # power iterations; LU keeps the columns apart, more cheaply than QR
        basis = lu(tall @ basis, permute_l=True)[0]
        basis = lu(tall.T @ basis, permute_l=True)[0]
    basis = qr(tall @ basis, mode="economic")[0]
    left, sizes, right = svd(basis.T @ tall, full_matrices=False)
    axes = (basis @ left).T if is_wide else right
    return sizes[:count], axes[:count]
