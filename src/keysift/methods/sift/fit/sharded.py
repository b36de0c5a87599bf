"""The texts of all shards as bags of phrase ids, beside the sample that is in memory."""

import operator
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of, take_rows
from keysift.core.kernels.lanes import LANES, aligned_zeros
from keysift.data.folds import FOLDS
from keysift.data.labels import Targets
from keysift.data.row_roles import learnt_rows
from keysift.data.shards import Shards
from keysift.data.text.scanner import Scan, scan
from keysift.methods.contract import Shard, TrainingSet
from keysift.methods.sift.fit.corpus import FEW_TEXTS, STEM, Bags, Corpus, bags_of
from keysift.methods.sift.fit.phrase_counts import PhraseCounts, count_phrases
from keysift.methods.sift.fit.problems import OneVsRest
from keysift.methods.sift.fit.scales import Scales, count_rows, presence_of, row_sets, scales_of
from keysift.methods.sift.fit.shortlists import LinearScores, first_shortlists, with_rivals
from keysift.methods.sift.phrases import (
    FREE,
    LOW_HALF,
    PER_WORD,
    RECORD,
    PhraseIds,
    as_read_by,
    has_stems,
    lay_out,
    look_up,
    tags_of,
)
from keysift.methods.sift.weights import Scorer

MOST_PHRASES = 2_500_000
AT_ONCE = 200 << 20  # bytes of counts or weights that a worker holds in one sweep
LOGITS_AT_ONCE = 1 << 20
ID = 1  # a record's field, after its check


class BaggedShard(NamedTuple):
    bags: Bags
    targets: Targets
    weights: Array
    folds: Array
    roles: Array

    def sides(self) -> OneVsRest:
        return OneVsRest.of(self.targets, learnt_rows(self.folds, self.roles), self.weights)


class PhraseIndex:
    """From texts to the ids of a recipe's phrases, by the kernel that prediction uses."""

    def __init__(self, recipe: str, keys: Array) -> None:
        self.recipe, self.size, rising = recipe, len(keys), np.argsort(keys)
        layout = lay_out(keys[rising])
        self._pilots, self._records = layout.pilots, np.full((layout.size, RECORD), FREE, np.uint32)
        self._records[layout.ids, 0], self._records[layout.ids, ID] = keys[rising] & LOW_HALF, rising
        self._tags = tags_of(self._records)

    def read(self, scanned: Scan) -> tuple[PhraseIds, Array]:
        texts, places = look_up(
            as_read_by(self.recipe, scanned), has_stems(self.recipe), self._pilots, self._tags, self._records
        )
        return texts._replace(ids=self._records[:, ID][texts.ids]), places


def _bagged(index: PhraseIndex, scorers: Sequence[Scorer], shard: Shard) -> BaggedShard:
    """With `scorers`, each sentence has the gate that the weights of its fold give it."""
    texts, gates = index.read(scan(shard.texts))[0], None
    if scorers:
        step = LOGITS_AT_ONCE // shard.targets.count
        folds = pairwise(np.searchsorted(shard.folds, np.arange(FOLDS + 1)))
        parts = (
            scorer(texts.between(first, min(first + step, stop))).usual_gates
            for scorer, (start, stop) in zip(scorers, folds, strict=True)
            for first in range(start, stop, step)
        )
        gates = np.concatenate([np.empty(0, np.float32), *parts])
    return BaggedShard(
        bags_of(texts, index.size, gates), shard.targets, shard.weights, shard.folds, shard.roles
    )


def _sample_corpus(data: TrainingSet, index: PhraseIndex, counted: PhraseCounts, order: Array) -> Corpus:
    """The phrases of all shards, as far as the sample shows them."""
    size, ids, entries = index.size, [], []
    first_place, stems = np.zeros(size, np.int64), np.full(size, size, np.uint32)
    for scanned, first_word in zip(data.texts.scans(), data.texts.chunk_words, strict=False):
        texts, places = index.read(scanned)
        first_place[texts.ids] = first_word + places // PER_WORD
        if has_stems(index.recipe):
            by_word = np.full((len(scanned.kinds), PER_WORD), size, np.uint32)
            by_word.flat[places] = texts.ids
            words, _, of_words = by_word[by_word[:, 0] < size].T
            stems[words] = of_words
        ids.append(texts.ids)
        entries.append(np.diff(texts.sentence_entries))
    sentences, text_sentences = take_rows(data.texts.text_sentences, order)
    places, sentence_entries = take_rows(offsets_of(np.concatenate(entries)), sentences)
    sentence_words = offsets_of(np.diff(data.texts.sentence_words)[sentences])
    texts = PhraseIds(np.concatenate(ids)[places], sentence_entries, sentence_words, text_sentences)
    is_small = len(order) <= FEW_TEXTS and counted.text_counts.max() <= FEW_TEXTS
    return Corpus(index.recipe, is_small, texts, stems, counted.keys, counted.lengths, first_place)


