"""Find texts that are copies or near-copies of each other, by MinHash over word pairs.

Two texts must be alike twice over: in all their pairs, and in those that hold an uncommon word. The
second test keeps apart different messages that share a long disclaimer.
"""

from itertools import pairwise

import numpy as np

from keysift.arrays import Array
from keysift.kernels import kernel
from keysift.kernels.hashing import MIX, extend
from keysift.kernels.lanes import LANES, load, smaller, store
from keysift.text.collection import Collection
from keysift.text.counting import Numbered, number_words
from keysift.threads import run_all

HASHES, BAND = 32, 4
LEAST_AGREEMENT = 0.55
COMMON_SHARE, COMMON_TEXTS = 0.05, 20
UNSET = np.uint32(0xFFFFFFFF)
_MULTIPLIERS = (np.arange(1, HASHES + 1, dtype=np.uint64) ** np.uint64(3) * MIX >> np.uint64(32)).astype(
    np.uint32
) | 1


@kernel
def _sign(
    numbers: Array, text_words: Array, keys: Array, is_uncommon: Array, multipliers: Array, signatures: Array
) -> None:
    for text in range(len(text_words) - 1):
        at = text * 2 * HASHES
        previous, previous_uncommon = MIX, False
        for number in numbers[text_words[text] : text_words[text + 1]]:
            key, uncommon = keys[number], is_uncommon[number]
            pair = np.uint32(extend(previous, key) * MIX >> np.uint64(32))
            telling = at + HASHES * (previous_uncommon | uncommon)  # else the first one again: no branch
            for block in range(0, HASHES, LANES):
                draws = load(multipliers, block) * pair
                store(signatures, at + block, smaller(load(signatures, at + block), draws))
                store(signatures, telling + block, smaller(load(signatures, telling + block), draws))
            previous, previous_uncommon = key, uncommon


def join_groups(rows: int, left: Array, right: Array) -> Array:
    """A group number for each row, such that each left[j] and right[j] share one."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and prediction never needs it

    links = coo_array((np.ones(len(left), np.bool_), (left, right)), shape=(rows, rows))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)


def _common_words(texts: Collection, words: Numbered) -> Array:
    return np.asarray(
        words.keys[words.text_counts > max(COMMON_TEXTS, COMMON_SHARE * (len(texts.text_words) - 1))]
    )


def _signatures(texts: Collection, words: Numbered, common_words: Array, threads: int | None) -> Array:
    signatures = np.full((len(texts.text_words) - 1, 2, HASHES), UNSET)
    is_uncommon = ~np.isin(words.keys, common_words)

    def sign(run: tuple[int, int]) -> None:
        text_words = texts.text_words[run[0] : run[1] + 1]
        _sign(words.numbers, text_words, words.keys, is_uncommon, _MULTIPLIERS, signatures[run[0] : run[1]])

    run_all(sign, list(pairwise(texts.chunk_texts)), threads)
    return signatures


def _keys(signatures: Array) -> list[Array]:
    """A key of each whole text, and then one of each band. Texts with one in common may be alike."""
    whole, bands = (signatures[:, 0] * MIX ** np.arange(HASHES, dtype=np.uint64)).sum(1), []
    # Texts of common words only have nothing else to tell them apart, so they must be the same throughout.
    is_plain = signatures[:, 1, 0] == UNSET
    for first in range(0, HASHES, BAND):
        band = (signatures[:, 1, first : first + BAND] * MIX ** np.arange(BAND, dtype=np.uint64)).sum(1)
        bands.append(np.where(is_plain, whole, band))
    return [whole, *bands]


def _are_alike(one: Array, other: Array) -> Array:
    return np.asarray((one == other).mean(2).min(1) >= LEAST_AGREEMENT)


def group_copies(texts: Collection, words: Numbered, threads: int | None) -> Array:
    """A group number for each text."""
    signatures = _signatures(texts, words, _common_words(texts, words), threads)
    (whole, *bands), left, right = _keys(signatures), [], []
    for band in bands:
        order = np.lexsort((whole, band))
        same = np.flatnonzero(band[order[1:]] == band[order[:-1]])
        one, other = order[same], order[same + 1]
        alike = _are_alike(signatures[one], signatures[other])
        left.append(one[alike])
        right.append(other[alike])
    return join_groups(len(signatures), np.concatenate(left), np.concatenate(right))


class CopyFinder:
    """Finds the copies of some known texts among others."""

    def __init__(self, texts: Collection, words: Numbered, threads: int | None) -> None:
        self._common_words = _common_words(texts, words)
        self._signatures = _signatures(texts, words, self._common_words, threads)
        self._known = [np.unique(keys, return_index=True) for keys in _keys(self._signatures)]

    def find(self, texts: Collection) -> tuple[Array, Array]:
        """For each text a known one that is like it, or -1; and a key that exact copies share."""
        signatures = _signatures(texts, number_words(texts), self._common_words, 1)
        found, keys = np.full(len(signatures), -1), _keys(signatures)
        for own, (known, rows) in zip(keys, self._known, strict=True):
            places = np.searchsorted(known, own).clip(max=len(known) - 1)
            met = np.flatnonzero((known[places] == own) & (found < 0))
            alike = met[_are_alike(signatures[met], self._signatures[rows[places[met]]])]
            found[alike] = rows[places[alike]]
        return found, keys[0]
