"""keysift on Spark, beside Spark ML, in local mode."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.markdown import Row, percent, points, print_table, times
from benchmarks.measuring import best_interleaved, timed

CORES, PARTITIONS = 2, 8
ROWS = {"imdb": 100_000, "ag_news": 500_000}
PEER_TRAINING_ROWS, PEER_ITERATIONS = 5000, 5  # its speed of prediction depends on neither
PEER, LABELS, EVIDENCE = "Spark ML", "keysift, labels only", "keysift, with evidence"


@contextmanager
def session() -> Iterator[Any]:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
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


def floor(frame: Any) -> Any:
    """What any Python function costs: the texts go there, and a number for each comes back."""
    import pyarrow.compute
    from pyspark.sql.functions import arrow_udf

    return frame.select(arrow_udf(lambda texts: pyarrow.compute.binary_length(texts), "int")("text"))


def prediction_rows(bench: Bench, spark: Any, name: str) -> Iterator[Row]:
    import keysift.spark

    train, test = bench.data.train_and_test(name)
    model, peer = bench.model(name), fit_peer(frame_of(spark, train.sample(PEER_TRAINING_ROWS, 0), CORES))
    copies = spark.range(0, round(ROWS[name] / len(test.texts)), numPartitions=1)
    frame = frame_of(spark, test, 2 * CORES).crossJoin(copies.hint("broadcast")).select("text").cache()
    count = frame.count()
    frames = {
        PEER: peer.transform(frame).select("prediction"),
        LABELS: keysift.spark.predict(frame, model, columns="predicted").drop("text"),
        EVIDENCE: keysift.spark.predict(frame, model).drop("text"),
        "a Python function that does nothing": floor(frame),
    }
    # One more round, since the first starts the workers and warms Java up.
    seconds = best_interleaved({way: partial(consume, own) for way, own in frames.items()}, bench.repeats + 1)
    frame.unpersist()
    for way, own in seconds.items():
        yield {"set": name, "way": way, "texts a second": f"{count / own:,.0f}"} | {
            "against Spark ML": times(seconds[PEER] / own)
        }


def training_rows(bench: Bench, spark: Any, name: str) -> Iterator[Row]:
    import keysift.spark

    train, test = bench.data.train_and_test(name)
    local = bench.report(name).accuracy
    yield {"training": "`keysift.train`", "accuracy": percent(local), "difference": "", "seconds": ""}
    shuffled = train.sample(len(train.texts), 0)
    by_label = train.take(sorted(range(len(train.texts)), key=train.labels.__getitem__))
    for order, split in (("shuffled", shuffled), ("sorted by label", by_label)):
        model, seconds = timed(partial(keysift.spark.train, frame_of(spark, split, PARTITIONS)))
        accuracy = model.evaluate(*test).accuracy
        yield {
            "training": f"Spark, {order}",
            "accuracy": percent(accuracy),
            "difference": points(accuracy - local),
            "seconds": f"{seconds:.0f}",
        }


def run(bench: Bench) -> None:
    if not bench.among(ROWS):
        return
    with session() as spark:
        rows = (row for name in bench.among(ROWS) for row in prediction_rows(bench, spark, name))
        print_table(f"Prediction on a cached frame, with {CORES} cores:", rows)
        for name in bench.among(["imdb"]):
            print_table(
                f"Training on {name}, from a frame of {PARTITIONS} partitions:",
                training_rows(bench, spark, name),
            )
