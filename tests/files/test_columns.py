"""Columns are found by name, number or dotted path, and a list of chat turns is one text."""

import csv
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import keysift
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.files.input_files import InputFiles
from keysift.files.labelled_rows import read_labelled_rows
from keysift.files.table import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")


@pytest.fixture
def save(tmp_path):
    def save(rows, name="a.jsonl"):
        path = tmp_path / name
        if isinstance(rows, str):
            path.write_text(rows)
        elif path.suffix == ".parquet":
            pl.DataFrame(rows).write_parquet(path)
        elif path.suffix == ".csv":
            with path.open("w", newline="") as file:
                cells = [[v if isinstance(v, str) else json.dumps(v) for v in row.values()] for row in rows]
                csv.writer(file).writerows([rows[0], *cells])
        else:
            path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
        return path

    return save


def opened(path, source=None, **given):
    return InputFiles([path], ReadOptions(), ColumnRoles.stored(given), ColumnRoles.stored(source), True)


def texts(path, source=None, **given):
    return [text for _, part in opened(path, source, **given).texts() for text in part]


def read(path, source=None, **given):
    return read_labelled_rows(opened(path, source, **given), lambda *_: None)


def test_a_column_named_text_wins(save):
    assert texts(save([{"Comments": [], "body": "b", "text": "a"}])) == ["a"]
    assert texts(save("Review,Text\nb,a\n", "a.csv")) == ["a"]


def test_numbers_count_as_a_spreadsheet_does_and_a_real_name_wins(save):
    path = save("id,,words,1\n7,,hello,named\n", "a.csv")
    assert texts(path, text="3") == ["hello"]
    assert texts(path, text="1") == ["named"]
    assert texts(save([{"id": 7, "words": "hello"}]), text="2") == ["hello"]
    with pytest.raises(KeysiftError, match="no column '9'"):
        texts(path, text="9")


def test_repeated_text_columns_are_joined_however_many_a_later_file_has(save):
    path = save("Comment,label,Comment\na,x,b\nc,y,\n", "a.csv")
    rows = read(path)
    assert list(rows.texts) == ["a\n\nb", "c"]
    later = save("Comment,Comment,Comment\na,b,c\n", "b.csv")
    assert texts(later, rows.roles.to_dict()) == ["a\n\nb\n\nc"]
    assert texts(path, read(path, text="1").roles.to_dict()) == ["a", "c"]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.parquet", "a.csv"])