def _sizes(sets: int, shards: Iterator[BaggedShard]) -> Array:
    sizes = np.zeros((sets, LANES))
    for shard in shards:
        presence = presence_of(learnt_rows(shard.folds, shard.roles), shard.weights)
        sizes += [presence[rows].sum(0) for rows in row_sets(shard.targets)]
    return sizes


def _counts(phrases: int, sets: range, shards: Iterator[BaggedShard]) -> Array:
    counts = aligned_zeros((len(sets), phrases, LANES))
    for shard in shards:
        presence = presence_of(learnt_rows(shard.folds, shard.roles), shard.weights)
        rows = row_sets(shard.targets)
        for of_set, which in zip(counts, sets, strict=True):
            count_rows(shard.bags, rows[which], presence, of_set)
    return counts


def _rows(shards: Iterator[BaggedShard]) -> int:
    return sum(len(shard.folds) for shard in shards)


def _first_shortlists(rows: int, seed: int, shard: BaggedShard) -> list[Array]:
    return first_shortlists(shard.sides(), seed, len(shard.folds) / rows)


def _with_rivals(
    scores: LinearScores, rows: int, shards: Iterator[tuple[BaggedShard, list[Array] | None]]
) -> Generator[list[Array], None, int]:
    for shard, shortlists in shards:
        assert shortlists is not None
        yield with_rivals(shortlists, scores, shard.bags, rows, threads=1)
    return 0


@dataclass(frozen=True)
class ShardedBags:
    """One recipe's bags."""

    texts: Shards[Shard]
    index: PhraseIndex
    bags: Shards[BaggedShard]
    shortlists: Shards[list[Array]] | None = None  # each shard's rows for each label

    def mined(self, scores: LinearScores | None, seed: int) -> Shards[list[Array]]:
        """The first shortlists, or with `scores`, the present ones and their rivals."""
        rows = self.bags.fold(_rows, operator.add)
        if scores is None:
            return self.bags.map(partial(_first_shortlists, rows, seed))
        return self.bags.sweep(partial(_with_rivals, scores, rows), operator.add, self.shortlists)[0]

    def with_gates(self, scorers: Sequence[Scorer]) -> "ShardedBags":
        return replace(self, bags=self.texts.map(partial(_bagged, self.index, scorers)))

    def scales(self, corpus: Corpus, targets: Targets) -> Scales:
        sizes = self.bags.fold(partial(_sizes, len(row_sets(targets))), operator.iadd).astype(np.float32)

        def tallies() -> Iterator[tuple[Array, Array]]:
            sets, step = range(len(sizes)), max(AT_ONCE // (self.index.size * LANES * 4), 1)
            for first in sets[::step]:
                count = partial(_counts, self.index.size, sets[first : first + step])
                for counts in self.bags.fold(count, operator.iadd):
                    yield np.flatnonzero(counts[:, FOLDS]).astype(np.uint32), counts

        return scales_of(corpus, sizes, tallies(), targets.multilabel)


def build_sharded(
    data: TrainingSet, recipes: list[str], order: Array
) -> tuple[list[Corpus], dict[str, ShardedBags]]:
    """For each recipe the sample's corpus, with its texts in the given order, and the bags of all shards."""
    assert data.shards is not None
    counted, corpora, sharded = data.shards.fold(partial(count_phrases, recipes), PhraseCounts.add), [], {}
    if len(order) > FEW_TEXTS:
        counted = counted.where((counted.lengths <= 1) | (counted.text_counts > 1))
    for recipe in recipes:
        kept = counted.where(counted.lengths != (3 if has_stems(recipe) else STEM)).commonest(MOST_PHRASES)
        kept = kept.where(np.lexsort((kept.keys, ~kept.text_counts)))
        index = PhraseIndex(recipe, kept.keys)
        sharded[recipe] = ShardedBags(data.shards, index, data.shards.map(partial(_bagged, index, ())))
        corpora.append(_sample_corpus(data, index, kept, order))
    return corpora, sharded
