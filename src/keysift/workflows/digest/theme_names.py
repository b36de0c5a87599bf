"""Name each theme by a short phrase from its texts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan
from keysift.workflows.digest.drafts import Draft
from keysift.workflows.digest.matching import Matcher
from keysift.workflows.digest.senses import Senses
from keysift.workflows.digest.theme_words import ThemeWord
from keysift.workflows.naming.names import BARE_WORD_COST, NameChoices, choose_names, phrase_cost
from keysift.workflows.naming.phrases import as_written

NAMING_WORDS = 5
USUAL_SHARE, LEAST_USES = 0.08, 3  # of a word's uses must have a phrase, or the name would be too narrow
SAME_MEANING = 0.7
TERM_COST = 0.03  # a term by itself says less than a phrase that holds it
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


def _covers(phrases: list[str], draft: Draft) -> Array:
    """(phrases, texts) a phrase speaks for the texts of the words that it holds, and of their synonyms."""
    words, rows, scanned = draft.counted, draft.rows, scan(encode(phrases))
    hits = Matcher([word.spelling for word in words])(scanned)
    holds = np.zeros((len(phrases), len(words)), np.bool_)
    holds[owners(scanned.text_sentences)[hits.sentences], hits.phrases] = True
    meanings = np.array([word.meaning for word in words])
    in_texts = np.array([np.isin(rows, word.rows) for word in words])
    return np.asarray(holds @ (meanings @ meanings.T >= SAME_MEANING) @ in_texts)


def _choices(draft: Draft, senses: Senses, language: str) -> NameChoices:
    words = draft.counted
    total = sum(word.texts for word in words)
    shares: dict[str, float] = {}
    term_costs: dict[str, float] = {}
    for word in sorted(words, key=lambda word: -word.texts * word.gain)[:NAMING_WORDS]:
        own = _phrases(word)
        shares |= {phrase: texts / total for phrase, texts in own.items()}
        cost = TERM_COST + BARE_WORD_COST * (word.head != word.term)  # "doesn't taste" is as bare as "taste"
        term_costs |= {phrase: cost for phrase in own if len(phrase.split()) <= len(word.spelling.split())}
    spelt = as_written(list(shares), [use.passage for word in words for use in word.uses])
    costs = [
        phrase_cost(written, share, language) + term_costs.get(phrase, 0)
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
        _covers(list(shares), draft),
        longest_paired=1,
    )


def name_themes(drafts: Sequence[Draft], senses: Senses, language: str) -> list[str | None]:
    """None for a theme whose every phrase names another, which is then its twin."""
    names = choose_names([_choices(draft, senses, language) for draft in drafts], language, [])
    return [name and name[0].upper() + name[1:] for name in names]
