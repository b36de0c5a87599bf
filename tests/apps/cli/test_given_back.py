"""`predict` gives a workbook or a CSV file back as it came."""

import re
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from openpyxl.worksheet.filters import SortState
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

TEXTS = ["Please refund the invoice, I was charged twice.", "The parcel is late and the courier lost it."]
OURS = ["predicted", "confidence", "unsure"]
SHEET = "xl/worksheets/sheet2.xml"


def write_book(name="in.xlsx", as_table=False):
    """The header is in B4:E4. Row 6 is blank, and row 7 has no text."""
    with xlsxwriter.Workbook(name) as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Tom's & co")
        sheet.merge_range("B2:P2", "Tickets of May")
        header, shaded = ["zip", "text", "double", "site"], book.add_format({"bg_color": "yellow"})
        if as_table:
            sheet.add_table("B4:E8", {"columns": [{"header": heading} for heading in header]})
        else:
            sheet.write_row("B4", header, book.add_format({"italic": True}))
            sheet.autofilter("B4:E8")
        for row, text in ((5, TEXTS[0]), (7, None), (8, TEXTS[1])):
            sheet.write(f"B{row}", 1068, book.add_format({"num_format": "00000"}))
            sheet.write(f"C{row}", text)
            sheet.write_formula(f"D{row}", f"=B{row}*2", None, 2136)
            sheet.write_url(f"E{row}", "https://example.com/")
        sheet.write_row("F5", [None] * 12, shaded)
        sheet.set_column("C:C", 45)
        sheet.set_column("F:XFD", None, None, {"hidden": True})
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": ["Tom's & co", 4, 1, 7, 1]})
        sheet.insert_chart("B11", chart)


def parts_of(name):
    with zipfile.ZipFile(name) as archive:
        return {part: archive.read(part) for part in archive.namelist()}


def rewrite_sheet(change):
    parts = parts_of("in.xlsx")
    parts[SHEET] = change(parts[SHEET].decode()).encode()
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)


def sheet_of(name, **options):
    return openpyxl.load_workbook(name, **options).worksheets[-1]


def labels_for(run):
    return [row["predicted"] for row in run.rows("predict", "base.keysift", "-", stdin="\n".join(TEXTS))]


@pytest.mark.parametrize("extension", ["xlsx", "xlsm"])
def test_a_workbook_returns_as_itself(run, extension):
    source, output = f"in.{extension}", f"out.{extension}"
    write_book(source)
    said = run("predict", "base.keysift", source, "-o", output).stderr
    assert "1 row with no text" in said
    assert "carried over" not in said
    before, after = parts_of(source), parts_of(output)
    assert list(before) == list(after)
    assert {part for part in before if before[part] != after[part]} == {SHEET, "xl/workbook.xml"}
    sheet, (first, second) = sheet_of(output, rich_text=True), labels_for(run)
    assert [cell.value for cell in sheet["F"]] == [None, None, None, "predicted", first, None, None, second]
    assert sheet["G7"].value is None
    assert sheet["F4"].font.i
    assert (sheet["B5"].number_format, sheet["E5"].hyperlink.target) == ("00000", "https://example.com/")
    assert (sheet["D5"].value, sheet_of(output, data_only=True)["D5"].value) == ("=B5*2", 2136)
    last = [cell for cell in sheet[4] if cell.value][-1].column_letter
    assert sheet.auto_filter.ref == f"B4:{last}8"
    assert f"$B$4:${last}$8" in after["xl/workbook.xml"].decode()
    assert not sheet.column_dimensions["F"].hidden
    assert sheet["Q5"].fill.fgColor.rgb == "FFFFFF00"
    sentences = next(cell for cell in sheet[4] if cell.value == "key_sentences").offset(1).value
    assert str(sentences) == TEXTS[0]
    assert any(piece.font.b for piece in sentences if not isinstance(piece, str))


