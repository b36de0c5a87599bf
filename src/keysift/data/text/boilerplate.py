"""Find the lines that many texts share: those of a form, a signature or a disclaimer.

A *piece* is what one sentence has of one line. Only hashes of pieces are kept.
"""

from typing import Any

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.hashing import extend, find
from keysift.core.kernels.machine import WINDOW, bytes_between, get, lowest_bit
from keysift.data.text.character_kinds import AFTER_LINE
from keysift.data.text.scanner import Scan

LEAST_TEXTS, LEAST_SHARE = 5, 0.001  # copies of a text count as one
LONG_PIECE = 9  # words; people do not write so many alike by chance, as they do "Highly recommended."
MESSAGE_SHARE = 0.2  # a piece that is this often in a text with nothing of its own is what people send


@inline
def piece_end(kinds: Array, word: int, sentence_end: int) -> int:
    """One past the last word of the piece that starts at `word`."""
    word += 1
    while word < sentence_end and word + WINDOW <= len(kinds):
        line_starts = bytes_between(kinds, word, AFTER_LINE, 0xFF)
        if line_starts:
            return min(int(word + np.int64(lowest_bit(line_starts))), sentence_end)
        word += WINDOW
    while word < sentence_end and get(kinds, word) < AFTER_LINE:
        word += 1
    return min(word, sentence_end)


@inline
def _sketch(hashes: Array, start: int, stop: int) -> Any:
    """A hash of three words and the length, which rules out most pieces without reading them."""
    ends = extend(get(hashes, 2 * start) + np.uint64(stop - start), get(hashes, 2 * stop - 2))
    return extend(ends, get(hashes, (start + stop) // 2 * 2))


@inline
def _key(hashes: Array, start: int, stop: int) -> Any:
    key = np.uint64(0)
    for word in range(start, stop):
        key = extend(key, get(hashes, 2 * word))
    return key


@inline
def is_boilerplate(table: Array, hashes: Array, start: int, stop: int) -> bool:
    if not get(table, find(table, _sketch(hashes, start, stop))):
        return False
    return bool(get(table, find(table, _key(hashes, start, stop))))


@kernel
def _hash_pieces(hashes: Array, edges: Array, keys: Array, sketches: Array) -> None:
    for piece in range(len(keys)):
        keys[piece] = _key(hashes, edges[piece], edges[piece + 1])
        sketches[piece] = _sketch(hashes, edges[piece], edges[piece + 1])


def pieces_of(scan: Scan, first_row: int) -> tuple[Array, ...]:
    """Each piece's key, sketch, length and row, and whether it starts a line."""
    starts_line = np.append(scan.kinds >= AFTER_LINE, True)
    starts_line[scan.text_words] = True
    is_edge = starts_line.copy()
    is_edge[scan.sentence_words] = True
    edges = np.flatnonzero(is_edge)
    keys, sketches = np.empty((2, len(edges) - 1), np.uint64)
    _hash_pieces(scan.hashes, edges, keys, sketches)
    rows = first_row + owners(np.searchsorted(edges, scan.text_words))
    return keys, sketches, np.diff(edges), rows, starts_line[edges[:-1]]


def find_boilerplate(pieces: list[tuple[Array, ...]], copies: Array) -> Array:
    """The keys and sketches of the pieces that are boilerplate, from `pieces_of` some chunks."""
    keys, sketches, lengths, rows, starts_line = map(np.concatenate, zip(*pieces, strict=True))
    distinct, numbers, places = np.unique(keys, return_inverse=True, return_counts=True)
    least = max(LEAST_TEXTS, LEAST_SHARE * np.count_nonzero(np.bincount(copies[rows])))
    is_frequent = places[numbers] >= least
    holders = np.unique(numbers[is_frequent] * len(copies) + copies[rows[is_frequent]]) // len(copies)
    is_shared = (np.bincount(holders, minlength=len(distinct)) >= least)[numbers]

    lines = np.cumsum(starts_line)
    is_set_apart = (np.bincount(lines, ~is_shared)[lines] == 0) | (lengths >= LONG_PIECE)
    is_message = np.bincount(rows, ~is_shared)[rows] == 0
    is_usually_apart = np.bincount(numbers, is_shared & is_set_apart) > places / 2
    is_seldom_message = np.bincount(numbers, is_message) < MESSAGE_SHARE * places
    kept = (is_usually_apart & is_seldom_message)[numbers]
    return np.union1d(keys[kept], sketches[kept])
