"""Word vectors from a GloVe or word2vec text file, or from the input table of a Hugging Face model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.text_file import open_text
from keysift.data.vectors.hub import model_file
from keysift.errors import KeysiftError

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_VECTORS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_PIECES = 100_000  # a vocabulary for one language has up to about half as many
_TABLE_NAMES = (
    "word_embeddings.weight",
    "tok_embeddings.weight",
    "embed_tokens.weight",
    "wte.weight",
    "shared.weight",
)


def _from_text_file(path: Path, words: Sequence[str]) -> Array:
    """A word takes the vector of its own spelling, or else of the first that differs only in case."""
    rows = {word: row for row, word in enumerate(words)}
    vectors = np.zeros((len(words), 0), np.float32)
    with open_text(path, "utf-8") as file:
        for number, line in enumerate(file.lines(), 1):
            word, _, rest = line.strip().replace("\t", " ").partition(" ")
            if not rest or (number == 1 and word.isdigit() and rest.isdigit()):  # word2vec's count of rows
                continue
            if not vectors.shape[1]:
                vectors = np.zeros((len(words), len(rest.split())), np.float32)
            row = rows.get(word.lower())
            if row is None or (vectors[row].any() and word != word.lower()):
                continue
            numbers = rest.split()
            if len(numbers) > vectors.shape[1] and not numbers[0].lstrip("-")[:1].isdigit():
                continue  # GloVe has a few entries with a space in them
            try:
                vectors[row] = np.array(numbers, np.float32).reshape(vectors.shape[1])
            except ValueError:
                raise KeysiftError(
                    f"{path}, line {number} is not a word and {vectors.shape[1]} numbers. "
                    "Give vectors in GloVe's or word2vec's text format."
                ) from None
    return vectors


@contextmanager
def reading_model(source: str) -> Iterator[None]:
    try:
        yield
    except KeysiftError as error:
        raise type(error)(f"{error} To do without it, use --vectors none.") from None
    except Exception as error:  # the libraries share no narrower type
        reason = str(error).strip().partition("\n")[0] or "it has no table of word vectors"
        raise KeysiftError(
            f"Cannot get vectors from {source!r} ({reason}). Give a text file of vectors, or the "
            "folder or name of a Hugging Face model with tokenizer.json and model.safetensors, or "
            "use --vectors none."
        ) from None


@contextmanager
def open_weights(source: str) -> Iterator[Any]:
    import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16)
    from safetensors import safe_open

    with reading_model(source), safe_open(model_file(source, "model.safetensors"), "numpy") as tensors:
        yield tensors


def _pages(text: str) -> set[int]:
    """Unicode keeps a script's letters together."""
    return {ord(letter) >> 8 for letter in set(text)}


def _whole_words(tokenizer: Any) -> Iterator[str]:
    """Without the endings that SentencePiece lists. A script without case may not mark where words start."""
    marks_starts = tokenizer.token_to_id("▁") is not None
    for piece in range(tokenizer.get_vocab_size()):
        token = tokenizer.id_to_token(piece) or ""
        if not marks_starts or token.startswith("▁") or token.lower() == token.upper():
            yield tokenizer.decode([piece]).strip().lower()


class VectorSource:
    """A text file of vectors, or a Hugging Face model. A model's parts are loaded once, when first needed."""

    def __init__(self, name: str) -> None:
        self.name, self.is_file = name, Path(name).is_file()

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        with reading_model(self.name):
            tokenizer = Tokenizer.from_file(model_file(self.name, "tokenizer.json"))
        tokenizer.no_padding()
        return tokenizer

    @cached_property
    def table(self) -> Any:
        """(pieces, size) the model's input embeddings."""
        with open_weights(self.name) as tensors:
            names = tensors.keys()
            return tensors.get_tensor(next(name for name in names if name.endswith(_TABLE_NAMES)))

    def common_words(self, sample: str, count: int) -> list[str]:
        """The first `count` words that are in the sample's scripts: the commonest come first.

        For a script with case, which many languages share, a multilingual model gives all its whole words:
        its order says little about any one of those languages.
        """
        pages = _pages(sample)

        def first(words: Iterable[str], most: int | None) -> list[str]:
            return list(islice((word for word in words if word.isalpha() and _pages(word) <= pages), most))

        if self.is_file:
            with open_text(Path(self.name), "utf-8") as file:
                lines = filter(str.strip, file.lines())
                return first((line.split(maxsplit=1)[0].lower() for line in lines), count)
        size, has_case = self.tokenizer.get_vocab_size(), sum(map(str.islower, sample)) > len(sample) / 2
        if size > MULTILINGUAL_PIECES and has_case:
            return first(_whole_words(self.tokenizer), None)
        return first((self.tokenizer.decode([piece]).strip().lower() for piece in range(size)), count)

    def vectors(self, words: Sequence[str]) -> Array:
        """(words, size) float32, with zeros for a word that the source lacks. The words are in lower case."""
        vectors = _from_text_file(Path(self.name), words) if self.is_file else self._mean_of_pieces(words)
        if not vectors.any() or not np.isfinite(vectors).all():
            raise KeysiftError(
                f"{self.name} has no usable vector for any word of these texts. "
                "Check its language and format."
            )
        return vectors

    def _mean_of_pieces(self, words: Sequence[str]) -> Array:
        unknown = {self.tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        # One by one, since a batch would take every core, whatever `threads` says.
        encoded = (self.tokenizer.encode(f" {word}", add_special_tokens=False).ids for word in words)
        pieces: list[list[int]] = [ids if unknown.isdisjoint(ids) else [] for ids in encoded]
        counts = np.array([len(ids) for ids in pieces], np.int64)
        vectors = np.zeros((len(words), self.table.shape[1]), np.float32)
        for count in np.unique(counts[counts > 0]).tolist():
            rows = np.flatnonzero(counts == count)
            vectors[rows] = self.table[np.array([pieces[row] for row in rows])].astype(np.float32).mean(1)
        return vectors


def reduced(vectors: Array, size: int) -> Array:
    """Centred, on at most `size` principal axes, with a spread of 1. Rows of zeros stay so."""
    found = vectors.any(1)
    centred = vectors[found] - vectors[found].mean(0) if found.sum() > 1 else vectors[found]
    if size < vectors.shape[1]:
        centred = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :size]
    result = np.zeros((len(vectors), centred.shape[1]), np.float32)
    result[found] = centred / max(float(np.sqrt(np.mean(centred**2))), 1e-9)
    return result
