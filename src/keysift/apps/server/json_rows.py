"""Explanations as JSON, without a dict for each span: making those takes longer than explaining."""

from collections.abc import Iterable

import numpy as np
from pydantic_core import to_json

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.machine import WINDOW, bytes_between, copy_window, get, lowest_bit, put
from keysift.data.text.offsets import BYTES, END, START
from keysift.model.explain.to_rows import Columns, SpanColumn

QUOTE, BACKSLASH, COMMA, ZERO, LAST_CONTROL = b'"\\,0\x1f'
LONGEST_ESCAPE, SPAN_ROOM = 6, 64  # bytes: those of "\u001f", and those of a span but for its text and weight

# Each ASCII character as it stands in a string, and then the fixed parts.
_PIECES = [to_json(chr(code))[1:-1] for code in range(128)]
_PIECES += [b"[", b'{"start":', b',"end":', b',"text":"', b'","weight":', b"}", b",", b"]\n"]
OPEN_LIST, BEFORE_START, BEFORE_END, BEFORE_TEXT, BEFORE_WEIGHT, CLOSE, BETWEEN, CLOSE_LIST = range(128, 136)
PIECES = np.frombuffer(b"".join(piece.ljust(WINDOW) for piece in _PIECES), np.uint8)
PIECE_LENGTHS = np.array(list(map(len, _PIECES)))
_PAD = bytes(WINDOW)


@inline
def _add_piece(out: Array, end: int, piece: int) -> int:
    """Like the next two, this gives the new end, and may write a window beyond it."""
    copy_window(out, end, PIECES, piece * WINDOW)
    return int(end + get(PIECE_LENGTHS, piece))


@inline
def _add_number(out: Array, end: int, number: int) -> int:
    power = 10
    while power <= number:
        end, power = end + 1, power * 10
    place = end
    while power > 1:
        put(out, place, ZERO + number % 10)
        place, number, power = place - 1, number // 10, power // 10
    return end + 1


@inline
def _add_escaped(out: Array, end: int, content: Array, at: int, stop: int) -> int:
    while at < stop:
        special = bytes_between(content, at, 0, LAST_CONTROL) | bytes_between(content, at, QUOTE, QUOTE)
        special |= bytes_between(content, at, BACKSLASH, BACKSLASH)
        plain = min(lowest_bit(special), stop - at)
        copy_window(out, end, content, at)
        end, at = end + plain, at + plain
        if plain < WINDOW and at < stop:
            end, at = _add_piece(out, end, int(get(content, at) + 0)), at + 1
    return end


@kernel
def _write_spans(counts: Array, places: Array, content: Array, weights: Array, out: Array) -> int:
    """A line for each row. `weights` are written already, each with a comma after it."""
    end = span = in_content = in_weights = 0
    for count in counts:
        end = _add_piece(out, end, OPEN_LIST)
        for left in range(count, 0, -1):
            end = _add_number(out, _add_piece(out, end, BEFORE_START), places[span, START] + 0)
            end = _add_number(out, _add_piece(out, end, BEFORE_END), places[span, END] + 0)
            stop = in_content + places[span, BYTES]
            end = _add_escaped(out, _add_piece(out, end, BEFORE_TEXT), content, in_content, stop)
            end = _add_piece(out, end, BEFORE_WEIGHT)
            length = lowest_bit(bytes_between(weights, in_weights, COMMA, COMMA))
            copy_window(out, end, weights, in_weights)
            end = _add_piece(out, end + length, CLOSE)
            if left > 1:
                end = _add_piece(out, end, BETWEEN)
            span, in_content, in_weights = span + 1, stop, in_weights + length + 1
        end = _add_piece(out, end, CLOSE_LIST)
    return end


def _span_lists(column: SpanColumn) -> list[bytes]:
    spans, counts = column.spans, column.counts
    weights = np.frombuffer(to_json(spans.weights.tolist())[1:-1] + b"," + _PAD, np.uint8)
    content = np.frombuffer(spans.content.tobytes() + _PAD, np.uint8)
    room = LONGEST_ESCAPE * len(content) + len(weights) + SPAN_ROOM * (len(spans.weights) + len(counts))
    out = np.empty(room, np.uint8)
    size = _write_spans(counts, spans.places, content, weights, out)
    return out[:size].tobytes().split(b"\n")[:-1]


def json_rows(texts: Iterable[str | None], columns: Columns) -> list[bytes]:
    """Each of the rows that `to_rows` makes of these columns."""
    written: list[Iterable[bytes]] = []
    for column in columns.values():
        if not isinstance(column, SpanColumn):
            written.append(map(to_json, column))
        elif column.labels is None:
            written.append(_span_lists(column))
        else:
            written.append(map(to_json, column.lists(text or "" for text in texts)))
    template = b"{%b}" % b",".join([b'"%b":%%b' % name.encode() for name in columns])
    return list(map(template.__mod__, zip(*written, strict=True)))
