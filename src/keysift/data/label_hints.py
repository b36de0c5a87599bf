"""The names and keywords that the user gave for each label, and where the texts hold them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, offsets_of
from keysift.core.phrasing import listed
from keysift.data.labels import Label
from keysift.data.text.containers import encode
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan, first_word_hashes, scan, word_hashes
from keysift.data.text.small_words import FILLERS
from keysift.data.text.word_ids import WordIds
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.word_table import WordTable, places_of, unit
from keysift.errors import warn

NAME_STRENGTH = 0.5  # of a keyword's, shared by the words of the name
_NAME_GAPS = re.compile(r"[\s_/.:|&+-]+|(?<=[a-z])(?=[A-Z])")


def name_words(label: Label) -> list[str]:
    """'card_arrival', 'Sci/Tech' and 'lateDelivery' have two each, and a number has none."""
    parts = _NAME_GAPS.split(label) if isinstance(label, str) else []
    return [part.lower() for part in parts if any(map(str.isalpha, part))]


@dataclass(frozen=True)
class LabelHints:
    """Each seed is a keyword, or a word of a label's name."""

    # For each label, its name if it has one, and its keywords.
    descriptions: list[tuple[list[str], list[str]]]
    seeds: list[str]
    strengths: csr_array  # (seeds, labels)
    other: int | None  # the label for texts that fit no other

    @classmethod
    def of(cls, labels: Sequence[Label], keywords: Sequence[Sequence[str]], other: int | None) -> Self:
        names = [[] if number == other else name_words(label) for number, label in enumerate(labels)]
        fillers = first_word_hashes(FILLERS[0])
        descriptions, seeds, seed_labels, strengths = [], [], [], []
        for number, (name, given) in enumerate(zip(names, keywords, strict=True)):
            telling = [word for word in name if not np.isin(word_hashes([word])[0], fillers).all()]
            usable = [keyword for keyword in given if keyword.strip()]
            descriptions.append(([" ".join(name)] if name else [], usable))
            seeds += telling + usable
            seed_labels += [number] * (len(telling) + len(usable))
            strengths += [NAME_STRENGTH / len(telling) for _ in telling] + [1.0] * len(usable)
        cells = np.array(strengths, np.float32), np.array(seed_labels, np.int64), np.arange(len(seeds) + 1)
        return cls(descriptions, seeds, csr_array(cells, shape=(len(seeds), len(labels))), other)

    @cached_property
    def scanned(self) -> Scan:
        return scan(encode(self.seeds))

    def hits(self, texts: ScannedTexts, numbered: WordIds) -> csr_array:
        """(texts, seeds) 1 where a text holds a seed."""
        numbers, offsets = places_of(self.scanned.hashes[:, 0], numbered.keys), self.scanned.text_words
        starts = np.flatnonzero(np.isin(numbered.numbers, numbers))
        starts = starts[np.argsort(numbered.numbers[starts], kind="stable")]
        first_words, holders = numbered.numbers[starts].astype(np.int64), [np.zeros(0, np.int64)]
        for seed in range(len(self.seeds)):
            ids = numbers[offsets[seed] : offsets[seed + 1]] if offsets[seed] < offsets[seed + 1] else [-1]
            places = starts[slice(*np.searchsorted(first_words, [ids[0], ids[0] + 1]))]
            rows = np.searchsorted(texts.text_words, places, side="right") - 1
            fits = places + len(ids) <= texts.text_words[rows + 1]
            for step, number in enumerate(ids):
                fits &= numbered.numbers.take(places + step, mode="clip") == number
            holders.append(np.unique(rows[fits]))
        rows = np.concatenate(holders)
        by_seed = (np.ones(len(rows), np.float32), rows, offsets_of(list(map(len, holders[1:]))))
        return csr_array(csr_array(by_seed, shape=(len(self.seeds), len(texts.text_words) - 1)).T)

    def report(self, hits: csr_array) -> None:
        """Warn of the keywords that cannot do what was meant."""
        keywords, counts = np.flatnonzero(self.strengths.data == 1).tolist(), hits.sum(0)
        offsets, hashes = self.scanned.text_words, self.scanned.hashes[:, 0]
        keys = {seed: hashes[offsets[seed] : offsets[seed + 1]].tobytes() for seed in keywords}
        labels = Counter(key for key, _ in {(keys[seed], self.strengths.indices[seed]) for seed in keywords})
        problems = {
            "occur in no text: {}. Check their spelling": [seed for seed in keywords if not counts[seed]],
            "stand under more than one label, and cannot tell those apart: {}": [
                seed for seed in keywords if labels[keys[seed]] > 1
            ],
        }
        for problem, seeds in problems.items():
            if seeds:
                shown = listed({keys[seed]: self.seeds[seed] for seed in seeds}.values(), 10)
                warn(f"These keywords {problem.format(shown)}.")

    def encoded(self, encoder: SentenceEncoder) -> Array:
        """(labels, size). However many keywords there are, together they count as much as the name."""

        def direction(phrases: list[str]) -> Array:
            return unit(encoder.directions(phrases, 1).sum(0))

        return unit(np.array([direction(name) + direction(words) for name, words in self.descriptions]))

    def directions(self, words: WordTable) -> Array:
        """(labels, size) the same by word vectors."""
        sums = words.summed(words.holders(self.scanned.hashes[:, 0], self.scanned.text_words))
        # A name's words count as far as they are rare; a keyword counts once, however long it is.
        is_keyword = (self.strengths.data == 1)[:, None]
        names = unit(self.strengths.T @ (sums * ~is_keyword))
        return unit(names + unit(self.strengths.T @ (unit(sums) * is_keyword)))


@dataclass(frozen=True)
class MatchedHints:
    """Label hints, with what the training texts say about them."""

    given: LabelHints
    words: WordTable
    hits: csr_array  # (texts, seeds)

    @classmethod
    def of(cls, texts: ScannedTexts, numbered: WordIds, hints: LabelHints, source: str | None) -> Self:
        hits = hints.hits(texts, numbered)
        hints.report(hits)
        seed_words = hints.scanned.spellings(np.arange(len(hints.scanned.kinds)))
        return cls(hints, WordTable.of(texts, numbered, source, seed_words), hits)
