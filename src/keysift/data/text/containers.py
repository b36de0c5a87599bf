"""The caller's texts, in whatever container they came, as chunks of UTF-8 bytes."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from keysift.core.arrays import Array, cut, offsets_of
from keysift.core.kernels import python_or_kernel
from keysift.core.names import whole_characters
from keysift.data.text.chat_turns import chat_text
from keysift.data.text.python_strings import utf8_bytes, utf8_offsets
from keysift.data.text.split_words import PADDING
from keysift.errors import MAX_TEXT_BYTES, KeysiftError

if TYPE_CHECKING:
    import polars

CHUNK_BYTES = 1 << 19  # what the kernels make of this much text stays in the processor's cache
_BYTES_PER_ROW = 16  # so that a chunk of empty texts is bounded too
_PAD = bytes(PADDING)


class Chunk(NamedTuple):
    data: Array  # (bytes + PADDING,) read-only
    text_bytes: Array  # (texts + 1,)

    def take(self, rows: Array) -> "Chunk":
        starts, stops, content = self.text_bytes[rows], self.text_bytes[rows + 1], self.data.data
        parts = [content[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
        return chunk_of(parts, offsets_of(stops - starts))


def chunk_of(parts: Sequence[bytes | memoryview], text_bytes: Array) -> Chunk:
    return Chunk(np.frombuffer(b"".join([*parts, _PAD]), np.uint8), text_bytes)


def _utf8(string: str) -> bytes:
    return string.encode("utf-8", "surrogatepass")  # half a surrogate pair still counts as one code point


def encode(strings: Sequence[str]) -> Chunk:
    own = list(strings)
    return Chunk(*utf8_bytes(own, 0, len(own), utf8_offsets(own).item(-1), PADDING))


def is_missing(value: object) -> bool:
    """Whether this is None, NaN, or pandas' NA or NaT."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def is_one_text(texts: object) -> bool:
    return isinstance(texts, str) or (type(texts) is not list and is_missing(texts))


def refuse_long(row: int, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise KeysiftError(
            f"Text {row + 1:,} has {size / 1e6:,.1f} MB, and the limit is {MAX_TEXT_BYTES // 10**6} MB "
            "a text. Split it into parts."
        )


def padded_utf8(text: str) -> bytes:
    """One text, for `as_chunk`. A kernel takes bytes much faster than Python makes arrays of them."""
    content = text.encode("utf-8", "surrogatepass")
    if len(content) > MAX_TEXT_BYTES:
        refuse_long(0, len(content))
    return content + _PAD


@python_or_kernel
def as_chunk(padded: bytes) -> Chunk:
    text_bytes = np.empty(2, np.int64)
    text_bytes[0], text_bytes[1] = 0, len(padded) - PADDING
    return Chunk(np.frombuffer(padded, np.uint8), text_bytes)


class Texts(ABC):
    """A fixed sequence of texts. Missing ones are empty."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, row: int) -> str: ...

    @abstractmethod
    def chunk(self, start: int, stop: int) -> Chunk: ...

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def runs(self, labels: int = 0) -> list[tuple[int, int]]:
        """Ranges of rows that hold about CHUNK_BYTES each. A row needs room for its labels too."""
        return _runs(self.sizes(), labels)

    def sizes(self) -> Array:
        """Of each text, in bytes."""
        sizes = (len(text if text.isascii() else _utf8(text)) for text in self._all())
        return np.fromiter(sizes, np.int64, len(self))

    def to_polars(self) -> "polars.Series":
        import polars

        strings = self._all()
        try:
            return polars.Series(strings, dtype=polars.String)
        except UnicodeEncodeError:
            return polars.Series(list(map(whole_characters, strings)), dtype=polars.String)

    def _all(self) -> list[str]:
        return list(self)

    def take(self, rows: Array) -> "Texts":
        if np.array_equal(rows, np.arange(len(self))):
            return self
        return _Strings([self[row] for row in rows.tolist()])


def _runs(sizes: Array, labels: int) -> list[tuple[int, int]]:
    return cut(offsets_of(sizes + (_BYTES_PER_ROW + labels)), CHUNK_BYTES)


class _Strings(Texts):
    def __init__(self, values: list[Any]) -> None:
        """Takes over the list, which nobody may change from then on."""
        try:
            offsets = utf8_offsets(values)
        except TypeError:
            values = [as_string(value, row) for row, value in enumerate(values)]
            offsets = utf8_offsets(values)
        self._strings: list[str] = values
        self._offsets, self._total = offsets, offsets.item(-1)
        if self._total > MAX_TEXT_BYTES:
            row = int(np.argmax(self.sizes() > MAX_TEXT_BYTES))
            refuse_long(row, int(self.sizes()[row]))

    def __len__(self) -> int:
        return len(self._strings)

    def __getitem__(self, row: int) -> str:
        return self._strings[row]

    def runs(self, labels: int = 0) -> list[tuple[int, int]]:
        if self._strings and self._total + len(self._strings) * (_BYTES_PER_ROW + labels) <= CHUNK_BYTES:
            return [(0, len(self._strings))]
        return super().runs(labels)

    def sizes(self) -> Array:
        return np.diff(self._offsets)

    def chunk(self, start: int, stop: int) -> Chunk:
        size = self._offsets.item(stop) - self._offsets.item(start)
        return Chunk(*utf8_bytes(self._strings, start, stop, size, PADDING))

    def _all(self) -> list[str]:
        return self._strings


class _One(Texts):
    """A bare string, with the least work: a service's latency is mostly this overhead."""

    def __init__(self, string: str) -> None:
        self._string = string

    def __len__(self) -> int:
        return 1

    def __getitem__(self, row: int) -> str:
        return self._string

    def runs(self, labels: int = 0) -> list[tuple[int, int]]:
        return [(0, 1)]

    def chunk(self, start: int, stop: int) -> Chunk:
        return as_chunk(padded_utf8(self._string))


class _Buffer(Texts):
    """An Arrow-style column: no Python string is made until one is asked for."""

    def __init__(self, data: Array, offsets: Array, column: Any) -> None:
        self._data, self._offsets, self._column = data, offsets, column
        sizes = np.diff(offsets)
        if len(sizes):
            refuse_long(int(sizes.argmax()), int(sizes.max()))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int) -> str:
        return str(self._bytes(row, row + 1), errors="surrogatepass")

    def _bytes(self, start: int, stop: int) -> memoryview:
        return self._data[self._offsets[start] : self._offsets[stop]].data

    def chunk(self, start: int, stop: int) -> Chunk:
        return chunk_of([self._bytes(start, stop)], self._offsets[start : stop + 1] - self._offsets[start])

    def sizes(self) -> Array:
        return np.diff(self._offsets)

    def take(self, rows: Array) -> Texts:
        if self._column is None:  # bytes of our own, which need not become strings
            return from_chunk(Chunk(self._data, self._offsets).take(rows))
        return super().take(rows)

    def to_polars(self) -> "polars.Series":
        import polars

        return super().to_polars() if self._column is None else polars.Series(self._column)


