"""keysift train --evidence."""

import json

import polars as pl
import pytest
from support import topic_texts

import keysift

TEXTS, LABELS = topic_texts(3, 8)
TEXTS, LABELS = [f"Ça va 👍. {text}" for text in TEXTS], [f"topic {label}" for label in LABELS]
QUOTES = [next(word for word in text.split() if word[1:2].isdigit()) for text in TEXTS]
PAIRS = [[[text.index(quote), text.index(quote) + 3]] for text, quote in zip(TEXTS, QUOTES, strict=True)]
OBJECTS = [[{"start": start, "end": end}] for ((start, end),) in PAIRS]
TRAIN = ("--evidence", "why", "--set", "marks=use", "-o", "m.keysift")


def frame(evidence):
    return pl.DataFrame({"text": TEXTS, "label": LABELS, "why": evidence})


def assert_learnt_the_quotes():
    wanted = keysift.train(TEXTS, LABELS, evidence=QUOTES, settings={"marks": "use"})
    assert (keysift.load("m.keysift").predict_proba(TEXTS) == wanted.predict_proba(TEXTS)).all()


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("a.csv", [f"“{quote.upper()}…”" for quote in QUOTES]),
        ("a.csv", list(map(json.dumps, OBJECTS))),
        ("a.csv", [str([quote]) for quote in QUOTES]),
        ("a.jsonl", PAIRS),
        ("a.parquet", OBJECTS),
    ],
)
def test_the_column_is_read_in_any_form(run, name, evidence):
    writers = {"a.csv": "write_csv", "a.jsonl": "write_ndjson", "a.parquet": "write_parquet"}
    getattr(frame(evidence), writers[name])(name)
    assert "24 rows had marked evidence." in run("train", name, *TRAIN).stdout
    assert_learnt_the_quotes()


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet", "out.xlsx"])
def test_our_own_key_sentences_are_evidence(run, name):
    frame(QUOTES).write_csv("a.csv")
    run("train", "a.csv", *TRAIN)
    run("predict", "m.keysift", "a.csv", "-o", name)
    result = run("train", name, "--evidence", "key_sentences", "-o", "again.keysift")
    assert "24 rows had marked evidence." in result.stdout
    assert "Left out" not in result.stderr


def test_offsets_count_the_joined_text_and_outlast_dropped_rows(run):
    rows = [
        [*text.split(" ", 1), label, f"{a + 1}-{b + 1}"]
        for text, label, ((a, b),) in zip(TEXTS, LABELS, PAIRS, strict=True)
    ]
    run.write_csv("a.csv", [["title", "body", "label", "why"], ["Old", "Gone.", "old", "0-3"], *rows])
    run.write_csv(
        "b.csv",
        [
            ["title", "body", "label", "why"],
            *([*row[:3], quote] for row, quote in zip(rows, QUOTES, strict=True)),
        ],
    )
    run.write_csv("map.csv", [["from", "to"], ["old", ""]])
    columns = "--text", "title", "--text", "body"
    assert "joined text" in run("train", "a.csv", *columns, "--label-map", "map.csv", *TRAIN).stderr
    by_offsets = keysift.load("m.keysift").predict_proba(TEXTS)
    run("train", "b.csv", *columns, *TRAIN)
    assert (keysift.load("m.keysift").predict_proba(TEXTS) == by_offsets).all()


def test_faults_are_named_by_their_line(run):
    frame(["absent", *QUOTES[1:]]).write_csv("a.csv")
    assert "'absent' (a.csv, line 2)" in " ".join(run("train", "a.csv", *TRAIN).stderr.split())
    frame([*QUOTES[:-1], "[[0, 999]]"]).write_csv("a.csv")
    assert "a.csv, line 25: the evidence runs from 0 to 999" in run.refusal("train", "a.csv", *TRAIN)
    assert "no column 'why'" in run.refusal("train", "base.csv", *TRAIN)
    assert "is the text or the label" in run.refusal(
        "train", "a.csv", "--evidence", "text", "-o", "m.keysift"
    )


def test_only_some_files_need_the_column_and_like_remembers_it(run):
    frame(QUOTES).write_csv("a.csv")
    frame(QUOTES).drop("why").write_csv("plain.csv")
    assert run.json("train", "plain.csv", "a.csv", *TRAIN, "--test", "plain.csv")["rows_marked"] == 24
    like = "--like", "m.keysift", "-o", "n.keysift"
    assert run.json("train", "a.csv", *like)["rows_marked"] == 24
    assert "no evidence is marked" in run("train", "plain.csv", *like).stderr
    run("evaluate", "m.keysift", "plain.csv")
