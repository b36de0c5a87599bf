"""Take the weight off boilerplate and bare links, so that they are not picked."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.machine import get, put
from keysift.data.text.boilerplate import is_boilerplate, piece_end
from keysift.data.text.scanner import Scan
from keysift.data.text.technical_words import TextWords, is_attached, is_technical
from keysift.data.text.vocabulary import Vocabulary
from keysift.methods.contract import Evidence

SPEAKS = 1 / 8  # of the strongest shared sentence; if the rest of a text has less in all, that one stays
SHORTEST_LINK = 7  # words, as in "https://t.co"


class Lines(NamedTuple):
    table: Array
    hashes: Array
    sentence_words: Array


@inline
def _is_bare_link(text: TextWords, start: int, stop: int) -> bool:
    if stop - start < SHORTEST_LINK:
        return False
    for word in range(stop - 1, start, -1):
        if not is_attached(text, word):
            return False
    return is_technical(text, stop - 2)


@inline
def _muted_words(text: TextWords, lines: Lines, sentence: int, weights: Array, mutes: bool) -> int:
    """How many of the sentence's words are boilerplate or a bare link. If it `mutes`, their weights go."""
    start, end = get(lines.sentence_words, sentence), get(lines.sentence_words, sentence + 1)
    count = 0
    while start < end:
        stop = piece_end(text.kinds, start, end)
        if is_boilerplate(lines.table, lines.hashes, start, stop) or _is_bare_link(text, start, stop):
            count += stop - start
            for word in range(start, stop if mutes else start):
                put(weights, word, 0)
        start = stop
    return count


@kernel
def _mute(
    data: Array,
    hashes: Array,
    spans: Array,
    kinds: Array,
    sentence_words: Array,
    text_sentences: Array,
    table: Array,
    words: Array,
    sentences: Array,
    mutes_words: bool,
    mutes_sentences: bool,
) -> None:
    lines = Lines(table, hashes, sentence_words)
    for number in range(len(text_sentences) - 1):
        first, last = text_sentences[number], text_sentences[number + 1]
        text = TextWords(sentence_words[first], sentence_words[last], data, spans, kinds)
        own, shared, found = 0.0, 0.0, 0
        for mutes in (False, True):  # the first pass only weighs the two sides
            for sentence in range(first, last):
                count = _muted_words(text, lines, sentence, words, mutes & mutes_words)
                found += count
                if 2 * count > get(sentence_words, sentence + 1) - get(sentence_words, sentence):
                    shared = max(shared, get(sentences, sentence))
                    if mutes & mutes_sentences:
                        put(sentences, sentence, 0)
                else:
                    own += max(get(sentences, sentence), np.float64(0))
            if not found or own < SPEAKS * shared:
                break


def mute_boilerplate(
    scan: Scan, vocabulary: Vocabulary, evidence: Evidence, words: bool, sentences: bool
) -> None:
    """In place, and only in texts where something else speaks for the label."""
    text = scan.data, scan.hashes, scan.spans, scan.kinds, scan.sentence_words, scan.text_sentences
    _mute(*text, vocabulary.boilerplate_table, evidence.words, evidence.sentences, words, sentences)
