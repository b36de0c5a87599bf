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
    """A cue is a keyword, or a word of a label's name."""

    # For each label, its name if it has one, and its keywords.
    descriptions: list[tuple[list[str], list[str]]]
    cues: list[str]
    strengths: csr_array  # (cues, labels)
    other: int | None  # the label for texts that fit no other

    @classmethod
    def of(cls, labels: Sequence[Label], keywords: Sequence[Sequence[str]], other: int | None) -> Self:
        names = [[] if number == other else name_words(label) for number, label in enumerate(labels)]
        fillers = first_word_hashes(FILLERS[0])
        entries: list[tuple[str, int, float]] = []
        for number, (name, own) in enumerate(zip(names, keywords, strict=True)):
            telling = [word for word in name if not np.isin(word_hashes([word])[0], fillers).all()]
            entries += [(word, number, NAME_STRENGTH / len(telling)) for word in telling]
            entries += [(keyword, number, 1.0) for keyword in own if keyword.strip()]
        owners, strengths = (np.array([entry[field] for entry in entries]) for field in (1, 2))
        return cls(
            [
                ([" ".join(name)] * bool(name), [*filter(str.strip, own)])
                for name, own in zip(names, keywords, strict=True)
            ],
            [cue for cue, _, _ in entries],
            csr_array(
                (strengths.astype(np.float32), owners.astype(np.int64), np.arange(len(entries) + 1)),
                shape=(len(entries), len(labels)),
            ),
            other,
        )

    @cached_property
    def scanned(self) -> Scan:
        return scan(encode(self.cues))

    @property
    def spellings(self) -> list[str]:
        """Of every word of every cue."""
        return self.scanned.spellings(np.arange(len(self.scanned.kinds)))

    def hits(self, texts: ScannedTexts, numbered: WordIds) -> csr_array:
        """(texts, cues) 1 where a text holds a cue."""
        numbers, offsets = places_of(self.scanned.hashes[:, 0], numbered.keys), self.scanned.text_words
        starts = np.flatnonzero(np.isin(numbered.numbers, numbers))
        starts = starts[np.argsort(numbered.numbers[starts], kind="stable")]
        first_words, holders = numbered.numbers[starts].astype(np.int64), [np.zeros(0, np.int64)]
        for cue in range(len(self.cues)):
            own = numbers[offsets[cue] : offsets[cue + 1]] if offsets[cue] < offsets[cue + 1] else [-1]
            places = starts[slice(*np.searchsorted(first_words, [own[0], own[0] + 1]))]
            rows = np.searchsorted(texts.text_words, places, side="right") - 1
            fits = places + len(own) <= texts.text_words[rows + 1]
            for step, number in enumerate(own):
                fits &= numbered.numbers.take(places + step, mode="clip") == number
            holders.append(np.unique(rows[fits]))
        rows = np.concatenate(holders)
        by_cue = (np.ones(len(rows), np.float32), rows, offsets_of(list(map(len, holders[1:]))))
        return csr_array(csr_array(by_cue, shape=(len(self.cues), len(texts.text_words) - 1)).T)

    def report(self, hits: csr_array) -> None:
        """Warn of the keywords that cannot do what was meant."""
        keywords, counts = np.flatnonzero(self.strengths.data == 1).tolist(), hits.sum(0)
        offsets, hashes = self.scanned.text_words, self.scanned.hashes[:, 0]
        keys = {cue: hashes[offsets[cue] : offsets[cue + 1]].tobytes() for cue in keywords}
        labels = Counter(key for key, _ in {(keys[cue], self.strengths.indices[cue]) for cue in keywords})
        problems = {
            "occur in no text: {}. Check their spelling": [cue for cue in keywords if not counts[cue]],
            "stand under more than one label, and cannot tell those apart: {}": [
                cue for cue in keywords if labels[keys[cue]] > 1
            ],
        }
        for problem, cues in problems.items():
            if cues:
                shown = listed({keys[cue]: self.cues[cue] for cue in cues}.values(), 10)
                warn(f"These keywords {problem.format(shown)}.")

    def encoded(self, encoder: SentenceEncoder) -> Array:
        """(labels, size). However many keywords there are, together they count as much as the name."""

        def direction(phrases: list[str]) -> Array:
            return unit(unit(encoder(encoder.tokens(phrases), 1)).sum(0))

        return unit(np.array([direction(name) + direction(own) for name, own in self.descriptions]))

    def directions(self, words: WordTable) -> Array:
        """(labels, size) the same by word vectors."""
        sums = words.summed(words.holders(self.scanned.hashes[:, 0], self.scanned.text_words))
        # A name's words count as far as they are rare; a keyword counts once, however long it is.
        is_keyword = (self.strengths.data == 1)[:, None]
        names = unit(self.strengths.T @ (sums * ~is_keyword))
        return unit(names + unit(self.strengths.T @ (unit(sums) * is_keyword)))


@dataclass(frozen=True)
class MatchedHints:
    anchors: LabelHints
    words: WordTable
    hits: csr_array  # (texts, cues)

    @classmethod
    def of(cls, texts: ScannedTexts, numbered: WordIds, anchors: LabelHints, source: str | None) -> Self:
        hits = anchors.hits(texts, numbered)
        anchors.report(hits)
        return cls(anchors, WordTable.of(texts, numbered, source, anchors.spellings), hits)
