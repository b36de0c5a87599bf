"""Hide words, patterns and parts of mails from a model. They become spaces, so no offset moves."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import build_table, extend, find
from keysift.data.text.containers import Chunk, as_chunk
from keysift.data.text.mail import PARTS, Spans
from keysift.data.text.scanner import Scan, scan, with_data, word_hashes
from keysift.errors import KeysiftError

BLANK = 32
BEGUN, COMPLETE = 1, 2


@kernel
def _prefixes(hashes: Array, offsets: Array, prefixes: Array) -> None:
    for phrase in range(len(offsets) - 1):
        key = np.uint64(0)
        for word in range(offsets[phrase], offsets[phrase + 1]):
            key = prefixes[word] = extend(key, hashes[word])


@kernel
def _blank_phrases(
    hashes: Array, spans: Array, text_words: Array, table: Array, states: Array, data: Array
) -> bool:
    found = False
    for text in range(len(text_words) - 1):
        for first in range(text_words[text], text_words[text + 1]):
            key = np.uint64(0)
            for word in range(first, text_words[text + 1]):
                key = extend(key, hashes[word, 0])
                state = states[find(table, key)]
                if state == 0:
                    break
                if state == COMPLETE:
                    found = True
                    for byte in range(spans[first, 0], spans[word, 1]):
                        data[byte] = BLANK
    return found


def _matches(pattern: re.Pattern[str], text: str) -> Spans:
    return (match.span() for match in pattern.finditer(text))


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise KeysiftError(
            f"The pattern {pattern!r} is not a regular expression: {error}. Mend or drop it."
        ) from None


def read_only(data: Array) -> Array:
    data.flags.writeable = False  # a writable array would be a second type to compile the scanner for
    return data


class IgnoreRules:
    """The scanner, blind to what a model is to ignore."""

    def __init__(self, words: Sequence[str], patterns: Sequence[str], strip: Sequence[str]) -> None:
        if unknown := [part for part in strip if part not in PARTS]:
            raise KeysiftError(f"Cannot strip {unknown[0]!r}. Choose from {', '.join(PARTS)}.")
        self._finders: list[Callable[[str], Spans]] = [PARTS[part] for part in strip]
        self._finders += [partial(_matches, _compile(pattern)) for pattern in patterns]
        self._phrases = None
        if words:
            hashes, offsets = word_hashes([*words, *(f"{word.strip()}'s" for word in words if word.strip())])
            prefixes = np.empty_like(hashes)
            _prefixes(hashes, offsets, prefixes)
            complete = prefixes[offsets[1:][np.diff(offsets) > 0] - 1]
            self._phrases = build_table(prefixes, np.where(np.isin(prefixes, complete), COMPLETE, BEGUN))

    @property
    def is_empty(self) -> bool:
        return not self._finders and self._phrases is None

    def _without_spans(self, chunk: Chunk) -> Chunk:
        content, data = chunk.data.tobytes(), chunk.data.copy()
        for start, end in pairwise(chunk.text_bytes.tolist()):
            text, own = content[start:end].decode(errors="surrogatepass"), data[start:end]
            spans = [span for finder in self._finders for span in finder(text)]
            if spans and not text.isascii():
                spans = np.append(np.flatnonzero(own & 0xC0 != 0x80), len(own))[np.array(spans)].tolist()
            for first, last in spans:
                own[first:last] = BLANK
        return Chunk(read_only(data), chunk.text_bytes)

    def apply(self, chunk: Chunk) -> Chunk:
        if self._finders:
            chunk = self._without_spans(chunk)
        if self._phrases is not None:
            scanned, data = scan(chunk), chunk.data.copy()
            if _blank_phrases(scanned.hashes, scanned.spans, scanned.text_words, *self._phrases, data):
                chunk = Chunk(read_only(data), chunk.text_bytes)
        return chunk

    def visible_bytes(self, padded: bytes) -> bytes:
        """`apply` for one text, from `padded_utf8`."""
        return padded if self.is_empty else self.apply(as_chunk(padded)).data.tobytes()

    def scan(self, chunk: Chunk) -> Scan:
        """The words that are left, over the texts' own bytes."""
        hidden = self.apply(chunk)
        return scan(chunk) if hidden is chunk else with_data(scan(hidden), chunk.data)