def test_a_path_serves_every_role(save, name):
    rows = [
        {
            "data": {"text": f"text {n}", "by": {"id": n // 2}},
            "marks": [{"label": "xy"[n % 2], "weight": n + 1, "at": f"2024-01-0{n + 1}", "quote": "text"}],
        }
        for n in range(3)
    ]
    roles = {"label": "marks.label", "weight": "marks.0.weight", "time": "marks.at", "group": "Data.By.id"}
    found = read(save(rows, name), evidence="marks.quote", **roles)
    assert (found.roles.text, list(found.texts)) == (["data.text"], ["text 0", "text 1", "text 2"])
    assert (found.labels, found.weights, found.groups) == (["x", "y", "x"], [1, 2, 3], [0, 0, 2])
    assert [time.day for time in found.times] == [1, 2, 3]
    assert all(found.evidence)


def test_a_name_with_a_dot_wins_over_a_path(save):
    path = save([{"a": {"b": "nested", "c.d": {"e": "deep"}}, "a.b": "real"}])
    assert texts(path, text="a.b") == ["real"]
    assert texts(path, text="a.c.d.e") == ["deep"]


@pytest.mark.parametrize("text", [[], "data", "data.txt", "words"])
def test_an_error_lists_the_paths_that_would_do(save, text):
    path = save([{"id": 1, "data": {"stars": 5, "post": {"words": "hello"}}}])
    with pytest.raises(KeysiftError, match=r"a path into (this )?one: 'data\.post\.words'\.$"):
        texts(path, text=text)


SAID = "Hi there\nHello"
CHATS = {
    "role": [{"role": "user", "content": "Hi there"}, {"role": "assistant", "content": "Hello"}],
    "from": [{"from": "human", "value": "Hi there"}, {"from": "gpt", "value": "Hello"}],
    "strings": ["Hi there", "Hello"],
    "parts": [
        {"role": "user", "content": [{"text": "Hi"}, {"image_url": "cat.png"}, {"text": "there"}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "Hello"}]},
    ],
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
@pytest.mark.parametrize("shape", CHATS)
def test_chat_turns_are_one_text(save, shape, name):
    assert texts(save([{"messages": CHATS[shape]}], name)) == [SAID]


def test_a_path_picks_the_turns_of_one_speaker(save):
    assert texts(save([{"messages": CHATS["role"] * 2}]), text="messages.user") == ["Hi there\nHi there"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_a_speaker_with_one_turn_gives_the_text_or_the_label(save, name):
    rows = read(save([{"messages": CHATS["role"]}], name), text="messages.user", label="messages.assistant")
    assert (list(rows.texts), rows.labels) == (["Hi there"], ["Hello"])


@pytest.mark.parametrize("label", ["messages.assistant", "messages.1.content"])
def test_a_reply_cannot_be_the_label_and_part_of_the_text(save, label):
    with pytest.raises(KeysiftError, match=r"--text messages\.user"):
        read(save([{"messages": CHATS["role"]}]), label=label)


def test_turns_as_numpy_prints_them_stay_apart(save):
    assert texts(save([{"text": "['Hi there' 'Hello']"}], "a.csv")) == [SAID]


@pytest.mark.parametrize(
    "firsts",
    [
        "a b a",
        "2 1 3",
        "0 1 2",
        "T-9 T-10 T-11",
        "2024-01-31 2024-02-01 2024-02-02",
        "-0.5 1 2.5",
        "tag x tag",
    ],
)
def test_a_first_row_of_data_is_not_lost_to_a_column_number(save, firsts):
    lines = [
        f"{first},{text}\n" for first, text in zip(firsts.split(), ["Late.", "Fine.", "Bad."], strict=True)
    ]
    with pytest.raises(KeysiftError, match=r"looks like data.*--no-header"):
        texts(save("".join(lines), "a.csv"), text="2")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("header", "number"), [("Nr,Antwort,Note", "2"), ("0,1,2", "1")])
def test_a_header_above_numbers_is_not_doubted(save, header, number):
    assert texts(save(f"{header}\n0,Late.,5\n1,Fine.,7\n", "a.csv"), text=number) == ["Late.", "Fine."]


@pytest.mark.parametrize(("column", "cell"), [("cats", {"a": 1, "b": 0}), ("accept", ["a"])])
def test_an_error_offers_a_tools_own_column_first(save, column, cell):
    with pytest.raises(KeysiftError, match=f"into one: '{column}',"):
        read(save([{"text": "a", "options": [{"id": "a"}], column: cell}]))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_an_error_names_the_encoding_of_a_byte_order_mark(tmp_path, encoding):
    (tmp_path / "a.tsv").write_text("text\tlabel\na\tb\n", encoding)
    with pytest.raises(KeysiftError, match=f"Add --encoding {encoding}"):
        texts(tmp_path / "a.tsv")


def test_a_text_that_only_starts_like_a_list_stays_as_it_is(save):
    cells = ['["sic"] he said', "[1, 2]", '[{"id": 1}]', "[]"]
    assert texts(save([{"text": cell} for cell in cells], "a.csv")) == cells


def test_chat_turns_in_python(base_model):
    chats = [chat for shape, chat in CHATS.items() if shape != "strings"]
    with pytest.raises(keysift.KeysiftError, match="join them first"):
        base_model.predict([CHATS["strings"]])
    for given in (chats, iter(chats), pd.Series([np.array(chat, object) for chat in chats])):
        assert [found.text for found in base_model.explain(given)] == [SAID] * len(chats)
    with pytest.raises(keysift.KeysiftError, match=r"single chat as \[turns\]"):
        base_model.predict(CHATS["role"])
    for bad in ([[1, 2]], np.array([["a", "b"]])):
        with pytest.raises(keysift.KeysiftError, match="one column of strings"):
            base_model.predict(bad)
