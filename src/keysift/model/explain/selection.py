"""Pick each text's strongest sentences and keywords."""

from typing import Literal

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.kernels import kernel, python_or_kernel
from keysift.core.kernels.lanes import larger
from keysift.core.kernels.machine import get, put
from keysift.data.text.scanner import Scan
from keysift.data.text.vocabulary import Vocabulary
from keysift.data.text.whole_words import find_joins
from keysift.methods.contract import Evidence, Picks
from keysift.model.explain.keyword_spans import SpanCandidates, group_words

Count = int | Literal["all"]

MOST_KEY_SENTENCES = MOST_KEYWORDS = 5
# Shares of the strongest word. The second is one for all counts, so the top two begin the top five.
NOTABLE, FAINT = 1 / 6, 1 / 100
# Evidence against a label is shown from these shares of the strongest of its kind for the label.
SENTENCE_AGAINST, KEYWORD_AGAINST, MOST_AGAINST = 1 / 8, 1 / 4, 3
_NO_LIMIT = 1 << 31  # more than a text has words


@kernel
def _strongest(
    offsets: Array,  # these five are SpanCandidates
    edges: Array,
    weights: Array,
    keys: Array,
    step: int,
    most: int,
    enough: float,
    out: Array,  # scratch for the numbers of those picked
    picked: Array,  # out; these three are Picks
    picked_words: Array,
    picked_weights: Array,
) -> int:
    end = picked[0] = 0
    for text in range(len(offsets) - 1):
        start, whole, weakest = end, 0.0, 0.0
        for candidate in range(offsets[text], offsets[text + 1] if most else 0):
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
    for pick in range(end):
        candidate = get(out, pick)
        put(picked_words, 2 * pick, get(edges, candidate * step))
        put(picked_words, 2 * pick + 1, get(edges, candidate * step + 1) - 1)
        put(picked_weights, pick, get(weights, candidate))
    return end


@python_or_kernel
def strongest(candidates: SpanCandidates, most: int, enough: float) -> Picks:
    """The `most` strongest of each text, but no more than carry the share `enough` of all that is positive.

    Of candidates with the same key only the strongest counts. Ties stay in reading order.
    """
    offsets, edges, weights, keys, step = candidates
    room = min(len(weights), most * len(offsets))
    picks = Picks(np.empty(len(offsets), np.int64), np.empty((room, 2), np.int64), np.empty(room, np.float64))
    chosen = np.empty(room, np.int64)
    count = _strongest(
        offsets, edges, weights, keys, step, most, enough, chosen, picks.offsets, picks.words, picks.weights
    )
    return Picks(picks.offsets, picks.words[:count], picks.weights[:count])


def _all(offsets: Array, edges: Array, weights: Array) -> Picks:
    """Pick j covers the words from edges[j] up to edges[j + 1]."""
    order = np.lexsort((-weights, owners(offsets)))
    return Picks(offsets, np.stack([edges[order], edges[order + 1] - 1], 1), weights[order])


@python_or_kernel
def sentence_candidates(scan: Scan, weights: Array) -> SpanCandidates:
    return SpanCandidates(scan.text_sentences, scan.sentence_words, weights, np.empty(0, np.uint64), 1)


def sentence_limits(count: int | None) -> tuple[int, float]:
    """How many at most, and the share of the weight for the label that is enough."""
    return (MOST_KEY_SENTENCES, 0.5) if count is None else (min(count, _NO_LIMIT), np.inf)


def keyword_limits(count: int | None) -> tuple[int, float]:
    """How many at most, and the share of the strongest word's weight that is too faint."""
    return (MOST_KEYWORDS, NOTABLE) if count is None else (min(count, _NO_LIMIT), FAINT)


def pick_sentences(scan: Scan, evidence: Evidence, count: Count | None) -> Picks:
    """With no `count`, the fewest that carry half of the weight for the label, or all that were selected."""
    if count == "all":
        return _all(scan.text_sentences, scan.sentence_words, evidence.sentences)
    if count is None and evidence.is_selection:
        count = _NO_LIMIT
    return strongest(sentence_candidates(scan, evidence.sentences), *sentence_limits(count))


def pick_keywords(scan: Scan, vocabulary: Vocabulary, evidence: Evidence, count: Count | None) -> Picks:
    """With no `count`, the few that stand out."""
    if count == "all":
        return _all(scan.text_words, np.arange(len(evidence.words) + 1), evidence.words)
    if count == 0:
        return Picks(np.zeros(len(scan.text_words), np.int64), np.empty((0, 2), np.int64), np.empty(0))
    most, faint = keyword_limits(count)
    joins = find_joins(scan, vocabulary, evidence.words, faint)
    candidates = group_words(scan, vocabulary.flagged, joins, evidence.words, faint)
    return strongest(candidates, most, np.inf)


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
