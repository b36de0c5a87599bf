"""Evidence for any model: drop a sentence or a word, and see how far the label's score falls.

Each drop is one more run over the text. So that time stays in step with length, a text has at most
MOST_DROPS of each kind: past that, neighbouring sentences go together, and only some words are tried.
"""

from collections.abc import Callable

import numpy as np

from keysift.core.arrays import Array, cut, offsets_of, owners, take_rows
from keysift.methods.contract import Evidence
from keysift.methods.nets.sequences import Sequences

MOST_DROPS = 48
ITEMS_AT_ONCE = 1 << 20

Score = Callable[[Sequences, Array], Array]  # (texts, the row that each came from) -> the label's score


def _falls(texts: Sequences, units: Array, score: Score, before: Array) -> tuple[Array, Array]:
    """For each distinct unit (one for each item; -1 for none), how far its text's score falls without it."""
    tried, firsts = np.unique(units, return_index=True)
    tried, rows = tried[tried >= 0], owners(texts.text_items)[firsts[tried >= 0]]
    falls = np.empty(len(tried))
    for start, stop in cut(offsets_of(texts.lengths[rows]), ITEMS_AT_ONCE):
        some = rows[start:stop]
        items, offsets = take_rows(texts.text_items, some)
        without = texts.take(some).where(units[items] != tried[start:stop][owners(offsets)])
        falls[start:stop] = before[some] - score(without, some)
    return tried, falls


def _words_to_try(texts: Sequences, sentence_weights: Array, is_wanted: Array) -> Array:
    """MOST_DROPS words of each text, from the sentences that speak most for the label."""
    text, weight = owners(texts.text_items), sentence_weights[texts.sentences]
    order = np.lexsort((-weight, text))
    begun = np.cumsum(np.diff(texts.words[order], prepend=-1) != 0)
    is_tried = np.empty(len(order), np.bool_)
    is_tried[order] = begun - begun[texts.text_items[text]] < MOST_DROPS
    return np.where(is_tried & (weight > 0) & is_wanted, texts.words, -1)


def occlude(
    texts: Sequences, wanted: Array, score: Score, before: Array, evidence: Evidence, with_words: bool
) -> None:
    """Fill in `evidence` for the `wanted` texts, whose scores are `before`."""
    is_wanted, text = wanted[owners(texts.text_items)], owners(texts.text_sentences)
    first = texts.text_sentences[text]
    together = -(-np.diff(texts.text_sentences) // MOST_DROPS)[text]
    block = first + (np.arange(len(text)) - first) // together * together  # of each sentence
    blocks, falls = _falls(texts, np.where(is_wanted, block[owners(texts.sentence_items)], -1), score, before)
    by_block = np.zeros(len(block))
    by_block[blocks] = falls / np.bincount(block)[blocks]
    evidence.sentences[texts.sentences[texts.sentence_items[:-1]]] = by_block[block]
    if with_words:
        words, falls = _falls(texts, _words_to_try(texts, evidence.sentences, is_wanted), score, before)
        evidence.words[words] = falls
