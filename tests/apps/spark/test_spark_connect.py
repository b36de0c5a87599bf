"""A real Spark Connect server on loopback, in a process of its own. The client sends keysift as a zip."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from support import BASE_LABELS, BASE_TEXTS, deep_model, sample_reviews

import keysift

pytest.importorskip("pyspark")
pytest.importorskip("grpc")

from pyspark.sql import SparkSession, functions

from keysift.spark import predict, train

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]
SERVER = """
import sys
from pyspark.sql import SparkSession
settings = {
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": sys.argv[1],
    "spark.driver.host": "127.0.0.1",
    "spark.log.level": "OFF",
    "spark.ui.enabled": False,
    "spark.ui.showConsoleProgress": False,
}
with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
    print("ready", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    if not shutil.which("java"):
        pytest.skip("Spark needs Java, which is not installed")
    folder = tmp_path_factory.mktemp("connect")
    bare = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(keysift.__file__).parent, folder / "source/keysift", ignore=bare)
    archive = shutil.make_archive(folder / "keysift", "zip", folder / "source")
    environment = os.environ | {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1",  # Java starts sooner
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command, pipe = [sys.executable, "-c", SERVER, port], subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, cwd=folder) as server,
        patch.dict(os.environ),  # PySpark notes there that it is remote
    ):
        assert server.stdout.readline().strip() == b"ready"
        session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
        session.addArtifact(archive, pyfile=True)
        yield session
        session.stop()


def frame_of(spark, **columns):
    return spark.createDataFrame(pl.DataFrame(columns).to_arrow())


def test_the_workers_import_keysift_from_the_zip(spark):
    def origin():
        import keysift

        return keysift.__file__

    assert "keysift.zip" in spark.range(1).select(functions.udf(origin)()).first()[0]


@pytest.mark.parametrize("kind", ["reviews", "tags", "deep"])
def test_the_columns_equal_the_local_ones(spark, review_model, tagging_model, kind):
    model = deep_model(0.5) if kind == "deep" else {"reviews": review_model, "tags": tagging_model}[kind]
    texts = [None, "", "好 é 👍🏽. Awful!", *BASE_TEXTS, *sample_reviews()[0][:30]]
    frame = frame_of(spark, text=texts, keysift=range(len(texts)))
    expected = model.explain(texts, top=2).to_polars(text=False).to_dicts()
    labelled = predict(frame, model, top=2)
    assert labelled.columns[:2] == ["text", "keysift"]
    assert labelled.drop("text", "keysift").toArrow().to_pylist() == expected
    labels = predict(frame, model, ["text"], columns="predicted").toArrow()["predicted"]
    assert labels.to_pylist() == [row["predicted"] for row in expected]


def test_a_model_too_large_to_send_is_refused(spark, base_model, monkeypatch):
    monkeypatch.setattr("keysift.apps.spark.predict_frame.MOST_ENCLOSED_BYTES", 1000)
    with pytest.raises(keysift.KeysiftError, match="classic session"):
        predict(frame_of(spark, text=BASE_TEXTS), base_model)


def test_training_says_what_to_do_instead(spark):
    with pytest.raises(keysift.KeysiftError, match=r"Spark Connect.*classic session"):
        train(frame_of(spark, text=BASE_TEXTS, label=BASE_LABELS))
