"""A file as people save it gives the rows of a clean one, or a message that names the cause."""

import csv
import gzip
import io
import json
import warnings
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from keysift.core.extras import EXTRAS
from keysift.core.text_file import BATCH_CHARACTERS, open_text
from keysift.errors import MAX_TEXT_BYTES, KeysiftError, KeysiftWarning
from keysift.files.cells import values_of
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions

ROWS = [
    {"id": "007", "text": "Refund, please", "label": "billing"},
    {"id": "008", "text": 'A 5" screen; très bon', "label": "shipping"},
    {"id": "009", "text": "NA", "label": "007"},
]
CLEAN = 'id,text,label\n007,"Refund, please",billing\n008,"A 5"" screen; très bon",shipping\n009,NA,007\n'
HEADER, BODY = CLEAN.split("\n", 1)
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)

pytestmark = pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")


def rows_of(path, **options):
    return [
        dict(zip(batch.columns, cells, strict=True))
        for batch in open_table(Path(path), ReadOptions(**options)).batches()
        for cells in zip(*map(values_of, batch.columns.values()), strict=True)
    ]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        data = content.encode(options.get("encoding", "utf-8")) if isinstance(content, str) else content
        (tmp_path / name).write_bytes(data)
        return rows_of(tmp_path / name, **options)

    return read


