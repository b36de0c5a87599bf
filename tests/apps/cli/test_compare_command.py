"""keysift compare."""

from pathlib import Path

import pytest
from support import topic_texts

from keysift import KeysiftError
from keysift.methods.sift.sift import Sift

ON_ITSELF = ("compare", "base.csv", "--test", "base.csv")


def test_a_table_and_a_plot(run):
    result = run(*ON_ITSELF, "-o", "plot.svg")
    lines = [line.split() for line in result.stdout.splitlines()]
    assert " ".join(lines[2]) == "method accuracy 95% interval macro-F1 training texts/s file"
    assert [line[:2] for line in lines[3:5]] == [["tfidf", "100.0%"], ["sift", "100.0%"]]
    assert "sift: 100.0% right" in result.stderr
    assert "<svg" in Path("plot.svg").read_text("utf-8")


def test_json_and_the_options_for_reading(run):
    texts, labels = topic_texts(3, 50, multilabel=True)
    cells = ["+".join(map(str, own)) for own in labels]
    run.write_csv("a.csv", zip(cells, texts, range(len(texts)), strict=True))
    reading = ["a.csv", "--no-header", "--label", 1, "--text", 2, "--label-separator", "+"]
    found = run.json("compare", *reading, "--time", 3, "--method", "tfidf,sift", "--set", "sift.cost=2")
    assert (found["split"], found["multilabel"]) == ("time", True)
    assert found["rows"][1]["settings"]["cost"] == 2
    out = run("compare", *reading, "--group", 3, "--method", "tfidf").stdout
    assert all(part in out for part in ("each group whole", "exact match", "micro-F1"))


def test_a_method_that_fails_leaves_the_rest(run, monkeypatch):
    def fail(data, settings):
        raise KeysiftError("No [/b]\x1b[2J luck.")

    monkeypatch.setattr(Sift, "train", fail)
    out = run(*ON_ITSELF, "-o", "plot.png", code=1).stdout
    assert all(part in out for part in ("100.0%", "sift failed: No [/b] luck."))
    assert Path("plot.png").exists()
    assert run.json(*ON_ITSELF, code=1)["rows"][1]["accuracy"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "plot.pdf"], ".svg or .png"),
        (["-o", "nowhere/plot.svg"], "no folder"),
        (["-o", "words.svg", "--keywords", "words.svg"], "would replace the input"),
        (["--method", "sift,stiff"], "no method 'stiff'"),
        (["--set", "depth=3"], "no setting 'depth'"),
        (["--keywords", "words.svg"], "'legal', which is not a label"),
    ],
)
def test_refusals(run, arguments, message):
    Path("words.svg").write_text("legal: sue")
    assert message in run.refusal(*ON_ITSELF, *arguments)
