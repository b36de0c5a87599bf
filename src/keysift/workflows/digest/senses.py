"""Vectors for terms and for the passages in which they are used."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, owners
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan
from keysift.data.text.terms import presence_table
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import MULTILINGUAL_VECTORS, VectorSource
from keysift.data.vectors.word_table import WordTable, unit
from keysift.workflows.digest.candidates import ThemeCandidates
from keysift.workflows.digest.matching import Matcher

CENTRING_TERMS = 300


class Senses:
    """They are the encoder's if there is one. Else they are sums of word vectors, given or learnt."""

    def __init__(self, candidates: ThemeCandidates, source: str | None, threads: int) -> None:
        self._threads, vectors = threads, VectorSource(source) if source else None
        self._encoder = SentenceEncoder.of(vectors) if vectors else None
        self.has_encoder, self.is_multilingual = self._encoder is not None, source == MULTILINGUAL_VECTORS
        plain = np.flatnonzero(candidates.heads == np.arange(len(candidates.heads)))
        spellings = [candidates.spellings[term] for term in plain.tolist()]
        self._words = WordTable(spellings, plain, csr_array(candidates.in_sentences[:, plain]), vectors)
        self._known: dict[str, Array] = {}

    def of_passages(self, passages: Sequence[str]) -> Array:
        """(passages, size) of length 1. None is read twice."""
        if new := [passage for passage in dict.fromkeys(passages) if passage not in self._known]:
            self._known.update(zip(new, self._read(new), strict=True))
        size = self._encoder.size if self._encoder else self._words.vectors.shape[1]
        return np.array([self._known[passage] for passage in passages], np.float32).reshape(-1, size)

    def of_terms(self, terms: Sequence[str]) -> Array:
        """The same, less what all the texts' words have in common."""
        return unit(self.of_passages(terms) - self._common)

    @cached_property
    def _common(self) -> Array:
        spellings = self._words.spellings
        some = self.of_passages(spellings[:: len(spellings) // CENTRING_TERMS + 1])
        return np.asarray(some.sum(0) / (len(some) + 10))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._words.spellings, minds_negation=False)

    def _read(self, passages: list[str]) -> Array:
        if self._encoder:
            return self._encoder.directions(passages, self._threads)
        scanned = scan(encode(passages))
        hits, shape = self._matcher(scanned), (len(passages), len(self._words.spellings))
        rows = owners(scanned.text_sentences)[hits.sentences]
        return self._words.pooled(presence_table(rows, hits.phrases, shape))
