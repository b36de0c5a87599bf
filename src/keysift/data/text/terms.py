"""The words and phrases of some texts that could serve as keywords."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, owners
from keysift.data.text.character_kinds import CASELESS, IDEOGRAPH, KIND, SINGLE
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.vocabulary import FILLER, NEGATION, Vocabulary
from keysift.data.text.word_ids import WordIds, are_widespread

MOST_CHARACTERS = 6  # of a term in a script without spaces; other terms have one word or two
LEAST_BOND = 0.1  # the cosine of the places of a phrase's start and of its last word
FRAGMENT_SHARE = 0.8  # a term that is this often inside one longer term is a piece of it: "york"
CUT_SHARE = 0.5  # so is one whose outer character this often clings more to its neighbour outside


def presence_table(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """1 in each cell that is named, however often."""
    return csr_array(csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape).sign())


@dataclass(frozen=True)
class Terms:
    last_words: Array  # (terms,) where each ends, at one of its places
    lengths: Array  # (terms,) in words
    presence: csr_array  # (texts, terms) of 0 and 1

    def are_widespread(self, copies: Array) -> Array:
        texts, terms = self.presence.indptr.astype(np.int64), self.presence.indices.astype(np.uint32)
        return are_widespread(terms, texts, copies, len(self.lengths))

    @classmethod
    def of(cls, texts: ScannedTexts, words: WordIds, least_texts: int) -> Self:
        flags, kinds = Vocabulary.of(texts, words).flags[words.numbers], texts.kinds
        is_character = kinds & KIND == IDEOGRAPH
        is_part = (is_character | (kinds & (KIND | SINGLE) <= CASELESS)) & (flags & FILLER == 0)
        can_end = is_part & (flags & NEGATION == 0)
        goes_on = np.append(can_end[1:] & (is_character[1:] == is_character[:-1]), False)
        goes_on[texts.sentence_words[1:] - 1] = False
        word_counts, text_of = np.bincount(words.numbers), owners(texts.text_words)

        # Each round makes the runs a word longer. `ends` are their places, and `runs` says which is where.
        ends = np.flatnonzero(is_part)
        runs, counts = words.numbers[ends].astype(np.int64), word_counts
        is_term = np.ones(len(counts), np.bool_)
        bonds = np.zeros(len(kinds) + 1, np.float32)  # of each character to the one before
        found, total = [], 0
        for length in range(1, MOST_CHARACTERS + 1):
            grows = goes_on[ends] & (counts[runs] >= least_texts) & (is_character[ends] | (length == 1))
            longer_ends = ends[grows] + 1
            pairs = runs[grows] * len(word_counts) + words.numbers[longer_ends]
            _, firsts, longer, longer_counts = np.unique(
                pairs, return_index=True, return_inverse=True, return_counts=True
            )
            run_at = np.zeros(len(kinds), np.int64)
            run_at[ends] = runs
            heads, tails = run_at[longer_ends[firsts] - 1], run_at[longer_ends[firsts]]
            last_counts = word_counts[words.numbers[longer_ends[firsts]]]
            firmness = longer_counts / np.sqrt(counts[heads] * last_counts)
            is_firm = (firmness >= LEAST_BOND) & (longer_counts > least_texts)
            if length == 1:
                bonds[longer_ends] = firmness[longer] * is_character[longer_ends]
            for parts in (heads, tails):
                is_term[parts[is_firm & (longer_counts >= FRAGMENT_SHARE * counts[parts])]] = False
            starts = ends - length + 1
            is_cut = (bonds[starts] > bonds[starts + 1]) | (bonds[ends + 1] > bonds[ends])
            is_term &= np.bincount(runs, is_cut, len(counts)) <= CUT_SHARE * counts
            kept = is_term[runs] & can_end[ends] & ~(is_character[ends] & (length == 1))
            found.append((ends[kept], runs[kept] + total, np.full(kept.sum(), length)))
            total += len(counts)
            ends, runs, counts, is_term = longer_ends, longer, longer_counts, is_firm

        ends, runs, lengths = map(np.concatenate, zip(*found, strict=True))
        _, firsts, terms = np.unique(runs, return_index=True, return_inverse=True)
        shape = (len(texts.text_words) - 1, len(firsts))
        presence = presence_table(text_of[ends], terms, shape)
        common = np.flatnonzero(presence.sum(0) >= least_texts)
        return cls(ends[firsts[common]], lengths[firsts[common]], csr_array(presence[:, common]))