def delimited(separator, rows=ROWS, **style):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **style).writerows([list(rows[0]), *(row.values() for row in rows)])
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
SAME_ROWS = {
    "clean.csv": CLEAN,
    "CAPITALS.CSV": CLEAN,
    "bom.csv": "\ufeff" + delimited(",", quoting=csv.QUOTE_ALL),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no-last-line-end.csv": CLEAN.rstrip(),
    "semicolons.csv": delimited(";"),
    "pipes.csv": delimited("|"),
    "tabs.csv": delimited("\t"),
    "tabs.tsv": delimited("\t"),
    "tabs.txt": delimited("\t"),
    "commas.txt": CLEAN,
    "excel-hint.csv": "sep=;\n" + delimited(";"),
    "bare-quote.csv": CLEAN.replace('"A 5"" screen; très bon"', 'A 5" screen; très bon'),
    "spaced.csv": 'id, text, label\n007, "Refund, please", billing\n'
    '008, A 5" screen; très bon, shipping\n009, NA, 007',
    "title.csv": "Tickets of March\n\n" + CLEAN,
    "title-like-a-column.csv": "Feedback,,\n" + CLEAN,
    "title-with-quotes.csv": '"Best" tickets, by hand\n' + CLEAN,
    "export-details.csv": "Description;All tickets\nRows;3\n\n" + delimited(";"),
    "two-row-header.csv": "Ticket,Ticket,Triage\n" + CLEAN,
    "empty-rows.csv": f"\n,,\n{HEADER}\n\n   \n{BODY},,\n,,\n",
    "empty-columns.csv": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "separator-after-rows.csv": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator-after-header.csv": f"{HEADER},\n{BODY}",
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "clean.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "lines.json": JSONL,
    "lines.txt": JSONL,
    "array.json": json.dumps(ROWS),
    "indented.json": "\ufeff\n" + json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
    "clean.xlsx": workbook(Data=GRID),
    "misnamed.xls": workbook(Data=GRID),
    "moved.xlsx": workbook(
        Data=[[], [None, "Tickets"], [], *([None, row[0], None, *row[1:]] for row in GRID)]
    ),
    "notes-first.xlsx": workbook(Notes=[["Exported in March"]], Empty=[], Data=GRID),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_every_spelling_gives_the_same_rows(read, name):
    assert read(name, SAME_ROWS[name]) == ROWS


@pytest.fixture(params=["PyArrow", "Polars alone"])
def either_install(request, monkeypatch):
    if request.param == "Polars alone":
        monkeypatch.setitem(EXTRAS, "parquet", ("a_module_that_is_not_installed",))


@pytest.mark.usefixtures("either_install")
def test_one_large_row_group_comes_in_small_batches(tmp_path):
    texts = [f"{row} {'fee ' * 500}" for row in range(8000)]
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    batches = [batch.columns["text"] for batch in open_table(tmp_path / "a.parquet", ReadOptions()).batches()]
    assert pl.concat(batches).to_list() == texts
    assert max(batch.str.len_bytes().sum() for batch in batches) < 1.5 * BATCH_CHARACTERS


@pytest.mark.usefixtures("either_install")
def test_parquet_types_of_spark_and_of_polars(tmp_path):
    never = datetime(9999, 12, 31)
    rows = [{"until": never, "terms": [{"until": never}]}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet", flavor="spark", store_schema=False)
    assert rows_of(tmp_path / "a.parquet") == rows
    pl.DataFrame({"id": [2**100]}, {"id": pl.Int128}).write_parquet(tmp_path / "b.parquet")
    assert rows_of(tmp_path / "b.parquet") == [{"id": 2**100}]
    precise = pl.Series("at", [1_234_567_891], pl.Datetime("ns"))
    precise.to_frame().write_parquet(tmp_path / "c.parquet")
    [batch] = open_table(tmp_path / "c.parquet", ReadOptions()).batches()
    assert batch.columns["at"].equals(precise, check_dtypes=True)


@pytest.mark.usefixtures("either_install")
def test_parquet_with_a_damaged_page_is_refused(read):
    out = io.BytesIO()
    pl.DataFrame(ROWS).write_parquet(out)
    with pytest.raises(KeysiftError, match="not a whole Parquet file"):
        read("a.parquet", b"PAR1" + b"\xff" * 30 + out.getvalue()[34:])


@given(st.text("a好\r\n\x85", max_size=20), st.integers(1, 5), st.booleans())
def test_lines_do_not_depend_on_where_a_block_ends(tmp_path, monkeypatch, text, block, keep):
    monkeypatch.setattr("keysift.core.text_file._BLOCK_CHARACTERS", block)
    (tmp_path / "a").write_bytes(text.encode("utf-8-sig"))
    with open_text(tmp_path / "a", "utf-8", keep_line_ends=keep) as file:
        assert list(file.lines()) == io.StringIO(text, newline="" if keep else None).readlines()


@pytest.mark.parametrize("last_row", [b"1,caf\xe9,a", b"1,\xc3,\xa9", b'1,"\xff",a'])
def test_a_wrong_encoding_is_refused_however_late_it_shows(read, last_row):
    with pytest.raises(KeysiftError, match="is not utf-8 text"):
        read("a.csv", (CLEAN + BODY * 9000).encode() + last_row)


@pytest.mark.parametrize("size", [1, 2, 7, 30])
def test_rows_do_not_depend_on_where_a_batch_ends(read, monkeypatch, size):
    for name in ("FIRST_BATCH_CHARACTERS", "BATCH_CHARACTERS"):
        monkeypatch.setattr(f"keysift.core.text_file.{name}", 1000 if name.startswith("FIRST") else size)
    monkeypatch.setattr("keysift.core.text_file._BLOCK_CHARACTERS", size)
    assert read("a.csv", (CLEAN + f"\n{BODY}" * 20).replace("\n", "\r\n")) == ROWS * 21
    assert read("a.jsonl", f"{JSONL}\n" * 21) == ROWS * 21
    with pytest.raises(KeysiftError, match="line 65 has 2 cells"):
        read("a.csv", CLEAN + BODY * 20 + "a,b\n")
    with pytest.raises(KeysiftError, match="line 81 is not valid JSON"):
        read("a.jsonl", f"{JSONL}\n" * 20 + "{\n")


@pytest.mark.usefixtures("either_install")
def test_parquet_with_brackets_in_its_name(read):
    out = io.BytesIO()
    pl.DataFrame(ROWS).write_parquet(out)
    assert read("tickets [2].parquet", out.getvalue()) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_and_never_guessed(read, encoding):
    assert read("a.csv", CLEAN, encoding=encoding) == ROWS
    with pytest.raises(KeysiftError, match="--encoding"):
        read("a.csv", CLEAN.encode(encoding))


REFUSED = {
    "long.csv": (CLEAN + "1,a,b,c\n", "line 5 has 4 cells, but the table has 3"),
    "short.csv": ('text,label\n"two\nlines",a\nb\n', "line 4 has 1 cell,"),
    "open-quote.csv": (CLEAN + '1,"never closed,a\n2,b,c\n', "line 5: a cell starts with a quote"),
    "stray-quote.csv": (CLEAN + '1,"Great" film,a\n', "line 5: a cell starts with a quote"),
    "empty.csv": ("\n,,\n", "is empty"),
    "empty.jsonl": ("", "is empty"),
    "empty.xlsx": (workbook(Data=[]), "is empty"),
    "cut.jsonl": (JSONL + '{"text": "cut', "line 4 is not valid JSON"),
    "joined.jsonl": ('{"text": "a"} {"text": "b"}', "line 1 is not valid JSON"),
    "number.jsonl": (JSONL + "7\n", "line 4: found '7'"),
    "deep.jsonl": ('{"text": ' + "[" * 100_000, "line 1 is not valid JSON"),
    "cut.json": ('[\n{"text": "a"},\n{"text": "b"}\n', "line 4 is not valid JSON"),
    "typo.json": ('[\n{"text": "a"},\n{"text":\n b}]', "line 4 is not valid JSON"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "not a whole gzip file"),
    "cut.parquet": (b"PAR1 and no more", "not a whole Parquet file"),
    "empty.parquet": (b"", "not a whole Parquet file"),
    "text.xlsx": ("Not a workbook", "not a workbook"),
    "two-sheets.xlsx": (workbook(March=GRID, April=GRID), "'March', 'April'. Pick one with --sheet"),
    "packed.zip": (b"PK", "Unpack it"),
    "run-on.txt": ("__label__a fine\n__label__billing,refund my fee\n", "line 2: .* Put a space"),
    "glued.txt": ("__label__a__label__b text\n", "line 1: .* Put a space"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(read, name):
    content, message = REFUSED[name]
    with pytest.raises(KeysiftError, match=message) as refusal:
        read(name, content)
    assert name in str(refusal.value)


@pytest.mark.slow
def test_a_cell_over_the_limit_is_refused_by_line(read):
    with pytest.raises(KeysiftError, match=r"line 2: .* 50 MB"):
        read("a.csv", "text,label\n" + "x" * (MAX_TEXT_BYTES + 1) + ",a\n")


def test_rows_above_the_header_are_never_dropped_quietly(read):
    with pytest.warns(KeysiftWarning, match="line 3 is the header; passed over 1 row above it"):
        read("a.csv", "Tickets\n\n" + CLEAN)
    with warnings.catch_warnings(action="error"):
        read("a.csv", "\n\n" + CLEAN)


def test_a_value_that_looks_like_a_column_name_is_not_the_header(read):
    assert len(read("a.csv", "what,kind\nnice,praise\nhm,comment\nbad,complaint\n")) == 3


def test_one_column_keeps_its_commas(read):
    assert read("a.csv", 'text\nHello, team\n"two\nlines"\nLate, again\n') == [
        {"text": text} for text in ("Hello, team", "two\nlines", "Late, again")
    ]


def test_one_column_whose_rows_all_hold_a_separator(read):
    assert read("a.csv", "Text\n" + "Hello, team\n" * 9) == [{"Text": "Hello, team"}] * 9


def test_a_tsv_may_use_quotes_as_plain_text(read):
    texts = ['"Great" film', '"Never closed', "plain", 'closed here"']
    assert read("a.tsv", "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts)) == [
        {"text": text, "label": "x"} for text in texts
    ]


def test_without_a_header_columns_have_numbers(read):
    rows = [{"column_1": "1", "column_2": "Hi, there"}, {"column_1": "0", "column_2": "text"}]
    assert read("a.csv", "1;Hi, there\n0;text\n", header=False) == rows
    sheet = workbook(Data=[[None, "a", "b"]])
    assert read("a.xlsx", sheet, header=False) == [{"column_2": "a", "column_3": "b"}]


def test_repeated_and_missing_headings_lose_no_column(read):
    assert read("a.csv", ",text,note,note\n0,a,b,c\n") == [
        {"column_1": "0", "text": "a", "note": "b", "note_4": "c"}
    ]


def test_each_cell_of_a_sheet_keeps_its_type(read):
    cells = [7, "007", "7", 1.23456789012e-12, True, "true", "2024-01-02", date(2024, 1, 2)]
    cells += [datetime(2024, 1, 2, 3, 4, 5), time(3, 4), timedelta(hours=30), *range(1_600), "late text"]
    rows = read("a.xlsx", workbook(Data=[["text", "value"], *(["a", cell] for cell in cells)]))
    assert [(type(row["value"]), row["value"]) for row in rows] == [(type(cell), cell) for cell in cells]


@pytest.mark.parametrize("from_1904", [False, True])
def test_times_and_durations_do_not_depend_on_the_first_day_of_a_workbook(read, from_1904):
    serials = {0.5: time(12), 0: time(0), 1.25: timedelta(hours=30), -0.25: timedelta(hours=-6)}
    dates = [date(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5)]
    with xlsxwriter.Workbook(out := io.BytesIO(), {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "text")
        sheet.write_column(1, 0, list(serials), book.add_format({"num_format": "[h]:mm"}))
        sheet.write_column(5, 0, dates, book.add_format({"num_format": "yyyy-mm-dd hh:mm"}))
    assert [row["text"] for row in read("a.xlsx", out.getvalue())] == [*serials.values(), *dates]


def test_each_cell_of_an_ods_file_keeps_its_type(read):
    cells = [
        ("string", "text", "text"),
        ("time", "PT12H30M00S", time(12, 30)),
        ("time", "PT36H15M01.5S", timedelta(hours=36, minutes=15, seconds=1.5)),
        ("time", "-PT01H00M00S", timedelta(hours=-1)),
        ("date", "2024-01-31", date(2024, 1, 31)),
        ("date", "2024-01-31T14:05:00", datetime(2024, 1, 31, 14, 5)),
        ("string", "2024-01-31", "2024-01-31"),
        ("string", "PT1H", "PT1H"),
    ]
    rows = "".join(
        f'<table:table-row><table:table-cell office:value-type="{kind}" office:{kind}-value="{spelling}"/>'
        "</table:table-row>"
        for kind, spelling, _ in cells
    )
    with zipfile.ZipFile(out := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert [row["text"] for row in read("a.ods", out.getvalue())] == [value for _, _, value in cells[1:]]


def test_a_sheet_is_picked_by_name_or_number(read):
    book = workbook(March=[["text"], ["a"]], April=[["text"], ["b"]])
    assert read("a.xlsx", book, sheet=" april") == read("a.xlsx", book, sheet="2") == [{"text": "b"}]
    with pytest.raises(KeysiftError, match="'March', 'April', but no 'May'"):
        read("a.xlsx", book, sheet="May")


def test_fasttext_lines(read):
    assert read("a.train", "__label__a one two\n\nthree __label__b\nno label\n") == [
        {"label": "a", "text": "one two"},
        {"label": "b", "text": "three"},
        {"label": None, "text": "no label"},
    ]
    assert [row["label"] for row in read("a.txt", "__label__a x\n__label__a __label__b y")] == [
        ["a"],
        ["a", "b"],
    ]


def test_plain_lines_end_only_at_line_ends(read):
    texts = ["Hello, team", '"Quoted" one\u2028and, on', "Late, again\x0c"]
    assert read("a.txt", "\r\n".join(texts) + "\n\n") == [{"text": text} for text in texts]


def test_prose_with_commas_is_not_a_table(read):
    assert len(read("a.txt", "Question, if I may\nHello, team\n")) == 2


def test_a_folder_has_a_sub_folder_for_each_label(tmp_path):
    for name, text in {
        "good/1.txt": "\ufeffa\r\nb",
        "good/.DS_Store": "",
        "bad/old/2": "c",
        "3.txt": "d",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    assert rows_of(tmp_path) == [
        {"file": "3.txt", "label": None, "text": "d"},
        {"file": "bad/old/2", "label": "bad", "text": "c"},
        {"file": "good/1.txt", "label": "good", "text": "a\r\nb"},
    ]
    (tmp_path / "march.csv").write_text(CLEAN, "utf-8")
    with pytest.raises(KeysiftError, match=r"march\.csv is a table"):
        rows_of(tmp_path)


def test_a_json_array_longer_than_the_part_in_memory(read):
    rows = [{"text": "é😀\\" * (row % 90), "n": row * 1e-7, "flag": False} for row in range(4_000)]
    rows.append({"text": "long " * 200_000, "n": 1, "flag": None})
    assert read("a.json", json.dumps(rows, indent=1)) == rows


@settings(max_examples=60)
@given(
    cells=st.lists(st.tuples(*[st.text('ab ,;|\t"\r\n\0\u2028é')] * 2), min_size=1, max_size=6),
    separator=st.sampled_from(",;|\t"),
)
def test_whatever_a_csv_writer_wrote_is_read_back(read, cells, separator):
    rows = [{"id": str(row), "text": text, "label": label} for row, (text, label) in enumerate(cells)]
    assert read("a.csv", delimited(separator, rows)) == rows


def test_a_long_cell_is_read_without_raising_the_limit_of_the_hosts_csv_module(tmp_path):
    limit, text = csv.field_size_limit(), "word " * 40_000
    (tmp_path / "long.csv").write_text(f"text,label\n{text},a\n")
    (batch,) = open_table(tmp_path / "long.csv", ReadOptions()).batches()
    assert (list(batch.columns["text"]), csv.field_size_limit()) == ([text], limit)
