"""The training texts as phrase ids. Nothing after this step reads text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of, take_rows
from keysift.core.kernels import kernel
from keysift.core.kernels.machine import get, prefetch, put
from keysift.core.threads import run_all
from keysift.data.text.scanner import Scan
from keysift.data.text.word_ids import LOOK_AHEAD, WordIds, number_hashes, without_most_singles
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.phrases import PER_WORD, PhraseIds, has_stems, phrase_keys
from keysift.methods.sift.weights import Columns

# With more texts than this, a phrase of two or three words is used only if two texts contain it.
# Words and stems are always used: a label with few rows has little else.
FEW_TEXTS = 1000
MANY_WORDS = 2_000_000  # past this, a table of every phrase would take most of the memory
PAIR_DAMPING = 0.6  # of word pairs, in the topic recipe
FULL_VALUE = 127  # gates run from 0 to 2; texts are scaled to unit length, so only ratios count
STEM = 0  # a stem's entry in Corpus.lengths


class Bags(NamedTuple):
    """Each text as the set of its phrases."""

    offsets: Array  # (texts + 1,)
    phrases: Array  # (entries,) uint32
    values: Array  # (entries,) uint8: the mean gate of the sentences that hold the phrase, times FULL_VALUE


@dataclass(frozen=True)
class Corpus:
    recipe: str
    is_small: bool
    texts: PhraseIds
    stems: Array  # (phrases,) the id of a word's stem; one past the last id if there is none
    keys: Array  # (phrases,) commonest first, so that the solver's busiest weights share cache lines
    lengths: Array  # (phrases,) in words
    first_place: Array  # (phrases,) a word of the training texts at which the phrase ends

    @property
    def least_texts(self) -> Array:
        """(phrases,) how many texts must contain each for it to be used."""
        return np.where((self.lengths > 1) & (not self.is_small), 2, 1).astype(np.float32)

    @property
    def damping(self) -> Array:
        damped = (self.lengths == 2) & has_stems(self.recipe)
        return np.where(damped, PAIR_DAMPING, 1).astype(np.float32)

    def bags(self, gates: Array | None = None) -> Bags:
        return bags_of(self.texts, len(self.keys), gates)

    @property
    def scored_texts(self) -> PhraseIds:
        """The texts as the weights of their own folds read them."""
        return self.texts

    def folded(self, columns: Columns, squares: Array) -> tuple[Columns, Array]:
        """The weights and squared scales that score a text, from those of the solver."""
        return columns, squares


def bags_of(texts: PhraseIds, phrases: int, gates: Array | None = None) -> Bags:
    if gates is None:
        gates = np.ones(len(texts.sentence_words) - 1, np.float32)
    offsets, room = np.zeros(len(texts.text_sentences), np.int64), len(texts.ids) + 1
    bags = Bags(offsets, np.empty(room, np.uint32), np.empty(room, np.uint8))
    tallies = np.zeros((phrases, 2), np.float32)
    _fill_bags(texts.ids, texts.sentence_entries, texts.text_sentences, gates, tallies, *bags)
    return Bags(offsets, bags.phrases[: offsets[-1]], bags.values[: offsets[-1]])


@kernel
def _fill_bags(
    ids: Array,
    sentence_entries: Array,
    text_sentences: Array,
    gates: Array,
    tallies: Array,  # (phrases, 2) occurrences in this text, and the sum of their gates
    offsets: Array,
    phrases: Array,
    values: Array,
) -> None:
    count = 0
    for text in range(len(text_sentences) - 1):
        for sentence in range(text_sentences[text], text_sentences[text + 1]):
            for entry in range(sentence_entries[sentence], sentence_entries[sentence + 1]):
                prefetch(tallies, 2 * get(ids, min(entry + LOOK_AHEAD, len(ids) - 1)))
                phrase = get(ids, entry)
                put(phrases, count, phrase)
                count += get(tallies, 2 * phrase) == 0
                put(tallies, 2 * phrase, get(tallies, 2 * phrase) + np.float32(1))
                put(tallies, 2 * phrase + 1, get(tallies, 2 * phrase + 1) + gates[sentence])
        for entry in range(offsets[text], count):
            phrase = get(phrases, entry)
            value = np.int32(tallies[phrase, 1] / tallies[phrase, 0] * FULL_VALUE + 0.5)
            put(values, entry, max(value, 1))  # a text whose gates are all shut must still be learnt from
            tallies[phrase, 0] = tallies[phrase, 1] = 0
        offsets[text + 1] = count


@kernel
def _interleave(
    numbers: tuple[Array, ...],
    new_ids: tuple[Array, ...],
    sentence_words: Array,
    order: Array,
    ids: Array,
    sentence_entries: Array,
) -> None:
    """Put the sentences in order, each as the ids of its words' phrases. Number 0 is left out."""
    count = sentence_entries[0] = 0
    for place in range(len(order)):
        for word in range(sentence_words[order[place]], sentence_words[order[place] + 1]):
            for column in range(PER_WORD):
                number = get(numbers[column], word)
                put(ids, count, get(new_ids[column], number))
                count += number != 0
        sentence_entries[place + 1] = count