def test_a_table_takes_our_columns_in_and_a_second_run_sets_its_own_apart(run):
    write_book(as_table=True)
    run("predict", "base.keysift", "in.xlsx", "-o", "once.xlsx")
    run("predict", "base.keysift", "once.xlsx", "-o", "twice.xlsx")
    sheet = sheet_of("twice.xlsx")
    (table,) = sheet.tables.values()
    header = [cell.value for cell in sheet[table.ref][0]]
    assert [column.name for column in table.tableColumns] == header
    assert {"predicted", "keysift_predicted", "keysift_keywords"} <= set(header)
    assert table.autoFilter.ref == table.ref
    assert list(sheet.parent.defined_names) == ["keysift_columns"]


def with_prefixes(xml):
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace('xmlns="', 'xmlns:x="')


def without_row_numbers(xml):
    return re.sub(r'<row r="\d+"', "<row", xml)


@pytest.mark.parametrize(
    "change", [with_prefixes, without_row_numbers, lambda xml: xml.replace("><", ">\n <")]
)
def test_sheets_that_other_programs_spell_otherwise(run, change):
    write_book()
    rewrite_sheet(change)
    run("predict", "base.keysift", "in.xlsx", "-o", "out.xlsx")
    assert [sheet_of("out.xlsx")[name].value for name in ("F5", "F8")] == labels_for(run)


def plain_sheet():
    sheet = openpyxl.Workbook().active
    for row in [("id", "text"), *enumerate(TEXTS)]:
        sheet.append(row)
    return sheet


def labelled(run, sheet):
    sheet.parent.save("in.xlsx")
    said = run("predict", "base.keysift", "in.xlsx", "-o", "out.xlsx").stderr
    return sheet_of("out.xlsx"), said


def test_a_filter_on_whole_columns_is_widened_with_its_sort(run):
    sheet = plain_sheet()
    sheet.auto_filter.ref = "A:B"
    sheet.auto_filter.sortState = SortState(ref="A2:B3")
    sheet, said = labelled(run, sheet)
    assert (sheet.auto_filter.ref, sheet.auto_filter.sortState.ref) == ("A1:H1048576", "A2:H3")
    assert "Note" not in said


def test_a_filter_is_not_widened_across_a_table(run):
    sheet = plain_sheet()
    sheet.auto_filter.ref, sheet["D1"], sheet["D2"] = "A1:B3", "rate", 2
    sheet.add_table(Table(displayName="Rates", ref="D1:D2"))
    sheet, said = labelled(run, sheet)
    assert sheet.auto_filter.ref == "A1:B3"
    assert "outside the filter on A1:B3" in said


def test_the_results_of_an_array_formula_keep_their_room(run):
    sheet = plain_sheet()
    sheet["C2"] = ArrayFormula("C2:ZX2", "=COLUMN(C2:ZX2)")
    sheet = labelled(run, sheet)[0]
    assert [sheet[name].value for name in ("ZY1", "ZZ1", "AAA1")] == OURS


def test_a_tables_row_of_totals_gets_no_label(run):
    sheet = plain_sheet()
    sheet.append([1, "Total"])
    sheet.add_table(Table(displayName="Tickets", ref="A1:B4", totalsRowCount=1))
    assert [cell.value for cell in labelled(run, sheet)[0]["C"]] == ["predicted", *labels_for(run), None]


def test_our_text_is_never_a_formula_and_a_sheet_with_no_header_keeps_its_rows(run):
    texts = ["=refund(invoice) <b> & \x1b _x0041_ charged", TEXTS[1]]
    with xlsxwriter.Workbook("in.xlsx", {"strings_to_formulas": False}) as book:
        book.add_worksheet().write_column("A1", texts)
    options = ("--no-header", "--text", "1")
    assert "have none" in run("predict", "base.keysift", "in.xlsx", *options, "-o", "out.xlsx").stderr
    assert b"<f>" not in parts_of("out.xlsx")["xl/worksheets/sheet1.xml"]
    for row, text in zip(run.rows("predict", "base.keysift", "out.xlsx", *options), texts, strict=True):
        assert row["column_2"] == row["predicted"]
        assert list(row.values()).count(text) == 2  # as the text, and as its key sentence


