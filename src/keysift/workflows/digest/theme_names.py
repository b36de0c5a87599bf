"""Name each theme by a short phrase that its texts hold, or by two if one speaks for too few of them."""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np

from keysift.workflows.digest.drafts import Draft
from keysift.workflows.digest.senses import Senses
from keysift.workflows.digest.theme_words import ThemeWord
from keysift.workflows.naming.names import NameChoices, choose_names, phrase_cost
from keysift.workflows.naming.phrases import as_written

NAMING_WORDS = 5
USUAL_SHARE, LEAST_USES = 0.12, 3  # of a word's uses must have a phrase, or the name would be too narrow
SAME_MEANING = 0.7
TERM_COST = 0.03  # a term by itself says less than a phrase that holds it
COVER_WORTH = 0.2  # times the share of the texts that a name speaks for
ENOUGH_COVER = 0.5  # for a name of one phrase
ADDED_WORD_COST = 0.05  # but each further word makes it narrower
EVERYDAY_COST, TELLING_LIFT = 0.09, 10.0  # "email" is said under every label, and "no response" under one
MEMBERS = 48  # uses that a name is compared with


def _phrases(word: ThemeWord) -> dict[str, float]:
    """The ways in which the word is usually written, each with the number of texts that it speaks for."""
    counts = Counter(phrase for use in word.uses for phrase in use.phrases(use.written))
    least = max(USUAL_SHARE * len(word.uses), LEAST_USES)
    usual = {
        phrase: word.texts * count / len(word.uses) for phrase, count in counts.items() if count >= least
    }
    written, count = Counter(use.written for use in word.uses).most_common(1)[0]
    is_spelt_so = " " in word.spelling and (count < 2 or len(written.split()) < len(word.spelling.split()))
    alone = word.texts - max(usual.values(), default=0)  # "hold" is seldom met without "on"
    return usual | {word.spelling if is_spelt_so else written: max(alone, word.texts / 20)}


def _cover(word: ThemeWord, draft: Draft) -> float:
    """The share of the theme's texts that have the word, or a synonym."""
    alike = [other.rows for other in draft.counted if other.meaning @ word.meaning >= SAME_MEANING]
    return float(np.isin(draft.rows, np.concatenate([word.rows, *alike])).mean())


def _choices(draft: Draft, senses: Senses, language: str) -> NameChoices:
    words = draft.counted
    total = sum(word.texts for word in words)
    shares: dict[str, float] = {}
    own_costs: dict[str, float] = {}
    widest_cover = 0.0
    for word in sorted(words, key=lambda word: -word.texts * word.gain)[:NAMING_WORDS]:
        bare_cost = TERM_COST + EVERYDAY_COST * max(log(TELLING_LIFT / word.lift), 0)
        cover = _cover(word, draft)
        worth, widest_cover = COVER_WORTH * cover, max(widest_cover, cover)
        for phrase, texts in _phrases(word).items():
            added = len(phrase.split()) - len(word.spelling.split())
            shares.setdefault(phrase, texts / total)
            own_costs.setdefault(phrase, (ADDED_WORD_COST * (added - 1) if added > 0 else bare_cost) - worth)
    spelt = as_written(list(shares), [use.passage for word in words for use in word.uses])
    costs = [
        phrase_cost(written, share, language) + own_costs[phrase]
        for written, (phrase, share) in zip(spelt, shares.items(), strict=True)
    ]
    members = [
        np.resize(word.contexts, (round(MEMBERS * word.texts / total), word.contexts.shape[1]))
        for word in words
    ]
    return NameChoices(
        spelt,
        np.array(costs),
        senses.of_terms(list(shares)),
        np.vstack(members),
        may_pair=widest_cover < ENOUGH_COVER,
    )


def name_themes(drafts: Sequence[Draft], senses: Senses, language: str) -> list[str | None]:
    """None for a theme whose every phrase names another, which is then its twin."""
    names = choose_names([_choices(draft, senses, language) for draft in drafts], language, [])
    return [name and name[0].upper() + name[1:] for name in names]
