"""The words and phrases that a theme could be made of, and where each is said."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, offsets_of, owners
from keysift.data.text.character_kinds import KIND, UPPER
from keysift.data.text.near_copies import group_copies, originals
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import first_word_hashes, word_hashes
from keysift.data.text.terms import Terms, presence_table
from keysift.data.text.word_ids import WordIds, number_words
from keysift.workflows.digest.matching import Matcher
from keysift.workflows.naming.names import language_of
from keysift.workflows.naming.phrases import is_unspaced, names_something
from keysift.workflows.naming.stop_words import BEFORE_A_NAME, BEFORE_A_NOUN, BEFORE_A_QUALITY

MOST_TERMS, NAME_SHARE = 20_000, 0.7
LEADS = {"en": ("not ", "too "), "de": ("nicht ",), "zh": ("不", "太")}  # each makes another term of a word


def _commonest_words(words: WordIds) -> tuple[Array, Array]:
    """Their places, and their lengths of one word."""
    places = words.first_place[np.argsort(-words.text_counts.astype(np.int64), kind="stable")[:50]]
    return places.astype(np.int64), np.ones(len(places), np.int64)


def _find(spellings: list[str], texts: ScannedTexts) -> list[Array]:
    """Of each use: its term, its sentence, its first and last word, and the last but one's hash."""
    matcher, parts = Matcher(spellings), []
    for scanned, first_text in zip(texts.scans(), texts.chunk_texts, strict=False):
        hits = matcher(scanned)
        sentences = hits.sentences + texts.text_sentences[first_text]
        before = scanned.hashes[np.maximum(hits.words[:, 1] - 1, 0), 0]
        parts.append((hits.phrases, sentences, hits.words + texts.text_words[first_text], before))
    return list(map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class ThemeCandidates:
    """Each is counted just as it will be in a themes file. Of near-copies, only the first text counts."""

    language: str
    spellings: list[str]
    heads: Array  # (terms,) "fresh" for "not fresh" and for "too fresh"; any other term is its own
    in_texts: csr_array  # (texts, terms) of 0 and 1
    in_sentences: csr_array  # (sentences, terms) of 0 and 1
    as_quality: Array  # (terms,) the share of its uses that say how something is
    is_name: Array  # (terms,) nearly always written with a capital
    use_offsets: Array  # (terms + 1,)
    use_rows: Array  # (uses,) the text of each use of a term
    use_words: Array  # (uses, 2) its first and its last word, counted through all the texts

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
        language = language_of(texts.phrases(*_commonest_words(words)))
        led = [
            (lead + term, at)
            for at, term in enumerate(plain)
            if " " not in term
            for lead in LEADS.get("zh" if is_unspaced(term) else language, LEADS["en"])
        ]
        spellings = plain + [term for term, _ in led]
        heads = np.array([*range(len(plain)), *(head for _, head in led)], np.int64)

        phrases, sentences, places, before = _find(spellings, texts)
        rows, uses = owners(texts.text_sentences)[sentences], np.bincount(phrases, minlength=len(heads))

        def uses_after(cues: str) -> Array:
            return np.bincount(phrases, np.isin(before, first_word_hashes(cues)), len(heads))

        is_capital = texts.kinds & KIND == UPPER
        is_name = np.bincount(phrases, is_capital[places[:, 1]], len(heads)) > NAME_SHARE * uses
        if language == "de":  # every noun has a capital, but only a name has two in a row
            is_place = uses_after(BEFORE_A_NAME) > 3 * uses_after(BEFORE_A_NOUN) + uses / 4
            after_capital = np.bincount(phrases, is_capital[places[:, 1] - 1], len(heads))
            is_name &= is_place | (after_capital > NAME_SHARE * uses)
        # "not box" comes only from the likes of "not in the box".
        is_tight = np.diff(places)[:, 0] < np.diff(word_hashes(spellings)[1])[phrases]
        is_tight |= np.isin(before, first_word_hashes(BEFORE_A_QUALITY + " as"))  # "not as described"
        is_sound = (2 * np.bincount(phrases, is_tight, len(heads)) >= uses) | (heads == np.arange(len(heads)))
        kept = is_sound[phrases] & np.isin(rows, originals(group_copies(texts, words, threads)))
        by_term = np.flatnonzero(kept)[np.argsort(phrases[kept], kind="stable")]
        return cls(
            language,
            spellings,
            heads,
            presence_table(rows[kept], phrases[kept], (len(texts.text_words) - 1, len(heads))),
            presence_table(sentences[kept], phrases[kept], (len(texts.sentence_words) - 1, len(heads))),
            uses_after(BEFORE_A_QUALITY) / (uses + 1),
            is_name,
            offsets_of(np.bincount(phrases[kept], minlength=len(heads))),
            rows[by_term],
            places[by_term],
        )
