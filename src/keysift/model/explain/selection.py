"""Pick each text's strongest sentences and keywords."""

from typing import Literal

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.kernels import kernel
from keysift.core.kernels.lanes import larger
from keysift.core.kernels.machine import get
from keysift.data.text.scanner import Scan
from keysift.data.text.vocabulary import Vocabulary
from keysift.methods.contract import Evidence, Picks
from keysift.model.explain.keyword_spans import KeywordCandidates, group_words

Count = int | Literal["all"]

MOST_KEY_SENTENCES = MOST_KEYWORDS = 5
# Shares of the strongest word. The second is one for all counts, so the top two begin the top five.
NOTABLE, FAINT = 1 / 6, 1 / 100
# Evidence against a label is shown from these shares of the strongest of its kind for the label.
SENTENCE_AGAINST, KEYWORD_AGAINST, MOST_AGAINST = 1 / 8, 1 / 4, 3
_NO_KEYS = np.empty(0, np.uint64)


@kernel
def _strongest(
    offsets: Array, weights: Array, keys: Array, most: int, enough: float, picked: Array, out: Array
) -> int:
    """The `most` strongest of each text, but no more than carry the share `enough` of all that is positive.

    Of candidates with the same key only the strongest counts. Ties stay in reading order.
    """
    end = picked[0] = 0
    for text in range(len(offsets) - 1):
        start, whole, weakest = end, 0.0, 0.0
        for candidate in range(offsets[text], offsets[text + 1]):
            weight = get(weights, candidate)
            whole += larger(weight, 0.0)
            if weight <= weakest:
                continue
            slot = min(end, start + most - 1)
            for other in range(start, end if len(keys) else 0):
                if get(keys, get(out, other)) == get(keys, candidate):
                    slot = other
            if slot < end and weight <= get(weights, get(out, slot)):
                continue
            end = max(end, slot + 1)
            while slot > start and get(weights, get(out, slot - 1)) < weight:
                out[slot] = get(out, slot - 1)
                slot -= 1
            out[slot] = candidate
            weakest = get(weights, get(out, end - 1)) if end - start == most else 0.0
        carried, needed = 0.0, start
        while needed < end and carried < enough * whole:
            carried += get(weights, get(out, needed))
            needed += 1
        end = picked[text + 1] = needed
    return end


def _pick(candidates: KeywordCandidates, count: Count, enough: float = np.inf) -> Picks:
    offsets, words, weights, keys = candidates
    if count == "all":
        chosen = np.lexsort((-weights, owners(offsets)))
    else:
        picked, chosen = np.zeros(len(offsets), np.int64), np.empty(len(weights), np.int64)
        most = min(count, len(weights))
        found = _strongest(offsets, weights, keys, most, enough, picked, chosen) if most else 0
        offsets, chosen = picked, chosen[:found]
    return Picks(offsets, words.take(chosen, 0), weights[chosen])


def _between(offsets: Array, edges: Array, weights: Array) -> KeywordCandidates:
    """Candidate j covers the words from edges[j] up to edges[j + 1]."""
    words = np.empty((len(weights), 2), np.int64)
    words[:, 0], words[:, 1] = edges[:-1], edges[1:] - 1
    return KeywordCandidates(offsets, words, weights, _NO_KEYS)


def pick_sentences(scan: Scan, evidence: Evidence, count: Count | None) -> Picks:
    """With no `count`, the fewest that carry half of the weight for the label, or all that were selected."""
    sentences = _between(scan.text_sentences, scan.sentence_words, evidence.sentences)
    if count is None and evidence.is_selection:
        count = len(evidence.sentences)
    return _pick(sentences, MOST_KEY_SENTENCES, 0.5) if count is None else _pick(sentences, count)


def pick_keywords(scan: Scan, vocabulary: Vocabulary, evidence: Evidence, count: Count | None) -> Picks:
    """With no `count`, the few that stand out."""
    if count == "all":
        return _pick(_between(scan.text_words, np.arange(len(evidence.words) + 1), evidence.words), count)
    faint, most = (NOTABLE, MOST_KEYWORDS) if count is None else (FAINT, count)
    return _pick(group_words(scan, vocabulary, evidence.words, faint), most)


def with_against(picks: Picks, opposed: Picks, least_share: float) -> Picks:
    """Add those of the `opposed`, which were picked by negated weights, that are strong and lie apart."""
    texts, for_rows, against_rows = len(picks.offsets) - 1, owners(picks.offsets), owners(opposed.offsets)
    strongest = np.zeros(texts)
    np.maximum.at(strongest, for_rows, picks.weights)
    begun = np.searchsorted(np.sort(picks.words[:, 0]), opposed.words[:, 1], "right")
    ended = np.searchsorted(np.sort(picks.words[:, 1]), opposed.words[:, 0])
    kept = (begun == ended) & (opposed.weights >= least_share * strongest[against_rows])
    rows = np.concatenate([for_rows, against_rows[kept]])
    weights = np.concatenate([picks.weights, -opposed.weights[kept]])
    order = np.lexsort((-weights, rows))
    words = np.concatenate([picks.words, opposed.words[kept]])[order]
    return Picks(offsets_of(np.bincount(rows, minlength=texts)), words, weights[order])
