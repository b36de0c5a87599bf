"""Files as pandas and other locales write them, where a misreading would be silent."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import BASE_LABELS, BASE_TEXTS, topic_texts

import keysift

TRAIN = ("train", "-o", "m.keysift")


@pytest.mark.parametrize(
    ("header", "odd_row"),
    [
        ("id,body,channel", "2,parcel,text"),
        ("id,body,channel", "b,parcel,text"),
        ("id,review,rating", "b,Text,good"),
        ("Customer Comment,Type,Channel", "parcel,question,message"),
        ("Kunde,body,", "b,parcel,text"),
    ],
)
@pytest.mark.parametrize("place", [1, 2])
def test_a_data_row_with_a_usual_name_in_it_is_not_the_header(run, header, odd_row, place):
    lines = [header, "a,refund,call", "c,fee,call", "d,login,mail"]
    lines.insert(place + header.endswith(","), odd_row)
    run(*TRAIN, "base.csv")
    Path("a.csv").write_text("\n".join(lines))
    rows = run.rows("predict", "m.keysift", "a.csv")
    assert (len(rows), next(iter(rows[0]))) == (4, header.split(",")[0])


def test_a_lone_column_keeps_its_empty_cells(run):
    pd.DataFrame({"text": ["refund", None, "parcel"]}).to_csv("a.csv", index=False)
    assert [row["text"] for row in run.rows("predict", "base.keysift", "a.csv")] == ["refund", "", "parcel"]


def test_whole_labels_that_pandas_wrote_as_fractions_still_match(run):
    frame = pd.DataFrame({"text": [*BASE_TEXTS, "none"], "label": [*map(len, BASE_LABELS), None]})
    frame.to_parquet("a.parquet"), frame.to_csv("a.csv", index=False)
    assert run.json(*TRAIN, "a.parquet")["labels"] == [7, 8]
    assert run.json("evaluate", "m.keysift", "a.csv")["accuracy"] == 1
    Path("map.csv").write_text("7,seven\n8,eight\n")
    assert run.json(*TRAIN, "a.csv", "--label-map", "map.csv")["labels"] == ["eight", "seven"]


@pytest.mark.parametrize("container", [list, np.array])
def test_lists_of_labels_as_pandas_writes_them(run, container):
    lists = [container([label, "a, b", "it's"]) for label in BASE_LABELS]
    pd.DataFrame({"text": BASE_TEXTS, "label": lists}).to_csv("a.csv", index=False)
    assert "single quotes" not in run(*TRAIN, "a.csv").stderr
    labels = run.json(*TRAIN, "a.csv", "--label-separator", ",")["labels"]
    assert labels == run.json(*TRAIN, "a.csv")["labels"] == ["a, b", "account", "billing", "it's", "shipping"]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "xlsx"])
def test_a_period_is_copied_to_parquet_and_never_written_as_its_number(run, kind):
    pd.DataFrame({"text": ["fee"], "month": pd.period_range("2024-01", periods=1, freq="M")}).to_parquet(
        "a.parquet"
    )
    assert "'month' has the type" in run.refusal("predict", "base.keysift", "a.parquet", "-o", f"b.{kind}")
    run("predict", "base.keysift", "a.parquet", "-o", "b.parquet")
    assert pl.read_parquet("b.parquet")["month"].dtype == pl.read_parquet("a.parquet")["month"].dtype


@pytest.mark.parametrize("month", ["01.2024", "2024.10"])
def test_a_month_that_reads_as_a_number_is_refused(run, month):
    run.write_csv("a.csv", [("text", "label", "month"), ("fee", "billing", month)])
    assert "line 2" in run.refusal(*TRAIN, "a.csv", "--time", "month")


def test_times_given_as_text_in_python_are_parsed_or_refused():
    data, days = topic_texts(2, 60), [date(2023, 1, 1) + timedelta(3 * row) for row in range(120)]
    wanted = keysift.train(*data, times=days).validation
    assert (
        keysift.train(*data, times=[f"{day.year}/{day.month}/{day.day}" for day in days]).validation == wanted
    )
    assert keysift.train(*data, times=map(str, range(120))).validation == wanted
    with pytest.raises(keysift.KeysiftError, match="not clear"):
        keysift.train(*data, times=[f"{day:%m/%d/%Y}" for day in days])
