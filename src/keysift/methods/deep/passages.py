"""What the encoder reads of a text: its strongest sentences, for and against, in reading order."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.scanner import Scan
from keysift.data.vectors.word_pieces import Pieces
from keysift.methods.cascade.cascade import priorities_of


class PassagePart(NamedTuple):
    sentence: int
    ids: list[int]
    words: Array  # (ids,)


def passage_of(pieces: Pieces, scan: Scan, text: int, importances: Array, room: int) -> list[PassagePart]:
    """Whole sentences that fit into `room` pieces. Only the strongest is cut short, if it must be."""
    first, last = scan.text_sentences[text : text + 2]
    edges = scan.sentence_words[first : last + 1]
    priorities = priorities_of(importances[first:last], np.diff(edges))
    parts: list[PassagePart] = []
    for place in np.argsort(-priorities, kind="stable")[:room].tolist():
        start, stop = edges[place : place + 2].tolist()
        if parts and stop - start > room:
            continue
        ids, words = pieces.of_words(scan, start, min(stop, start + room), is_spaced=True)
        if ids and (not parts or len(ids) <= room):
            parts.append(PassagePart(first + place, ids[:room], words[:room]))
            room -= len(parts[-1].ids)
    return sorted(parts, key=lambda part: part.sentence)


def ids_of(passage: list[PassagePart]) -> list[int]:
    return [piece for part in passage for piece in part.ids]
