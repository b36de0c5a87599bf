"""Test each key term by its uses: is it met in one sense, or only some phrase that holds it?"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import unit
from keysift.workflows.digest.candidates import ThemeCandidates
from keysift.workflows.digest.key_terms import KeyTerms
from keysift.workflows.digest.senses import Senses
from keysift.workflows.digest.uses import Use, Uses
from keysift.workflows.digest.verdicts import concreteness

SAMPLE, WIDE_SAMPLE = 12, 60  # uses of a term that are encoded, and that are searched for phrases
SURE_LIFT = 3.0  # below it, too many of a term's uses are the ordinary ones that every label has
QUALITY_SHARE = 0.15  # but one that often says how something is may stay: "was bitter"
LEAST_COHERENCE = 0.1  # the mean cosine between two uses of a term with one sense
LEAST_PHRASE_USES, MOST_PHRASES = 3, 3
LEAST_CONCRETENESS = 0.3
KIN_LETTERS, LONGEST_ENDING = 6, 3
_NO_UMLAUTS = str.maketrans("äöü", "aou")  # which come and go with a word's forms


class ThemeWord(NamedTuple):
    """A word or a phrase that a theme can count."""

    spelling: str
    term: int  # the candidate that it is, or that it narrows
    head: int  # the candidate "refund", for "refund" and for "not refund"
    gain: float
    lift: float
    is_verdict: bool
    texts: float
    rows: Array  # its texts; of a narrowed term, a sample of them
    is_name: bool
    meaning: Array  # (size,)
    uses: list[Use]
    contexts: Array  # (uses, size) of the first SAMPLE, less what all the label's have in common

    @property
    def coherence(self) -> float:
        count = len(self.contexts)
        return float(((self.contexts.sum(0) ** 2).sum() - count) / max(count * (count - 1), 1))


def are_kin(one: str, other: str) -> bool:
    """By spelling: "Streik" and "Bahnstreik", "verspätet" and "Verspätung"."""
    if " " in one + other:
        return False
    for participle, word in ((one, other), (other, one)):  # in German: "gesperrt" and "Sperrung"
        if re.fullmatch(r"ge\w{4,}t", participle) and word.startswith(participle[2:-1]):
            return True
    shorter, longer = sorted((one.translate(_NO_UMLAUTS), other.translate(_NO_UMLAUTS)), key=len)
    root = shorter[: max(KIN_LETTERS, len(shorter) - 2)]
    return len(shorter) >= KIN_LETTERS and root in longer


class LabelWords:
    """One label's key terms. The uses of the first `count` are read at once, and any other's on demand."""

    def __init__(
        self, candidates: ThemeCandidates, senses: Senses, uses: Uses, key: KeyTerms, rows: Array, count: int
    ) -> None:
        self._candidates, self._senses, self._uses, self._key = candidates, senses, uses, key
        self.rows = rows
        self._other_rows = np.setdiff1d(np.arange(candidates.in_texts.shape[0]), rows)
        self.spellings = [candidates.spellings[term] for term in key.terms.tolist()]
        self.meanings = senses.of_terms(self.spellings)
        heads = [candidates.spellings[head] for head in candidates.heads[key.terms].tolist()]
        leads = np.array([term.removesuffix(head) for term, head in zip(self.spellings, heads, strict=True)])
        for lead in set(leads.tolist()) - {""}:  # or all that start with "not" would be one theme
            led = self.meanings[leads == lead]
            self.meanings[leads == lead] = unit(led - led.sum(0) / (len(led) + 1))
        self._count = min(count, len(key.terms))
        samples = [uses.of(term, rows, SAMPLE) for term in key.terms[: self._count].tolist()]
        contexts = senses.of_passages([use.passage for sample in samples for use in sample])
        self._common = contexts.sum(0) / (len(contexts) + 3 * SAMPLE)
        spread = contexts - self._common
        self._main_divide = np.linalg.eigh(spread.T @ spread)[1][:, -1]
        sentences = senses.of_passages([use.sentence for sample in samples for use in sample[:2]])
        self._common_sentence = sentences.sum(0) / (len(sentences) + SAMPLE)

    def sentences(self, word: ThemeWord) -> Array:
        """(uses, size) as its contexts, but of whole sentences. They are read on demand."""
        read = self._senses.of_passages([use.sentence for use in word.uses[:SAMPLE]])
        return unit(read - self._common_sentence)

    def without_main_divide(self, vectors: Array) -> Array:
        """With the label's widest spread halved, or all on one side of it would seem alike.

        In reviews it may run from the goods to the seller, and a high price is no twin of a refund.
        """
        return unit(vectors - np.outer(vectors @ self._main_divide, self._main_divide) / 2)

    def _contexts(self, uses: Sequence[Use]) -> Array:
        return unit(self._senses.of_passages([use.passage for use in uses[:SAMPLE]]) - self._common)

    def word(self, place: int) -> ThemeWord:
        term = int(self._key.terms[place])
        uses = self._uses.of(term, self.rows, WIDE_SAMPLE)
        contexts = self._contexts(uses)
        weight = concreteness([use.passage for use in uses[:SAMPLE]], contexts, self._senses)
        return ThemeWord(
            self.spellings[place],
            term,
            int(self._candidates.heads[term]),
            float(self._key.gains[place]) * weight,
            float(self._key.lifts[place]),
            weight < LEAST_CONCRETENESS,
            float(self._key.counts[place]),
            self._uses.holders(term, self.rows),
            bool(self._candidates.is_name[term]),
            self.meanings[place],
            uses,
            contexts,
        )

    def is_sure(self, place: int) -> bool:
        """Whether most of its uses are there because of the label."""
        lifts, spelling = self._key.lifts, self.spellings[place]
        if lifts[place] >= SURE_LIFT or self._candidates.as_quality[self._key.terms[place]] >= QUALITY_SHARE:
            return True
        kin = [
            at
            for at, other in enumerate(self.spellings)
            if are_kin(spelling, other) and abs(len(spelling) - len(other)) <= LONGEST_ENDING
        ]
        return bool(kin) and np.average(lifts[kin], weights=self._key.counts[kin]) >= SURE_LIFT

    def in_one_sense(self) -> list[ThemeWord]:
        """The strongest first. A term that is met in several senses is narrowed to phrases, or dropped."""
        words = []
        for place in range(self._count):
            word = self.word(place)
            if word.is_verdict:
                continue
            if self.is_sure(place) and self._is_coherent(word, LEAST_COHERENCE):
                words.append(word)
            else:
                words += self.narrowed(word)
        return sorted(words, key=lambda word: -word.gain)

    def _is_coherent(self, word: ThemeWord, least: float) -> bool:
        return not self._senses.has_encoder or word.coherence >= least

    def narrowed(self, word: ThemeWord) -> list[ThemeWord]:
        """Its usual phrases that set the label apart and have one sense."""
        by_use = [use.phrases(word.spelling) for use in word.uses]
        others = self._uses.of(word.term, self._other_rows, WIDE_SAMPLE)
        elsewhere = Counter(phrase for use in others for phrase in use.phrases(word.spelling))
        found = []
        for phrase, count in Counter(phrase for own in by_use for phrase in own).most_common(MOST_PHRASES):
            share, share_elsewhere = count / len(word.uses), (elsewhere[phrase] + 0.5) / (len(others) + 1)
            if count < LEAST_PHRASE_USES or word.lift * share < 2 * SURE_LIFT * share_elsewhere:
                continue
            uses = [use for use, own in zip(word.uses, by_use, strict=True) if phrase in own]
            narrow = word._replace(
                spelling=phrase,
                gain=word.gain * share**0.5,
                lift=word.lift * share / share_elsewhere,
                texts=word.texts * share,
                rows=np.array([use.row for use in uses]),
                meaning=self._senses.of_terms([phrase])[0],
                uses=uses,
                contexts=self._contexts(uses),
            )
            if self._is_coherent(narrow, 2 * LEAST_COHERENCE):
                found.append(narrow)
        return found
