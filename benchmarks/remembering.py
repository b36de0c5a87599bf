"""Spare the sentence encoder's work where many models are trained on the same texts."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch
from uuid import uuid4

import numpy as np

from keysift.data.vectors.sentence_encoder import SentenceEncoder

T = TypeVar("T")
Encode = Callable[[list[list[int]]], np.ndarray]
PROBE = [1, 2, 3]  # its vector tells encoders apart, and versions of the runtime


class Encodings:
    """The vectors made so far, and the CPU seconds that each one took."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._vectors, self._seconds, self._spared_seconds = folder, {}, {}, 0.0
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.glob("*.npz"):
            with np.load(path) as stored:
                self._note(**stored)

    def _note(self, keys: np.ndarray, vectors: np.ndarray, seconds: np.ndarray) -> None:
        self._vectors.update(zip(keys.tolist(), vectors, strict=True))
        self._seconds.update(zip(keys.tolist(), seconds.tolist(), strict=True))

    def _add(self, texts: dict[str, list[int]], encode: Encode) -> None:
        start = time.process_time()
        vectors, lengths = encode(list(texts.values())), np.array([len(tokens) for tokens in texts.values()])
        seconds = (time.process_time() - start) * lengths / lengths.sum()
        new = {"keys": np.array(list(texts)), "vectors": vectors, "seconds": seconds}
        self._note(**new)
        path = self._folder / uuid4().hex
        with path.open("wb") as file:
            np.savez(file, **new)
        path.rename(path.with_suffix(".npz"))

    def of(self, texts: Sequence[list[int]], encode: Encode) -> np.ndarray:
        if not len(texts):
            return encode([])
        start = time.process_time()
        mark = encode([PROBE]).tobytes()
        keys = [hashlib.sha256(mark + np.int64(tokens).tobytes()).hexdigest()[:24] for tokens in texts]
        if new := {key: tokens for key, tokens in zip(keys, texts, strict=True) if key not in self._vectors}:
            self._add(new, encode)
        vectors = np.array([self._vectors[key] for key in keys])
        self._spared_seconds += sum(self._seconds[key] for key in set(keys)) - (time.process_time() - start)
        return vectors

    def cpu_timed(self, work: Callable[[], T]) -> tuple[T, float]:
        """As if nothing were remembered: every call of the encoder is charged what its texts first took."""
        start = time.process_time() + self._spared_seconds
        return work(), time.process_time() + self._spared_seconds - start


@contextmanager
def remembered_encodings(folder: Path) -> Iterator[Encodings]:
    """A text's vector depends on no other text, so the models stay the same."""
    encodings, encode = Encodings(folder), SentenceEncoder.__call__

    def remembering(encoder: SentenceEncoder, texts: Sequence[list[int]], *rest, **named) -> np.ndarray:
        return encodings.of(texts, lambda new: encode(encoder, new, *rest, **named))

    with patch.object(SentenceEncoder, "__call__", remembering):
        yield encodings
