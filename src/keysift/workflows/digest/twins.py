"""Merge a label's themes that say the same, and choose among the rest for variety.

The two steps meet: of a pair that is just too unlike to be merged, the weaker loses most of its worth.
So whether a reader sees a repeat does not hang on the one limit.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import unit
from keysift.workflows.digest.drafts import Draft, Limits
from keysift.workflows.digest.theme_words import LabelWords

TELLING_WORDS = 4  # of a theme, whose sentences are read
MEANING_WORTH, OVERLAP_WORTH = 0.3, 1.3  # beside the likeness of two themes' uses
OVERLAP_TEXTS = 10  # added to a theme's, as a few shared texts say little
UNLIKE, TWIN_WORTH = 0.7, 0.3  # up to this share of the limit a theme keeps its worth, and at the limit this
COHERENCES, COHERENCE_WORTHS = (0.12, 0.3), (0.5, 1.0)  # a vague theme's uses have little in common
FEW_TEXTS = 4  # a theme with so few has half its worth
NAME_WORTH = 0.5  # a place or a brand is nothing to act on
SHARE_OF_THIRD = 0.2  # of the worth of a label's third theme; a few good themes beat a list that is filled up


def _situation(draft: Draft, words: LabelWords) -> Array:
    """What the sentences that it catches are about."""
    means = np.array([words.sentences(word).mean(0) for word in draft.words[:TELLING_WORDS]])
    return unit(draft.weights[:TELLING_WORDS] @ means)


def _likeness(drafts: list[Draft], words: LabelWords) -> Array:
    """(drafts, drafts) by their sentences, the passages around their words, those words, and shared texts."""
    situations = np.array([_situation(draft, words) for draft in drafts])
    centres = np.array([draft.centre for draft in drafts])
    meanings = np.array([draft.meaning for draft in drafts])
    in_texts = np.array([np.isin(words.rows, draft.rows) for draft in drafts], np.float32)
    sizes = in_texts.sum(1)
    beyond_chance = np.maximum(in_texts @ in_texts.T - np.outer(sizes, sizes) / len(words.rows), 0)
    situations, centres = map(words.without_main_divide, (situations, centres))
    likeness = (situations @ situations.T + centres @ centres.T) / 2
    likeness += MEANING_WORTH * np.maximum(meanings @ meanings.T, 0)
    likeness += OVERLAP_WORTH * beyond_chance / (np.minimum.outer(sizes, sizes) + OVERLAP_TEXTS)
    names = np.array([draft.words[0].is_name for draft in drafts])
    likeness[names[:, None] != names] = 0
    np.fill_diagonal(likeness, 0)
    return np.asarray(likeness)


def merge_twins(drafts: list[Draft], words: LabelWords, limits: Limits) -> list[Draft]:
    """The likest pair first. A merged theme is as like another as its parts are on average."""
    likeness, scores = _likeness(drafts, words), np.array([draft.score + 0.1 for draft in drafts])
    members = [list(draft.words) for draft in drafts]
    while likeness.max() >= limits.twins:
        kept, gone = divmod(int(likeness.argmax()), len(drafts))
        average = np.average(likeness[[kept, gone]], 0, scores[[kept, gone]])
        likeness[kept] = likeness[:, kept] = average
        likeness[gone] = likeness[:, gone] = likeness[kept, kept] = 0
        scores[kept] += scores[gone]
        members[kept], members[gone] = members[kept] + members[gone], []
    merged = (Draft(sorted(own, key=lambda word: -word.gain)) for own in members if own)
    return sorted(merged, key=lambda draft: -draft.score)


def _worth(draft: Draft) -> float:
    """Its score, but less if it is vague, small or a name."""
    coherence, texts = draft.weights @ [word.coherence for word in draft.words], len(draft.rows)
    worth = draft.score * np.interp(coherence, COHERENCES, COHERENCE_WORTHS) * texts / (texts + FEW_TEXTS)
    return float(worth * (NAME_WORTH if draft.words[0].is_name else 1))


def choose_varied(drafts: list[Draft], words: LabelWords, limits: Limits, n: int) -> list[Draft]:
    """Up to `n`, each time the one that adds most to those before it (maximal marginal relevance)."""
    if not drafts:
        return []
    own_worths = np.array(list(map(_worth, drafts)))
    novelty = np.interp(_likeness(drafts, words) / limits.twins, (UNLIKE, 1), (1, TWIN_WORTH))
    chosen: dict[int, float] = {}
    while len(chosen) < min(n, len(drafts)):
        worths = own_worths * novelty[list(chosen)].min(0, initial=1)
        worths[list(chosen)] = -1
        chosen[int(worths.argmax())] = float(worths.max())
    least = SHARE_OF_THIRD * list(chosen.values())[2] if len(chosen) > 2 else 0
    return [drafts[place] for place, worth in chosen.items() if worth >= least]