class _Polars(_Buffer):
    """Polars keeps its strings apart, so their bytes are joined for one chunk at a time."""

    def __init__(self, column: Any) -> None:
        super().__init__(np.empty(0, np.uint8), offsets_of(column.str.len_bytes().to_numpy()), column)

    def __getitem__(self, row: int) -> str:
        return str(self._column[int(row)])

    def _bytes(self, start: int, stop: int) -> memoryview:
        import polars

        return memoryview(self._column[start:stop].str.join().cast(polars.Binary).item())

    def _all(self) -> list[str]:
        return list(self._column.to_list())


def as_string(value: object, row: int) -> str:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    chat = chat_text(value)
    if chat is not None and (not chat or any(isinstance(turn, dict) for turn in cast("Any", value))):
        return chat
    cure = "Decode it first." if isinstance(value, bytes) else "Pass one column of strings."
    if chat is not None:  # more often tokens, a table's row or brackets too many than a chat
        cure += " If these strings are parts of one text, join them first: '\\n'.join(parts)."
    elif isinstance(value, dict) and chat_text([value]) is not None:
        cure += " A chat is a list of turns, so pass a single chat as [turns]."
    raise KeysiftError(f"Text {row + 1:,} is of type {type(value).__name__}, not str. {cure}")


def from_chunk(chunk: Chunk) -> Texts:
    return _Buffer(chunk.data, chunk.text_bytes, None)


def _from_arrow(column: Any) -> Texts:
    arrow = sys.modules["pyarrow"]
    if column.type not in (arrow.string(), arrow.large_string(), arrow.string_view()) or not len(column):
        return _Strings(column.to_pylist())
    column = column.cast(arrow.large_string())
    if isinstance(column, arrow.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if column.null_count:
        column = column.fill_null("")
    _, offsets, data = column.buffers()
    return _Buffer(
        np.frombuffer(data or b"", np.uint8),
        np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset),
        column,
    )


def as_texts(texts: object) -> Texts:
    if isinstance(texts, str):
        return _One(texts)
    if is_one_text(texts):
        return _One("")
    if type(texts) is list:
        return _Strings(texts.copy())
    if isinstance(texts, Texts):
        return texts
    library, name = type(texts).__module__.partition(".")[0], type(texts).__name__
    column: Any = texts
    if name in ("DataFrame", "LazyFrame", "Table", "RecordBatch") or isinstance(texts, Mapping):
        raise KeysiftError(f"texts is a whole {name}. Pass its text column, such as data['text'].")
    if library == "polars":
        is_text = column.dtype == sys.modules["polars"].String
        return _Polars(column.fill_null("")) if is_text else _Strings(column.to_list())
    if library == "pyarrow":
        return _from_arrow(column)
    if library == "pandas" and hasattr(getattr(column, "array", None), "_pa_array"):
        return _from_arrow(sys.modules["pyarrow"].array(column))
    if isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise KeysiftError(f"texts is of type {name}. Pass a string, or a list or column of strings.")
    if getattr(column, "ndim", 0) > 1:
        raise KeysiftError(f"texts has the shape {column.shape}. Pass one column of strings.")
    return _Strings(list(column.tolist() if getattr(column, "ndim", 0) == 1 else column))
