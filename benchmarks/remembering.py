"""Spare the sentence encoder's work where many models are trained on the same texts."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import numpy as np

from keysift.data.vectors.sentence_encoder import SentenceEncoder

Encode = Callable[[list[list[int]]], np.ndarray]
PROBE = [1, 2, 3]  # its vector tells encoders apart, and versions of the runtime


class Encodings:
    """The vectors made so far, each batch in a file of the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._vectors = folder, {}
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.glob("*.npz"):
            with np.load(path) as stored:
                self._vectors.update(zip(stored["keys"].tolist(), stored["vectors"], strict=True))

    def _add(self, texts: dict[str, list[int]], encode: Encode) -> None:
        vectors, path = encode(list(texts.values())), self._folder / uuid4().hex
        self._vectors.update(zip(texts, vectors, strict=True))
        with path.open("wb") as file:
            np.savez(file, keys=np.array(list(texts)), vectors=vectors)
        path.rename(path.with_suffix(".npz"))  # only now may another run read it

    def of(self, texts: Sequence[list[int]], encode: Encode) -> np.ndarray:
        if not len(texts):
            return encode([])
        mark = encode([PROBE]).tobytes()
        keys = [hashlib.sha256(mark + np.int64(tokens).tobytes()).hexdigest()[:24] for tokens in texts]
        if new := {key: tokens for key, tokens in zip(keys, texts, strict=True) if key not in self._vectors}:
            self._add(new, encode)
        return np.array([self._vectors[key] for key in keys])


@contextmanager
def remembered_encodings(folder: Path) -> Iterator[None]:
    """A text's vector depends on no other text, so the models stay the same."""
    encodings, encode = Encodings(folder), SentenceEncoder.__call__

    def remembering(encoder: SentenceEncoder, texts: Sequence[list[int]], *rest, **named) -> np.ndarray:
        return encodings.of(texts, lambda new: encode(encoder, new, *rest, **named))

    with patch.object(SentenceEncoder, "__call__", remembering):
        yield
