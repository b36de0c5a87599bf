"""Train on shards. The phrases' weights learn from every row, and all that is small from a sample."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from keysift.arrays import Array, cut, offsets_of
from keysift.errors import KeysiftError, scratch_space
from keysift.examples import label_weights, read_examples, read_rows, weights_by_label
from keysift.files.model_file import Section
from keysift.files.names import label_key
from keysift.labels import as_column
from keysift.method import Method, Progress, TrainingSet
from keysift.options import Options
from keysift.scale.batches import ROW_BYTES, SHARD_BYTES, Batch, Totals, batch_of, draw
from keysift.scale.dealing import Dealer
from keysift.shards import OnDisk, Shards
from keysift.text.hiding import Hider
from keysift.text.texts import Texts, from_chunk
from keysift.training import fit

MOST_IN_MEMORY = 64 << 20  # bytes of text; training takes about 25 times as much
SAMPLE_BYTES = 20 << 20


def is_large(texts: Texts) -> bool:
    return bool(texts.sizes().sum() + ROW_BYTES * len(texts) > MOST_IN_MEMORY)


@contextmanager
def on_disk(
    texts: Texts, labels: Any, sample_weight: Any, groups: Any, times: Any, options: Options, threads: int
) -> Iterator[tuple[Shards[Batch], bool]]:
    """The rows in a random order, and whether the task is multi-label."""
    rows, multilabel, weights = read_rows(labels, sample_weight, len(texts))
    groups, times = (
        None if values is None else as_column(values, name, len(texts))
        for values, name in ((groups, "groups"), (times, "times"))
    )
    hider = Hider(options.ignore_words, options.ignore_patterns, options.strip)
    order = np.random.default_rng(options.seed).permutation(len(texts))

    def batch(run: tuple[int, int]) -> Batch:
        own = np.sort(order[slice(*run)])
        of_rows, of_groups, of_times = (
            column and [column[row] for row in own] for column in (rows, groups, times)
        )
        return batch_of(texts.take(own).chunk(0, len(own)), of_rows, weights[own], of_groups, of_times, hider)

    runs = cut(offsets_of(texts.sizes()[order] + ROW_BYTES), SHARD_BYTES)
    with scratch_space():
        home = TemporaryDirectory(prefix="keysift-", ignore_cleanup_errors=True)  # only this user can read it
    with home:
        yield OnDisk.of(batch, runs, Path(home.name), threads), multilabel


def _joined(columns: list[list[Any] | None]) -> list[Any] | None:
    return None if columns[0] is None else list(chain.from_iterable(column or [] for column in columns))


def fit_shards(
    method: type[Method],
    batches: Shards[Batch],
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
    parts, stands_for, is_typical = zip(*drawn, strict=True)
    texts = [text for part in parts for text in from_chunk(part.texts)]
    rows = [list(row) if multilabel else row[0] for part in parts for row in part.labels]
    groups, times = (_joined([getattr(part, name) for part in parts]) for name in ("groups", "times"))
    plain = replace(options, ignore_words=[], ignore_patterns=[], strip=[], class_weight=None)
    examples = read_examples(texts, rows, None, plain, threads)

    keys = list(map(label_key, examples.labels))
    by_label = label_weights(options, examples.labels, np.array([totals.weights[key] for key in keys]))
    shares: Array = np.concatenate(stands_for)
    weights = np.concatenate([part.weights for part in parts]) * weights_by_label(by_label, examples.targets)
    usual = float(np.average(weights, weights=shares))
    examples = replace(examples, row_weights=weights * shares / usual, is_typical=np.concatenate(is_typical))
    del drawn, parts, texts

    def with_shards(sample: TrainingSet) -> TrainingSet:
        progress("Dealing the folds", 0, 1)
        return replace(sample, shards=batches.map(Dealer(sample, groups, times, by_label, usual)))

    sections = fit(method, examples, options, groups, times, threads, progress, None, with_shards).sections
    facts = {
        "rows": totals.amounts["rows"],
        "rows_sampled": len(rows),
        "rows_without_text": totals.amounts["without_text"],
        "rows_without_label": totals.amounts["without_label"],
        "label_counts": [totals.rows[key] for key in keys],
        "data_hash": f"{totals.amounts['digest'] % (1 << 256):064x}",
    }
    return sections | {"model": Section(sections["model"].values | facts)}
