"""Part CSV text into rows and cells, by the rules of Python's `csv`, without the GIL or an object a cell.

The parsers of Polars and Arrow neither tell the line on which a row starts nor refuse a stray quote.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import nanoarrow as arrow
import numpy as np
import polars as pl

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.machine import WINDOW, bytes_between, copy_window, lowest_bit
from keysift.core.text_file import BATCH_ROWS
from keysift.errors import MAX_TEXT_BYTES

NO_FAULT, STRAY_QUOTE, LONG_CELL = range(3)
_LF, _CR, _SPACE, _BACKSLASH = b"\n\r \\"
_PADDING = bytes(WINDOW + 4)


class Syntax(NamedTuple):
    separator: str  # if it is empty, a line is one cell
    quote: str | None
    has_backslashes: bool = False  # before a quote, a separator, a line's end or a backslash; not in C:\temp
    skips_spaces: bool = False  # those that start a cell
    is_strict: bool = True  # or else a stray quote ends the quoted part, and an open one runs to the end


@dataclass(frozen=True, slots=True)
class ParsedRows:
    """The whole rows at the start of a text, up to BATCH_ROWS. An empty line is a row of no cells."""

    content: Array  # the cells' bytes
    cell_offsets: Array  # (cells + 1,), into `content`
    row_offsets: Array  # (rows + 1,), into the cells
    line_offsets: Array  # (rows + 1,), the lines above each row
    size: int  # the bytes of the text that these rows took
    fault: int  # of the next row
    lines_read: int  # up to that fault

    def __len__(self) -> int:
        return len(self.row_offsets) - 1

    def cells(self) -> pl.Series:
        """Of all the rows, and then an empty one."""
        offsets = np.append(self.cell_offsets, len(self.content))
        buffers = [None, offsets, self.content]
        cells = pl.Series(arrow.c_array_from_buffers(arrow.large_binary(), len(offsets) - 1, buffers))
        try:
            return cells.cast(pl.String)
        except pl.exceptions.PolarsError as error:
            raise UnicodeError from error

    def row(self, index: int) -> list[str]:
        offsets = self.cell_offsets[self.row_offsets[index] : self.row_offsets[index + 1] + 1].tolist()
        content = self.content.data
        return [str(content[start:end], "utf-8") for start, end in pairwise(offsets)]

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.row, range(len(self)))


@inline
def _is_line_end(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@inline
def _is_separator(data: Array, at: int, separator: Array) -> bool:
    index = 0
    while index < len(separator) and data[at + index] == separator[index]:
        index += 1
    return index == len(separator)


@inline
def _plain_run(data: Array, at: int, mark: Any) -> int:
    """How many bytes from `at` mean nothing to the parser, up to WINDOW."""
    stops = bytes_between(data, at, _LF, _CR) | bytes_between(data, at, _BACKSLASH, _BACKSLASH)
    return np.int64(lowest_bit(stops | bytes_between(data, at, mark, mark)))  # type: ignore[return-value]


@kernel
def _parse(
    data: Array,
    size: int,
    is_last: bool,
    separator: Array,
    quote: int,
    has_backslashes: bool,
    skips_spaces: bool,
    is_strict: bool,
    content: Array,
    cell_offsets: Array,
    row_offsets: Array,
    line_offsets: Array,
) -> tuple[int, int, int, int]:
    """The rows, their size, the next row's fault, and the lines above that fault."""
    at = done = length = cells = rows = lines = cell_offsets[0] = row_offsets[0] = line_offsets[0] = 0
    while at < size and rows + 1 < len(row_offsets):
        has_cell = not _is_line_end(data[at])
        while has_cell:
            while skips_spaces and data[at] == _SPACE:
                at += 1
            is_quoted = at < size and data[at] == quote
            at += is_quoted
            while at < size:
                run = min(_plain_run(data, at, np.uint8(quote) if is_quoted else separator[0]), size - at)
                copy_window(content, length, data, at)
                at, length = at + run, length + run
                if run == WINDOW or at == size:
                    continue
                byte, after = data[at], data[at + 1]
                if has_backslashes and byte == _BACKSLASH:
                    is_mark = (after == _BACKSLASH) | (after == quote) | _is_line_end(after)
                    at += at + 1 < size and (is_mark or _is_separator(data, at + 1, separator))
                elif is_quoted and byte == quote:
                    at += 1
                    if after != quote:
                        is_quoted = False
                        if at == size or _is_line_end(after) or _is_separator(data, at, separator):
                            break
                        if is_strict:
                            return rows, done, STRAY_QUOTE, lines
                elif not is_quoted and (_is_line_end(byte) or _is_separator(data, at, separator)):
                    break
                lines += (data[at] == _LF) | ((data[at] == _CR) & (data[at + 1] != _LF))
                content[length] = data[at]
                at, length = at + 1, length + 1
            if length - cell_offsets[cells] > MAX_TEXT_BYTES:
                return rows, done, LONG_CELL, lines
            if is_quoted and is_last and is_strict:
                return rows, done, STRAY_QUOTE, lines
            cells += 1
            cell_offsets[cells] = length
            has_cell = at < size and not _is_line_end(data[at])
            at += len(separator) if has_cell else 0
        at += 1 + ((data[at] == _CR) & (data[at + 1] == _LF))
        if at >= size and not is_last:  # the row may go on, if only from CR to LF
            break
        rows, lines, done = rows + 1, lines + 1, min(at, size)
        row_offsets[rows], line_offsets[rows] = cells, lines
    return rows, done, NO_FAULT, lines


def parse_rows(text: bytes, syntax: Syntax, is_last: bool = True) -> ParsedRows:
    """`is_last` says that nothing follows the text. Cells that are not UTF-8 raise when they are read."""
    separator = (syntax.separator or "\n").encode()  # a line's end goes before a separator
    content, cell_offsets = np.empty(len(text) + WINDOW, np.uint8), np.empty(len(text) + 2, np.int64)
    row_offsets, line_offsets = np.empty((2, BATCH_ROWS + 1), np.int64)
    rows, size, fault, lines = _parse(
        np.frombuffer(text + _PADDING, np.uint8),
        len(text),
        is_last,
        np.frombuffer(separator, np.uint8),
        ord(syntax.quote) if syntax.quote else -1,
        syntax.has_backslashes,
        syntax.skips_spaces,
        syntax.is_strict,
        *(content, cell_offsets, row_offsets, line_offsets),
    )
    cell_offsets = cell_offsets[: row_offsets[rows] + 1]
    offsets = cell_offsets, row_offsets[: rows + 1], line_offsets[: rows + 1]
    return ParsedRows(content[: cell_offsets[-1]], *offsets, size, fault, lines + 1)
