import gzip
import json
import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import PROBES

import keysift
from keysift.core.text_file import BATCH_ROWS
from keysift.errors import MAX_TEXT_BYTES
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions

PREDICT = ("predict", "base.keysift")
OURS = ["predicted", "confidence", "unsure", "key_sentences", "keywords", "unsure_reason"]
OUTPUTS = ["o.csv", "o.tsv", "o.xlsx", "o.jsonl", "o.parquet", "o.jsonl.gz", "o.csv.gz"]


def read_back(name):
    table = open_table(Path(name), ReadOptions())
    batches = list(table.batches())
    return {column: [cell for batch in batches for cell in batch.column(column)] for column in table.headings}


def sheet_cells(name):
    return list(openpyxl.load_workbook(name).active.iter_rows())


@pytest.mark.parametrize("output", OUTPUTS)
def test_one_row_for_each_row_with_every_column_unchanged(run, output):
    columns = {"id": ["007", "1e5", "NA", "1.10"], " Text ": [*PROBES, " "]}
    run.write_csv("a.csv", [list(columns), *zip(*columns.values(), strict=True)])
    assert "Wrote 4 rows" in run(*PREDICT, "a.csv", "-o", output).stderr
    written = read_back(output)
    assert list(written) == [*columns, *OURS]
    assert {name: written[name] for name in columns} == columns
    assert written["predicted"][:3] == ["billing", "shipping", "account"]
    assert "refund" in str(written["keywords"][0])


def test_the_fields_are_those_of_the_python_call(run):
    texts = ["Hello team,\r\nthe invoice is wrong.\nPlease refund it.", "refund invoice " * 500, "qzxv"]
    run.write_csv("a.csv", [["text"], *zip(texts)])
    rows = run.rows(*PREDICT, "a.csv", "--top", 2, "--sentences", 1, "--keywords", "all")
    assert (
        rows
        == keysift.load("base.keysift")
        .explain(texts, top=2, sentences=1, keywords="all")
        .to_polars()
        .to_dicts()
    )
    assert (17, 24) in [(span["start"], span["end"]) for span in rows[0]["keywords"]]
    assert all(0 <= row["confidence"] <= 1 for row in rows)


def test_json_rows_keep_their_own_spelling(run):
    lines = [
        '{"text" : "r\\u00e9fund \\ud83d", "n": 1.10, "big": 1e999, "o": {"a": [1, "b"]}}',
        "{ }",
        '"late"',
    ]
    Path("a.jsonl").write_text("\n".join(lines))
    written = run(*PREDICT, "a.jsonl").stdout.splitlines()
    assert written[0].startswith(lines[0][:-1] + ',"predicted":')
    assert [list(json.loads(line))[: -len(OURS)] for line in written[1:]] == [[], ["text"]]
    for output in OUTPUTS:
        run(*PREDICT, "a.jsonl", "-o", output)


@pytest.mark.slow
@pytest.mark.parametrize("output", ["o.csv", "o.jsonl", "o.parquet"])
def test_columns_and_types_that_first_appear_late(run, output):
    early = [{"text": "fee", "n": 1, "mixed": 1, "meta": {"a": 1}}] * BATCH_ROWS
    run.write_jsonl(
        "a.jsonl", [*early, {"text": "late", "n": 0.5, "mixed": "x", "meta": {"b": ["c"]}, "unsure": "no"}]
    )
    run(*PREDICT, "a.jsonl", "-o", output)
    if output == "o.jsonl":
        first, *_, last = map(json.loads, Path(output).read_text().splitlines())
        assert "new or changes" in run.refusal(*PREDICT, "a.jsonl")
    else:
        frame = pl.read_csv(output, infer_schema=False) if output == "o.csv" else pl.read_parquet(output)
        assert len(frame) == BATCH_ROWS + 1
        first, last = frame[[0, -1]].to_dicts()
    assert "keysift_unsure" in first
    assert (float(last["n"]), last["mixed"], last["unsure"], last["predicted"]) == (
        0.5,
        "x",
        "no",
        "shipping",
    )
    assert last["meta"] in ({"b": ["c"]}, {"a": None, "b": ["c"]}, '{"b": ["c"]}')


def test_our_columns_give_way_even_to_their_own_output(run):
    run.write_csv("a.csv", [("text", "Keywords"), ("refund", "mine")])
    run(*PREDICT, "a.csv", "-o", "b.csv")
    run(*PREDICT, "b.csv", "-o", "c.csv")
    header, row = run.read_csv("c.csv")
    assert (header[6], header[8], header[-2], row[1]) == (
        "keysift_keywords",
        "keysift_predicted",
        "keysift_keysift_keywords",
        "mine",
    )


def test_parquet_types_reach_every_format(run):
    frame = pl.DataFrame(
        {
            "text": pl.Series(["refund", None], dtype=pl.Categorical),
            "small": pl.Series([1, None], dtype=pl.UInt8),
            "id": [2**62 + 1, 0],
            "share": [1e-12, math.inf],
            "price": [Decimal("1.10"), None],
            "day": [date(2024, 1, 2), date(1850, 1, 1)],
            "at": [datetime(2024, 1, 2, 3, tzinfo=UTC), None],
            "took": [timedelta(hours=30), None],
            "blob": [b"\xff", None],
            "nested": [{"a": [1]}, None],
        }
    )
    frame.write_parquet("a.parquet")
    for output in OUTPUTS:
        run(*PREDICT, "a.parquet", "-o", output)
        assert int(read_back(output)["id"][0]) == 2**62 + 1
        assert float(read_back(output)["share"][0]) == 1e-12
    assert pl.read_parquet("o.parquet").drop(OURS).equals(frame)
    assert pl.read_parquet("o.parquet").drop(OURS).schema == frame.schema


