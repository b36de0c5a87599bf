"""This part runs keysift on Spark, in local mode on two cores, with imdb.

**Prediction.** Each way labels the same cached frame, in which the test texts are repeated to 100,000 rows,
and the output is dropped. Spark ML is Tokenizer, word pairs, HashingTF, IDF and LogisticRegression; it
would be faster without the pairs. It is only timed, so it learns briefly, from 5,000 rows. The function that
does nothing sends the texts to Python and a number back for each, which is the limit for any Python code.

Each way is warmed up, the ways take turns, and each keeps its best time. Spark ends idle Python workers, so a
way that needs them is warmed up again just before each of its turns. So starting the workers and loading the
model in each are not timed, though a real job pays for both once.

**Training.** `keysift.spark.train` learns from a frame of 8 partitions, once in each order of the rows, and
is scored on the test split.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.markdown import Row, percent, points, print_table, times
from benchmarks.measuring import timed
from benchmarks.pages import NothingMeasuredError

CORES, PARTITIONS = 2, 8
SET, ROWS = "imdb", 100_000
PEER_TRAINING_ROWS, PEER_ITERATIONS = 5000, 5  # its speed of prediction depends on neither
PEER, LABELS, EVIDENCE = "Spark ML", "keysift, labels only", "keysift, with evidence"


@contextmanager
def session() -> Iterator[Any]:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    with SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate() as spark:
        yield spark


def frame_of(spark: Any, split: Split, partitions: int) -> Any:
    """With the rows in their order."""
    return spark.createDataFrame(
        spark.sparkContext.parallelize(list(zip(*split, strict=True)), partitions), ["text", "label"]
    )


def fit_peer(frame: Any) -> Any:
    from pyspark.ml import Pipeline, classification, feature

    stages = [
        feature.Tokenizer(inputCol="text", outputCol="words"),
        feature.NGram(n=2, inputCol="words", outputCol="pairs"),
        feature.SQLTransformer(statement="SELECT *, concat(words, pairs) AS terms FROM __THIS__"),
        feature.HashingTF(inputCol="terms", outputCol="counts"),
        feature.IDF(inputCol="counts", outputCol="features"),
        classification.LogisticRegression(labelCol="number", maxIter=PEER_ITERATIONS, regParam=0.01),
    ]
    numbered = feature.StringIndexer(inputCol="label", outputCol="number").fit(frame).transform(frame)
    return Pipeline(stages=stages).fit(numbered)


def consume(frame: Any) -> None:
    frame.write.format("noop").mode("overwrite").save()


def seconds_of(frame: Any) -> float:
    return timed(partial(consume, frame))[1]


def floor(frame: Any) -> Any:
    """What any Python function costs: the texts go there, and a number for each comes back."""
    import pyarrow.compute
    from pyspark.sql.functions import arrow_udf

    return frame.select(arrow_udf(lambda texts: pyarrow.compute.binary_length(texts), "int")("text"))


def prediction_rows(bench: Bench, spark: Any, name: str) -> Iterator[Row]:
    import keysift.spark

    train, test = bench.data.train_and_test(name)
    model, peer = bench.model(name), fit_peer(frame_of(spark, train.sample(PEER_TRAINING_ROWS, 0), CORES))
    copies = spark.range(0, round(ROWS / len(test.texts)), numPartitions=1)
    frame = frame_of(spark, test, 2 * CORES).crossJoin(copies.hint("broadcast")).select("text").cache()
    count = frame.count()
    in_python = {
        LABELS: keysift.spark.predict(frame, model, columns="predicted").drop("text"),
        EVIDENCE: keysift.spark.predict(frame, model).drop("text"),
        "a Python function that does nothing": floor(frame),
    }
    by_peer = peer.transform(frame).select("prediction")
    consume(by_peer)  # warms Java up
    seconds = dict.fromkeys([PEER, *in_python], float("inf"))
    for _ in range(bench.repeats):
        seconds[PEER] = min(seconds[PEER], seconds_of(by_peer))
        for way, own in in_python.items():
            consume(own)  # starts the workers, and loads the model in each
            seconds[way] = min(seconds[way], seconds_of(own))
    frame.unpersist()
    for way, own in seconds.items():
        rate = f"{count / own:,.0f}"
        yield {"way": way, "texts a second": rate, "against Spark ML": times(seconds[PEER] / own)}


def training_rows(bench: Bench, spark: Any, name: str) -> Iterator[Row]:
    import keysift.spark

    train, test = bench.data.train_and_test(name)
    local = bench.report(name).accuracy
    yield {"training": "`keysift.train`", "accuracy": percent(local), "difference": "", "seconds": ""}
    by_label = train.take(sorted(range(len(train.texts)), key=train.labels.__getitem__))
    for order, split in (("shuffled", train.shuffled()), ("sorted by label", by_label)):
        model, seconds = timed(partial(keysift.spark.train, frame_of(spark, split, PARTITIONS)))
        accuracy = model.evaluate(*test).accuracy
        yield {
            "training": f"Spark, {order}",
            "accuracy": percent(accuracy),
            "difference": points(accuracy - local),
            "seconds": f"{seconds:.0f}",
        }


def run(bench: Bench) -> None:
    if not shutil.which("java"):
        raise NothingMeasuredError("it needs Java")
    for name in bench.among([SET]):
        with session() as spark:
            print_table("Prediction:", prediction_rows(bench, spark, name))
            print_table("Training, with accuracy in percent:", training_rows(bench, spark, name))
