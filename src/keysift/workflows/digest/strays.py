"""Keep a theme to the words, or the phrases, whose sentences are like those of its other words."""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import unit
from keysift.workflows.digest.drafts import Draft, Limits, group_words
from keysift.workflows.digest.theme_words import LabelWords, ThemeWord, are_kin

NEAR = 0.12  # a sentence with this cosine to those of the theme's other words is on its subject
# The share of a word's sentences that must be so. The less it sets its label apart, the more senses it has.
LIFTS, LEAST_FITS = (3.0, 7.0), (0.75, 0.4)
PHRASE_FIT = 0.75
LEADING_SHARE, MOST_READ = 0.7, 15  # of the first word's gain; words of a theme
# An everyday word must also be related to a stronger word, and not only be met in the same sentences.
EVERYDAY_LIFT, RELATED = 6.5, 0.2


def _is_bystander(word: ThemeWord, kept: list[ThemeWord]) -> bool:
    others = (one for one in kept if one.term != word.term and word.spelling not in one.spelling)
    return word.lift < EVERYDAY_LIFT and all(word.meaning @ other.meaning < RELATED for other in others)


def _held(word: ThemeWord, others: Array, words: LabelWords) -> list[ThemeWord]:
    """The word if it holds, or else its phrases that do. `others` is the centre of the other words."""

    def fit(one: ThemeWord) -> float:
        return float((words.sentences(one) @ others >= NEAR).mean())

    if fit(word) >= np.interp(word.lift, LIFTS, LEAST_FITS):
        return [word]
    return [phrase for phrase in words.narrowed(word) if fit(phrase) >= PHRASE_FIT]


def split_off_strays(draft: Draft, words: LabelWords, limits: Limits) -> list[Draft]:
    """The theme, and then those that its strays make by themselves.

    Its strongest words, and the first one's other spellings, say what it is, so they always stay.
    """
    draft = Draft(draft.words[:MOST_READ])
    means = draft.weights[:, None] * np.array([words.sentences(word).mean(0) for word in draft.words])
    first = draft.words[0]
    kept: list[ThemeWord] = []
    strays: list[ThemeWord] = []
    for word, own in zip(draft.words, means, strict=True):
        if word.gain >= LEADING_SHARE * first.gain or are_kin(word.spelling, first.spelling):
            kept.append(word)
        elif not _is_bystander(word, kept) and (held := _held(word, unit(means.sum(0) - own), words)):
            kept += held
        else:
            strays.append(word)
    return [Draft(sorted(kept, key=lambda word: -word.gain)), *group_words(strays, limits)]
