"""Train on a DataFrame. The texts stay on the executors, but for a sample."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from math import isqrt
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, types

from keysift.api import checked_options, finished
from keysift.apps.spark.frame_columns import check_frame, column_of, is_connect, text_of
from keysift.apps.spark.predict_frame import score_frame
from keysift.core.arrays import Array
from keysift.core.checks import checked, strings, whole_number
from keysift.core.progress import Progress, reporting
from keysift.core.threads import thread_count
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.methods.losses import one_blas_thread
from keysift.methods.registry import method_named
from keysift.model.model import Model
from keysift.training.out_of_core import SAMPLE_BYTES, fit_shards
from keysift.training.sampling import ROW_BYTES, RowShard

# Each partition sends all the weights in every round, and the more there are, the smaller the step of each.
# So with more partitions, each needs more rows: this many for every partition that there is.
MOST_PARTITIONS, ROWS_A_PARTITION = 256, 375
SAMPLED_SHARE, LEAST_SAMPLED_ROWS = 0.25, 2000


def _from_one(value: Any) -> int:
    """a whole number from 1"""
    if not whole_number(value):
        raise ValueError
    return int(value)


def _rows(frame: DataFrame, name: str, source: ColumnRoles) -> DataFrame:
    """The columns that `source` names, each under the name of its role."""
    check_frame(frame, name)
    if is_connect(frame):
        raise KeysiftError(
            f"{name} belongs to Spark Connect, which has no RDDs to train on. Use a classic session, or give "
            "the rows to keysift.train; keysift.spark.predict works here."
        )
    if frame.isStreaming:
        raise KeysiftError(f"{name} is a stream. Write it to a table, and train on that.")
    named = {role: getattr(source, role) for role in ("weight", "group", "time") if getattr(source, role)}
    return frame.select(
        text_of(frame, source.text).alias("text"),
        *(column_of(frame, own, role).alias(role) for role, own in {"label": source.label, **named}.items()),
    )


def _usual_partitions(rows: DataFrame) -> int:
    return max(min(rows.rdd.getNumPartitions(), MOST_PARTITIONS, isqrt(rows.count() // ROWS_A_PARTITION)), 1)


def _rows_and_bytes(batches: Iterator[RowShard]) -> Array:
    return sum((np.array([len(own.labels), own.texts.text_bytes[-1]]) for own in batches), np.zeros(2))


def _sample_bytes(rows: float, text_bytes: float) -> int:
    share = max(SAMPLED_SHARE, LEAST_SAMPLED_ROWS / max(rows, 1))
    return int(min(share * (text_bytes + ROW_BYTES * rows), SAMPLE_BYTES))


def train(
    df: DataFrame,
    text: str | Sequence[str] = "text",
    label: str = "label",
    *,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    test: DataFrame | None = None,
    partitions: int | None = None,
    seed: int | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    balance: float | None = None,
    precision: float | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    like: Model | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> Model:
    """Train an ordinary sift model on a Spark DataFrame. Rows without text or label are left out.

    The arguments that are not listed here are those of `keysift.train`.

    Args:
        df: A Spark DataFrame, in any order.
        text: The column of text, or several to join.
        label: A column of strings, whole numbers or booleans; of arrays of them for a multi-label task.
        weight: A column that says how much each row counts.
        group: A column with a product, thread or customer. Validation keeps each group whole.
        time: A column of numbers or dates. Validation then scores the latest quarter.
        test: A frame with the same text and label columns; its Report is kept as `model.test`.
        partitions: By default those of `df`, but at most 8 for 25,000 rows, 51 for a million, and 256.
        threads: For the driver's part of the work.
    """
    given = {
        "seed": seed,
        "class_weight": class_weight,
        "balance": balance,
        "precision": precision,
        "ignore_words": ignore_words,
        "ignore_patterns": ignore_patterns,
        "strip": strip,
        "settings": settings,
    }
    options, threads = checked_options(given, like), thread_count(threads)
    if options.method != "sift" or options.is_guided:
        raise KeysiftError(
            "like is a model with keywords, vectors or another method, and Spark trains plain sift. "
            "Leave it out, or give a sample of the rows to keysift.train."
        )
    source = ColumnRoles(checked("text", text, strings), label, group, time, weight)
    rows = _rows(df, "df", source)
    score = None if test is None else partial(score_frame, _rows(test, "test", source.for_scoring()))
    from keysift.apps.spark.frame_shards import (
        batches_of,  # a client for Spark Connect alone cannot import these
    )
    from keysift.apps.spark.rdd_shards import cluster_of

    multilabel = isinstance(rows.schema["label"].dataType, types.ArrayType)
    count = _usual_partitions(rows) if partitions is None else checked("partitions", partitions, _from_one)
    with (
        reporting(progress) as report,
        one_blas_thread(),
        cluster_of(df.sparkSession.sparkContext) as cluster,
    ):
        report("Shuffling the rows", 0, 1)
        batches = cluster.shards(batches_of(rows, count, options))
        if not batches.partitions:
            raise KeysiftError("There are no rows to train on. Give texts and their labels.")
        sample_bytes = _sample_bytes(*batches.fold(_rows_and_bytes, operator.add))
        method = method_named(options.method)
        sections = fit_shards(method, batches, multilabel, options, threads, report, sample_bytes)
        return finished(sections, source.to_dict(), score, report)
