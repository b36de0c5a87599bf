"""Train on a DataFrame. The texts stay on the executors, but for a sample."""

from collections.abc import Sequence
from functools import partial
from math import isqrt
from typing import Any

from pyspark.sql import DataFrame

from keysift.apps.spark.frame_columns import check_frame, column_of, is_connect, text_of
from keysift.apps.spark.predict_frame import score_frame
from keysift.core.checks import checked, strings, whole_number
from keysift.core.progress import Progress
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.model.model import Model, options_like
from keysift.training.out_of_core import sample_examples
from keysift.training.pipeline import finished, fit, running
from keysift.training.rows import NO_ROWS

# Each partition sends all the weights in every round, and the more there are, the smaller the step of each.
# So with more partitions, each needs more rows: this many for every partition that there is.
# A pass over the rows then takes about as long as sending the weights.
MOST_PARTITIONS, ROWS_A_PARTITION = 256, 5000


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
    roles = ("weight", "group", "time", "evidence")
    named = {role: getattr(source, role) for role in roles if getattr(source, role)}
    return frame.select(
        text_of(frame, source.text).alias("text"),
        *(
            column_of(frame, own, role).alias(role)
            for role, own in {"label": source.label[0], **named}.items()
        ),
    )


def _usual_partitions(rows: DataFrame) -> int:
    return max(min(rows.rdd.getNumPartitions(), MOST_PARTITIONS, isqrt(rows.count() // ROWS_A_PARTITION)), 1)


def train(
    df: DataFrame,
    text: str | Sequence[str] = "text",
    label: str = "label",
    *,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    evidence: str | None = None,
    test: "DataFrame | None" = None,  # quoted, since the site is built with a mock of PySpark
    partitions: int | None = None,
    like: Model | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
    **options: Any,
) -> Model:
    """Train a sift model on a Spark DataFrame. Rows without text or label are left out.

    It needs the extra `spark`, and a classic session, since Spark Connect has no RDDs. The same partitions
    and seed give the same model. For keywords, vectors or another method, give a sample to `keysift.train`.

    Args:
        df: A Spark DataFrame, in any order.
        text: The column of text, or several to join.
        label: A column of strings, whole numbers or booleans, or of arrays of them for a multi-label task.
            Arrays of 0 and 1 work too, and so do maps or structs with a 0 or 1 for each label.
        weight, group, time, evidence: The columns that hold what `keysift.train` takes as `sample_weight`,
            `groups`, `times` and `evidence`.
        test: A frame with the same text and label columns. Its scores are kept as `Model.test`.
        partitions: By default, those of `df`, but at most 2 for 25,000 rows, 14 for a million, and 256 in
            all. More partitions than the cluster has cores gain nothing.
        like, progress: As for `keysift.train`.
        threads: How many threads the driver uses for its part of the work.
        options: `seed`, `class_weight`, `balance`, `precision`, `recall`, `settings`, `ignore_words`,
            `ignore_patterns` and `strip`, as for `keysift.train`.

    Returns:
        An ordinary `keysift.Model`, which needs no Spark to run.

    Example:
        >>> import keysift.spark
        >>> keysift.spark.train(df, text="text", label="label").predict("My parcel is late.")
        'delivery'
    """
    chosen = options_like(like, options)
    if not chosen.takes_shards:
        raise KeysiftError(
            "Spark trains plain sift, with no keywords, vectors or other method. Leave them out, also those "
            "of `like`, or give a sample of the rows to keysift.train."
        )
    source = ColumnRoles(checked("text", text, strings), [label], group, time, weight, evidence)
    rows = _rows(df, "df", source)
    score = None if test is None else partial(score_frame, _rows(test, "test", source.for_scoring()))
    count = _usual_partitions(rows) if partitions is None else checked("partitions", partitions, _from_one)

    # A client for Spark Connect alone cannot import these.
    from keysift.apps.spark.frame_shards import row_shards
    from keysift.apps.spark.rdd_shards import cluster_of

    with running(threads, progress) as job, cluster_of(df.sparkSession.sparkContext) as cluster:
        job.progress("Shuffling the rows", 0, 1)
        shards = cluster.shards(row_shards(rows, count, chosen))
        if not shards.partitions:
            raise KeysiftError(NO_ROWS)
        sample = sample_examples(shards, chosen, job.threads, job.progress)
        sample.counts.lost_quotes.note()
        return finished(fit(sample, chosen, job).model, source.to_dict(), score, job)
