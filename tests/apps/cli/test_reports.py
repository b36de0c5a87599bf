"""explain, evaluate, info and demo."""

import json
from pathlib import Path

import pytest
from support import BASE_LABELS, BASE_TEXTS, sample_reviews

import keysift

TEXT = "We met on Friday. Please refund the invoice."
HOSTILE = "[/b]\x1b]0;title\x07\x1b[2J\x9b\u202e:smile:[sic]"


def test_explain_shows_the_label_and_its_evidence(run):
    out = run("explain", "base.keysift", TEXT, "--top", 2).stdout
    assert out.startswith("billing")
    assert all(part in out for part in (TEXT, "Key sentences", "Keywords", "Likeliest labels: billing"))
    assert "unsure: unfamiliar" in run("explain", "base.keysift", "").stdout


def test_explain_as_json_is_the_python_result(run):
    expected = keysift.load("base.keysift").explain(TEXT, label="shipping", sentences="all", keywords=1)
    options = ["--label", "shipping", "--sentences", "all", "--keywords", 1]
    assert run.json("explain", "base.keysift", TEXT, *options) == json.loads(json.dumps(expected.to_dict()))
    assert run.json("explain", "base.keysift", "-", stdin=TEXT + "\n")["text"] == TEXT
    assert [one["label"] for one in run.json("explain", "base.keysift", "fee", "late")] == [
        "billing",
        "shipping",
    ]


def test_an_argument_that_the_locale_did_not_decode(run):
    assert run.json("explain", "base.keysift", "caf\udcc3\udca9")["text"] == "café"


def test_explain_mistakes(run):
    assert "legal" in run.refusal("explain", "base.keysift", TEXT, "--label", "legal")
    assert "keysift predict" in run("explain", "base.keysift", "base.csv").stderr
    run("explain", "base.keysift", TEXT, "--keywords", "many", code=2)


def test_evaluate_names_a_label_that_the_model_does_not_know(run):
    run.write_csv(
        "a.csv", [("text", "label"), ("refund", "billing"), ("fee", "Billing"), ("sue", "legal"), ("x", "")]
    )
    result = run("evaluate", "base.keysift", "a.csv")
    assert "does not know 'legal'" in result.stdout
    assert "1 row with no label" in result.stderr
    report = run.json("evaluate", "base.keysift", "a.csv")
    assert report["accuracy"] == pytest.approx(2 / 3)
    assert "NaN" not in json.dumps(report)


@pytest.mark.parametrize(
    ("floor", "code"), [("0.5", 0), ("0.51", 1), ("60%", 1), ("macro_f1=0.9", 1), ("90", 2), ("f=1", 2)]
)
def test_fail_under(run, floor, code):
    run.write_csv("a.csv", [("text", "label"), ("refund", "billing"), ("refund", "account")])
    run("evaluate", "base.keysift", "a.csv", "--fail-under", floor, code=code)


def test_info(run):
    assert run.json("info", "base.keysift") == json.loads(json.dumps(keysift.load("base.keysift").info()))
    assert all(
        part in run("info", "base.keysift").stdout for part in ("sift", "billing", "refund", "36 rows")
    )


@pytest.mark.parametrize(
    "command", [["info"], ["explain", "fee"], ["evaluate", "base.csv"], ["predict", "base.csv"]]
)
def test_a_damaged_or_missing_model_gets_one_sentence(run, command):
    Path("cut.keysift").write_bytes(Path("base.keysift").read_bytes()[:-20])
    for name in ("cut.keysift", "missing.keysift"):
        assert name in run.refusal(command[0], name, *command[1:])


def test_labels_names_and_texts_are_text_on_a_terminal(run):
    rows = [(text + HOSTILE, label + HOSTILE) for text, label in zip(BASE_TEXTS, BASE_LABELS, strict=True)]
    name = "\x1b[2J[red].csv"
    run.write_csv(name, [("text", HOSTILE), *rows])
    outputs = [
        run("train", name, "-o", "m.keysift", "--label", HOSTILE).output,
        run("info", "m.keysift").output,
        run("evaluate", "m.keysift", name).output,
        run("explain", "m.keysift", "refund" + HOSTILE, "--top", 2).output,
        run.refusal("train", name, "-o", "m.keysift"),
    ]
    for output in outputs:
        assert not set(output) & set("\x1b\x07\x9b\u202e")
        assert all(part in output for part in ("[/b]", ":smile:[sic]"))


def test_demo_replaces_its_own_page_and_no_other_file(run):
    Path("keysift-demo.html").write_text("mine")
    for _ in range(2):
        result = run("demo")
    assert "model-written" in result.stderr
    assert "Key sentences" in result.stdout
    assert sorted(path.name for path in Path().glob("*.html")) == ["keysift-demo-2.html", "keysift-demo.html"]
    assert Path("keysift-demo.html").read_text() == "mine"
    assert "<html" in Path("keysift-demo-2.html").read_text("utf-8")


def test_demo_where_it_cannot_write(run, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("gone").mkdir()
    monkeypatch.chdir("gone")
    (tmp_path / "gone").rmdir()  # unlike a read-only folder, this stops root too
    run("demo")
    assert len(list(tmp_path.glob("keysift-demo-*/keysift-demo.html"))) == 1


def test_demo_writes_sheets_that_share_no_text(run):
    for _ in range(2):
        assert "model-written" in run("demo", "--sheets").stderr
    labelled, new = run.read_csv("shop-reviews.csv"), run.read_csv("new-reviews.csv")
    assert (labelled[0], new[0]) == (["text", "label"], ["text"])
    assert sorted(row[0] for row in labelled[1:] + new[1:]) == sorted(sample_reviews()[0])
    assert "--sheets" in run("demo", "--sheets", "--label", code=2).stderr


@pytest.mark.parametrize("name", ["shop-reviews.csv", "new-reviews.csv"])
def test_demo_writes_no_sheet_if_a_name_is_taken(run, name):
    Path(name).write_text("text\nmine\n")
    assert name in run.refusal("demo", "--sheets")


def test_version(run):
    assert run("--version").stdout == f"keysift {keysift.__version__}\n"
