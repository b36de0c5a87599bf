"""Give each group of texts its words, its name and its examples."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, filterfalse, islice
from itertools import count as numbers_from
from typing import NamedTuple

import numpy as np

from keysift.api import sentences
from keysift.core.arrays import Array
from keysift.core.phrasing import shortened
from keysift.data.labels import Targets
from keysift.data.text.containers import from_chunk
from keysift.data.text.near_copies import originals
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import word_hashes
from keysift.data.text.terms import Terms
from keysift.data.text.unshown import with_unshown
from keysift.data.text.vocabulary import FILLER, SMALL, Vocabulary
from keysift.data.text.word_ids import LEAST_TEXTS_TO_SHOW, WordIds
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.word_table import WordTable
from keysift.training.encoded_texts import EncodedTexts
from keysift.workflows.discover.clustering import one_hot
from keysift.workflows.discover.grouping import Grouping
from keysift.workflows.discover.subjects import SUBJECTS, fitting_subjects
from keysift.workflows.discover.topics import Example, Topic
from keysift.workflows.labelling.keywords.term_scores import choose_terms, typicality
from keysift.workflows.naming.names import (
    SUBJECT_COST,
    NameChoices,
    choose_names,
    language_of,
    phrase_cost,
)
from keysift.workflows.naming.phrases import as_written, distinctive, is_telling, is_unspaced, whole_phrases

F = np.float32
WORDS, EXAMPLES = 10, 3  # of a category
MOST_TERMS, MOST_FOR_A_GROUP = 4000, 200  # whose meaning is weighed
LEAST_SHARE = 0.01  # of a group's texts must hold a term; a rarer one may be a person's name
LEAST_PURITY = 0.5  # more than this share of a keyword's texts are in its group
LAST_RESORT = 0.001  # the share of the texts that such a name counts as having
LEAST_LIKENESS = 0.2  # of a keyword to its group, as a share of the best term's
TYPICAL_TEXTS, PASSAGE, EXAMPLE = 600, 1000, 240  # the last two are in characters
SHARED_MEANING = F(0.7)  # how much of what all texts have in common is left out of a group's meaning
_DEBRIS = re.compile(
    r"(?<!\S)[-.:/_,=?#]+(?=\s+[-.:/_,=?#]|\s*$)|(?<!\S)[-.:/_=]{2,}"
)  # of hidden links and versions


class CleanTexts(NamedTuple):
    """Texts that all have words, and no noise."""

    texts: ScannedTexts
    numbered: WordIds
    words: WordTable
    copies: Array  # (texts,) a group number for each
    encoded: EncodedTexts


def _small_words(corpus: CleanTexts, groups: Grouping) -> set[str]:
    texts, numbered = corpus.texts, corpus.numbered
    targets = Targets.of_numbers(groups.numbers + 1, groups.size + 1)
    flags = with_unshown(Vocabulary.of(texts, numbered), texts, numbered, targets, corpus.copies).flags
    places = numbered.first_place[flags & (FILLER | SMALL) != 0].astype(np.int64)
    return set(texts.phrases(places, np.ones_like(places)))


class _Meanings:
    """Phrases and texts in one space: the encoder's if it has read some of each group, else the words'."""

    def __init__(
        self, corpus: CleanTexts, groups: Grouping, encoder: SentenceEncoder | None, threads: int
    ) -> None:
        self._words, self._threads = corpus.words, threads
        rows, vectors = corpus.encoded.rows, corpus.encoded.vectors
        self.by_encoder = encoder if np.isin(np.arange(groups.size), groups.numbers[rows]).all() else None
        if not self.by_encoder:
            rows, vectors = np.arange(len(groups.numbers)), self._words.pooled(self._words.presence)
        self._groups, self._vectors = groups.numbers[rows], vectors - SHARED_MEANING * vectors.mean(0)

    def of_phrases(self, phrases: list[str]) -> Array:
        if self.by_encoder:
            return self.by_encoder.directions(phrases, self._threads)
        return self._words.pooled(self._words.holders(*word_hashes(phrases)))

    def of_group(self, group: int) -> Array:
        return np.asarray(self._vectors[self._groups == group])


class _TermCounts:
    """How the terms spread over the groups, among the texts with these `rows`."""

    def __init__(self, corpus: CleanTexts, groups: Grouping, rows: Array) -> None:
        terms = Terms.of(corpus.texts, corpus.numbered, LEAST_TEXTS_TO_SHOW)
        self._texts, self._terms = corpus.texts, replace(terms, presence=terms.presence[rows])
        members, presence = one_hot(groups.numbers[rows], groups.size), self._terms.presence
        inside = presence.T @ members  # (terms, groups)
        self._shares = inside / members.sum(0)
        self._is_pure = inside > LEAST_PURITY * presence.sum(0)[:, None]
        self._scores = typicality(self._terms, members) if groups.size > 1 else self._shares.copy()
        self._scores *= (inside >= LEAST_TEXTS_TO_SHOW) & (self._shares >= LEAST_SHARE)

    def typical(self, group: int, most: int) -> Iterator[tuple[str, float, float]]:
        """The group's terms, each with its share of the texts and its worth as a keyword."""
        scores = self._scores[:, group]
        best = np.argsort(-scores, kind="stable")[: min(most, np.count_nonzero(scores))]
        spellings = self._texts.phrases(self._terms.last_words[best], self._terms.lengths[best])
        worths = scores[best] * self._is_pure[best, group]
        return zip(spellings, self._shares[best, group].tolist(), worths.tolist(), strict=True)


