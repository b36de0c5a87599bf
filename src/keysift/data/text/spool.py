"""Texts that come once, as a stream. They move to a temporary file when they are many."""

import copy
import threading
import weakref
from collections.abc import Iterable, Iterator
from itertools import pairwise
from tempfile import SpooledTemporaryFile

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.data.text.containers import CHUNK_BYTES, Chunk, Texts, as_string, as_texts, chunk_of, refuse_long
from keysift.errors import scratch_space

IN_MEMORY = 64 << 20  # bytes


class _File:
    def __init__(self) -> None:
        self.content, self.lock = SpooledTemporaryFile(IN_MEMORY), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self.content.close)

    def read(self, start: int, stop: int) -> bytes:
        with self.lock:
            self.content.seek(start)
            return self.content.read(stop - start)


class Spool(Texts):
    def __init__(self, parts: Iterable[Texts]) -> None:
        self._file, sizes = _File(), [np.empty(0, np.int64)]
        for part in parts:
            for chunk in (part.chunk(*run) for run in part.runs()):
                with scratch_space():
                    self._file.content.write(chunk.data[: chunk.text_bytes[-1]].data)
                sizes.append(np.diff(chunk.text_bytes))
        with scratch_space():
            self._file.content.flush()
        offsets = offsets_of(np.concatenate(sizes))
        self._starts, self._stops = offsets[:-1], offsets[1:]

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, row: int) -> str:
        return self._file.read(self._starts[row], self._stops[row]).decode(errors="surrogatepass")

    def sizes(self) -> Array:
        return np.asarray(self._stops - self._starts)

    def chunk(self, start: int, stop: int) -> Chunk:
        starts, stops = self._starts[start:stop], self._stops[start:stop]
        gaps = [0, *(np.flatnonzero(starts[1:] != stops[:-1]) + 1).tolist(), len(starts)]
        parts = [self._file.read(starts[first], stops[last - 1]) for first, last in pairwise(gaps) if last]
        return chunk_of(parts, offsets_of(stops - starts))

    def take(self, rows: Array) -> "Spool":
        """The row -1 gives an empty text."""
        taken = copy.copy(self)
        taken._starts = np.where(rows < 0, 0, self._starts[rows])
        taken._stops = np.where(rows < 0, 0, self._stops[rows])
        return taken


def _in_parts(values: Iterator[object]) -> Iterator[Texts]:
    part, characters = [], 0
    for row, value in enumerate(values):
        part.append(text := as_string(value, row))
        characters += len(text) + 1
        if characters > CHUNK_BYTES:
            refuse_long(row, len(text.encode(errors="surrogatepass")))
            yield as_texts(part)
            part, characters = [], 0
    yield as_texts(part)


def streamed(texts: object) -> Texts:
    """As `as_texts`, but an iterator's texts are not all kept in memory."""
    return Spool(_in_parts(texts)) if isinstance(texts, Iterator) else as_texts(texts)
