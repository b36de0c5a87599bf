"""Take the weight off boilerplate and bare links, so that they are not picked."""

from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.lanes import larger
from keysift.core.kernels.machine import get, put
from keysift.data.text.boilerplate import is_boilerplate, piece_end
from keysift.data.text.scanner import Scan
from keysift.data.text.technical_words import TextWords, is_attached, is_technical

SPEAKS = 1 / 8  # of the strongest shared sentence; if the rest of a text has less in all, that one stays
SHORTEST_LINK = 7  # words, as in "https://t.co"


@inline
def _is_bare_link(text: TextWords, start: int, stop: int) -> bool:
    if stop - start < SHORTEST_LINK:
        return False
    for word in range(stop - 1, start, -1):
        if not is_attached(text, word):
            return False
    return is_technical(text, stop - 2)


@kernel
def _mute(
    data: Array,
    hashes: Array,
    spans: Array,
    kinds: Array,
    sentence_words: Array,
    text_sentences: Array,
    table: Array,
    words: Array,  # the weights to mute, or none
    sentences: Array,
    mutes_sentences: bool,
    found: Array,  # (words, 3) room for one text's muted pieces: start, stop, and a sentence or -1
) -> None:
    for number in range(len(text_sentences) - 1):
        first, last = text_sentences[number], text_sentences[number + 1]
        text = TextWords(sentence_words[first], sentence_words[last], data, spans, kinds)
        own, shared, count = 0.0, 0.0, 0
        for sentence in range(first, last):
            start, end = get(sentence_words, sentence), get(sentence_words, sentence + 1)
            length, muted = end - start, 0
            while start < end:
                stop = piece_end(kinds, start, end)
                if is_boilerplate(table, hashes, start, stop) or _is_bare_link(text, start, stop):
                    found[count, 0], found[count, 1], found[count, 2] = start, stop, -1
                    count += 1
                    muted += stop - start
                start = stop
            if 2 * muted > length:
                shared, found[count - 1, 2] = larger(shared, get(sentences, sentence)), sentence
            else:
                own += larger(get(sentences, sentence), 0.0)
        for piece in range(count if own >= SPEAKS * shared else 0):
            for word in range(found[piece, 0], min(found[piece, 1], len(words))):
                put(words, word, 0)
            if mutes_sentences and found[piece, 2] >= 0:
                put(sentences, found[piece, 2], 0)


@python_or_kernel
def mute_boilerplate(scan: Scan, table: Array, words: Array, sentences: Array, mutes_sentences: Any) -> None:
    """In place, and only in texts where something else speaks for the label. `words` may be empty."""
    found = np.empty((len(scan.kinds), 3), np.int32)
    _mute(
        scan.data, scan.hashes, scan.spans, scan.kinds, scan.sentence_words, scan.text_sentences,
        table, words, sentences, mutes_sentences, found,
    )  # fmt: skip
