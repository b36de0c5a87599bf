"""From a DataFrame to batches that are each a random draw from its rows."""

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow
from pyspark import RDD
from pyspark.sql import DataFrame, functions

from keysift.apps.spark.frame_columns import texts_in
from keysift.core.arrays import cut, offsets_of
from keysift.data.labels import read_labels
from keysift.data.row_roles import ORDINARY
from keysift.data.text.personal_data import TrainingIgnoreRules
from keysift.model.options import Options
from keysift.training.examples import read_weights
from keysift.training.sampling import ROW_BYTES, SHARD_BYTES, RowShard, batch_of


def _shuffled(rows: DataFrame, partitions: int, seed: int) -> DataFrame:
    """The same every time that a task runs. A hash alone would keep the copies of a row together."""
    # Rows arrive in any order, so they are put in a fixed one before they draw their lots.
    dealt = rows.repartition(partitions).sortWithinPartitions(functions.xxhash64(*rows.columns))
    return dealt.withColumn("lot", functions.rand(seed % (1 << 62))).sortWithinPartitions("lot").drop("lot")


def _tables(record_batches: Iterable[Any]) -> Iterator[Any]:
    """Of about SHARD_BYTES each, whatever the size of Spark's batches."""
    left: list[Any] = []
    for record_batch in record_batches:
        table = pyarrow.Table.from_batches([*left, record_batch])
        if len(table):
            *full, last = cut(offsets_of(texts_in(table["text"]).sizes() + ROW_BYTES), SHARD_BYTES)
            yield from (table[start:stop] for start, stop in full)
            left = table[last[0] :].to_batches()
    if left:
        yield pyarrow.Table.from_batches(left)


def _pickled_batches(options: Options, record_batches: Iterable[Any]) -> Iterator[Any]:
    ignore_rules = TrainingIgnoreRules(options.ignore_words, options.ignore_patterns, options.strip)
    for table in _tables(record_batches):
        count = len(table)
        weights, groups, times = (
            table[name].to_pylist() if name in table.column_names else None
            for name in ("weight", "group", "time")
        )
        batch = batch_of(
            texts_in(table["text"]).chunk(0, count),
            read_labels(table["label"], count)[0],
            read_weights(weights and [*weights, 1], count + 1)[:-1],  # one batch's may all be 0
            groups,
            times,
            np.full(count, ORDINARY),
            ignore_rules,
        )
        yield pyarrow.record_batch({"batch": [pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)]})


def batches_of(rows: DataFrame, partitions: int, options: Options) -> "RDD[RowShard]":
    """`rows` has the columns text and label, and perhaps weight, group and time."""
    shuffled = _shuffled(rows, partitions, options.seed)
    pickled = shuffled.mapInArrow(partial(_pickled_batches, options), "batch binary")
    return pickled.rdd.map(lambda row: pickle.loads(row.batch))
