"""How well a term would serve a label as a keyword: by the texts that hold it, and by its meaning."""

import re
from collections.abc import Sequence

import numpy as np

from keysift.core.arrays import Array
from keysift.data.label_hints import MatchedHints
from keysift.data.text.scanner import word_hashes
from keysift.data.text.terms import Terms
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.word_table import unit

F = np.float32
KEYWORD_HIT, CLEAR_FIT = F(10), 3.0  # in standard deviations of the texts' similarity to a label
LEAST_MEMBERS = 0.03  # so large a share of the texts will do for a label, even if fewer fit clearly
LEAST_LIFT = 2.0  # how much likelier a term is in its label's texts than in the others
LEAST_PURITY, LEAST_AGREEMENT = 0.65, 0.15  # shares of a term's texts; see `is_safe`
LEAST_SIMILARITY, MOST_BEHIND = 0.2, 0.05  # cosines: to a term's label, and short of that to the nearest
_ENDING = re.compile(r"(?<=...)(?:ing|ed|er|[aeiosy])+$")
_STEM_LETTERS = 6


def find_members(hints: MatchedHints, given: Array, is_labelled: Array) -> Array:
    """(texts, labels) 1 where a text has a label, or clearly seems to."""
    words, described = hints.words, hints.given
    pooled = words.pooled(words.presence)
    pooled = unit(pooled - pooled.mean(0))
    fits = pooled @ unit(described.directions(words) + unit(given.T.astype(F) @ pooled)).T
    fits /= fits.std(0) + F(1e-9)
    fits += KEYWORD_HIT * np.minimum((hints.hits @ described.strengths).toarray(), 1)
    least = np.clip(np.quantile(fits, 1 - LEAST_MEMBERS, axis=0), 0, CLEAR_FIT)
    guessed = (fits >= fits.max(1, keepdims=True)) & (fits > least)
    return np.where(is_labelled[:, None] & given.any(0), given, guessed).astype(F)


def typicality(terms: Terms, members: Array) -> Array:
    """(terms, labels) above 0 where a term sets a label's texts apart."""
    inside, everywhere = terms.presence.T @ members, terms.presence.sum(0)[:, None]
    # Long texts hold more of every term, so a label's size is counted in terms.
    sizes = inside.sum(0) + F(1)
    share = sizes / (everywhere.sum() + F(2))
    lift = (inside + share) / (everywhere - inside + 1 - share) * (1 - share) / share
    purity = np.maximum(inside / (everywhere + 2) - share, 0) / (1 - share)
    is_commonest = inside >= inside.max(1, keepdims=True, initial=0)
    return np.asarray(np.log1p(inside) ** 2 * purity * (lift >= LEAST_LIFT) * is_commonest)


def is_safe(terms: Terms, members: Array, guesses: Array) -> Array:
    """(terms, labels). A keyword that also marks other labels' texts would mislead training.

    The guesses cover every text, and know that "World Cup" is not world news. But they can be wrong
    about a whole kind of text, so they overrule the members only where they hardly ever agree.
    """
    if members.shape[1] == 1:
        return np.ones((len(terms.lengths), 1), np.bool_)
    inside = terms.presence.T @ members
    of_members = inside / (terms.presence.T @ members.max(1) + 1)[:, None]
    of_guesses = terms.presence.T @ guesses.astype(F) / (terms.presence.sum(0)[:, None] + 1)
    return np.asarray((of_guesses >= LEAST_AGREEMENT) & (np.maximum(of_guesses, of_members) >= LEAST_PURITY))


def _similarity(hints: MatchedHints, spellings: list[str], threads: int) -> Array:
    words, described = hints.words, hints.given
    if encoder := words.source and SentenceEncoder.of(words.source):
        vectors = encoder.directions(spellings, threads)
        return np.asarray(vectors @ described.encoded(encoder).T)
    holders = words.holders(*word_hashes(spellings))
    return np.asarray(words.pooled(holders) @ described.directions(words).T)


def closeness(hints: MatchedHints, spellings: list[str], threads: int) -> Array:
    """(terms, labels) above 0 where a term is close in meaning to a label, and no other is clearly closer."""
    similarity = _similarity(hints, spellings, threads)
    is_near = (similarity > LEAST_SIMILARITY) & (similarity >= similarity.max(1, keepdims=True) - MOST_BEHIND)
    # A name such as 7 means nothing, so there the texts alone decide.
    return np.where(similarity.any(0), (similarity - LEAST_SIMILARITY) * is_near, 1)


def stems_of(phrase: str) -> str:
    """A key that related words share. Spaces surround each, so that `in` finds one phrase in another.

    Coarser than `inflections.stem`, so that "delivery" is not proposed beside "deliver".
    """
    parts = re.findall(r"[\u0e00-\u0fff\u3040-\u9fff]|[^\s_-]+", re.sub(r"['’]s?\b", "", phrase.casefold()))
    return f" {' '.join(_ENDING.sub('', part)[:_STEM_LETTERS] for part in parts)} "


def choose_terms(
    spellings: list[str], scores: Array, said: Sequence[Sequence[str]], n: int
) -> list[list[str]]:
    """For each label the best terms that say something new. A term goes to one label at most."""
    owners, best = scores.argmax(1), scores.max(1)
    known = [list(map(stems_of, phrases)) for phrases in said]
    taken = {stems for phrases in known for stems in phrases}
    chosen: list[list[str]] = [[] for _ in said]
    for term in np.argsort(-best, kind="stable")[: np.count_nonzero(best > 0)].tolist():
        label, stems = owners[term], stems_of(spellings[term])
        if len(chosen[label]) < n and stems not in taken and not any(old in stems for old in known[label]):
            chosen[label].append(spellings[term])
            known[label].append(stems)
            taken.add(stems)
    return chosen
