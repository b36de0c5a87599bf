"""A frozen BERT-style sentence encoder, in int8, without PyTorch.

It is built from the model's own safetensors file. So one download gives the word vectors and the
encoder, and a model needs no ONNX export of its own.
"""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from keysift.core.arrays import Array, cut, offsets_of
from keysift.core.progress import Progress
from keysift.core.sections import Section, check_sound, require_numbers
from keysift.core.threads import run_all
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.encoder_network import EncoderNetwork
from keysift.data.vectors.encoder_weights import EncoderWeights, fills_lanes, rounded_arrays
from keysift.data.vectors.hub import model_file
from keysift.data.vectors.sources import VectorSource, open_weights, reading_model
from keysift.data.vectors.word_pieces import Pieces
from keysift.data.vectors.word_table import unit
from keysift.errors import KeysiftError

MOST_TOKENS = 128
MOST_WORK = 350_000 * 10_800_000  # tokens times weights
BATCH_TOKENS = 512
AT_ONCE = 256  # texts between two reports of progress


def openings_of(texts: ScannedTexts, rows: Array) -> list[str]:
    """As much of each text as the encoder reads. Each must have a word."""
    lengths = np.minimum(np.diff(texts.text_words)[rows], MOST_TOKENS)
    return texts.phrases(texts.text_words[rows] + lengths - 1, lengths)


class SentenceEncoder:
    """A text's vector depends on no other text, and not on the threads. Threads may share an encoder."""

    def __init__(self, pieces: Pieces, weights: EncoderWeights) -> None:
        self.pieces, self._weights = pieces, weights
        self.size = weights.size
        self.longest = len(weights.places)  # tokens
        fits = pieces.size <= len(weights.table) and len(pieces.opening + pieces.closing) < self.longest
        check_sound(fits, "its tokenizer does not fit its encoder")
        self._network = EncoderNetwork(weights)

    @classmethod
    def of(cls, source: VectorSource) -> Self | None:
        """None if the source is a file of vectors, or a model of another build."""
        if source.is_file or (Path(source.name).is_dir() and not Path(source.name, "config.json").is_file()):
            return None
        with reading_model(source.name):
            config = json.loads(Path(model_file(source.name, "config.json")).read_bytes())
        build = [config.get(key) for key in ("model_type", "hidden_act", "position_embedding_type")]
        if build not in (["bert", "gelu", "absolute"], ["bert", "gelu", None]):
            return None
        if not fills_lanes(config.get("hidden_size", 0), config.get("intermediate_size", 0)):
            return None
        tokenizer, table = source.tokenizer, source.table
        with open_weights(source.name) as tensors:
            rounded = Section({}, rounded_arrays(tensors, table, config))
            return cls(Pieces(tokenizer), EncoderWeights.restore(rounded))

    def saved(self) -> Section:
        """Only arrays, so it can be a part of another section."""
        return Section({}, self.pieces.arrays() | self._weights.arrays())

    @classmethod
    def restore(cls, saved: Section) -> Self:
        return cls(Pieces.restore(saved), EncoderWeights.restore(saved))

    def tokens(
        self, texts: Sequence[str], most: int = MOST_TOKENS, threads: int | None = 1
    ) -> list[list[int]]:
        """Up to `most` for each text, with the opening and the closing mark."""
        return self.pieces.framed(texts, min(most, self.longest), threads)

    def directions(self, texts: Sequence[str], threads: int | None) -> Array:
        """(texts, size) their vectors, of length 1."""
        return unit(self(self.tokens(texts, threads=threads), threads))

    def __call__(self, texts: Sequence[Sequence[int]], threads: int | None) -> Array:
        """(texts, size) the mean of each text's last states. Equal lists of tokens are read once."""
        distinct: dict[tuple[int, ...], int] = {}
        rows = [distinct.setdefault(tuple(tokens), len(distinct)) for tokens in texts]
        if not rows:
            return np.zeros((0, self.size), np.float32)
        lengths = [len(tokens) for tokens in distinct]
        ids, offsets = np.fromiter(chain.from_iterable(distinct), np.int64), offsets_of(lengths)
        if min(lengths) < 1 or max(lengths) > self.longest:
            raise KeysiftError(f"This encoder reads from 1 to {self.longest} tokens of a text.")
        if ids.min() < 0 or ids.max() >= len(self._weights.table):
            raise KeysiftError("The tokenizer gives a piece that its encoder lacks. The model is damaged.")

        def read(batch: tuple[int, int]) -> Array:
            edges = offsets[batch[0] : batch[1] + 1]
            return self._network(ids[edges[0] : edges[-1]], edges - edges[0])

        vectors = np.concatenate(run_all(read, cut(offsets, BATCH_TOKENS), threads))
        require_numbers(vectors)
        return vectors[rows]

    @property
    def affordable_tokens(self) -> int:
        """As many as MOST_WORK allows."""
        return MOST_WORK // self._weights.products

    def read_some(
        self, texts: ScannedTexts, rows: Array, threads: int | None, progress: Progress
    ) -> tuple[list[str], Array]:
        """The openings of the first `rows`, as many as MOST_WORK allows, and their directions."""
        affordable = self.affordable_tokens
        lengths = np.minimum(np.diff(texts.text_words)[rows], MOST_TOKENS)
        lengths = lengths[: np.searchsorted(offsets_of(lengths), affordable)]
        openings = openings_of(texts, rows[: len(lengths)])
        tokens = self.tokens(openings, threads=threads)
        tokens = tokens[: np.searchsorted(offsets_of(list(map(len, tokens))), affordable)]
        parts = []
        for start in range(0, len(tokens), AT_ONCE):
            progress("Reading the texts closely", start, len(tokens))
            parts.append(self(tokens[start : start + AT_ONCE], threads))
        return openings[: len(tokens)], unit(np.concatenate(parts))
