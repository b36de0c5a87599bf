"""Spare the sentence encoder's work where many models are trained on the same texts, and none is timed."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import numpy as np

from keysift.data.vectors.sentence_encoder import SentenceEncoder


@contextmanager
def remembered_encodings(folder: Path) -> Iterator[None]:
    """For one encoder. A text's vector depends on no other text, so the models stay the same."""
    folder.mkdir(parents=True, exist_ok=True)
    known, encode = {}, SentenceEncoder.__call__
    for path in folder.glob("*.npz"):
        with np.load(path) as stored:
            known |= zip(stored["keys"].tolist(), stored["vectors"], strict=True)

    def remembering(encoder: SentenceEncoder, texts: list[list[int]], threads: int | None) -> np.ndarray:
        keys = [hashlib.sha256(repr(tokens).encode()).hexdigest()[:24] for tokens in texts]
        new = {key: tokens for key, tokens in zip(keys, texts, strict=True) if key not in known}
        vectors = encode(encoder, list(new.values()), threads)
        if new:
            known.update(zip(new, vectors, strict=True))
            path = folder / uuid4().hex
            with path.open("wb") as file:
                np.savez(file, keys=list(new), vectors=vectors)
            path.rename(path.with_suffix(".npz"))
        return np.array([known[key] for key in keys]) if keys else vectors

    with patch.object(SentenceEncoder, "__call__", remembering):
        yield
