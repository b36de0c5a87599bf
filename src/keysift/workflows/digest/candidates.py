"""The words and phrases that a theme could be made of, and where each is said."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, owners
from keysift.data.text.character_kinds import KIND, UPPER
from keysift.data.text.inflections import stem
from keysift.data.text.near_copies import group_copies, originals
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import first_word_hashes
from keysift.data.text.small_words import FILLERS, NEGATIONS
from keysift.data.text.terms import Terms, presence_table
from keysift.data.text.word_ids import number_words
from keysift.workflows.digest.matching import Matcher
from keysift.workflows.digest.stop_words import BEFORE_A_QUALITY, GENERAL, GLUE, VERDICTS

MOST_TERMS, NAME_SHARE = 20_000, 0.7
_EMPTY = {stem(word) for words in (VERDICTS, GLUE, GENERAL, NEGATIONS, FILLERS[0]) for word in words.split()}


def names_something(term: str) -> bool:
    if re.search(r"['’,;|\"]", term) or (term.isascii() and len(term) < 3):
        return False
    return _EMPTY.isdisjoint(map(stem, [*term.split(), re.sub(r"(ly|ness)$", "", term)]))


@dataclass(frozen=True)
class ThemeCandidates:
    """Each is counted just as it will be in a themes file. Of near-copies, only the first text counts."""

    spellings: list[str]
    heads: Array  # (terms,) "fresh" for "not fresh" and for "too fresh"; any other term is its own
    in_texts: csr_array  # (texts, terms) of 0 and 1
    in_sentences: csr_array  # (sentences, terms) of 0 and 1
    as_quality: Array  # (terms,) the share of its uses that say how something is
    is_name: Array  # (terms,) nearly always written with a capital

    @classmethod
    def of(cls, texts: ScannedTexts, threads: int) -> Self:
        words = number_words(texts)
        terms = Terms.of(texts, words, least_texts=2)
        commonest = np.argsort(-terms.presence.sum(0), kind="stable")[:MOST_TERMS]
        found = [
            *filter(names_something, texts.phrases(terms.last_words[commonest], terms.lengths[commonest]))
        ]
        # Of a word's forms the commonest stands for all.
        plain = [found[at] for at in np.sort(np.unique(Matcher(found).leaves, return_index=True)[1]).tolist()]
        single = [at for at, term in enumerate(plain) if term.isascii() and " " not in term]
        spellings = plain + [f"{lead} {plain[at]}" for lead in ("not", "too") for at in single]
        heads = np.array([*range(len(plain)), *single, *single], np.int64)

        matcher, quality_cues, parts = Matcher(spellings), first_word_hashes(BEFORE_A_QUALITY), []
        for scanned, first_text in zip(texts.scans(), texts.chunk_texts, strict=False):
            hits = matcher(scanned)
            sentences = hits.sentences + texts.text_sentences[first_text]
            before = scanned.hashes[np.maximum(hits.words[:, 1] - 1, 0), 0]
            is_quality = np.isin(before, quality_cues)
            is_capital = scanned.kinds[hits.words[:, 1]] & KIND == UPPER
            parts.append((hits.phrases, sentences, is_quality, is_capital, np.diff(hits.words)[:, 0] <= 1))
        phrases, sentences, is_quality, is_capital, is_tight = map(np.concatenate, zip(*parts, strict=True))
        rows, uses = owners(texts.text_sentences)[sentences], np.bincount(phrases, minlength=len(heads))
        # "not box" comes only from the likes of "not in the box".
        is_sound = (2 * np.bincount(phrases, is_tight, len(heads)) >= uses) | (heads == np.arange(len(heads)))
        kept = is_sound[phrases] & np.isin(rows, originals(group_copies(texts, words, threads)))
        return cls(
            spellings,
            heads,
            presence_table(rows[kept], phrases[kept], (len(texts.text_words) - 1, len(heads))),
            presence_table(sentences[kept], phrases[kept], (len(texts.sentence_words) - 1, len(heads))),
            np.bincount(phrases, is_quality, len(heads)) / (uses + 1),
            np.bincount(phrases, is_capital, len(heads)) > NAME_SHARE * uses,
        )
