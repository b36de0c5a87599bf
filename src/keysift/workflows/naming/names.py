"""Name each group by the phrase, or the pair of phrases, that is closest in meaning to all of its texts."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import unit
from keysift.workflows.labelling.keywords.term_scores import stems_of
from keysift.workflows.naming.phrases import LINKS

# A name's score is its mean cosine to the group's texts, less these costs.
UNEVENNESS_COST = 0.5  # times the spread of those cosines: "tennis" suits a few sports reports very well
RARITY_COST = 0.028  # each time that its share of the texts is divided by e
WORD_COST, PAIR_COST = 0.01, 0.03  # for each word past two; for joining two phrases
BARE_WORD_COST = 0.035  # one word says less than two
NO_NOUN_COST, PROPER_NAME_COST = (
    0.06,
    0.03,
)  # "comfortable"; "Microsoft", which is seldom all a group is about
SUBJECT_COST = 0.04  # for one of the broad subjects
PAIRED_AMONG = 12  # the best single phrases
_NO_ENGLISH_NOUN = re.compile(
    r"\S{3,}(?:able|ous|ful|less|ly|ed|ish|est)"
    r"|(?:get|need|unable|want|think|use) .*|.* (?:great|good|earlier)"
)
_LANGUAGES = {"the": "en", "und": "de", "et": "fr", "el": "es", "che": "it", "het": "nl", "и": "ru"}
_AND = {"en": "and", "de": "und", "fr": "et", "es": "y", "it": "e", "nl": "en", "ru": "и", "": "/"}


class NameChoices(NamedTuple):
    """The phrases that could name one group."""

    phrases: list[str]
    costs: Array
    vectors: Array  # (phrases, size) of length 1
    members: Array  # (texts, size) the group's, less what all texts have in common
    may_pair: bool = True


def language_of(common_words: Iterable[str]) -> str:
    """The code of the language of these words, which come commonest first; "" if it is not known."""
    return next((_LANGUAGES[word] for word in common_words if word in _LANGUAGES), "")


def phrase_cost(phrase: str, share: float, language: str) -> float:
    """`share` is of the group's texts that hold it."""
    words = phrase.split()
    cost = WORD_COST * max(len(words) - 2, 0) + BARE_WORD_COST * (len(words) == 1) - RARITY_COST * log(share)
    if language == "de":  # nouns have capitals
        has_verb = any(word.islower() and word.endswith("t") and word not in LINKS for word in words[:-1])
        return cost + NO_NOUN_COST * (words[-1].islower() + has_verb)
    return (
        cost + NO_NOUN_COST * bool(_NO_ENGLISH_NOUN.fullmatch(phrase)) + PROPER_NAME_COST * phrase.istitle()
    )


def _key(name: str) -> frozenset[str]:
    return frozenset(stems_of(name).split()) - LINKS


def _scored(choices: NameChoices) -> list[tuple[float, tuple[str, ...]]]:
    """Each phrase, and pairs of the best."""
    phrases, costs, vectors, members, may_pair = choices

    def closeness(names: Array) -> Array:
        cosines = names @ members.T
        return np.asarray(cosines.mean(1) - UNEVENNESS_COST * cosines.std(1))

    scores = closeness(vectors) - costs
    scored: list[tuple[float, tuple[str, ...]]] = [
        (scores[at], (phrase,)) for at, phrase in enumerate(phrases)
    ]
    short = [at for at in np.argsort(-scores, kind="stable") if may_pair and len(phrases[at].split()) <= 2]
    for one, other in combinations(short[:PAIRED_AMONG], 2):
        if _key(phrases[one]).isdisjoint(_key(phrases[other])):
            together = closeness(unit(vectors[[one]] + vectors[[other]]))[0]
            scored.append((together - max(costs[[one, other]]) - PAIR_COST, (phrases[one], phrases[other])))
    return scored


def choose_names(choices: Sequence[NameChoices], language: str, taken: Iterable[str]) -> list[str | None]:
    """A phrase goes to the group that it suits best. A group that is left with none gets None."""
    offers = [
        (score, group, parts)
        for group, own in enumerate(choices)
        if own.phrases
        for score, parts in _scored(own)
    ]
    names: list[str | None] = [None] * len(choices)
    used = set(map(_key, taken))
    for _, group, parts in sorted(offers, key=lambda offer: -offer[0]):
        name = f" {_AND[language]} ".join(parts)
        if not names[group] and used.isdisjoint(keys := {_key(name), *map(_key, parts)}):
            names[group] = name
            used |= keys
    return names
