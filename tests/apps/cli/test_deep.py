import json
import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from support import BASE_TEXTS, FROZEN_DEEP, HOSTILE, PROBES, deep_model

import keysift
from keysift.apps.cli.terminal.predictions import print_rows

SENTENCES = ["Très 👍🏽 bon.", "Refund the invoice."]
TEXT = " ".join(SENTENCES)


@pytest.fixture
def run(run):
    deep_model(0).save("none.keysift")
    deep_model(1).save("all.keysift")
    run.write_csv("new.csv", [("id", "text"), (1, TEXT), (2, "")])
    return run


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*BASE_TEXTS[::5], *PROBES, TEXT, "", "Hello.", HOSTILE]), max_size=6))
def test_the_frame_the_rows_and_the_objects_agree(texts):
    found = deep_model(0.5).explain(texts, top=2)
    rows = found.to_rows()
    assert rows == found.to_polars(text=False).to_dicts()
    assert found[1:].to_rows() == rows[1:]
    for row, one in zip(rows, found, strict=True):
        assert list(row)[-4:] == ["tier", "read_sentences", "top", "unsure_reason"]
        assert (row["tier"], row["read_sentences"]) == (one.tier, one.to_dict()["read_sentences"])


def test_other_models_have_no_tier(run):
    assert not {"tier", "read_sentences"} & set(run.rows("predict", "base.keysift", "new.csv")[0])
    assert "Decided by" not in run("explain", "base.keysift", TEXT).stdout
    assert "effort" not in run("info", "base.keysift").stdout


def test_jsonl_and_parquet_hold_spans(run):
    read, empty = run.rows("predict", "all.keysift", "new.csv")
    assert [TEXT[span["start"] : span["end"]] for span in read["read_sentences"]] == SENTENCES
    assert (read["tier"], empty["tier"], empty["read_sentences"]) == ("encoder", None, [])
    run("predict", "all.keysift", "new.csv", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["read_sentences"].to_list() == [read["read_sentences"], []]
    run("predict", "none.keysift", "new.csv", "-o", "none.parquet")
    assert pl.read_parquet_schema("none.parquet") == pl.read_parquet_schema("out.parquet")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_sheets_hold_sentences_and_give_way_to_the_input(run, name):
    run.write_csv("new.csv", [("tier", "text"), ("gold", TEXT)])
    run("predict", "all.keysift", "new.csv", "-o", name)
    if name == "out.xlsx":
        rows = load_workbook(name).active.values
    else:
        rows = run.read_csv(name, "," if name == "out.csv" else "\t")
    row = dict(zip(*rows, strict=True))
    assert (row["tier"], row["keysift_tier"]) == ("gold", "encoder")
    assert row["read_sentences"] == " | ".join(SENTENCES)


@pytest.mark.parametrize("count", [0, 1001])
def test_every_row_comes_back_in_order(run, count):
    texts = [PROBES[row % 3] for row in range(count)]
    run.write_csv("many.csv", [["text"], *zip(texts)])
    run("predict", "none.keysift", "many.csv", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet").drop("text").to_dicts() == deep_model(0).explain(texts).to_rows()


def test_the_terminal_table_names_the_tier(capsys):
    print_rows([pl.Series([TEXT, ""])], lambda texts: deep_model(1).explain(texts).to_polars(), False)
    ends = [line.split()[-1] for line in capsys.readouterr().out.splitlines()]
    assert ends == ["tier", "encoder", "unfamiliar", "text)"]  # a reason takes a second line


def test_explain_says_who_decided_each_text(run):
    said = run("explain", "all.keysift", "", TEXT).stdout
    assert said.index("Decided by sift alone.") < said.index("and the encoder, which read:")
    assert "which read:\n" + "".join(f"    {sentence}\n" for sentence in SENTENCES) in said
    assert said.count("do not add up") == 1
    assert "do not add up" not in run("explain", "none.keysift", TEXT).stdout


def test_the_report_marks_what_was_read(run, visit):
    run.write_csv("new.csv", [("id", "text"), (1, TEXT), (2, HOSTILE), (3, "")])
    run("predict", "all.keysift", "new.csv", "-o", "report.html")
    page = visit(Path("report.html"))
    assert page.locator(".text").all_text_contents() == [TEXT, HOSTILE]
    assert page.locator("article").first.locator(".read").all_text_contents() == SENTENCES
    assert page.locator(".tier").all_inner_texts() == ["by sift and the encoder"] * 2
    assert page.locator(".legend .read").is_visible()
    run("predict", "none.keysift", "new.csv", "-o", "alone.html")
    assert visit(Path("alone.html")).locator(".tier").all_inner_texts() == ["by sift alone"] * 2


def test_a_notebook_has_the_legend_only_if_something_was_read():
    assert "Read by the encoder" in deep_model(1).explain(["", TEXT])._repr_html_()
    alone = deep_model(0).explain(TEXT)._repr_html_()
    assert "by sift alone" in alone
    assert "Read by the encoder" not in alone


def curve_of(printed):
    return [line.split() for line in printed.splitlines() if re.match(r" +[\d.]+ +\d", line)]


@pytest.mark.parametrize("command", ["info", "effort"])
def test_the_curve_is_shown(run, command):
    info, printed = keysift.load(FROZEN_DEEP).info(), run(command, FROZEN_DEEP).stdout
    for cells, point in zip(curve_of(printed), info["efforts"], strict=True):
        assert (cells[-1] == "chosen") == (point["effort"] == info["settings"]["effort"])
        effort, *scores, speed = [cell for cell in cells if cell[0].isdigit()]
        assert float(effort) == point["effort"]
        assert scores == [f"{point[key]:.1%}" for key in ("accuracy", "macro_f1") if point[key] is not None]
        assert float(speed.replace(",", "")) == pytest.approx(point["texts_per_second"], rel=0.05)
    helps = info["settings"]["encoder_helps"]
    assert ("did not help" in printed) == (helps is False)
    assert ("whether the encoder helps" in printed) == (helps is None)
    assert "Cross-validated" not in printed


def test_effort_writes_a_model_at_another_row(run):
    printed = run("effort", "none.keysift", 1, "-o", "new.keysift").stdout
    assert [cells[0] for cells in curve_of(printed) if cells[-1] == "chosen"] == ["1"]
    assert run.json("explain", "new.keysift", TEXT) == deep_model(1).explain(TEXT).to_dict()
    assert run.json("effort", "new.keysift") == {"effort": 1, "efforts": deep_model(1).info()["efforts"]}


def test_effort_refuses(run):
    assert "replace the input" in run.refusal("effort", "all.keysift", 0, "-o", "all.keysift")
    assert "Choose from: 0, " in run.refusal("effort", "all.keysift", 0.77, "-o", "new.keysift")
    assert "one tier" in run.refusal("effort", "base.keysift")
    for arguments in ([0], ["-o", "new.keysift"], [2, "-o", "new.keysift"], [0, "-o", "new.csv"]):
        run("effort", "all.keysift", *arguments, code=2)


@pytest.mark.slow
def test_the_analyses_take_a_deep_model(run):
    scores = json.loads(run("evaluate", "all.keysift", "base.csv", "-o", "scores.html", "--json").stdout)
    assert scores["rows"] == len(BASE_TEXTS)
    run.write_csv("new.csv", [["text"], *zip(BASE_TEXTS)])
    assert len(run.rows("suggest", "all.keysift", "new.csv", "-n", 3)) == 3
