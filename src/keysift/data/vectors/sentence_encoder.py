"""A frozen BERT-style sentence encoder, in int8, without PyTorch.

It is built from the model's own safetensors file. So one download gives the word vectors and the
encoder, and a model needs no ONNX export of its own.
"""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Self

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.progress import Progress
from keysift.core.sections import Section, check_sound, is_moderate, require_numbers
from keysift.core.threads import run_all
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.encoder_graph import encoder_session
from keysift.data.vectors.encoder_weights import EncoderWeights, rounded_arrays
from keysift.data.vectors.hub import model_file
from keysift.data.vectors.sources import VectorSource, open_weights, reading_model
from keysift.data.vectors.word_pieces import Pieces

MOST_TOKENS = 128
MOST_WORK = 350_000 * 10_800_000  # tokens times weights
BATCH_TOKENS = 256
AT_ONCE = 256  # texts between two reports of progress


class SentenceEncoder:
    """A text's vector depends on no other text, and not on the threads. Threads may share an encoder."""

    def __init__(self, pieces: Pieces, weights: EncoderWeights) -> None:
        self.pieces, self._weights = pieces, weights
        self.size: int = weights.table.shape[1]
        self.longest = len(weights.places)  # tokens
        fits = pieces.size <= len(weights.table) and len(pieces.opening + pieces.closing) < self.longest
        check_sound(fits, "its tokenizer does not fit its encoder")
        self._session = encoder_session(weights)
        check_sound(is_moderate(self._read(self.tokens(["a"]))), "its encoder gives no numbers")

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

    def tokens(self, texts: Sequence[str], most: int = MOST_TOKENS) -> list[list[int]]:
        """Up to `most` for each text, with the opening and the closing mark."""
        return self.pieces.framed(texts, min(most, self.longest))

    def __call__(self, texts: Sequence[Sequence[int]], threads: int | None) -> Array:
        """(texts, size) the mean of each text's last states. Equal lists of tokens are read once."""
        keys = [tuple(tokens) for tokens in texts]
        distinct = sorted(dict.fromkeys(keys), key=len, reverse=True)
        batches = []
        for length, group in groupby(distinct, len):
            alike, step = list(group), max(BATCH_TOKENS // length, 1)
            batches += [alike[start : start + step] for start in range(0, len(alike), step)]
        vectors = np.concatenate(
            [np.zeros((0, self.size), np.float32), *run_all(self._read, batches, threads)]
        )
        require_numbers(vectors)
        rows = {key: row for row, key in enumerate(distinct)}
        return vectors[[rows[key] for key in keys]]

    def _read(self, batch: Sequence[Sequence[int]]) -> Array:
        ids, weights = np.array(batch), self._weights
        pieces = weights.table[ids] * weights.table_scales[ids, None]
        states = self._session.run(None, {"pieces": pieces, "places": weights.places[: ids.shape[1]]})[0]
        return np.asarray(states.mean(1))

    def read_some(self, texts: ScannedTexts, rows: Array, threads: int | None, progress: Progress) -> Array:
        """The vectors of the first `rows`, as many as MOST_WORK allows."""
        affordable = MOST_WORK // self._weights.products
        lengths = np.minimum(np.diff(texts.text_words)[rows], MOST_TOKENS)
        lengths = lengths[: np.searchsorted(offsets_of(lengths), affordable)]
        tokens = self.tokens(texts.phrases(texts.text_words[rows[: len(lengths)]] + lengths - 1, lengths))
        tokens = tokens[: np.searchsorted(offsets_of(list(map(len, tokens))), affordable)]
        parts = []
        for start in range(0, len(tokens), AT_ONCE):
            progress("Reading the texts closely", start, len(tokens))
            parts.append(self(tokens[start : start + AT_ONCE], threads))
        return np.concatenate(parts)
