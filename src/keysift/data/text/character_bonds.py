"""How firmly neighbouring characters belong together, in scripts without spaces.

A model reads such text a character at a time. A person does not, so a keyword should not end inside a word.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import extend
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan
from keysift.data.text.word_ids import WordIds, number_hashes

LEAST_TEXTS = 3
LEAST_BOND = 0.02


@kernel
def _pairs(hashes: Array, spans: Array, kinds: Array, text_words: Array, keys: Array) -> None:
    for text in range(len(text_words) - 1):
        for word in range(text_words[text] + 1, text_words[text + 1]):
            are_ideographs = kinds[word - 1] & KIND == IDEOGRAPH and kinds[word] & KIND == IDEOGRAPH
            if are_ideographs and spans[word - 1, 1] == spans[word, 0]:
                keys[word] = extend(hashes[word - 1, 0], hashes[word, 0])


def _pair_keys(scan: Scan) -> Array:
    keys = np.zeros(len(scan.kinds), np.uint64)
    _pairs(scan.hashes, scan.spans, scan.kinds, scan.text_words, keys)
    return keys


def find_bonds(texts: ScannedTexts, words: WordIds) -> tuple[Array, Array]:
    """The hashes of pairs, and each one's bond from 1 to 255: the cosine of its two characters' places."""
    if np.count_nonzero(texts.kinds & KIND == IDEOGRAPH) < len(texts.kinds) / 100:
        return np.empty(0, np.uint64), np.empty(0, np.uint8)
    pairs = number_hashes(texts, _pair_keys)
    common = np.flatnonzero(pairs.text_counts >= LEAST_TEXTS)
    ends, counts = pairs.first_place[common], np.bincount(words.numbers).astype(np.float64)
    character_counts = counts[words.numbers[ends - 1]] * counts[words.numbers[ends]]
    bonds = np.bincount(pairs.numbers)[common] / np.sqrt(character_counts)
    firm = bonds >= LEAST_BOND
    return pairs.keys[common[firm]], np.ceil(255 * bonds[firm]).astype(np.uint8)