@pytest.mark.parametrize("options", [(), ("--no-header", "--text", "3", "--sheet", "2")])
def test_a_returned_workbook_is_replaced_until_someone_saves_it(run, options):
    write_book()
    command = ("predict", "base.keysift", "in.xlsx", *options, "-o", "out.xlsx")
    run(*command)
    run(*command)
    book = openpyxl.load_workbook("out.xlsx")
    book["Notes"]["A2"] = "Checked"
    book.save("out.xlsx")
    assert "saved by another program" in run.refusal(*command)


def test_workbooks_that_cannot_return_as_themselves(run):
    write_book()
    write_book("in.xlsm")
    assert "in .xlsm" in run("predict", "base.keysift", "in.xlsm", "-o", "out.xlsx").stderr
    assert "carried over" in run("predict", "base.keysift", "in.xlsx", "in.xlsm", "-o", "out.xlsx").stderr
    assert sheet_of("out.xlsx")["A1"].value == "zip"
    assert "single .xlsm" in run.refusal("predict", "base.keysift", "in.xlsx", "-o", "out.xlsm")
    rewrite_sheet(lambda xml: xml.replace('ref="B2:P2"', 'ref="F8:XFC8"'))
    assert "16,384 columns" in run.refusal("predict", "base.keysift", "in.xlsx", "-o", "out.xlsx")
    rewrite_sheet(lambda xml: xml.replace("</worksheet>", ""))
    assert "damaged" in run.refusal("predict", "base.keysift", "in.xlsx", "-o", "out.xlsx")


@pytest.mark.parametrize(
    ("start", "separator", "line_end", "encoding", "price", "mark"),
    [
        ("", ";", "\r\n", "cp1252", "3", ","),
        ("\ufeff", ";", "\r\n", "utf-8", "3.50", "."),
        ("sep=;\n", ";", "\n", "utf-8", "1.234", ","),
        ("\ufeff", "\t", "\r\n", "utf-16-be", "1.234,5 €", ","),
        ("", ",", "\r", "utf-8", '"1,234"', "."),
        ("", ",", "\n", "utf-8", '"3,5"', ","),
        ("", "|", "\n", "utf-8", "1,2,3", "."),
    ],
)
def test_a_csv_file_keeps_its_dialect(run, start, separator, line_end, encoding, price, mark):
    lines = [f"text{separator}price", f'"Café refund\ninvoice"{separator}{price}']
    Path("in.csv").write_bytes((start + "".join(line + line_end for line in lines)).encode(encoding))
    options = ("--encoding", encoding.removesuffix("-be"))
    for _ in range(2):  # an untouched output is replaced
        run("predict", "base.keysift", "in.csv", *options, "--top", 2, "-o", "out.csv")
    written = Path("out.csv").read_bytes().decode(encoding)
    assert written.startswith(start + separator.join([lines[0], *OURS]))
    assert line_end + lines[1] + separator in written
    assert written.endswith(line_end)
    (row,) = run.rows("predict", "base.keysift", "out.csv", *options)
    assert float(row["confidence"].replace(mark, ".")) == pytest.approx(row["keysift_confidence"])
    assert f"(0{mark}" in row["top"]
    assert mark in row["confidence"]


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("sep=;\r\n", "\r\n"), ("", "\r")])
def test_each_row_of_a_csv_file_keeps_its_number(run, start, line_end):
    body = ["", '1;"Refund ""it""\n\r\nnow";x', ";;", "", "2;Late parcel;y"]
    lines = ["=Tickets;;", "", "id;text;more", *body * 10_500]  # over a batch
    Path("in.csv").write_bytes((start + line_end.join([*lines, "", ""])).encode())
    for _ in range(2):  # an untouched output is replaced
        run("predict", "base.keysift", "in.csv", "-o", "out.csv")
    before, after = (run.read_csv(name, ";")[bool(start) :] for name in ("in.csv", "out.csv"))
    assert after[0] == ["'=Tickets", "", ""]
    assert [row[:3] for row in after[1:]] == before[1:-1]
    assert {row[1][:4]: row[3] for row in after[3:] if row} == {"Refu": "billing", "": "", "Late": "shipping"}


