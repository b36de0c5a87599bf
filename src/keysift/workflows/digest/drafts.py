"""Group one label's words into themes, and add the words that they lack."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.inflections import stem
from keysift.data.vectors.word_table import unit
from keysift.workflows.digest.senses import Senses
from keysift.workflows.digest.theme_words import LabelWords, ThemeWord, are_kin
from keysift.workflows.naming.phrases import is_unspaced

NEAR, LEAST_FIT = 0.22, 0.75  # a use with this cosine to a theme is in its sense, and so many must be
FADING = 0.75  # each further word adds less, so that many chance ones make no theme
STRONG_GAIN, WEAK_MARGIN = 8.0, 0.1  # a word that gains less must be up to this much more like its theme
MOST_WORDS = 10


class Limits(NamedTuple):
    """Cosines, which each kind of vectors spreads in its own way."""

    context_share: float  # of the likeness of two words; the rest is their own meaning
    joins: float  # the likeness of a word to a theme
    twins: float  # the likeness of two themes that are one
    synonym: float  # of a further word to one of a theme's first


ENGLISH = Limits(context_share=0.5, joins=0.27, twins=0.43, synonym=0.48)
MULTILINGUAL = Limits(context_share=0.6, joins=0.42, twins=0.56, synonym=0.75)
WITHOUT_ENCODER = Limits(context_share=0.7, joins=0.4, twins=0.8, synonym=0.8)


def limits_of(senses: Senses) -> Limits:
    return MULTILINGUAL if senses.is_multilingual else ENGLISH if senses.has_encoder else WITHOUT_ENCODER


@dataclass
class Draft:
    """A theme without a name."""

    words: list[ThemeWord]  # the strongest first

    @property
    def score(self) -> float:
        return sum(word.gain * FADING**place for place, word in enumerate(self.words))

    @property
    def weights(self) -> Array:
        """The strong words say what the theme is."""
        gains = np.array([word.gain + 0.1 for word in self.words])
        return np.asarray(gains / gains.sum())

    @property
    def centre(self) -> Array:
        return unit(self.weights @ np.array([word.contexts.mean(0) for word in self.words]))

    @property
    def meaning(self) -> Array:
        return unit(self.weights @ np.array([word.meaning for word in self.words]))

    @property
    def rows(self) -> Array:
        return np.unique(np.concatenate([word.rows for word in self.words]))

    @property
    def counted(self) -> list[ThemeWord]:
        """Without a phrase that holds another: "plastic bag" counts no text that "plastic" does not."""
        own = {word.spelling: word for word in self.words}
        return [own[term] for term in own if not any(_holds(term, other) for other in own)][:MOST_WORDS]

    def fits(self, word: ThemeWord) -> bool:
        return bool((word.contexts @ self.centre >= NEAR).mean() >= LEAST_FIT)


def _holds(longer: str, shorter: str) -> bool:
    if longer == shorter or longer.startswith(("not ", "nicht ", "不")):
        return False
    if is_unspaced(shorter):
        return shorter in longer
    outer, inner = (f" {' '.join(map(stem, phrase.split()))} " for phrase in (longer, shorter))
    return inner != outer and inner in outer


def group_words(words: list[ThemeWord], limits: Limits) -> list[Draft]:
    """The strongest first, each word joins the theme that it is most like, or starts one."""
    if not words:
        return []
    meanings = np.array([word.meaning for word in words])
    contexts = unit(np.array([word.contexts.mean(0) for word in words]))
    by_context = contexts @ contexts.T
    likeness = limits.context_share * by_context + (1 - limits.context_share) * meanings @ meanings.T
    names = np.array([word.is_name for word in words])
    likeness[names[:, None] != names] = 0  # a town is no word for what happened there
    drafts: list[Draft] = []
    members: list[list[int]] = []
    for place, word in enumerate(words):
        scores = [
            draft.weights @ likeness[place, own]
            + (are_kin(word.spelling, draft.words[0].spelling) and by_context[place, own[0]] > 0)
            + any(word.head == other.head for other in draft.words)
            for draft, own in zip(drafts, members, strict=True)
        ]
        if max(scores, default=0) < limits.joins + WEAK_MARGIN * max(1 - word.gain / STRONG_GAIN, 0):
            drafts.append(Draft([word]))
            members.append([place])
        else:
            drafts[np.argmax(scores)].words.append(word)
            members[np.argmax(scores)].append(place)
    return sorted(drafts, key=lambda draft: -draft.score)


def without_repeats(drafts: list[Draft]) -> list[Draft]:
    """A phrase that holds another theme's first word would count its texts again."""
    kept = []
    for draft in drafts:
        others = [other.words[0].spelling for other in drafts if other is not draft]
        words = [word for word in draft.words if not any(_holds(word.spelling, term) for term in others)]
        if words:
            kept.append(Draft(words))
    return kept


def complete(drafts: list[Draft], words: LabelWords, limits: Limits) -> None:
    """Add the terms that mean the same as a theme's first, or are spelt like them, and are used alike."""
    taken = {word.spelling for draft in drafts for word in draft.words}
    for draft in drafts:
        firsts = draft.words[:3]
        likeness = (words.meanings @ np.array([word.meaning for word in firsts]).T).max(1)
        for place, spelling in enumerate(words.spellings):
            if spelling in taken or len(draft.words) >= 2 * MOST_WORDS:
                continue
            is_kin = are_kin(spelling, firsts[0].spelling)
            if (is_kin or likeness[place] >= limits.synonym) and words.is_sure(place):
                word = words.word(place)
                if word.is_verdict:
                    continue
                if draft.fits(word) or (is_kin and word.contexts.mean(0) @ draft.centre > NEAR / 2):
                    draft.words.append(word)
                    taken.add(spelling)