def _keywords(worths: dict[str, float], vectors: Array, members: Array) -> list[str]:
    likeness = np.maximum(vectors @ members.mean(0), 1e-6)
    likeness *= likeness >= LEAST_LIKENESS * likeness.max(initial=0)
    scores = likeness * np.array(list(worths.values()))
    return choose_terms(list(worths), scores[:, None], [[]], WORDS)[0]


def _example(text: str, words: Sequence[str]) -> str:
    """All of a short text; a long one from the sentence on which most of the words follow."""

    def held(start: int) -> int:
        passage = text[start : start + EXAMPLE].lower()
        return sum(word in passage for word in words)

    text = " ".join(_DEBRIS.sub(" ", text).split())
    start = max((start for start, _ in sentences(text)), key=held, default=0) if len(text) > EXAMPLE else 0
    return ("… " if start else "") + shortened(text[start:], EXAMPLE)


def describe(
    corpus: CleanTexts, groups: Grouping, encoder: SentenceEncoder | None, taken: Sequence[str], threads: int
) -> list[Topic]:
    """A Topic for each group. No name is like another, or like one that is `taken`."""
    # A text counts once, however many copies it has.
    firsts = originals(corpus.copies.astype(np.int64) * (groups.size + 1) + groups.numbers + 1)
    meanings, counts = _Meanings(corpus, groups, encoder, threads), _TermCounts(corpus, groups, firsts)
    small, strings = (
        _small_words(corpus, groups),
        list(chain.from_iterable(map(from_chunk, corpus.texts.chunks))),
    )
    by_fit = firsts[np.argsort(-groups.fits[firsts], kind="stable")]
    typical_rows = [by_fit[groups.numbers[by_fit] == group][:TYPICAL_TEXTS] for group in range(groups.size)]
    passages = [[strings[row][:PASSAGE] for row in rows] for rows in typical_rows]
    most = max(min(MOST_TERMS // groups.size, MOST_FOR_A_GROUP), WORDS)

    language = language_of(corpus.words.spellings[:50])
    subjects = SUBJECTS.get(language, []) if meanings.by_encoder else []
    subject_vectors, small_vectors = meanings.of_phrases(subjects), meanings.of_phrases(sorted(small))
    own_phrases = distinctive([whole_phrases(own, small) for own in passages])

    terms_of_groups, keywords = [], []
    for group in range(groups.size):
        terms_of_groups.append([term for term in counts.typical(group, most) if is_telling(term[0], small)])
        worths = {spelling: worth for spelling, _, worth in terms_of_groups[-1]}
        keywords.append(_keywords(worths, meanings.of_phrases(list(worths)), meanings.of_group(group)))
    subjects_of_groups = fitting_subjects(subject_vectors, map(meanings.of_phrases, keywords), small_vectors)

    choices = []
    for group, (terms, fitting) in enumerate(zip(terms_of_groups, subjects_of_groups, strict=True)):
        # A term that never stands alone is a last resort, but in a script without spaces all are such.
        shares = {term: share if is_unspaced(term) else LAST_RESORT for term, share, _ in terms[:WORDS]}
        shares |= islice(own_phrases[group].items(), most)
        spelt = as_written(list(shares), passages[group])
        costs = np.array(
            [phrase_cost(*entry, language) for entry in zip(spelt, shares.values(), strict=True)]
        )
        choices.append(
            NameChoices(
                spelt + [subjects[at] for at in fitting],
                np.append(costs, np.full(len(fitting), SUBJECT_COST)),
                np.vstack([meanings.of_phrases(list(shares)), subject_vectors[fitting]]),
                meanings.of_group(group),
            )
        )

    topics = []
    numbered_names = filterfalse(taken.__contains__, map("category {}".format, numbers_from(1)))
    for group, name in enumerate(choose_names(choices, language, taken)):
        rows, words = typical_rows[group][:EXAMPLES].tolist(), keywords[group]
        examples = [Example(row, _example(strings[row], words)) for row in rows]
        topics.append(
            Topic(
                name or next(numbered_names), words, int(np.count_nonzero(groups.numbers == group)), examples
            )
        )
    return topics
