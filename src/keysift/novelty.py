"""Tell texts that are unlike those in training: far longer, or made of other words.

A text's *familiarity* is the share of its words that training saw under the label it gets, rare words
counting for more. Confidence cannot do this job: a text about something else still has a likeliest label.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from keysift.arrays import Array, owners
from keysift.files.model_file import Section
from keysift.folds import FOLDS
from keysift.kernels import glue, kernel, step
from keysift.kernels.hashing import find, home
from keysift.kernels.machine import get, prefetch
from keysift.labels import Targets
from keysift.method import TrainingSet
from keysift.text.kinds import EMOJI, KIND
from keysift.text.scanner import Scan
from keysift.text.vocabulary import Table, Vocabulary, far_beyond
from keysift.threads import run_all

LEAST_FAMILIAR_PERCENT = 3  # of held-out texts are let go, to catch most of those about something else
NEAR_USUAL = 0.7  # of the median: a text as familiar as this is never let go
LEAST_ROWS = 100  # a label predicted less often than this takes the limit of all labels together
SAMPLED_WORDS = 64  # of a long text, evenly spaced
BITS = 64


@glue
def _bits(labels: Any) -> Any:
    """Past 64 labels, several share a bit; that only makes the test a little milder."""
    return np.uint64(1) << np.uint64(labels % BITS)


@kernel
def _mark(numbers: Array, text_words: Array, bits: Array, folds: Array, seen: Array) -> None:
    for text in range(len(bits)):
        in_fold = seen[folds[text]]
        for number in numbers[text_words[text] : text_words[text + 1]]:
            in_fold[number] |= bits[text]


@step
def _familiar_share(
    hashes: Array, kinds: Array, start: int, stop: int, table: Table, bits: Any, seen: Array, rarity: Array
) -> float:
    sample = range(start, stop, (stop - start) // SAMPLED_WORDS + 1)
    for word in sample:
        prefetch(table.keys, home(table.keys, get(hashes, 2 * word)))
        prefetch(table.values, home(table.keys, get(hashes, 2 * word)))
    familiar, whole = np.float32(0), np.float32(1e-9)
    for word in sample:
        number = table.values[find(table.keys, get(hashes, 2 * word))]
        weight = rarity[number] * np.float32(get(kinds, word) & KIND <= EMOJI)
        whole += weight
        familiar += weight * np.float32(seen[number] & bits != 0)
    return float(familiar / whole)


@kernel
def _familiarity(
    hashes: Array,
    kinds: Array,
    text_words: Array,
    table: Table,
    bits: Array,
    seen: Array,
    rarity: Array,
    shares: Array,
) -> None:
    """A text whose `bits` are 0 is skipped."""
    for text in range(len(bits)):
        if bits[text]:
            start, stop = text_words[text], text_words[text + 1]
            shares[text] = _familiar_share(hashes, kinds, start, stop, table, bits[text], seen, rarity)


@glue
def _is_beyond(limits: tuple[Array, float, float], share: Any, label: Any, words: Any, sentences: Any) -> Any:
    """Of one text, or of arrays."""
    least, most_words, most_sentences = limits
    return (share < least[label]) | (share == 0) | (words > most_words) | (sentences > most_sentences)


@kernel
def _unfamiliar(
    hashes: Array,
    kinds: Array,
    text_words: Array,
    text_sentences: Array,
    likeliest: Array,
    keys: Array,  # these two are a Table
    numbers: Array,
    seen: Array,
    rarity: Array,
    limits: tuple[Array, float, float],
    out: Array,
) -> None:
    for text in range(len(likeliest)):
        start, stop, label = text_words[text], text_words[text + 1], likeliest[text]
        share = _familiar_share(hashes, kinds, start, stop, Table(keys, numbers), _bits(label), seen, rarity)
        sentences = text_sentences[text + 1] - text_sentences[text]
        out[text] = _is_beyond(limits, share, label, stop - start, sentences)


def _least_familiarity(shares: Array) -> float:
    if not len(shares):
        return 0.0
    return float(min(np.percentile(shares, LEAST_FAMILIAR_PERCENT), NEAR_USUAL * np.median(shares)))


@dataclass(frozen=True)
class Novelty:
    seen: Array  # (words,) of the Vocabulary: a bit for each label that the word was seen under
    rarity: Array  # (words,)
    least_familiarity: Array  # (labels,)
    most_words: float
    most_sentences: float

    @classmethod
    def fit(cls, data: TrainingSet, rows: Array, likeliest: Array) -> tuple[Self, Array]:
        """Given some held-out rows' likeliest labels. Also says which of those rows are unfamiliar."""
        targets, numbers = data.targets, data.words.numbers
        text_words, sentences = data.texts.text_words, np.diff(data.texts.text_sentences)
        bits, seen = np.zeros(len(targets), np.uint64), np.zeros((FOLDS, len(data.words.keys)), np.uint64)
        np.bitwise_or.at(bits, owners(targets.offsets), _bits(targets.numbers))
        _mark(numbers, text_words, bits, data.folds, seen)
        rarity = _rarity(data.words.text_counts)
        elsewhere = [np.bitwise_or.reduce(np.delete(seen, fold, 0)) for fold in range(FOLDS)]
        bits, shares = np.zeros_like(bits), np.zeros(len(targets))
        bits[rows] = _bits(likeliest)

        def measure(number: int) -> None:
            scan, chunk = data.texts.scan(number), slice(*data.texts.chunk_texts[number : number + 2])
            words = (scan.hashes, scan.kinds, scan.text_words, data.vocabulary.numbers)
            for fold in range(FOLDS):
                in_fold = bits[chunk] * (data.folds[chunk] == fold)
                _familiarity(*words, in_fold, elsewhere[fold], rarity, shares[chunk])

        run_all(measure, range(len(data.texts.chunks)), data.threads)
        shares = shares[rows]
        least = np.full(targets.count, _least_familiarity(shares))
        for label, own in enumerate(Targets.of_numbers(likeliest, targets.count).rows_by_label()):
            if len(own) >= LEAST_ROWS:
                least[label] = _least_familiarity(shares[own])
        lengths = np.diff(text_words)
        novelty = cls(np.bitwise_or.reduce(seen), rarity, least, far_beyond(lengths), far_beyond(sentences))
        return novelty, _is_beyond(novelty._limits, shares, likeliest, lengths[rows], sentences[rows])

    @classmethod
    def restore(cls, saved: Section, text_counts: Array, labels: int) -> Self:
        seen, least = (
            saved.array("seen", np.uint64, len(text_counts)),
            saved.array("least", np.float64, labels),
        )
        return cls(
            seen,
            _rarity(text_counts),
            least,
            float(saved.values["most_words"]),
            float(saved.values["most_sentences"]),
        )

    def saved(self) -> Section:
        values = {"most_words": self.most_words, "most_sentences": self.most_sentences}
        return Section(values, {"seen": self.seen, "least": self.least_familiarity})

    @property
    def _limits(self) -> tuple[Array, float, float]:
        return self.least_familiarity, self.most_words, self.most_sentences

    def unfamiliar(self, scan: Scan, vocabulary: Vocabulary, likeliest: Array) -> Array:
        out = np.empty(len(likeliest), np.bool_)
        texts = (scan.hashes, scan.kinds, scan.text_words, scan.text_sentences, likeliest)
        _unfamiliar(*texts, *vocabulary.numbers, self.seen, self.rarity, self._limits, out)
        return out


def _rarity(text_counts: Array) -> Array:
    return np.asarray(np.log((text_counts.max() + 2.0) / (text_counts + 1.0)), np.float32)
