"""Real Spark in local mode, with two worker processes, on loopback."""

import operator
import os
import pickle
import random
import re
import shutil
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from docstrings import run_example
from support import (
    BASE_LABELS,
    BASE_TEXTS,
    PROJECT,
    deep_model,
    file_bytes,
    hazy_texts,
    messy_reviews,
    run_python,
    sample_reviews,
    topic_texts,
    warnings_and_facts,
)

import keysift
from keysift import KeysiftError

pyspark = pytest.importorskip("pyspark")

from pyspark.sql import SparkSession, functions  # noqa: E402

from keysift.apps.spark import frame_shards as batches  # noqa: E402
from keysift.apps.spark.rdd_shards import cluster_of  # noqa: E402
from keysift.methods.sift.fit import cocoa  # noqa: E402
from keysift.model.options import Options  # noqa: E402
from keysift.spark import predict, train  # noqa: E402

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]
QUICK = {"recipe": "tone", "cost": 1.0, "rounds": 1}
EXAMPLES = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/spark.md").read_text("utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def spark():
    if not shutil.which("java"):
        pytest.skip("Spark needs Java, which is not installed")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.log.level": "OFF",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.execution.arrow.maxRecordsPerBatch": 150,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")  # Java starts sooner
        with SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate() as session:
            yield session  # two cores, and two tries for a task


def frame_of(spark, partitions=2, **columns):
    return spark.createDataFrame(pl.DataFrame(columns).to_arrow()).coalesce(partitions)


def rows_of(frame):
    return frame.toArrow().to_pylist()


def local_rows(model, texts, **counts):
    return model.explain(texts, **counts).to_polars(text=False).to_dicts()


def failing_once(folder):
    """Gives a function that fails the first task to call it."""

    def fail():
        try:
            (folder / "failed").mkdir()
        except FileExistsError:
            return
        raise OSError("a passing fault")

    return fail


@pytest.mark.parametrize("kind", ["reviews", "tags", "truths", "mixed", "deep", "embed"])
def test_the_columns_equal_the_local_ones(spark, review_model, tagging_model, kind):
    model = {
        "reviews": lambda: review_model,
        "tags": lambda: tagging_model,
        "truths": lambda: keysift.train(BASE_TEXTS, [label == "billing" for label in BASE_LABELS]),
        "mixed": lambda: keysift.train(BASE_TEXTS, [{"billing": 7}.get(own, own) for own in BASE_LABELS]),
        "deep": lambda: deep_model(0.5),
        "embed": lambda: keysift.train(*sample_reviews(), method="embed", settings={"effort": 0.5}),
    }[kind]()
    texts = [None, "", "好 é 👍🏽. Awful!", *BASE_TEXTS, *sample_reviews()[0][:130]]
    texts += topic_texts(4, 5, multilabel=True)[0]
    frame, expected = frame_of(spark, text=texts), local_rows(model, texts, top=2)
    assert rows_of(predict(frame, model, top=2).drop("text")) == expected
    labels = rows_of(predict(frame, model, columns="predicted").drop("text"))
    assert labels == [{"predicted": row["predicted"]} for row in expected]


def test_input_columns_stay_and_several_hold_the_text(spark, base_model, tmp_path):
    base_model.save(tmp_path / "model.keysift")
    extras = (Decimal("1.50"), datetime(2024, 1, 31, 12), {"a": 1})
    rows = [("Refund", "the invoice", "x", *extras), (" ", "Late parcel", None, *extras), (None,) * 6]
    schema = "`a.b` string, body string, Predicted string, d decimal(5,2), t timestamp, m map<string,int>"
    frame = spark.createDataFrame(rows, schema)
    labelled = predict(frame, tmp_path / "model.keysift", ["a.b", "BODY"], keywords=1)
    assert labelled.schema[:6] == frame.schema
    assert labelled.columns[6:8] == ["keysift_predicted", "confidence"]
    found = labelled.collect()
    assert [row[:6] for row in found] == rows
    assert [list(row.asDict(True).values())[6:] for row in found] == [
        list(row.values())
        for row in local_rows(base_model, ["Refund\n\nthe invoice", "Late parcel", ""], keywords=1)
    ]


def test_a_remembered_path_is_followed_through_structs(spark):
    texts = ["refund my fee", "the parcel is late"] * 4
    model = keysift.train(texts, ["billing", "shipping"] * 4, source={"text": ["data.text"]})
    frame = spark.createDataFrame([((texts[1],), texts[0])], "data struct<text: string>, text string")
    assert predict(frame, model).first().predicted == "shipping"
    with pytest.raises(KeysiftError, match="structs only"):
        predict(frame.select(functions.array("data").alias("data")), model)


