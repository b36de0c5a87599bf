"""Tell a text's title from its body, for the recipe *titled*. What a title is belongs to the model format.

Columns are joined by a blank line everywhere, so a title needs no markup: it is a short first paragraph.
A short text with no blank line is thus all title, and a long one all body.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.data.text.character_kinds import AFTER_BREAK
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan

LONGEST_TITLE = 48  # words, marks included
TITLED_SHARE = 0.75  # of the training texts must have a title and a body for the recipe to be tried
TITLE_MIX = np.uint64(0x8EBC6AF09C88C6E3)


def have_titles(texts: ScannedTexts) -> bool:
    starts, stops = texts.text_words[:-1], texts.text_words[1:]
    breaks = np.append(np.flatnonzero(texts.kinds >= AFTER_BREAK), stops[-1])
    bodies = breaks.take(np.searchsorted(breaks, starts, "right"), mode="clip")
    return bool(np.mean((bodies < stops) & (bodies - starts <= LONGEST_TITLE)) >= TITLED_SHARE)


@kernel
def mark_titles(hashes: Array, kinds: Array, text_words: Array) -> None:
    """`with_titles` in place."""
    for text in range(len(text_words) - 1):
        start, stop = text_words[text], text_words[text + 1]
        body = start + 1
        while body < stop and body - start <= LONGEST_TITLE and kinds[body] < AFTER_BREAK:
            body += 1
        if start < stop and body - start <= LONGEST_TITLE:
            for word in range(start, body):
                hashes[word, 1] = (hashes[word, 1] or hashes[word, 0]) ^ TITLE_MIX


def with_titles(scan: Scan) -> Scan:
    """Each word of a title gets a stem that no word of a body has, and so a weight of its own."""
    data, text_bytes, hashes, spans, kinds, text_words, sentence_words, text_sentences = scan
    hashes = hashes.copy()
    mark_titles(hashes, kinds, text_words)
    return Scan(data, text_bytes, hashes, spans, kinds, text_words, sentence_words, text_sentences)