def test_a_csv_file_of_no_rows_keeps_its_header(run):
    Path("in.csv").write_text("id;text\n\n")
    run("predict", "base.keysift", "in.csv", "-o", "out.csv")
    assert [row[:5] for row in run.read_csv("out.csv", ";")] == [["id", "text", *OURS]]


def test_empty_columns_stay_and_a_doubled_carriage_return_is_no_line_end(run):
    Path("in.csv").write_bytes(b",id,,text\r\r\n,1,,Refund\r\r\n")
    run("predict", "base.keysift", "in.csv", "-o", "out.csv")
    lines = Path("out.csv").read_bytes().decode().split("\r\n")
    assert [line.split(",")[:5] for line in lines[::2]] == [
        ["", "id", "", "text", "predicted"],
        ["", "1", "", "Refund", "billing"],
    ]


def test_titles_are_left_out_of_joined_files(run):
    for month in ("may", "june"):
        Path(f"{month}.csv").write_text(f"Tickets of {month}\nid;text\n1;Refund\n")
    run("predict", "base.keysift", "may.csv", "june.csv", "-o", "out.csv")
    assert [row[0] for row in run.read_csv("out.csv", ";")] == ["id", "1", "1"]


def test_the_outputs_name_can_ask_for_another_separator(run):
    Path("in.tsv").write_bytes(b"text\tid\r\nrefund\t1\r\n")
    run("predict", "base.keysift", "in.tsv", "-o", "out.csv")
    assert Path("out.csv").read_text().startswith("text,id,predicted")


def test_labels_that_the_encoding_lacks_are_written_in_utf8(run):
    Path("map.csv").write_text("billing,請求\n", "utf-8")
    run("train", "base.csv", "--label-map", "map.csv", "-o", "m.keysift")
    Path("in.csv").write_bytes(f"text;town\n{TEXTS[0]};Köln\n".encode("cp1252"))
    assert "in UTF-8" in run("predict", "m.keysift", "in.csv", "--encoding", "cp1252", "-o", "out.csv").stderr
    assert run.read_csv("out.csv", ";")[1][1:3] == ["Köln", "請求"]


def test_phone_numbers_and_amounts_gain_no_apostrophe(run):
    kept = ["+49 30 1234567", "+1 (555) 123-4567", "+49 (0)30/123456", "-5", "-1 234,50 €", "-$5.20"]
    guarded = ["=1+1", "-2+3", "+1-2", "+49 30 1234567+cmd|' /C calc'!A0", "@SUM(1)", "+A1", "=49301234567"]
    run.write_csv("in.csv", [("text", "other"), *(("refund", cell) for cell in kept + guarded)])
    run("predict", "base.keysift", "in.csv", "-o", "out.csv")
    assert [row[1] for row in run.read_csv("out.csv")[1:]] == kept + [f"'{cell}" for cell in guarded]


def test_a_row_with_no_text_gets_no_label_in_any_format(run):
    run.write_jsonl("in.jsonl", [{"id": n, "text": text} for n, text in enumerate([" ", None, TEXTS[0]])])
    readers = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet, "xlsx": pl.read_excel}
    for extension, read in readers.items():
        options = ("--top", 2, "--label", "billing", "-o", f"out.{extension}")
        assert "2 rows with no text" in run("predict", "base.keysift", "in.jsonl", *options).stderr
        for column in read(f"out.{extension}").select(*OURS, "probability"):
            assert column.is_null().to_list() == [True, True, False]
    assert pl.read_parquet("out.parquet")["keywords"][0].to_list() == []
    said = run("predict", "base.keysift", "in.jsonl", "-o", "out.html").stderr
    assert "Labelled 1 row" in said
    assert "2 more rows have no text" in Path("out.html").read_text("utf-8")
