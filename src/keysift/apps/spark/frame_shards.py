"""From a DataFrame to shards that are each a random draw from its rows."""

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow
from pyspark import RDD
from pyspark.sql import DataFrame, functions

from keysift.apps.spark.frame_columns import texts_in
from keysift.apps.spark.frame_labels import FrameLabels
from keysift.core.arrays import cut, offsets_of
from keysift.core.phrasing import quoted
from keysift.data.marks import MarkReader
from keysift.model.options import Options
from keysift.training.examples import RowShard
from keysift.training.out_of_core import ROW_BYTES, SHARD_BYTES, shard_of
from keysift.training.rows import Rows


def _shuffled(rows: DataFrame, partitions: int, seed: int) -> DataFrame:
    """The same every time that a task runs. A hash alone would keep the copies of a row together."""
    # Rows arrive in any order, so they are put in a fixed one before they draw their lots.
    ordered = rows.repartition(partitions).sortWithinPartitions(functions.xxhash64(*rows.columns))
    return ordered.withColumn("lot", functions.rand(seed % (1 << 62))).sortWithinPartitions("lot").drop("lot")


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


def _pickled_shards(options: Options, labels: FrameLabels, record_batches: Iterable[Any]) -> Iterator[Any]:
    for table in _tables(record_batches):
        weights, groups, times = (
            table[name].to_pylist() if name in table.column_names else None
            for name in ("weight", "group", "time")
        )
        texts, reader, evidence = texts_in(table["text"]), MarkReader(), None
        if "evidence" in table.column_names:  # a frame's rows have no numbers, so their texts name them
            cells = zip(table["evidence"].to_pylist(), texts, strict=True)
            evidence = [
                reader.read(cell, text, f"Text {quoted(text)}") if cell else None for cell, text in cells
            ]
        shard = shard_of(
            Rows.of(texts, labels.read(table["label"]), weights, groups, times, evidence), options
        )
        shard.counts.lost_quotes = reader.lost
        yield pyarrow.record_batch({"shard": [pickle.dumps(shard, pickle.HIGHEST_PROTOCOL)]})


def row_shards(rows: DataFrame, partitions: int, options: Options) -> "RDD[RowShard]":
    """`rows` has the columns text and label, and perhaps weight, group, time and evidence."""
    shuffled = _shuffled(rows, partitions, options.seed)
    pickled = shuffled.mapInArrow(partial(_pickled_shards, options, FrameLabels.of(rows)), "shard binary")
    return pickled.rdd.map(lambda row: pickle.loads(row.shard))
