from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest
from support import BASE_LABELS, BASE_TEXTS, WORDS

import keysift

OURS = ["guess", "confidence", "evidence"]
READERS = {
    "csv": pl.read_csv,
    "tsv": lambda path: pl.read_csv(path, separator="\t"),
    "jsonl": pl.read_ndjson,
    "parquet": pl.read_parquet,
    "xlsx": lambda path: pl.read_excel(path, drop_empty_cols=False, schema_overrides={"label": pl.String}),
}


@pytest.fixture
def tickets(run):
    run.write_csv("tickets.csv", [("id", "Ticket text"), *enumerate(BASE_TEXTS)])


@pytest.mark.usefixtures("tickets")
@pytest.mark.parametrize("kind", READERS)
def test_every_format_holds_the_rows_that_python_picks(run, base_model, kind):
    run("suggest", "base.keysift", "tickets.csv", "-n", 5, "-o", f"out.{kind}")
    sheet, picked = READERS[kind](f"out.{kind}"), keysift.suggest(base_model, BASE_TEXTS, 5)
    assert sheet.columns == ["id", "Ticket text", *OURS, "label"]
    assert [(int(row[0]), *row[1:]) for row in sheet.rows()] == [
        (one.row, one.text, one.guess, pytest.approx(one.confidence), one.evidence, None) for one in picked
    ]


@pytest.mark.usefixtures("tickets")
def test_a_workbook_offers_the_labels(run):
    run("suggest", "base.keysift", "tickets.csv", "-n", 5, "-o", "out.xlsx")
    with ZipFile("out.xlsx") as book:
        assert b'sqref="F2:F6"><formula1>"account,billing,shipping"' in book.read("xl/worksheets/sheet1.xml")


@pytest.mark.usefixtures("tickets")
def test_the_filled_sheet_trains_and_its_rows_are_not_picked_again(run):
    Path("topics.txt").write_text("".join(f"{label}: {words[0]}\n" for label, words in WORDS.items()))
    training = ("--keywords", "topics.txt", "--vectors", "none", "-o", "m.keysift")
    run("train", "tickets.csv", *training)
    run("suggest", "m.keysift", "tickets.csv", "-n", 9, "-o", "first.xlsx")
    sheet = READERS["xlsx"]("first.xlsx")
    sheet.with_columns(label=pl.Series([BASE_LABELS[int(row)] for row in sheet["id"]])).write_excel(
        "first.xlsx"
    )
    for files in (("tickets.csv", "first.xlsx"), ("first.xlsx", "tickets.csv")):
        facts = run.json("train", *files, *training)
        assert (facts["rows"], facts["rows_guessed"]) == (9, len(BASE_TEXTS) - 9)
        assert (facts["source"]["text"], facts["source"]["label"]) == (["Ticket text"], "label")
        second = run.rows("suggest", "m.keysift", *files, "-n", 9)
        assert len({row["id"] for row in second} - set(sheet["id"])) == 9
        assert list(second[0]) == ["id", "Ticket text", *OURS, "label"]


def test_the_inputs_own_label_column_is_kept_and_its_labelled_rows_are_skipped(run):
    rows = [("Category", "text", "guess"), ("billing", "my refund", "a"), ("", "=late parcel", "b")]
    run.write_csv("some.csv", rows)
    result = run("suggest", "base.keysift", "some.csv", "-o", "out.csv")
    header, row = run.read_csv("out.csv")
    assert header == ["Category", "text", "guess", "keysift_guess", "confidence", "evidence"]
    assert row[:4] == ["", "'=late parcel", "b", "shipping"]
    assert "only 1 row" in result.stderr


def test_the_label_column_that_the_model_remembers(run):
    run.write_csv("queues.csv", [("text", "queue"), *zip(BASE_TEXTS, BASE_LABELS, strict=True)])
    run("train", "queues.csv", "--label", "queue", "-o", "m.keysift")
    (row,) = run.rows("suggest", "m.keysift", "-", stdin="late parcel\n\n")
    assert (list(row), row["guess"], row["queue"]) == (["text", *OURS, "queue"], "shipping", None)


def test_json_rows_keep_their_values_and_late_columns(run):
    run.write_jsonl("in.jsonl", [{"text": "refund", "n": 1}, {"text": "late parcel", "n": 2.5, "tags": None}])
    run("suggest", "base.keysift", "in.jsonl", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet").sort("n").select("n", "guess", "tags").rows() == [
        (1, "billing", None),
        (2.5, "shipping", None),
    ]


def test_refusals(run):
    assert "nothing to label" in run.refusal("suggest", "base.keysift", "base.csv", "-o", "out.xlsx")
    assert "holds the text" in run.refusal("suggest", "base.keysift", "base.csv", "--label", "text")
    assert "base.csv" in run.refusal("suggest", "base.keysift", "base.csv", "-o", "base.csv")
    run("suggest", "base.keysift", "base.csv", "-n", 0, code=2)
    assert len(run.rows("suggest", "base.keysift", "base.csv", "--label", "second opinion", "-n", 3)) == 3
