"""Parts of words in training. The solver sees each word with its parts, and their weights are added up."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, offsets_of
from keysift.core.kernels import kernel
from keysift.core.kernels.machine import get, put
from keysift.data.folds import FOLDS
from keysift.data.text.character_kinds import CASELESS, KIND
from keysift.data.text.character_tables import ENTRIES
from keysift.data.text.character_tables import FOLDS as CASE_FOLDS
from keysift.data.text.scanner import scan
from keysift.data.text.word_ids import are_widespread
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.fit.aliases import AliasFinder
from keysift.methods.sift.fit.corpus import STEM, Bags, Corpus
from keysift.methods.sift.fit.problems import FoldedRows
from keysift.methods.sift.fit.scales import Scales
from keysift.methods.sift.phrases import (
    FREE,
    LOW_HALF,
    RECORD,
    PhraseIds,
    as_read_by,
    has_stems,
    lay_out,
    look_up,
    tags_of,
)
from keysift.methods.sift.variants import respell
from keysift.methods.sift.weights import Columns
from keysift.methods.sift.word_parts import parts_of, with_parts

PART_DAMPING = 0.3  # of a part's scale: a word has some fifteen of them
# A part that a text has in more words than this is an ending or the like. It says little, and the solver,
# which takes each as a feature of its own, would overshoot.
MOST_REPEATS = 3
# Parts help with words that were seldom seen. They are tried if at least this share of the words is in only
# one text, and if the solver's work (words, and words times labels) and the folded weights stay small.
LEAST_RARE_SHARE = 0.01
MOST_WORDS, MOST_WORK, MOST_WEIGHTS = 1_500_000, 12_000_000, 1_200_000


@kernel
def _expand(
    offsets: Array,
    phrases: Array,
    values: Array,
    part_offsets: Array,
    parts: Array,
    out_offsets: Array,
    out_phrases: Array,
    out_values: Array,
) -> None:
    count = 0
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            phrase, value = get(phrases, entry), get(values, entry)
            put(out_phrases, count, phrase)
            put(out_values, count, value)
            count += 1
            for place in range(part_offsets[phrase], part_offsets[phrase + 1]):
                put(out_phrases, count, get(parts, place))
                put(out_values, count, value)
                count += 1
        out_offsets[text + 1] = count


def _expanded(bags: Bags, part_offsets: Array, parts: Array) -> Bags:
    """Each word is followed by its parts, so a part stands once for each word that has it."""
    size = len(bags.phrases) + np.diff(part_offsets).astype(np.uint16).take(bags.phrases).sum(dtype=np.int64)
    expanded = Bags(np.zeros_like(bags.offsets), np.empty(size, np.uint32), np.empty(size, np.uint8))
    _expand(*bags, part_offsets, parts, *expanded)
    return expanded


@kernel
def _distinct(offsets: Array, phrases: Array, tallies: Array, ends: Array) -> None:
    """Keep each text's phrases once, in place.

    `tallies` has rows of (the count in this text, the sum of such counts, the sum of their squares).
    """
    size = 0
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            at = 3 * np.int64(get(phrases, entry))
            put(phrases, size, get(phrases, entry))
            size += get(tallies, at) == 0
            put(tallies, at, get(tallies, at) + 1)
        for entry in range(ends[text], size):
            at = 3 * np.int64(get(phrases, entry))
            put(tallies, at + 1, get(tallies, at + 1) + get(tallies, at))
            put(tallies, at + 2, get(tallies, at + 2) + get(tallies, at) * get(tallies, at))
            put(tallies, at, 0)
        ends[text + 1] = size


def _as_sets(bags: Bags, size: int) -> tuple[Bags, Array]:
    """The bags without repeats, made in place; and how often a text has each phrase, seen from a place."""
    offsets, tallies = np.zeros_like(bags.offsets), np.zeros((size, 3), np.uint32)
    _distinct(bags.offsets, bags.phrases, tallies, offsets)
    sets = Bags(offsets, bags.phrases[: offsets[-1]], bags.values[: offsets[-1]])
    return sets, tallies[:, 2] / np.maximum(tallies[:, 1], 1)


@dataclass(frozen=True)
class PartedCorpus(Corpus):
    """A corpus whose last phrases are parts of words. Its `texts` hold none of them."""

    part_offsets: Array  # (phrases + 1,)
    parts: Array  # the ids of each word's parts
    held_out: PhraseIds

    @property
    def scored_texts(self) -> PhraseIds:
        return self.held_out

    def bags(self, gates: Array | None = None) -> Bags:
        return _expanded(super().bags(gates), self.part_offsets, self.parts)

    @cached_property
    def _word_parts(self) -> csr_array:
        """(phrases, phrases) 1 for each part of each word."""
        cells = np.ones(len(self.parts), np.float32), self.parts, self.part_offsets
        return csr_array(cells, shape=(len(self.keys), len(self.keys)))

    def folded(self, columns: Columns, squares: Array) -> tuple[Columns, Array]:
        phrases, weights, is_weighted = [], [], np.zeros(len(squares), np.bool_)
        for start, stop in zip(columns.offsets[:-1], columns.offsets[1:], strict=True):
            column = np.zeros(len(squares), np.float32)
            column[columns.phrases[start:stop]] = columns.weights[start:stop]
            is_weighted |= column != 0
            column += self._word_parts @ column
            phrases.append(np.flatnonzero(column != 0).astype(np.uint32))
            weights.append(column[phrases[-1]])
        squares = squares * is_weighted
        offsets = offsets_of([len(some) for some in phrases])
        squares += self._word_parts @ squares
        return Columns(offsets, np.concatenate(phrases), np.concatenate(weights)), squares


def _spelt_words(data: TrainingSet, corpus: Corpus) -> Array:
    return np.flatnonzero((corpus.lengths == 1) & (data.texts.kinds[corpus.first_place] & KIND <= CASELESS))


def may_help(data: TrainingSet, columns: int) -> bool:
    words = data.words
    is_spelt = data.texts.kinds[words.first_place] & KIND <= CASELESS
    rare, count = np.count_nonzero(is_spelt & (words.text_counts == 1)), len(words.numbers)
    is_cheap = (
        count <= MOST_WORDS and count * columns <= MOST_WORK and len(words.keys) * columns <= MOST_WEIGHTS
    )
    return bool(is_cheap and rare >= LEAST_RARE_SHARE * count)


def _grown(corpus: Corpus, part_keys: Array) -> Corpus:
    size, added = len(corpus.keys), len(part_keys)
    no_stem = size + added
    return replace(
        corpus,
        stems=np.pad(
            np.where(corpus.stems < size, corpus.stems, no_stem), (0, added), constant_values=no_stem
        ),
        keys=np.append(corpus.keys, part_keys),
        lengths=np.pad(corpus.lengths, (0, added), constant_values=STEM),
        first_place=np.pad(corpus.first_place, (0, added)),
    )


def parted(
    data: TrainingSet,
    corpus: Corpus,
    bags: Bags,
    rows: FoldedRows,
    scales_of: Callable[[Corpus, Bags], Scales],
) -> tuple[PartedCorpus, Scales] | None:
    """The corpus with the parts that enough different texts hold, so that none spells a secret; or None."""
    words, size, texts = _spelt_words(data, corpus), len(corpus.keys), data.texts
    words = words[np.argsort(corpus.first_place[words])]
    by_chunk = np.split(
        corpus.first_place[words], np.searchsorted(corpus.first_place[words], texts.chunk_words[1:-1])
    )
    listed = [
        parts_of(texts.scan(chunk), some - texts.chunk_words[chunk]) for chunk, some in enumerate(by_chunk)
    ]
    every_key, counts = map(np.concatenate, zip(*listed, strict=True))
    keys, numbers = np.unique(every_key, return_inverse=True)
    of_word = np.repeat(words, counts)
    order = np.argsort(of_word, kind="stable")
    of_word, parts = of_word[order], (size + numbers[order]).astype(np.uint32)

    every = size + len(keys)
    sets, repeats = _as_sets(_expanded(bags, offsets_of(np.bincount(of_word, minlength=size)), parts), every)
    is_kept = are_widespread(sets.phrases, sets.offsets, data.copies[rows.order], every)
    is_kept &= repeats <= MOST_REPEATS
    is_kept[:size] = True
    new_ids, added = (np.cumsum(is_kept) - 1).astype(np.uint32), int(is_kept[size:].sum())
    if not added:
        return None
    # A phrase's scale depends on no other phrase, and the scales are far quicker to filter than the sets.
    scales = Scales(*(table.compress(is_kept, 1) for table in scales_of(_grown(corpus, keys), sets)))
    grown, whole = _grown(corpus, keys[is_kept[size:]]), size + added
    scales.squares[:, size:] *= PART_DAMPING**2
    part_offsets = offsets_of(np.bincount(of_word[is_kept[parts]], minlength=whole))
    shared = {field.name: getattr(grown, field.name) for field in fields(Corpus)}
    parts = new_ids[parts[is_kept[parts]]]
    return PartedCorpus(**shared, part_offsets=part_offsets, parts=parts, held_out=corpus.texts), scales


def with_unknown_words(
    data: TrainingSet, corpus: PartedCorpus, rows: FoldedRows, scales: Scales
) -> PartedCorpus:
    """Read each fold's texts as prediction would, knowing only the words of the other folds."""
    keys, firsts = np.unique(corpus.keys, return_index=True)
    layout, finder = lay_out(keys), AliasFinder(data)
    phrase_of, records = np.zeros(layout.size, np.uint32), np.zeros((layout.size, RECORD), np.uint32)
    phrase_of[layout.ids] = firsts
    table, ids, entries, lengths = (ENTRIES, CASE_FOLDS, layout.pilots, records), [], [], []
    for fold in range(FOLDS + 1):
        held_out, is_seen = rows.order[rows.starts[fold] : rows.starts[fold + 1]], scales.texts[fold] > 0
        if not len(held_out):
            continue
        records[:, 0] = FREE
        records[layout.ids[is_seen[firsts]], 0] = keys[is_seen[firsts]] & LOW_HALF
        tags, words = tags_of(records), corpus.keys[is_seen & (corpus.lengths == 1)]
        aliases = finder.among(words, words).table()
        for chunk in data.texts.take(held_out, data.threads).chunks:
            scanned = respell(scan(chunk), *table, aliases)
            known = look_up(
                as_read_by(corpus.recipe, scanned), has_stems(corpus.recipe), layout.pilots, tags, records
            )
            texts, _ = with_parts(scanned, *table, *known)
            ids.append(phrase_of[texts.ids])
            entries.append(np.diff(texts.sentence_entries))
            lengths.append(np.diff(texts.sentence_words))
    sentence_entries, sentence_words = (offsets_of(np.concatenate(sizes)) for sizes in (entries, lengths))
    texts = PhraseIds(np.concatenate(ids), sentence_entries, sentence_words, corpus.texts.text_sentences)
    return replace(corpus, held_out=texts)
