"""Find texts that are copies or near-copies of each other, by MinHash over word pairs.

Two texts must be alike twice over: in all their pairs, and in those that hold an uncommon word. The second test
keeps apart different messages that share a long disclaimer.
"""

from collections.abc import Sequence

import numpy as np

from keysift.arrays import Array, offsets_of
from keysift.kernels import kernel
from keysift.kernels.hashing import MIX, extend
from keysift.kernels.lanes import LANES, load, smaller, store
from keysift.text.counting import Numbered
from keysift.text.scanner import Scan
from keysift.threads import run_all

HASHES, BAND = 32, 4
LEAST_AGREEMENT = 0.55
COMMON_SHARE, COMMON_TEXTS = 0.05, 20
UNSET = np.uint32(0xFFFFFFFF)
_MULTIPLIERS = (np.arange(1, HASHES + 1, dtype=np.uint64) ** np.uint64(3) * MIX >> np.uint64(32)).astype(
    np.uint32
) | 1


@kernel
def _sign(hashes: Array, text_words: Array, uncommon: Array, multipliers: Array, signatures: Array) -> None:
    for text in range(len(text_words) - 1):
        words, of_text = hashes[text_words[text] : text_words[text + 1]], uncommon[text_words[text] :]
        at = text * 2 * HASHES
        previous, previous_uncommon = MIX, False
        for word in range(len(words)):
            pair = np.uint32(extend(previous, words[word, 0]) * MIX >> np.uint64(32))
            telling = at + HASHES * (previous_uncommon | of_text[word])  # else the first one again: no branch
            for block in range(0, HASHES, LANES):
                draws = load(multipliers, block) * pair
                store(signatures, at + block, smaller(load(signatures, at + block), draws))
                store(signatures, telling + block, smaller(load(signatures, telling + block), draws))
            previous, previous_uncommon = words[word, 0], of_text[word]


def join_groups(rows: int, left: Array, right: Array) -> Array:
    """A group number for each row, such that each left[j] and right[j] share one."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and prediction never needs it

    links = coo_array((np.ones(len(left), np.bool_), (left, right)), shape=(rows, rows))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)


def group_copies(scans: Sequence[Scan], words: Numbered, threads: int | None) -> Array:
    """A group number for each text."""
    first_words = offsets_of([len(scan.kinds) for scan in scans])
    rows = sum(len(scan.text_words) - 1 for scan in scans)
    is_uncommon = words.text_counts <= max(COMMON_TEXTS, COMMON_SHARE * rows)

    def sign(chunk: int) -> Array:
        scan = scans[chunk]
        signatures = np.full((len(scan.text_words) - 1, 2, HASHES), UNSET)
        uncommon = is_uncommon.take(words.numbers[first_words[chunk] : first_words[chunk + 1]])
        _sign(scan.hashes, scan.text_words, uncommon, _MULTIPLIERS, signatures)
        return signatures

    signatures = np.concatenate(run_all(sign, range(len(scans)), threads))  # (texts, 2, HASHES)
    left, right = [], []
    # Texts of common words only have nothing else to tell them apart, so they must be the same throughout.
    is_plain = signatures[:, 1, 0] == UNSET
    whole = (signatures[:, 0] * MIX ** np.arange(HASHES, dtype=np.uint64)).sum(1)
    for first in range(0, HASHES, BAND):
        band = (signatures[:, 1, first : first + BAND] * MIX ** np.arange(BAND, dtype=np.uint64)).sum(1)
        band[is_plain] = whole[is_plain]
        order = np.lexsort((whole, band))
        same = np.flatnonzero(band[order[1:]] == band[order[:-1]])
        one, other = order[same], order[same + 1]
        alike = (signatures[one] == signatures[other]).mean(2).min(1) >= LEAST_AGREEMENT
        left.append(one[alike])
        right.append(other[alike])
    return join_groups(rows, np.concatenate(left), np.concatenate(right))
