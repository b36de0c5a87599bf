"""Find form letters: one text, sent many times with another name or number in its blanks.

A blank is a run of rare words. Texts that are the same but for their blanks have one form. It takes many such
texts to make a form letter, since a few people do write the same sentence about different things.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import MIX, extend
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.word_ids import LEAST_TEXTS_TO_SHOW, WordIds

FEWEST_LETTERS = 20  # of one form; a word that fewer texts hold cannot be part of it
FEWEST_FIXED_WORDS, MOST_FILLED_WORDS = 5, 6


@kernel
def _hash_forms(numbers: Array, text_words: Array, fixed_keys: Array, forms: Array) -> None:
    for text in range(len(forms)):
        form, previous, fixed, filled = MIX, MIX, 0, 0
        for number in numbers[text_words[text] : text_words[text + 1]]:
            key = fixed_keys[number]
            if key or previous:
                form = extend(form, key)
            previous = key
            fixed += key != 0
            filled += key == 0
            if filled > MOST_FILLED_WORDS:
                break
        if fixed >= FEWEST_FIXED_WORDS and 0 < filled <= min(fixed, MOST_FILLED_WORDS):
            forms[text] = form


def _forms(texts: ScannedTexts, words: WordIds, is_fixed: Array) -> Array:
    """A hash of each text with its blanks emptied, or 0 if it is no letter with a few blanks."""
    forms = np.zeros(len(texts.text_words) - 1, np.uint64)
    _hash_forms(words.numbers, texts.text_words, words.keys * is_fixed, forms)
    return forms


class FormLetters:
    def __init__(self, texts: ScannedTexts, words: WordIds) -> None:
        is_fixed = words.text_counts >= FEWEST_LETTERS
        self._fixed_words = words.keys[is_fixed]
        forms = _forms(texts, words, is_fixed)
        distinct, first_rows, places, sizes = np.unique(
            forms, return_index=True, return_inverse=True, return_counts=True
        )
        is_letter = (distinct != 0) & (sizes >= FEWEST_LETTERS)
        if is_letter.any():
            # Words that come back in a blank may be what the texts are about. Names and numbers seldom do.
            is_one_off = (words.text_counts < LEAST_TEXTS_TO_SHOW)[words.numbers]
            rows = np.searchsorted(texts.text_words, np.flatnonzero(is_one_off), side="right") - 1
            is_letter &= np.bincount(places[np.unique(rows)], minlength=len(sizes)) > sizes / 2
        self._first_rows = dict(
            zip(distinct[is_letter].tolist(), first_rows[is_letter].tolist(), strict=True)
        )
        # For each text the first letter of its form, or itself.
        self.originals = np.where(is_letter[places], first_rows[places], np.arange(len(forms)))

    def find(self, texts: ScannedTexts, words: WordIds) -> Array:
        """For each of some other texts a known letter of its form, or -1."""
        if not self._first_rows:
            return np.full(len(texts.text_words) - 1, -1)
        forms = _forms(texts, words, np.isin(words.keys, self._fixed_words))
        return np.array([self._first_rows.get(form, -1) for form in forms.tolist()], np.int64)
