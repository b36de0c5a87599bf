"""Find texts that are copies or near-copies of each other, by MinHash.

Two texts must be alike twice over: in their word pairs, and in their uncommon words. The second test keeps
apart different messages that share a long disclaimer. Short texts must be very alike, since people write
nearly the same short sentence by chance. Nobody does that with a long one, so there less will do. Less still
will do in data that proves to be full of near-copies, as it is after augmentation.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import MIX, extend
from keysift.core.kernels.lanes import LANES, load, smaller, store
from keysift.core.threads import run_all
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.form_letters import FormLetters
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.word_ids import WordIds, number_words

HASHES, BAND = 32, 2
PAIRS, WORDS = 0, 1  # the two signatures of a text


class Likeness(NamedTuple):
    """The least that two texts must share."""

    pairs: float  # these two are Jaccard similarities
    words: float
    shared_words: float


VERY_ALIKE, ALIKE, LOOSELY_ALIKE = Likeness(0.6, 0.65, 0), Likeness(0.15, 0.45, 6), Likeness(0.1, 0.3, 2.5)
WIDESPREAD = 0.15  # the share of the different texts that are near-copies, from which LOOSELY_ALIKE will do
LARGEST_LOOSE_GROUP = 0.02  # of the rows; a larger one is a chain of texts with one template
CANNED = 10  # a text with so many times the usual number of copies
COMMON_SHARE, COMMON_TEXTS = 0.05, 20
UNSPACED_WORD = 4  # characters that say as much as an uncommon word
UNSET = np.uint32(0xFFFFFFFF)
_CUBES = np.arange(1, HASHES + 1, dtype=np.uint64) ** np.uint64(3)
_MULTIPLIERS = (_CUBES * MIX >> np.uint64(32)).astype(np.uint32) | 1  # one for each hash function


@kernel
def _min_hash(
    numbers: Array, text_words: Array, keys: Array, is_uncommon: Array, multipliers: Array, signatures: Array
) -> None:
    for text in range(len(text_words) - 1):
        at, previous = text * 2 * HASHES, MIX
        for number in numbers[text_words[text] : text_words[text + 1]]:
            key, uncommon = keys[number], is_uncommon[number]
            pair = np.uint32(extend(previous, key) * MIX >> np.uint64(32))
            # For a common word the pair is drawn twice, which saves a branch.
            word = np.uint32(key * MIX >> np.uint64(32)) if uncommon else pair
            second = at + HASHES * uncommon
            for block in range(0, HASHES, LANES):
                factors = load(multipliers, block)
                store(signatures, at + block, smaller(load(signatures, at + block), factors * pair))
                store(signatures, second + block, smaller(load(signatures, second + block), factors * word))
            previous = key


def join_groups(rows: int, left: Array, right: Array) -> Array:
    """A group number for each row, such that each left[j] and right[j] share one."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and prediction never needs it

    links = coo_array((np.ones(len(left), np.bool_), (left, right)), shape=(rows, rows))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)


def _common_words(texts: ScannedTexts, words: WordIds) -> Array:
    most_texts = max(COMMON_TEXTS, COMMON_SHARE * (len(texts.text_words) - 1))
    return np.asarray(words.keys[words.text_counts > most_texts])


def _signatures(texts: ScannedTexts, words: WordIds, common_words: Array, threads: int | None) -> Array:
    signatures = np.full((len(texts.text_words) - 1, 2, HASHES), UNSET)
    is_uncommon = ~np.isin(words.keys, common_words)

    def hash_run(run: tuple[int, int]) -> None:
        text_words = texts.text_words[run[0] : run[1] + 1]
        _min_hash(
            words.numbers, text_words, words.keys, is_uncommon, _MULTIPLIERS, signatures[run[0] : run[1]]
        )

    run_all(hash_run, list(pairwise(texts.chunk_texts)), threads)
    return signatures


def _hashed(values: Array) -> Array:
    return np.asarray((values * MIX ** np.arange(1, values.shape[1] + 1, dtype=np.uint64)).sum(1))


def _sort_keys(signatures: Array) -> list[Array]:
    """Locality-sensitive hashing: a key for the whole text, then one for each band of its word signature.

    A band is the upper half of its key. The lower half orders the texts that share it by one more hash, and
    then as wholes, so that those most alike end up side by side.
    """
    whole, keys = _hashed(signatures.reshape(len(signatures), -1)), []
    half, quarter = np.uint64(32), np.uint64(48)
    for first in range(0, HASHES, BAND):
        band = _hashed(signatures[:, WORDS, first : first + BAND]) >> half << half
        pair = _hashed(signatures[:, PAIRS, first : first + 1]) >> quarter << np.uint64(16)
        keys.append(band | pair | whole >> quarter)
    return [whole, *keys]


