"""Train on shards. The phrases' weights learn from every row, and all that is small from a sample."""

import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from keysift.core.arrays import Array, cut, offsets_of
from keysift.core.names import label_key
from keysift.core.progress import Progress
from keysift.core.sections import Section
from keysift.data.labels import as_column, distinct_labels, number_labels
from keysift.data.shards import OnDisk, Shards
from keysift.data.text.containers import Texts, as_texts, from_chunk
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.personal_data import TrainingIgnoreRules
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.errors import KeysiftError
from keysift.methods.contract import Method, TrainingSet
from keysift.model.options import Options
from keysift.training.examples import Examples, check_labels, label_weights, read_rows, weights_by_label
from keysift.training.pipeline import fit
from keysift.training.sampling import ROW_BYTES, SHARD_BYTES, Drawn, RowShard, Totals, batch_of, draw
from keysift.training.shard_folds import FoldAssigner

MOST_IN_MEMORY = 64 << 20  # bytes of text; training takes about 25 times as much
SAMPLE_BYTES = 20 << 20


def is_large(texts: Texts) -> bool:
    return bool(texts.sizes().sum() + ROW_BYTES * len(texts) > MOST_IN_MEMORY)


@contextmanager
def on_disk(
    texts: Texts,
    labels: Any,
    sample_weight: Any,
    groups: Any,
    times: Any,
    roles: Array,
    options: Options,
    threads: int,
) -> Iterator[tuple[Shards[RowShard], bool]]:
    """The rows in a random order, and whether the task is multi-label."""
    rows, multilabel, weights = read_rows(labels, sample_weight, len(texts))
    weights /= weights.max()  # or their sums might overflow
    groups, times = (
        None if values is None else as_column(values, name, len(texts))
        for values, name in ((groups, "groups"), (times, "times"))
    )
    ignore_rules = TrainingIgnoreRules(options.ignore_words, options.ignore_patterns, options.strip)
    order = np.random.default_rng(options.seed).permutation(len(texts))

    def batch(run: tuple[int, int]) -> RowShard:
        own = np.sort(order[slice(*run)])
        of_rows, of_groups, of_times = (
            column and [column[row] for row in own] for column in (rows, groups, times)
        )
        return batch_of(
            texts.take(own).chunk(0, len(own)),
            of_rows,
            weights[own],
            of_groups,
            of_times,
            roles[own],
            ignore_rules,
        )

    runs = cut(offsets_of(texts.sizes()[order] + ROW_BYTES), SHARD_BYTES)
    with ExitStack() as home:
        yield OnDisk.of(batch, runs, home, threads), multilabel


def _joined(columns: list[list[Any] | None]) -> list[Any] | None:
    return None if columns[0] is None else list(chain.from_iterable(column or [] for column in columns))


def _sample(
    drawn: list[Drawn], totals: Totals, multilabel: bool, options: Options, threads: int
) -> tuple[Examples, Array, float]:
    """The examples, each label's weight, and the mean weight of all rows."""
    parts, stands_for, is_typical = zip(*drawn, strict=True)
    rows = [row for part in parts for row in part.labels]
    labels = distinct_labels(rows)
    sizes, masses = (
        np.array([own[label_key(label)] for label in labels]) for own in (totals.rows, totals.weights)
    )
    check_labels(labels, sizes, totals.amounts["rows"], multilabel, False, options)
    targets, _ = number_labels(rows, labels, multilabel)
    by_label, shares = label_weights(options, labels, masses), np.concatenate(stands_for)
    weights = np.concatenate([part.weights for part in parts]) * weights_by_label(by_label, targets)
    usual, count = float(np.average(weights, weights=shares)), len(rows)
    examples = Examples(
        ScannedTexts(
            as_texts([text for part in parts for text in from_chunk(part.texts)]),
            IgnoreRules([], [], []),
            threads,
        ),
        labels,
        targets,
        is_labelled=np.ones(count, np.bool_),
        row_weights=weights * shares / usual,
        roles=np.concatenate([part.roles for part in parts]),
        rows=np.arange(count),
        given=count,
        without_text=totals.amounts["without_text"],
        without_label=totals.amounts["without_label"],
        is_typical=np.concatenate(is_typical),
    )
    return examples, by_label, usual


def fit_shards(
    method: type[Method],
    batches: Shards[RowShard],
    multilabel: bool,
    options: Options,
    threads: int,
    progress: Progress,
    sample_bytes: int | None = None,
) -> dict[str, Section]:
    progress("Drawing a sample", 0, 1)
    totals = batches.fold(Totals.of, Totals.add)
    if not totals.amounts["rows"]:
        raise KeysiftError("None of the rows has both a label and text. Check the columns.")
    drawn = batches.fold(partial(draw, totals, sample_bytes or SAMPLE_BYTES, options.seed), operator.iadd)
    groups, times = (_joined([getattr(part.rows, name) for part in drawn]) for name in ("groups", "times"))
    examples, by_label, usual = _sample(drawn, totals, multilabel, options, threads)
    del drawn

    def with_shards(sample: TrainingSet) -> TrainingSet:
        progress("Dealing the folds", 0, 1)
        return replace(sample, shards=batches.map(FoldAssigner(sample, groups, times, by_label, usual)))

    sections = fit(method, examples, options, groups, times, threads, progress, None, with_shards).sections
    facts = {
        "rows": totals.amounts["rows"],
        "rows_picked": totals.amounts["picked"],
        "rows_sampled": len(examples.rows),
        "label_counts": [totals.rows[label_key(label)] for label in examples.labels],
        "data_hash": f"{totals.amounts['digest'] % (1 << 256):064x}",
    }
    return sections | {"model": Section(sections["model"].values | facts)}