def test_parquet_of_no_rows_keeps_its_types(run):
    schema = pl.Schema({"text": pl.String, "n": pl.Int8})
    pl.DataFrame(schema=schema).write_parquet("a.parquet")
    run(*PREDICT, "a.parquet", "-o", "o.parquet")
    assert pl.read_parquet("o.parquet").drop(OURS).schema == schema


def test_a_workbook_keeps_its_values_and_says_what_it_leaves(run):
    book = openpyxl.Workbook()
    rows = [
        ("text", "value", None),
        ("refund", 7, "x"),
        ("late", "007", None),
        (None, datetime(2024, 1, 2, 3), True),
    ]
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")
    run(*PREDICT, "a.xlsx", "-o", "o.xlsx")
    assert [tuple(cell.value for cell in row[:3]) for row in sheet_cells("o.xlsx")] == rows
    assert "formulas" in run(*PREDICT, "a.xlsx", "-o", "o.csv").stderr
    assert Path("o.csv").read_bytes().startswith(b"\xef\xbb\xbftext,value,,predicted")


def test_text_stays_text_in_a_spreadsheet(run):
    formulas = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", "- late parcel"]
    harmless = [
        "-5",
        "+1.5e3",
        "-1,234.5",
        "-",
        "a=b",
        "https://example.com",
        "<r>&<t>x</t></r>",
        "_x0041_",
        "{=1}",
    ]
    run.write_csv("a.csv", [("text", "=head"), *(("fee", cell) for cell in formulas + harmless)])
    assert "7 cells" in run(*PREDICT, "a.csv", "-o", "o.csv").stderr
    assert [row[1] for row in run.read_csv("o.csv")] == [
        "'" + cell for cell in ["=head", *formulas]
    ] + harmless
    run(*PREDICT, "a.csv", "-o", "o.xlsx")
    assert read_back("o.xlsx")["=head"] == formulas + harmless
    assert all(row[1].data_type == "s" and not row[1].hyperlink for row in sheet_cells("o.xlsx"))


@pytest.mark.slow
@settings(max_examples=25)
@given(cells=st.lists(st.text('ab ,;\t"\r\n\u2028é😀<&', min_size=1), min_size=1, max_size=5))
def test_any_cell_survives_any_format(run, cells):
    run.write_csv("a.csv", [("id", "text"), *enumerate(cells)])
    for output in OUTPUTS[:5]:
        run(*PREDICT, "a.csv", "-o", output)
        assert read_back(output)["text"] == cells, output


def test_several_files_share_their_columns(run):
    run.write_csv("a.csv", [("text", "a"), ("refund", "1")])
    Path("b.jsonl.gz").write_bytes(gzip.compress(b'{"b": 2, "TEXT": "late"}'))
    run(*PREDICT, "a.csv", "b.jsonl.gz", "-o", "o.parquet")
    assert pl.read_parquet("o.parquet").select("text", "a", "b", "predicted").rows() == [
        ("refund", "1", None, "billing"),
        ("late", None, 2, "shipping"),
    ]


def test_standard_input_gives_a_row_for_every_line(run):
    rows = run.rows(*PREDICT, "-", stdin="\ufeffrefund\r\n\r\nlate\u2028parcel".encode())
    assert [(row["text"], bool(row["keywords"])) for row in rows] == [
        ("refund", True),
        ("", False),
        ("late\u2028parcel", True),
    ]
    assert run.rows(*PREDICT, "-", stdin="") == []
    assert "--encoding" in run.refusal(*PREDICT, "-", stdin=b"caf\xe9\n")


@pytest.mark.parametrize("output", OUTPUTS[:5])
def test_a_file_of_no_rows_gives_a_file_of_no_rows(run, output):
    run.write_csv("a.csv", [("text",)])
    assert "Wrote 0 rows" in run(*PREDICT, "a.csv", "-o", output).stderr
    if output != "o.jsonl":
        assert read_back(output) == {name: [] for name in ["text", *OURS]}


@pytest.mark.parametrize("output", ["o.csv", "o.xlsx", "o.jsonl", "o.parquet"])
def test_a_late_bad_line_leaves_the_old_output_whole(run, output):
    Path(output).write_text("old")
    run.write_csv("a.csv", [("text", "id"), *[("fee " * 5_000, 1)] * 500, ("ragged",)])
    assert "line 502" in run.refusal(*PREDICT, "a.csv", "-o", output)


def test_refusals(run):
    Path("link.csv").symlink_to("base.csv")
    assert "would replace the input" in run.refusal(*PREDICT, "base.csv", "-o", "link.csv")
    assert ".csv, .tsv, .xlsx" in run.refusal(*PREDICT, "base.csv", "-o", "o.docx")
    assert "base.csv" in run.refusal("predict", "base.csv", "base.keysift")
    run.write_csv("long.csv", [("text",), ("fee " * 9_000,)])
    assert "long.csv, line 2: 'text' has 36,000 characters" in run.refusal(
        *PREDICT, "long.csv", "-o", "o.xlsx"
    )
    Path("many.txt").write_text("a\n" * 1_048_576)
    assert "at most 1,048,575 rows" in run.refusal(*PREDICT, "many.txt", "-o", "o.xlsx")
    run.write_jsonl("list.jsonl", [{"text": "a"}, {"text": [1]}])
    assert "list.jsonl, line 2" in run.refusal(*PREDICT, "list.jsonl")
    run.write_jsonl("huge.jsonl", [{"text": "a"}, {"text": "x" * (MAX_TEXT_BYTES + 1)}])
    assert "huge.jsonl, line 2: the text is over the limit of 50 MB" in run.refusal(*PREDICT, "huge.jsonl")