def _may_be_alike(keys: Array, other_keys: Array) -> Array:
    return np.flatnonzero((keys ^ other_keys) >> np.uint64(32) == 0)


def _are_alike(one: Array, other: Array, likeness: Likeness) -> Array:
    pairs, words = np.count_nonzero(one == other, axis=2).T / HASHES
    # The more words two texts have between them, the smaller is the least of their hashes.
    in_either = float(UNSET) / np.minimum(one[:, WORDS], other[:, WORDS]).mean(1).clip(1) - 1
    found = np.column_stack([pairs, words, words * in_either])
    are_alike = (found >= VERY_ALIKE).all(1) | (found >= likeness).all(1)
    # Texts of common words only have nothing else to tell them apart, so they must be the same throughout.
    return np.where(one[:, WORDS, 0] == UNSET, (pairs == 1) & (words == 1), are_alike)


def _characters_a_word(texts: ScannedTexts) -> float:
    """In scripts without spaces the scanner's words are characters, and it takes more of them to tell."""
    return 1 + (UNSPACED_WORD - 1) * np.count_nonzero(texts.kinds & KIND == IDEOGRAPH) / max(
        len(texts.kinds), 1
    )


def _grouped(signatures: Array, letters: FormLetters, word_size: float) -> tuple[Array, Likeness]:
    """A group number for each text, and the likeness that it took."""
    if (letters.originals != np.arange(len(signatures))).any():
        signatures = signatures[letters.originals]  # which makes a form's letters exact copies
    sort_keys, candidates = _sort_keys(signatures), []
    for keys in sort_keys:
        order = np.argsort(keys, kind="stable")
        near = _may_be_alike(keys[order[:-1]], keys[order[1:]])
        candidates.append((order[near], order[near + 1]))

    def groups_by(likeness: Likeness) -> Array:
        links = [
            np.stack([one, other])[:, _are_alike(signatures[one], signatures[other], likeness)]
            for one, other in candidates
        ]
        return join_groups(len(signatures), *np.concatenate(links, axis=1))

    alike, loosely_alike = (
        likeness._replace(shared_words=likeness.shared_words * word_size)
        for likeness in (ALIKE, LOOSELY_ALIKE)
    )
    groups = groups_by(alike)
    if groups.max() + 1 > (1 - WIDESPREAD) * len(np.unique(sort_keys[0])):
        return groups, alike
    loose = groups_by(loosely_alike)
    is_chain = np.bincount(loose)[loose] > LARGEST_LOOSE_GROUP * len(loose)
    return np.unique(np.where(is_chain, len(loose) + groups, loose), return_inverse=True)[1], loosely_alike


def group_copies(texts: ScannedTexts, words: WordIds, threads: int | None) -> Array:
    """A group number for each text."""
    signatures = _signatures(texts, words, _common_words(texts, words), threads)
    return _grouped(signatures, FormLetters(texts, words), _characters_a_word(texts))[0]


def originals(copies: Array) -> Array:
    """The first row of each group of copies, in rising order."""
    return np.sort(np.unique(copies, return_index=True)[1])


def copy_damping(copies: Array) -> Array:
    """A weight for each row. It is 1 but for a canned text, whose many copies would crowd out the others."""
    sizes = np.bincount(copies)
    return np.asarray(np.minimum(CANNED * np.median(sizes) / sizes[copies], 1))


class CopyFinder:
    """Finds the copies of some known texts among others."""

    def __init__(self, texts: ScannedTexts, words: WordIds, threads: int | None) -> None:
        self._common_words = _common_words(texts, words)
        self._signatures = _signatures(texts, words, self._common_words, threads)
        self._letters = FormLetters(texts, words)
        _, self._likeness = _grouped(self._signatures, self._letters, _characters_a_word(texts))
        self._known = [np.unique(keys, return_index=True) for keys in _sort_keys(self._signatures)]

    def find(self, texts: ScannedTexts) -> tuple[Array, Array]:
        """For each text a known one that is like it, or -1; and a key that exact copies share."""
        words = number_words(texts)
        signatures = _signatures(texts, words, self._common_words, 1)
        found, keys = self._letters.find(texts, words), _sort_keys(signatures)
        for wanted, (known, rows) in zip(keys, self._known, strict=True):
            after = np.searchsorted(known, wanted)
            for places in (after.clip(max=len(known) - 1), (after - 1).clip(0)):
                met = _may_be_alike(known[places], wanted)
                met = met[found[met] < 0]
                alike = met[_are_alike(signatures[met], self._signatures[rows[places[met]]], self._likeness)]
                found[alike] = rows[places[alike]]
        return found, keys[0]
