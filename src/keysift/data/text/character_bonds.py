"""Which runs of characters are words, in scripts without spaces, going by the training texts alone.

A run is taken for a word if several texts hold it, if no one character nearly always precedes or follows it,
and if it is commoner than its characters would make it by chance. Its *bond* says by how much.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import extend
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.word_ids import WordIds

LAST_ALPHABET_LEAD = 0xE1  # the first byte of Thai, Lao, Tibetan, Burmese and Khmer letters is at most this
MOST_LETTERS, MOST_IDEOGRAPHS = 16, 4  # in a word
MOST_WITH_ONE_NEIGHBOUR = 0.85  # of a run's places
IDEOGRAPH_COST = 2.0  # nats for each join: an ideograph, unlike a letter, is often a word by itself
# A run of ideographs with less than this share of the places of a word inside it is a phrase: "很不错".
LEAST_SHARE_OF_INNER = 0.35
STEPS_A_NAT = 4
MOST_CHUNKS = 4


class CharacterRuns(NamedTuple):
    """The distinct runs of one length that enough texts hold."""

    keys: Array
    counts: Array
    starts: Array  # one place of each
    at: Array  # (words + 1,) the number of the run that starts at each word, or -1


@kernel
def _extend_all(keys: Array, hashes: Array) -> None:
    for place in range(len(keys)):
        keys[place] = extend(keys[place], hashes[place])


def _runs(keys: Array, starts: Array, text_of: Array) -> CharacterRuns:
    order = np.argsort(keys)
    is_first = np.append(True, np.diff(keys[order]) != 0)[: len(keys)]
    firsts, numbers, starts = np.flatnonzero(is_first), np.cumsum(is_first) - 1, starts[order]
    texts = text_of[starts]
    # Three texts hold a run if one lies between the first and the last that do.
    lowest, highest = np.minimum.reduceat(texts, firsts), np.maximum.reduceat(texts, firsts)
    is_kept = np.bincount(numbers, (lowest[numbers] < texts) & (texts < highest[numbers])) > 0
    at = np.full(len(text_of) + 1, -1, np.int32)
    at[starts] = np.where(is_kept, np.cumsum(is_kept) - 1, -1)[numbers]
    kept = firsts[is_kept]
    return CharacterRuns(
        keys[order[kept]], np.bincount(numbers)[is_kept], np.minimum.reduceat(starts, firsts)[is_kept], at
    )


def find_bonds(texts: ScannedTexts, words: WordIds) -> tuple[Array, Array]:
    """The hashes of the words of two characters or more, and each one's bond from 1 to 255."""
    found, bonds = [np.empty(0, np.uint64)], [np.empty(0)]
    if np.count_nonzero(texts.kinds & KIND == IDEOGRAPH) < max(len(texts.kinds) / 100, 1):
        return found[0], np.empty(0, np.uint8)
    leads, gaps = [], []
    for scan in islice(texts.scans(), MOST_CHUNKS):
        leads.append(scan.data[scan.spans[:, 0]])
        gaps.append(scan.spans[:, 0] != np.roll(scan.spans[:, 1], 1))
    is_letter = np.concatenate(leads) <= LAST_ALPHABET_LEAD
    size = len(is_letter)
    numbers, text_of = words.numbers[:size], owners(texts.text_words)[:size]
    hashes, is_unspaced = words.keys[numbers], texts.kinds[:size] & KIND == IDEOGRAPH
    follows = ~np.concatenate(gaps) & (text_of == np.roll(text_of, 1))
    starts = np.flatnonzero(is_unspaced)
    surprises = np.append(0, np.cumsum(np.log(max(len(starts), 1) / np.bincount(numbers)[numbers])))
    total, runs = len(starts), _runs(hashes[starts], starts, text_of)
    inner = np.zeros_like(runs.counts)  # the count of the commonest word inside each run
    for length in range(1, MOST_LETTERS + 1):
        starts = np.flatnonzero((runs.at[:-1] >= 0) & (runs.at[1:] >= 0))
        starts = starts[follows[starts + length] & (is_letter[starts] | (length <= MOST_IDEOGRAPHS))]
        keys = runs.keys[runs.at[starts]]
        _extend_all(keys, hashes[starts + length])
        longer, with_one_neighbour = _runs(keys, starts, text_of), np.zeros_like(runs.counts)
        for side in (0, 1):
            np.maximum.at(with_one_neighbour, runs.at[longer.starts + side], longer.counts)
        bond = surprises[runs.starts + length] - surprises[runs.starts] + np.log(runs.counts / total)
        bond -= IDEOGRAPH_COST * (length - 1) * ~is_letter[runs.starts]
        is_word = (bond > 0) & (with_one_neighbour <= MOST_WITH_ONE_NEIGHBOUR * runs.counts) & (length > 1)
        is_one_word = (length <= MOST_IDEOGRAPHS) & (runs.counts >= LEAST_SHARE_OF_INNER * inner)
        is_word &= is_letter[runs.starts] | is_one_word
        inner = np.maximum(inner, runs.counts * is_word)
        inner = np.maximum(inner[runs.at[longer.starts]], inner[runs.at[longer.starts + 1]])
        found.append(runs.keys[is_word])
        bonds.append(bond[is_word])
        if not len((runs := longer).keys):
            break
    return np.concatenate(found), np.minimum(np.ceil(STEPS_A_NAT * np.concatenate(bonds)), 255).astype(
        np.uint8
    )
