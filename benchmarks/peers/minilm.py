"""The vectors of the MiniLM peer, which is what most people with few labels would pick."""

from functools import cache

import numpy as np

from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import VectorSource

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TOKENS = 256  # as sentence-transformers reads with this model


@cache
def load(name: str) -> SentenceEncoder:
    return SentenceEncoder.of(VectorSource(name))


def encode(texts: list[str], threads: int | None = 1, name: str = ENCODER) -> np.ndarray:
    """(texts, size), each of length 1."""
    encoder = load(name)
    vectors = encoder(encoder.tokens(texts, TOKENS, threads), threads)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