def test_no_rows_and_bytes_that_are_not_text(spark, base_model):
    frame = spark.sql("select cast(unhex('FFE220726566756E64F0') as string) text")
    assert rows_of(predict(frame, base_model).drop("text")) == local_rows(base_model, ["�� refund�"])
    assert predict(frame.limit(0), base_model).collect() == []


def test_a_worker_loads_the_model_once_and_a_task_is_retried(spark, base_model, tmp_path):
    class Noted:
        def __reduce__(self):
            return eval, (
                f"open({str(tmp_path / 'loads')!r}, 'a', 1).write(f'{{__import__(\"os\").getpid()}}\\n')",
            )

    class NotedModel(keysift.Model):
        def __reduce__(self):
            return operator.itemgetter(0), ((base_model, Noted()),)

    model, fail = object.__new__(NotedModel), failing_once(tmp_path)
    vars(model).update(vars(base_model))
    frame = spark.createDataFrame(spark.sparkContext.parallelize(BASE_TEXTS * 40, 8), "string")
    frame = frame.localCheckpoint()
    expected = base_model.predict(BASE_TEXTS * 40)
    assert [row.predicted for row in predict(frame, model, "value").collect()] == expected
    loads = (tmp_path / "loads").read_text().split()
    assert 2 <= len(loads) == len(set(loads)) < 8
    assert str(os.getpid()) not in loads

    flaky = frame.select(functions.udf(lambda text: fail() or text, useArrow=False)("value").alias("text"))
    assert [row.predicted for row in predict(flaky, base_model).collect()] == expected
    assert (tmp_path / "failed").exists()


