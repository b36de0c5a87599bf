"""Byte offsets to code points, only for the spans that are returned."""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.machine import WINDOW, bit_count, bytes_between, copy_window
from keysift.data.text.scanner import Scan

START, END, FIRST_BYTE, BYTES = range(4)  # the first two count code points of the text; bytes are of the Scan
SURROGATE_LEAD = 0xED


@inline
def _code_points(data: Array, skipped: Array, byte: int) -> int:
    window, inside = byte // WINDOW, np.uint64(byte % WINDOW)
    continuations = bytes_between(data, window * WINDOW, 0x80, 0xBF) & (np.uint64(1) << inside) - np.uint64(1)
    return int(byte - skipped[window] - bit_count(continuations))


@kernel
def _locate(
    data: Array, text_bytes: Array, spans: Array, offsets: Array, words: Array, skipped: Array, out: Array
) -> None:
    skipped[0] = 0  # the continuation bytes before each window
    for window in range(text_bytes[-1] // WINDOW):
        skipped[window + 1] = skipped[window] + bit_count(bytes_between(data, window * WINDOW, 0x80, 0xBF))
    for text in range(len(offsets) - 1):
        origin = _code_points(data, skipped, text_bytes[text])
        for pick in range(offsets[text], offsets[text + 1]):
            start, end = spans[words[pick, 0], 0] + 0, spans[words[pick, 1], 1] + 0  # as int64
            out[pick, START] = _code_points(data, skipped, start) - origin
            out[pick, END] = _code_points(data, skipped, end) - origin
            out[pick, FIRST_BYTE], out[pick, BYTES] = start, end - start


@python_or_kernel
def locate(scan: Scan, offsets: Array, words: Array) -> Array:
    """(ranges, 4) the places of ranges of words (first, last). `offsets` says which are each text's."""
    places = np.empty((len(words), 4), np.int32)
    skipped = np.empty(len(scan.data) // WINDOW + 1, np.int64)
    _locate(scan.data, scan.text_bytes, scan.spans, offsets, words, skipped, places)
    return places


@kernel
def _copy(data: Array, places: Array, content: Array) -> None:
    end = 0
    for span in range(len(places)):
        first, length, suspects = places[span, FIRST_BYTE], places[span, BYTES], np.uint64(0)
        for byte in range(0, length, WINDOW):  # may run over, into the padding of both
            suspects |= bytes_between(data, first + byte, SURROGATE_LEAD, SURROGATE_LEAD)
            copy_window(content, end + byte, data, first + byte)
        for at in range(end, end + length if suspects else end):
            if content[at] == SURROGATE_LEAD and content[at + 1] >= 0xA0:
                content[at], content[at + 1], content[at + 2] = 0xEF, 0xBF, 0xBD
        end += length


def content_of(scan: Scan, places: Array) -> Array:
    """The bytes at some places, end to end, as valid UTF-8: half a surrogate pair becomes U+FFFD."""
    size = np.add.reduce(places[:, BYTES], dtype=np.int64)
    content = np.empty(size + WINDOW, np.uint8)
    _copy(scan.data, places, content)
    return content[:size]
