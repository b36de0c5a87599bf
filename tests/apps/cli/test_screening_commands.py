from pathlib import Path

import openpyxl
import polars as pl
import pytest
from support import hazy_texts, topic_texts

import keysift

TEXTS, LABELS = hazy_texts({"exclude": 700, "include": 70})
ADDED = ["probability", "evidence_sentences", "evidence_keywords"]


@pytest.fixture
def trained(run):
    run.write_csv("pile.csv", [("text", "label"), *zip(TEXTS, LABELS, strict=True)])
    run.write_csv("new.csv", [("text",), *zip(hazy_texts({"exclude": 50, "include": 10}, seed=1)[0])])
    return run("train", "pile.csv", "-o", "m.keysift").stdout


def test_train_leads_with_the_rare_label(trained):
    assert trained.index("For 'include' the model finds") < trained.index("  accuracy")
    assert ["label", "rows", "recall", "precision", "top", "keywords"] in map(str.split, trained.splitlines())


def test_a_label_that_can_never_be_sure_is_named(run):
    texts, labels = topic_texts(2, 200)
    rows = sorted(zip(texts, labels, strict=True), key=lambda row: row[1])[155:]  # 45 cannot show 98%
    run.write_csv("data.csv", [("text", "label"), *rows])
    shown = run("train", "data.csv", "--precision", 0.98, "-o", "m.keysift").stdout
    assert "No prediction of '0' will be sure" in shown
    assert {one.label for one in keysift.load("m.keysift").explain(texts) if not one.unsure} == {"1"}
    assert "No prediction will be sure" in run("adjust", "m.keysift", "--precision", 0.999).stdout
    assert "will be sure" not in run("adjust", "m.keysift", "--precision", 0.9).stdout


def test_adjust_writes_what_train_would(run, trained):
    options = "--recall", "include=90%", "--precision", 0.95, "--balance", 0
    shown = run("adjust", "m.keysift", *options, "-o", "changed.keysift").stdout
    assert shown == run("train", "pile.csv", "-o", "again.keysift", *options).stdout
    assert "of all texts get this label, to be read" in shown
    assert Path("changed.keysift").read_bytes() == Path("again.keysift").read_bytes()
    assert run.json("adjust", "changed.keysift", "--recall", "none")["recall"] == []
    assert "too few" in run("adjust", "m.keysift", "--recall", "include=0.99").stdout
    assert "not a label" in run.refusal("adjust", "m.keysift", "--recall", "x=0.9", "-o", "x.keysift")
    assert "one tier" in run.refusal("adjust", "m.keysift", "--effort", 0.5)
    for bad in ([], ["--recall", "include=1"], ["--recall", "0.9"], ["--strip", "quotes"]):
        run("adjust", "m.keysift", *bad, code=2)


def test_evaluate_ranks_and_checks_a_recall(run, trained):
    evaluate = "evaluate", "m.keysift", "pile.csv"
    report = run.json(*evaluate, "-o", "page.html")
    assert f"{report['rankings']['include']['average_precision']:.3f}" in run(*evaluate).stdout
    assert "Reading to find <bdi>include</bdi>" in Path("page.html").read_text("utf-8")
    run(*evaluate, "--fail-under", f"recall:Include={report['per_label']['include']['recall']}")
    run.write_csv("wrong.csv", [("text", "label"), *((text, "include") for text in TEXTS[:50])])
    for label, message in (("include", "the recall of 'include' is"), ("exclude", "no row has the label")):
        failed = run("evaluate", "m.keysift", "wrong.csv", "--fail-under", f"recall:{label}=0.9", code=1)
        assert message in failed.stderr
    assert "not a label" in run.refusal(*evaluate, "--fail-under", "recall:x=0.9")


def test_predict_adds_one_label_in_every_format(run, trained):
    predict, model = ("predict", "m.keysift", "new.csv"), keysift.load("m.keysift")
    plain, rows = run.rows(*predict), run.rows(*predict, "--label", "include")
    assert [{name: row[name] for name in row if name not in ADDED} for row in rows] == plain
    about = model.explain([row["text"] for row in rows], label="include").to_rows()
    assert [row["evidence_keywords"] for row in rows] == [one["keywords"] for one in about]
    wanted = pytest.approx([one["confidence"] for one in about], abs=1e-3)
    for name in ("out.csv", "out.xlsx", "out.parquet", "out.html") * 2:  # its own output may be replaced
        run(*predict, "--label", "include", "-o", name)
    assert pl.read_csv("out.csv")["probability"].to_list() == wanted
    assert pl.read_parquet("out.parquet")["probability"].to_list() == wanted
    header, *cells = openpyxl.load_workbook("out.xlsx").active.values
    assert [row[header.index("probability")] for row in cells] == wanted
    assert f'data-confidence="{about[0]["confidence"]}"' in Path("out.html").read_text("utf-8")
    assert "not a label" in run.refusal(*predict, "--label", "x")


def test_suggest_finds_a_label(run, trained):
    rows = run.rows("suggest", "m.keysift", "new.csv", "--find", "include", "-n", 5)
    every = run.rows("predict", "m.keysift", "new.csv", "--label", "include")
    every.sort(key=lambda row: -row["probability"])
    assert [row["text"] for row in rows] == [row["text"] for row in every[:5]]


def test_the_sheet_of_a_search_that_stopped_early_promises_no_recall(run):
    truth = dict(zip(TEXTS, LABELS, strict=True))

    def ask(texts):
        return [truth[text] == "include" for text in texts]

    with pytest.warns(keysift.KeysiftWarning, match="before it was safe to stop"):
        project = keysift.label(TEXTS, ask, find="include", budget=150, vectors="none", threads=1)
    project.write_sheet("searched.csv")
    options = "--recall", "include=0.9", "--vectors", "none", "-o", "m.keysift"
    assert "No held-out row can set a recall" in run("train", "searched.csv", *options).stderr
    (promise,) = keysift.load("m.keysift").info()["recall"]
    assert promise["promised"] == 0
