"""The keywords file."""

import gzip
import json

import polars as pl
import pytest
import xlsxwriter

from keysift import KeysiftError
from keysift.files.keyword_file import read_keywords

pytestmark = pytest.mark.filterwarnings("ignore:.* is the header")

KEYWORDS = {"billing": ["refund", "late fee"], "café": ["crème"], "007": []}
ROWS = [("billing", "refund"), ("billing", "late fee"), ("café", "crème"), ("007", None)]
LINES = "billing: refund, late fee\ncafé: crème\n007:\n"
TABLE = "billing,refund\nbilling,late fee\ncafé,crème\n007,\n"


@pytest.fixture
def read(tmp_path):
    def read(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return read_keywords(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("k.txt", LINES),
        ("k.csv", LINES),
        ("k.txt.gz", gzip.compress(LINES.encode(), mtime=0)),
        (
            "k",
            "\ufeff# Mine\r\n\r\n billing :refund;\r\ncafe\u0301：crème\r\n007\r\nBilling: late  fee, Refund",
        ),
        ("k.txt", 'billing: "refund", "late fee",\rcafé:crème\r007: \r'),
        ("k.csv", TABLE),
        ("k.txt", TABLE),
        ("k.txt", TABLE.replace(",", "\t")),
        ("k.csv", "label,keyword\n" + TABLE),
        ("k.txt", "Note: a draft\n\nCategory;Words\n" + TABLE.replace(",", ";")),
        ("k.csv", 'note, Keywords ,LABEL\nx,"refund, late fee",billing\n,,\n,crème,café\n,,007\n'),
        ("k.jsonl", "".join(json.dumps({"keyword": word, "label": label}) + "\n" for label, word in ROWS)),
        ("k.json", json.dumps([{"label": label, "keywords": words} for label, words in KEYWORDS.items()])),
    ],
)
def test_every_spelling_reads_alike(read, name, content):
    assert read(name, content) == KEYWORDS


@pytest.mark.parametrize("header", [[], [("Our words",), (), ("Label", "Keyword")]])
def test_a_workbook(tmp_path, header):
    with xlsxwriter.Workbook(tmp_path / "k.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(header + ROWS):
            sheet.write_row(number, 1, row)
    assert read_keywords(tmp_path / "k.xlsx") == KEYWORDS


def test_parquet(tmp_path):
    pl.DataFrame(ROWS, ["label", "keyword"], orient="row").write_parquet(tmp_path / "k.parquet")
    assert read_keywords(tmp_path / "k.parquet") == KEYWORDS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused(read, encoding):
    with pytest.raises(KeysiftError, match=r"k\.txt is not UTF-8"):
        read("k.txt", LINES, encoding)


def test_a_label_may_hold_a_colon_or_a_comma(read):
    assert read("k.txt", "DESC:manner: how\nToys, games: doll") == {
        "DESC:manner": ["how"],
        "Toys, games": ["doll"],
    }
    assert read("k.csv", "DESC:manner,how\nNUM:date,when") == {"DESC:manner": ["how"], "NUM:date": ["when"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("k.txt", "", "is empty"),
        ("k.csv", "label,keyword\n", "names no label"),
        ("k.txt", "billing: refund,\n  fee, invoice\n", "line 2: 'fee, invoice' has no label"),
        ("k.txt", ": refund\n", "line 1"),
        ("k.csv", "label,keyword\nbilling,refund\n,fee\n", "line 3: 'fee' has no label"),
        ("k.csv", "billing,refund,fee\nshipping,parcel,late\n", "3 columns"),
        ("k.json", '{"billing": ["refund"], "shipping": ["late"]}', "columns label and keyword"),
    ],
)
def test_refusals(read, name, content, message):
    with pytest.raises(KeysiftError, match=message):
        read(name, content)