def _column(recipe: str, column: int, scan: Scan) -> Array:
    return phrase_keys(scan, recipe)[:, column].copy()


def _frequent(counted: WordIds, least_texts: int) -> WordIds:
    """The same without the rare hashes, which become number 0."""
    is_kept = counted.text_counts >= least_texts
    kept = np.append(0, np.flatnonzero(is_kept))
    numbers = (np.cumsum(is_kept, dtype=np.uint32) * is_kept).take(counted.numbers)
    return WordIds(
        numbers, counted.keys[kept], counted.first_place[kept].astype(np.int64), counted.text_counts[kept]
    )


def build_corpora(data: TrainingSet, recipes: list[str], order: Array) -> list[Corpus]:
    """A corpus for each recipe, with the texts in the given order."""
    is_small = len(order) <= FEW_TEXTS

    def count(which: tuple[str, int]) -> WordIds:
        least_texts = 1 if is_small or (has_stems(which[0]) and which[1] == 2) else 2
        hashes_of: Callable[[Scan], Array] = partial(_column, *which)
        if least_texts > 1 and len(data.words.numbers) > MANY_WORDS:
            hashes_of = without_most_singles(data.texts, hashes_of)
        return _frequent(number_hashes(data.texts, hashes_of), least_texts)

    *thirds, pairs = run_all(count, [*((recipe, 2) for recipe in recipes), (recipes[0], 1)], data.threads)
    words = _frequent(data.words, 1)
    sentences, text_sentences = take_rows(data.texts.text_sentences, order)
    sentence_words = data.texts.sentence_words
    ordered_words = offsets_of(np.diff(sentence_words)[sentences])

    def assemble(which: int) -> Corpus:
        columns = (words, pairs, thirds[which])
        sizes = [len(column.keys) - 1 for column in columns]
        keys = np.concatenate([column.keys[1:] for column in columns])
        places = np.concatenate([column.first_place[1:] for column in columns])
        counts = np.concatenate([column.text_counts[1:] for column in columns])
        lengths = np.repeat(np.array([1, 2, STEM if has_stems(recipes[which]) else 3], np.uint8), sizes)
        by_count = np.argsort(~np.minimum(counts, 0xFFFF).astype(np.uint16), kind="stable")
        new_ids = np.empty(len(keys), np.uint32)
        new_ids[by_count] = np.arange(len(keys))
        by_column = tuple(np.pad(part, (1, 0)) for part in np.split(new_ids, np.cumsum(sizes[:-1])))
        numbers = tuple(column.numbers for column in columns)
        ids = np.empty(sum(map(np.count_nonzero, numbers)) + 1, np.uint32)
        sentence_entries = np.empty_like(ordered_words)
        _interleave(numbers, by_column, sentence_words, sentences, ids, sentence_entries)
        texts = PhraseIds(ids[:-1], sentence_entries, ordered_words, text_sentences)
        stems = np.full(len(keys), len(keys), np.uint32)
        if has_stems(recipes[which]):
            stem_numbers = thirds[which].numbers[words.first_place[1:]]
            stems[by_column[0][1:]] = np.where(stem_numbers, by_column[2][stem_numbers], len(keys))
        fields = (field[by_count] for field in (keys, lengths, places))
        return Corpus(recipes[which], is_small, texts, stems, *fields)

    return run_all(assemble, range(len(recipes)), data.threads)
