"""The training texts as phrase ids. Nothing after this step reads text."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from keysift.arrays import Array, cut, offsets_of, take_rows
from keysift.kernels import kernel
from keysift.kernels.machine import prefetch
from keysift.method import TrainingSet
from keysift.sift.phrases import BLANKS, PER_WORD, phrase_keys
from keysift.sift.scoring import Passage
from keysift.text.counting import Numbered, corpus_offsets, number_hashes
from keysift.text.scanner import Scan
from keysift.threads import run_all

FEW_TEXTS = 1000  # up to here, a phrase seen in one text is kept
PAIR_DAMPING = 0.6  # of word pairs, in the topic recipe
STEM = 0  # a stem's entry in Corpus.lengths


class Bags(NamedTuple):
    """Each text as the set of its phrases."""

    offsets: Array  # (texts + 1,)
    phrases: Array  # (entries,) uint32
    values: Array  # (entries,) float32: the mean attention of the sentences that hold the phrase


@dataclass(frozen=True)
class Corpus:
    recipe: str
    least_texts: int
    texts: Passage
    keys: Array  # (phrases,) commonest first, so that the solver's busiest weights share cache lines
    lengths: Array  # (phrases,) in words
    first_place: Array  # (phrases,) a word of the scans at which the phrase ends
    text_counts: Array  # (phrases,)

    @property
    def damping(self) -> Array:
        damped = (self.lengths == 2) & (self.recipe == "topic")
        return np.where(damped, PAIR_DAMPING, 1).astype(np.float32)

    def parts(self, start: int, stop: int, words: int) -> list[Passage]:
        """The texts from `start` to `stop`, in runs of about so many words."""
        whole = self.texts.between(start, stop)
        return [whole.between(*run) for run in cut(whole.sentence_words[whole.text_sentences], words)]

    def bags(self, gates: Array | None = None) -> Bags:
        texts = self.texts
        if gates is None:
            gates = np.ones(len(texts.sentence_words) - 1, np.float32)
        entries = int(self.text_counts.sum())
        longest = int(np.diff(texts.sentence_words[texts.text_sentences]).max()) * PER_WORD
        bags = Bags(
            np.zeros(len(texts.text_sentences), np.int64),
            np.empty(entries + 1, np.uint32),
            np.empty(entries + 1, np.float32),
        )
        _fill_bags(
            *texts, gates, np.zeros((len(self.keys), 2), np.float32), np.empty(longest + 1, np.uint32), *bags
        )
        return bags


@kernel
def _fill_bags(
    ids: Array,
    sentence_words: Array,
    text_sentences: Array,
    gates: Array,
    tallies: Array,  # (phrases, 2) occurrences in this text, and the sum of their gates
    met: Array,
    offsets: Array,
    phrases: Array,
    values: Array,
) -> None:
    entry = 0
    for text in range(len(text_sentences) - 1):
        distinct = 0
        for sentence in range(text_sentences[text], text_sentences[text + 1]):
            words = ids[sentence_words[sentence] : sentence_words[sentence + 1]]
            ahead = ids[sentence_words[sentence] + 12 :]
            for word in range(len(words)):
                for column in range(PER_WORD):
                    if word < len(ahead):
                        prefetch(tallies, 2 * ahead[word, column])
                    phrase = words[word, column]
                    met[distinct] = phrase
                    distinct += tallies[phrase, 0] == 0
                    tallies[phrase, 0] += np.float32(1)
                    tallies[phrase, 1] += gates[sentence]
        for phrase in met[:distinct]:
            phrases[entry], values[entry] = phrase, tallies[phrase, 1] / tallies[phrase, 0]
            tallies[phrase, 0] = tallies[phrase, 1] = 0
            entry += phrase >= BLANKS
        offsets[text + 1] = entry


@kernel
def _renumber(
    numbers: Array, new_ids: Array, text_words: Array, order: Array, column: int, ids: Array
) -> None:
    place = 0
    for text in order:
        for number in numbers[text_words[text] : text_words[text + 1]]:
            phrase = new_ids[number]
            ids[place, column] = phrase | (place * PER_WORD + column) % BLANKS * (phrase == 0)
            place += 1


def _column(recipe: str, column: int, scan: Scan) -> Array:
    return phrase_keys(scan, recipe)[:, column].copy()


def _frequent(counted: Numbered, least_texts: int) -> Numbered:
    """The same without the rare hashes, which become number 0."""
    is_kept = counted.text_counts >= least_texts
    kept = np.append(0, np.flatnonzero(is_kept))
    numbers = (np.cumsum(is_kept, dtype=np.uint32) * is_kept).take(counted.numbers)
    return Numbered(numbers, counted.keys[kept], counted.first_place[kept], counted.text_counts[kept])


def build_corpora(data: TrainingSet, recipes: list[str], order: Array) -> list[Corpus]:
    """A corpus for each recipe, with the texts in the given order."""
    least_texts = 2 if len(order) > FEW_TEXTS else 1

    def count(which: tuple[str, int]) -> Numbered:
        return _frequent(number_hashes(data.scans, partial(_column, *which)), least_texts)

    *thirds, pairs = run_all(count, [*((recipe, 2) for recipe in recipes), (recipes[0], 1)], data.threads)
    words = _frequent(data.words, least_texts)
    text_words = corpus_offsets([scan.text_words for scan in data.scans])
    sentences, text_sentences = take_rows(corpus_offsets([scan.text_sentences for scan in data.scans]), order)
    sentence_words = offsets_of(
        np.diff(corpus_offsets([scan.sentence_words for scan in data.scans]))[sentences]
    )

    def assemble(which: int) -> Corpus:
        columns = (words, pairs, thirds[which])
        sizes = [len(column.keys) - 1 for column in columns]
        keys, places, counts = (
            np.concatenate([column[field][1:] for column in columns]) for field in (1, 2, 3)
        )
        lengths = np.repeat(np.array([1, 2, STEM if recipes[which] == "topic" else 3], np.uint8), sizes)
        by_count = np.argsort(~np.minimum(counts, 0xFFFF).astype(np.uint16), kind="stable")
        new_ids = np.empty(len(keys), np.uint32)
        new_ids[by_count] = np.arange(BLANKS, BLANKS + len(keys))
        ids = np.empty((text_words[-1], PER_WORD), np.uint32)
        for column, of_column in enumerate(np.split(new_ids, np.cumsum(sizes[:-1]))):
            _renumber(columns[column].numbers, np.pad(of_column, (1, 0)), text_words, order, column, ids)
        return Corpus(
            recipes[which],
            least_texts,
            Passage(ids, sentence_words, text_sentences),
            *(np.pad(field[by_count], (BLANKS, 0)) for field in (keys, lengths, places, counts)),
        )

    return run_all(assemble, range(len(recipes)), data.threads)
