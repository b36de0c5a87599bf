from pathlib import Path

import openpyxl
import pytest
from support import BASE_TEXTS, HOSTILE, topic_texts

TEXTS, TRUTH = topic_texts(3, 40)
TEXTS[7] = f"=1+1 {HOSTILE}\n{TEXTS[7]}"
NAMES = ["red", "green", "blue"]
WRONG = {7: "blue", 30: "green"}
ROWS = [(row, text, WRONG.get(row, NAMES[TRUTH[row]])) for row, text in enumerate(TEXTS)]


@pytest.fixture(autouse=True)
def data(run):
    run.write_csv("data.csv", [("id", "Review", "label"), *ROWS])


def counts(run, *arguments):
    info = run.json("train", *arguments, "-o", "m.keysift")
    return dict(zip(info["labels"], info["label_counts"], strict=True))


def fill(run, name, corrections):
    header, *rows = run.read_csv(name)
    run.write_csv(name, [header, *([*row[:-1], corrections(row)] for row in rows)])


def test_the_sheet_keeps_every_column_and_its_corrections_are_learnt(run):
    assert "2 look as if" in run("audit", "data.csv", "-o", "audit.csv").stdout
    header, *rows = run.read_csv("audit.csv")
    added = ["row", "suggested", "doubt", "evidence", "keywords", "copy_of", "correction"]
    assert header == ["id", "Review", "label", *added]
    assert {row[0]: row[2:5] for row in rows} == {"7": ["blue", "8", "green"], "30": ["green", "31", "red"]}
    fill(run, "audit.csv", lambda row: f" {row[4].upper()}")
    run.write_csv("data.csv", [("id", "Review", "label"), *reversed(ROWS)])
    assert counts(run, "data.csv", "--corrections", "audit.csv") == dict.fromkeys(NAMES, 40)


def test_a_workbook_and_a_dropped_row(run):
    run("audit", "data.csv", "-o", "audit.xlsx")
    book = openpyxl.load_workbook("audit.xlsx")
    for row in book.active.iter_rows(min_row=2):
        assert row[1].data_type == "s"
        row[-1].value = "(drop)" if row[0].value == "7" else None
    book.save("audit.xlsx")
    assert counts(run, "data.csv", "--corrections", "audit.xlsx") == {"blue": 40, "green": 40, "red": 39}


def test_a_file_with_no_header_and_a_label_map(run):
    run.write_csv("bare.csv", [("x", "Nothing.", "junk"), *ROWS])
    run.write_csv("map.csv", [("from", "to"), ("junk", "")])
    reading = ("bare.csv", "--no-header", "--text", "2", "--label", "3", "--label-map", "map.csv")
    assert {one["row"] for one in run.json("audit", *reading, "-o", "audit.csv")["suspects"]} == {8, 31}
    fill(run, "audit.csv", lambda row: row[4])
    assert counts(run, *reading, "--corrections", "audit.csv") == dict.fromkeys(NAMES, 40)


def test_an_input_column_named_correction_is_not_ours(run):
    run.write_csv("own.csv", [("correction", "Review", "label"), *ROWS])
    run("audit", "own.csv", "-o", "audit.csv")
    fill(run, "audit.csv", lambda row: row[4])
    assert counts(run, "own.csv", "--corrections", "audit.csv") == dict.fromkeys(NAMES, 40)


def test_several_labels_a_row(run):
    texts, truth = topic_texts(3, 60, multilabel=True)
    row = next(row for row, own in enumerate(truth) if len(own) == 2)
    rows = [{"text": text, "labels": own} for text, own in zip(texts, truth, strict=True)]
    run.write_jsonl("right.jsonl", rows)
    rows[row]["labels"] = truth[row][:1]
    run.write_jsonl("tags.jsonl", rows)
    run("audit", "tags.jsonl", "-o", "audit.csv")
    fill(run, "audit.csv", lambda cells: cells[3] * (cells[2] == str(row + 1)))
    assert counts(run, "tags.jsonl", "--corrections", "audit.csv") == counts(run, "right.jsonl")


def test_corrections_go_through_the_label_map(run):
    run("audit", "data.csv", "-o", "audit.csv")
    fill(run, "audit.csv", lambda row: row[4])
    run.write_csv("map.csv", [("from", "to"), ("red", "blue")])
    assert counts(run, "data.csv", "--label-map", "map.csv", "--corrections", "audit.csv") == {
        "blue": 80,
        "green": 40,
    }


def test_files_with_other_text_columns_and_guarded_cells(run):
    run.write_csv("one.csv", [("id", "Review", "label"), *ROWS[:20]])
    run.write_csv("two.csv", [("id", "comment", "label"), *ROWS[20:]])
    run.write_csv(
        "parts.csv", [("title", "body", "label"), *(("=Hi", f"- {t}", label) for _, t, label in ROWS)]
    )
    for data in (["one.csv", "two.csv"], ["parts.csv", "--text", "title", "--text", "body"]):
        run("audit", *data, "-o", "audit.csv")
        header = run.read_csv("audit.csv")[0]
        fill(run, "audit.csv", lambda row, at=header.index("suggested"): row[at])  # noqa: B008
        assert counts(run, *data, "--corrections", "audit.csv") == dict.fromkeys(NAMES, 40)
        Path("audit.csv").unlink()


def test_clean_data_gives_an_empty_sheet(run):
    run.write_csv("clean.csv", [("text", "label"), *zip(TEXTS, TRUTH, strict=True)])
    run("audit", "clean.csv", "-o", "audit.xlsx")
    assert counts(run, "clean.csv", "--corrections", "audit.xlsx") == {"0": 40, "1": 40, "2": 40}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("Review", "label"), (TEXTS[0], "red")], "no column 'correction'"),
        ([("Review", "correction"), ("Another text.", "red")], "None of the corrected"),
        ([("Review", "correction"), (TEXTS[0], "red"), (TEXTS[0], "blue")], "corrected in two ways"),
    ],
)
def test_corrections_that_cannot_be_meant(run, rows, message):
    run.write_csv("audit.csv", rows)
    assert message in run.refusal("train", "data.csv", "--corrections", "audit.csv", "-o", "m.keysift")


def test_the_audit_never_writes_over_its_input(run):
    assert "data.csv" in run.refusal("audit", "data.csv", "-o", "data.csv")


def test_drift_has_an_exit_code_of_its_own(run):
    Path("same.txt").write_text("\n".join(BASE_TEXTS))
    assert "No drift" in run("drift", "base.keysift", "same.txt").stdout
    run.write_csv("new.csv", [("text", "label"), *[("A \x1b[31m[voucher] for zebras", "")] * 200])
    shown = run("drift", "base.keysift", "new.csv", code=3).stdout
    assert ("voucher (200)" in shown, "\x1b" in shown) == (True, False)
    assert run.json("drift", "base.keysift", "new.csv", code=3)["unknown_words"]["drifted"]
    run(
        "drift",
        "base.keysift",
        "new.csv",
        *(f"--limit={name}=1" for name in ("label_mix", "unknown-words", "unsure")),
    )
    run("drift", "base.keysift", "new.csv", "--limit", "words=0.1", code=2)
    run("drift", "base.keysift", "absent.csv", code=1)
