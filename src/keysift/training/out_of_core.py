"""Rows that do not fit in memory. The phrases' weights learn from every shard, and the rest from a sample."""

import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, cut, offsets_of
from keysift.core.names import label_key
from keysift.core.progress import Progress
from keysift.data.labels import RowLabels
from keysift.data.shards import OnDisk, Shards
from keysift.data.text.containers import as_texts, from_chunk
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import scan
from keysift.model.options import Options
from keysift.training.examples import Examples, RowShard, SampleOrigin, examples_of, refuse_nothing_kept
from keysift.training.row_counts import RowCounts, teaching_rows
from keysift.training.rows import Rows

MOST_IN_MEMORY = 64 << 20  # bytes of text; training takes about 25 times as much
SAMPLE_BYTES = 20 << 20
SHARD_BYTES = 4 << 20
ROW_BYTES = 32  # what a row counts for, besides its text
MARKED_SAMPLED = 2000  # rows with evidence, as far as there are any; only the sample's marks teach
LEAST_SAMPLED = 20  # rows of each label, as far as it has them
# A label with under this share of the rows gets up to so many, to set a recall by; fewer if labels are many.
RARE_SHARE, RARE_SAMPLED, ALL_RARE_SAMPLED = 0.01, 200, 4000


def size_of(rows: Rows) -> int:
    return int(rows.texts.sizes().sum()) + ROW_BYTES * len(rows)


def is_large(rows: Rows) -> bool:
    return size_of(rows) > MOST_IN_MEMORY


def shard_of(given: Rows, options: Options) -> RowShard:
    chunk = options.training_ignore_rules().apply(given.texts.chunk(0, len(given)))
    has_text = np.diff(scan(chunk).text_words) > 0
    kept, _ = teaching_rows(given, has_text)
    rows = replace(given, texts=from_chunk(chunk)).take(kept)
    return RowShard(rows, RowCounts.of(given, has_text, rows, [rows.texts.chunk(0, len(rows))]))


@contextmanager
def on_disk(rows: Rows, options: Options, threads: int) -> Iterator[Shards[RowShard]]:
    """The rows in a random order."""
    order = np.random.default_rng(options.seed).permutation(len(rows))
    runs = cut(offsets_of(rows.texts.sizes()[order] + ROW_BYTES), SHARD_BYTES)
    with ExitStack() as home:
        yield OnDisk.of(
            lambda run: shard_of(rows.take(np.sort(order[slice(*run)])), options), runs, home, threads
        )


def _totals(shards: Iterator[RowShard]) -> tuple[RowCounts, int]:
    return reduce(_add_totals, ((shard.counts, size_of(shard.rows)) for shard in shards), (RowCounts(), 0))


def _add_totals(first: tuple[RowCounts, int], second: tuple[RowCounts, int]) -> tuple[RowCounts, int]:
    return first[0].add(second[0]), first[1] + second[1]


class _Draw(NamedTuple):
    rows: Rows
    stands_for: Array
    is_typical: Array


def _draw(counts: RowCounts, usual_chance: float, seed: int, shards: Iterator[RowShard]) -> list[_Draw]:
    def chance_of(labels: RowLabels | None) -> float:
        fewest = min(
            (counts.label_rows[label_key(label)] for label in labels or ()), default=counts.empty_lists
        )
        least = LEAST_SAMPLED
        if fewest < RARE_SHARE * counts.labelled:
            least = max(least, min(RARE_SAMPLED, ALL_RARE_SAMPLED // max(len(counts.label_rows), 1)))
        return min(max(least / max(fewest, 1), usual_chance), 1)

    draws = []
    for rows, shard_counts in shards:
        by_labels = {labels: chance_of(labels) for labels in set(rows.labels)}
        chances = np.array([by_labels[labels] for labels in rows.labels])
        if rows.marks:
            marked_chance = min(MARKED_SAMPLED / max(counts.marked, 1), 1)
            chances = np.maximum(chances, [marked_chance * bool(marks) for marks in rows.marks])
        lots = np.random.default_rng([seed, shard_counts.checksum]).random(len(rows))
        drawn = np.flatnonzero(lots < chances)
        draws.append(_Draw(rows.take(drawn), usual_chance / chances[drawn], lots[drawn] < usual_chance))
    return draws


def sample_examples(shards: Shards[RowShard], options: Options, threads: int, progress: Progress) -> Examples:
    progress("Drawing a sample", 0, 1)
    counts, size = shards.fold(_totals, _add_totals)
    if not counts.labelled:
        raise refuse_nothing_kept(counts)
    chance = min(SAMPLE_BYTES / size, 1)
    parts, stands_for, is_typical = zip(
        *shards.fold(partial(_draw, counts, chance, options.seed), operator.iadd), strict=True
    )
    rows = Rows.joined(list(parts), as_texts([text for part in parts for text in part.texts]))
    origin = SampleOrigin(shards, np.concatenate(stands_for), np.concatenate(is_typical))
    return examples_of(rows, ScannedTexts(rows.texts, None, threads), counts, options, origin)