def test_sorted_rows_train_with_only_a_sample_on_the_driver(spark, monkeypatch, tmp_path):
    """Each cue is in three rows, so the sample alone would miss nearly half of them."""
    chance, cues = random.Random(0), [(f"cue{number}z", number // 500) for number in range(1000)]
    rows = [
        (f"w{chance.randrange(50)} {cue} row{row}end", label) for row, (cue, label) in enumerate(cues * 3)
    ]
    texts, labels = zip(*sorted(rows, key=lambda row: row[1]), (None, 1), ("w1", None), strict=True)
    frame = frame_of(spark, text=texts, label=labels)
    monkeypatch.setattr("keysift.training.out_of_core.SAMPLE_BYTES", 39_000)  # a quarter
    received, collect = [], pyspark.RDD.collect
    monkeypatch.setattr(pyspark.RDD, "collect", lambda rdd: received.append(collect(rdd)) or received[-1])
    stored = spark.sparkContext._jsc.getPersistentRDDs().size()

    model = train(frame, partitions=3, settings=QUICK)
    assert model.evaluate(*zip(*cues, strict=True)).accuracy > 0.98
    info = model.info()
    assert [info[name] for name in ("rows", "rows_without_text", "rows_without_label")] == [3000, 1, 1]
    assert info["label_counts"] == [1500, 1500]
    seen = set(re.findall(rb"row\d+end", pickle.dumps(received)))
    assert 600 < len(seen) == info["rows_sampled"] < 900
    assert max(map(len, received)) <= 2
    assert spark.sparkContext._jsc.getPersistentRDDs().size() == stored

    fail, plain_round = failing_once(tmp_path), cocoa._round

    def flaky_round(*arguments):
        changes = yield from plain_round(*arguments)
        if arguments[-2] == 3:  # in the middle of a solve, with the new duals handed over
            fail()
        return changes

    monkeypatch.setattr(cocoa, "_round", flaky_round)
    again = train(frame, partitions=3, settings=QUICK)
    assert (tmp_path / "failed").exists()
    assert file_bytes(again, tmp_path) == file_bytes(model, tmp_path)


def test_many_labels_are_solved_on_shortlists(spark):
    (texts, numbers), (test_texts, truth) = (topic_texts(64, 20, seed) for seed in (0, 1))
    names = [f"group{number % 4} / label{number}" for number in range(64)]
    frame = frame_of(spark, text=texts, label=[names[number] for number in numbers])
    model = train(frame, partitions=2, settings=QUICK)
    assert model.evaluate(test_texts, [names[number] for number in truth]).accuracy > 0.95


def test_it_gives_the_warnings_and_facts_of_training_in_memory(spark):
    texts, labels, weights = messy_reviews()
    frame = frame_of(spark, text=texts, label=labels, weight=weights)
    on_spark = warnings_and_facts(train, frame, weight="weight", partitions=2, settings=QUICK)
    in_memory = warnings_and_facts(keysift.train, texts, labels, sample_weight=weights, settings=QUICK)
    assert on_spark == in_memory


def test_rare_words_addresses_and_long_numbers_stay_out_of_the_model(spark, tmp_path):
    texts, labels = topic_texts(2, 40)
    texts = [
        f"{text} 4111 1111" if label else f"{text} qxz@jkq.org"
        for text, label in zip(texts, labels, strict=True)
    ]
    texts[0] += " hunterzq"
    model = train(frame_of(spark, text=texts, label=labels), partitions=2, settings=QUICK)
    assert b"hunterzq" not in file_bytes(model, tmp_path)
    assert (model.predict_proba(["4111 1111", "qxz jkq org"]) == model.predict_proba("")).all()


def test_a_column_of_evidence_teaches_and_its_lost_quotes_are_named(spark):
    texts, labels = topic_texts(3, 20)
    quotes = [[word for word in text.split() if word[1:2].isdigit()] for text in texts[:30]]
    frame = frame_of(spark, text=texts, label=labels, why=[*quotes, ["absent"], *[None] * 29])
    with pytest.warns(keysift.KeysiftWarning, match="Left out 1 quote.*'absent'"):
        model = train(frame, evidence="why", settings=QUICK | {"marks": "use"})
    assert (model.facts.rows_marked, model.settings["marks"]) == (30, "use")


def test_tags_with_weights_groups_times_and_a_test_frame(spark):
    (texts, tags), test = (topic_texts(4, 40, seed, multilabel=True) for seed in (0, 1))
    rows, stages = range(len(texts)), []
    frame = frame_of(
        spark,
        body=texts,
        tags=tags,
        stars=[row % 10 for row in rows],
        thread=[row // 3 for row in rows],
        day=[date(2024, 1, 1) + timedelta(row) for row in rows],
    )
    test[1][:2] = None, [9]
    held_out = frame_of(spark, body=test[0], tags=test[1])
    options = {
        "weight": "stars",
        "group": "thread",
        "time": "day",
        "ignore_words": ["a1x"],
        "settings": QUICK,
    }
    model = train(frame, "body", "tags", test=held_out, progress=lambda *at: stages.append(at), **options)
    assert (model.labels, model.info()["rows"], model.info()["split"]) == ([0, 1, 2, 3], 144, "time")
    assert model.test.to_dict() == model.evaluate(*test).to_dict() | {"rankings": {}}
    assert model.test.micro_f1 > 0.8
    assert {word for word, _ in model.keywords(2)[1]} == {"b1x", "c1x"}
    assert stages[-1] == ("Done", 1, 1)
    assert "predicted" in predict(held_out, model).columns  # it remembers the column of text


def test_each_batch_is_a_random_draw_even_of_sorted_copies(spark):
    rows = spark.range(0, 6000, 1, 2).selectExpr("repeat('word ', 600) text", "id >= 3000 label")
    found = (
        batches.row_shards(rows, 2, Options()).map(lambda own: [row[0] for row in own.rows.labels]).collect()
    )
    assert sorted(map(len, found))[2:] == pytest.approx([1384] * 4, abs=2)  # SHARD_BYTES each
    assert sum(map(len, found)) == 6000
    assert all(0.35 < sum(labels) / len(labels) < 0.65 for labels in found)


def test_shards_outlast_empty_partitions_and_the_loss_of_what_was_stored(spark):
    def doubled(pairs):
        seen = []
        for shard, state in pairs:
            seen.append(2 * (state or shard))
            yield seen[-1]
        return seen

    context = spark.sparkContext
    stored = set(context._jsc.getPersistentRDDs())
    with cluster_of(context) as cluster:
        shards = cluster.shards(context.parallelize(range(5), 9)).map(lambda number: number + 1)
        states, _ = shards.sweep(doubled, operator.iadd, None)
        states, _ = shards.sweep(doubled, operator.iadd, states)
        cluster.free_unused()
        ours = [rdd for key, rdd in context._jsc.getPersistentRDDs().items() if key not in stored]
        assert len(ours) == 2  # the dropped ones are freed
        for rdd in ours:
            rdd.unpersist(True)
        assert shards.sweep(doubled, operator.iadd, states)[1] == [8, 16, 24, 32, 40]


def test_refusals(spark, base_model):
    frame = frame_of(spark, text=["a b", "c d"], label=["x", "y"], score=[0.5, -1.0], parts=[["a"], ["b"]])
    for call, message in [
        (lambda: predict(pl.DataFrame(), base_model), "polars.DataFrame. Give a Spark DataFrame"),
        (lambda: predict(frame, None), "Give a model"),
        (lambda: predict(frame, base_model, "body"), "none is named 'body'. Pick one with text="),
        (lambda: predict(frame, base_model, "parts"), "array<string>, which is no text"),
        (lambda: predict(frame, base_model, columns=["top"]), "Choose from 'predicted'"),
        (lambda: predict(frame, base_model, top=-1), "top is -1"),
        (lambda: train(frame, partitions=0), "partitions is 0"),
        (lambda: train(frame, settings={"size": 1}), "no setting 'size'"),
        (lambda: train(frame, like=deep_model(0.5)), "Spark trains plain sift"),
        (lambda: train(frame, test=frame.drop("label")), "none is named 'label'"),
        (lambda: train(frame.limit(0)), "no rows|None of the rows"),
        (lambda: train(frame, label="score"), r"^A label is (0\.5|-1)"),  # these two come from a worker
        (lambda: train(frame, weight="score"), "^A sample weight is missing, negative"),
    ]:
        with pytest.raises(KeysiftError, match=message):
            call()


def test_only_keysift_spark_needs_the_extra():
    code = """
import sys
sys.modules["pyspark"] = None
import keysift
keysift.train, keysift.load
try:
    import keysift.spark
except keysift.KeysiftError as error:
    print(error)
"""
    assert 'pip install "keysift[spark]"' in run_python(
        code, PYTHONPATH=str(Path(keysift.__file__).parents[1])
    )


@pytest.fixture
def reviews(review_model, tmp_path, monkeypatch):
    """The files that the manual reads."""
    monkeypatch.chdir(tmp_path)
    review_model.save("reviews.keysift")
    pl.DataFrame(dict(zip(("text", "label"), sample_reviews(), strict=True))).write_parquet("reviews.parquet")
    return sample_reviews()[0]


def test_the_manual_on_spark(spark, reviews, tmp_path, monkeypatch):
    frame = spark.read.parquet(str(tmp_path / "reviews.parquet"))
    monkeypatch.setattr(keysift.spark, "train", partial(train, settings=QUICK))
    exec("\n".join(own for own in EXAMPLES if "keysift.spark" in own), {"df": frame, "held_out": frame})
    assert keysift.load("from-spark.keysift").test.accuracy > 0.9


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_the_manual_on_other_frames(reviews, review_model, library):
    [example] = [own for own in EXAMPLES if f"import keysift, {library}" in own]
    exec(example, {})
    assert pl.read_parquet(f"{library}.parquet")["predicted"].to_list() == review_model.predict(reviews)


@pytest.mark.parametrize("call", [predict, train])
def test_the_example_in_the_docstring(spark, review_model, monkeypatch, call):
    monkeypatch.setattr(keysift.spark, "train", partial(train, settings=QUICK))
    texts, labels = sample_reviews()
    run_example(call.__doc__, {"df": frame_of(spark, text=texts, label=labels), "model": review_model})


def test_a_wanted_recall_is_learnt_and_obeyed(spark):
    texts, labels = hazy_texts({"exclude": 500, "include": 60})
    model = train(frame_of(spark, text=texts, label=labels), recall={"include": 0.9}, settings=QUICK)
    assert model.info()["recall"][0]["promised"] >= 0.9
    new = hazy_texts({"exclude": 50, "include": 50}, seed=1)[0]
    predicted = [row["predicted"] for row in rows_of(predict(frame_of(spark, text=new), model))]
    assert predicted == model.predict(new) != model.with_options(recall={}).predict(new)


@pytest.mark.parametrize(
    ("kind", "multilabel"),
    [("array<double>", True), ("map<string,int>", False), ("struct<a:int,b:int>", True)],
)
def test_labels_as_indicators(spark, kind, multilabel):
    texts, labels = topic_texts(2, 30, multilabel=multilabel)
    rows = [[int(one in (row if multilabel else [row])) for one in range(2)] for row in labels]
    is_list = kind.startswith("array")
    cells = [list(map(float, row)) if is_list else dict(zip("ab", row, strict=True)) for row in rows]
    frame = spark.createDataFrame(list(zip(texts, cells, strict=True)), f"text string, label {kind}")
    model = train(frame, test=frame, settings=QUICK)
    assert (model.labels, model.multilabel) == ([0, 1] if is_list else ["a", "b"], multilabel)
    assert model.test.accuracy > 0.9
