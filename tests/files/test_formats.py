"""Exports of survey tools, mail programs, reference managers and Spark, and files under a wrong name."""

import csv
import gzip
import io
import warnings
from email.message import EmailMessage

import pytest
import xlsxwriter
from typer.testing import CliRunner

import keysift
from keysift.apps.cli import app
from keysift.errors import KeysiftError, KeysiftWarning
from keysift.files.cells import values_of
from keysift.files.column_roles import ColumnRoles
from keysift.files.input_files import InputFiles
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")

QUALTRICS = [
    ["StartDate", "EndDate", "ResponseId", "Q1", "Q2"],
    ["Start Date", "End Date", "Response ID", "Comments", "Topic"],
    ['{"ImportId":"startDate"}', '{"ImportId":"endDate"}', *['{"ImportId":"QID1"}'] * 3],
]
GERMAN = [QUALTRICS[0], ["Startdatum", "Enddatum", "Antwort-ID", "Was war los?", "Thema"]]
SURVEYMONKEY = [
    ["Respondent ID", "Collector ID", "Start Date", "What happened?", ""],
    ["", "", "", "Open-Ended Response", "Comments"],
]
DUTCH = [SURVEYMONKEY[0], ["", "", "", "Open antwoord", "Anders"]]
ANSWERS = [["2024-01-02", "2024-01-03", "R_abc", "Why so late?", "Response"], ["5", "6", "7", "Fine", "x"]]


def rows_of(path, **options):
    return [
        dict(zip(batch.columns, cells, strict=True))
        for batch in open_table(path, ReadOptions(**options)).batches()
        for cells in zip(*map(values_of, batch.columns.values()), strict=True)
    ]


def texts_of(path, text=(), **remembered):
    files = InputFiles([path], ReadOptions(), ColumnRoles(text=list(text)), ColumnRoles(**remembered))
    return [text for _, texts in files.texts() for text in texts]


@pytest.fixture
def save(tmp_path):
    def save(name, content, encoding="utf-8"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".xlsx"):
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for number, row in enumerate(content):
                    sheet.write_row(number, 0, row)
            return path
        if isinstance(content, list):
            csv.writer(out := io.StringIO(), delimiter="\t" if ".tsv" in name else ",").writerows(content)
            content = out.getvalue()
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("header", [QUALTRICS, QUALTRICS[:2], QUALTRICS[:1], GERMAN, SURVEYMONKEY, DUTCH])
@pytest.mark.parametrize(("name", "encoding"), [("a.csv", "utf-8"), ("a.tsv", "utf-16"), ("a.xlsx", "utf-8")])
def test_a_survey_tools_header_rows_are_not_data_even_in_joined_files(save, header, name, encoding):
    with pytest.warns(KeysiftWarning, match=f"passed over {2 * len(header) - 1} further header row"):
        rows = rows_of(save(name, (header + ANSWERS) * 2, encoding), encoding=encoding)
    assert [list(row.values()) for row in rows] == ANSWERS * 2
    assert next(iter(rows[0])) == header[0][0]


@pytest.mark.parametrize(
    "content",
    [
        "Q1,Q2\nWhy is it late?,What area?\nfine,b\n",
        "id,text,label\n,Hello,Response\n2,fine,b\n",
        "Respondent ID,text,label\n,Hello,a\n2,fine,b\n",
        "Start Date,End Date,text\nTBD,unknown,Hello\n2024-01-01,2024-01-02,fine\n",
        "text,label\ntext,a\nlabel,label\n",
        "text,label\nOpen-Ended Response,a\nfine,b\n",
        "Comment\nComment\ncomment\n",
    ],
)
def test_a_first_answer_is_never_taken_for_a_header(save, content):
    assert len(rows_of(save("a.csv", content))) == 2


def test_a_first_row_that_may_be_questions_is_kept_and_pointed_out(save):
    with pytest.warns(KeysiftWarning, match="row 2 is read as an answer"):
        assert len(rows_of(save("a.xlsx", [["Q1", "Q2"], ["Why?", "Where?"], ["a", "b"]]))) == 2


def test_surveymonkeys_columns_may_be_moved(save):
    rows = rows_of(
        save("a.csv", "Area,Why?,Respondent ID\nbilling,Open-Ended\xa0Response,\nbilling,Late,1\n")
    )
    assert [row["Why?"] for row in rows] == ["Late"]


def test_a_header_may_come_again_with_a_byte_order_mark_but_not_in_another_order(save):
    assert texts_of(save("a.csv", '\ufeff"text","label"\na,b\n' * 2)) == ["a", None, "a"]
    with pytest.raises(KeysiftError, match=r"line 3: .* another order"):
        rows_of(save("a.csv", "text,label\na,b\nlabel,text\nb,a\n"))


def test_header_rows_are_handed_on_whole_and_without_a_text(save):
    path = save("a.csv", QUALTRICS + ANSWERS)
    ((batch, texts),) = InputFiles([path], ReadOptions(), ColumnRoles(text=["Q1"]), ColumnRoles()).texts()
    assert list(texts) == [None, None, "Why so late?", "Fine"]
    assert list(batch.columns["Q1"]) == [row[3] for row in QUALTRICS[1:] + ANSWERS]
    assert texts_of(path, ["Comments"]) == [None, "Why so late?", "Fine"]


def mail(subject="Später", body="Wo bleibt's?", subtype="plain", **settings):
    message = EmailMessage()
    message["From"], message["Subject"], message["Date"] = "a@example.org", subject, "2 Jan 2024 10:00 +0100"
    message.set_content(body, subtype=subtype, **settings)
    return message


def test_mail_is_decoded_and_its_sub_folder_is_its_label(save, tmp_path):
    both = mail(body="Größe", charset="iso-8859-1", cte="quoted-printable")
    both.add_alternative("<p>not this</p>", subtype="html")
    both.add_attachment("nor this", filename="März.txt")
    page = "<html><style>p {}</style><![if x]><p>One &amp;\n two</p><![odd]><div>Three</div></html>"
    save("in/a/1.eml", bytes(mail(cte="base64")).replace(b"base64", b"base64 "))
    save("in/a/2.eml", bytes(both).replace(b"\n", b"\r\n"))
    save("in/b/3.EML", bytes(mail("", page, "html")))
    save("in/b/4.eml", "Subject: Grüße\nTo: <<@\nContent-Type: text/plain; charset=odd\n\nSüß")
    save("in/b/logo.png", b"\x89PNG\0\0\0\0")
    with pytest.warns(KeysiftWarning, match="passed over 1 other file"):
        rows = rows_of(tmp_path / "in")
    assert [row["label"] for row in rows] == ["a", "a", "b", "b"]
    assert (rows[1]["attachments"], rows[1]["date"]) == ("März.txt", "2024-01-02T10:00:00+01:00")
    texts = ["Später\n\nWo bleibt's?", "Später\n\nGröße", "One & two\nThree", "Grüße\n\nSüß"]
    assert texts_of(tmp_path / "in") == texts
    assert texts_of(tmp_path / "in/a/1.eml") == texts[:1]


def mbox(*labels):
    message = "From 1@xxx Tue Jan 02 10:00:00 +0000 2024\n{}Subject: Hi\n\nFrom here on.\n>From there.\n\n"
    return "".join(message.format(one and f"X-Gmail-Labels: {one}\n") for one in labels)


def test_an_mbox_takes_its_labels_from_gmail_or_from_its_name(save, tmp_path):
    rows = rows_of(save("a.mbox.gz", gzip.compress(mbox("Inbox,=?UTF-8?Q?B=C3=BCro?=", "Opened").encode())))
    assert [(row["label"], row["body"]) for row in rows] == [
        (label, "From here on.\nFrom there.") for label in ("Büro", None)
    ]
    rows = rows_of(save("Inbox", mbox('Category Updates,a,"b,c"', "a")))
    assert [row["label"] for row in rows] == [["a", "b,c"], ["a"]]
    save("in/spam.mbox", mbox("", ""))
    save("in/ham.mbox/mbox", mbox(""))
    assert [row["label"] for row in rows_of(tmp_path / "in")] == ["ham", "spam", "spam"]


@pytest.mark.parametrize("name", ["a.ris", "a.txt"])
def test_ris_gives_a_row_for_each_reference(save, name):
    content = (
        "\ufeffProvider: A library\n\n1.\nTY  - JOUR\nTI  - One\nAB  - First\nhalf.\nAB  - Second.\nAU  - A\n"
        "AU  - B\nN1  - ASReview_irrelevant\nER  -\n\n2.\nTY  - BOOK\nT1  - Two\nN2  - Short.\nZZ  - odd\n"
        "N1  - ASReview_not_seen\nTY  - JOUR\nTI  - Three\nN1  - ASReview_relevant\n"
    )
    path = save(name, content.replace("\n", "\r\n"))
    assert texts_of(path) == ["One\n\nFirst half. Second.", "Two\n\nShort.", "Three"]
    assert [(row["label"], row["authors"], row["ZZ"]) for row in rows_of(path)] == [
        ("irrelevant", "A; B", None),
        (None, None, "odd"),
        ("relevant", None, None),
    ]


def test_a_folder_may_have_a_file_for_each_label(save, tmp_path):
    for name in (
        "words/good.txt",
        "words/bad.txt",
        "ends/a.good",
        "ends/a.bad",
        "stars/1.txt",
        "stars/2.txt",
    ):
        save(name, "one\n\ntwo\n")
    for folder in ("words", "ends"):
        labels = [row["label"] for row in rows_of(tmp_path / folder, needs_labels=True)]
        assert labels == ["bad", "bad", "good", "good"]
    assert len(rows_of(tmp_path / "words")) == len(rows_of(tmp_path / "stars", needs_labels=True)) == 2
    assert [row["label"] for row in rows_of(tmp_path / "stars", lines=True)] == ["1", "1", "2", "2"]


@pytest.mark.parametrize(
    ("style", "line", "text"),
    [
        ("backslash", r'"A \"big\" one, C:\\a",x', r'A "big" one, C:\a'),
        ("single", "'It''s late, \"very\"',x", 'It\'s late, "very"'),
        ("single", "'Two\nlines',x", "Two\nlines"),
        ("single-backslash", r"'It\'s late, very',x", "It's late, very"),
    ],
)
def test_other_quotes_are_read_by_the_option_that_the_refusal_names(save, style, line, text):
    path = save("a.csv", f"text,label\nD:\\new,y\n{line}\n")
    with pytest.raises(KeysiftError, match=rf"line 3.* add --quotes {style}\."):
        rows_of(path)
    assert [row["text"] for row in rows_of(path, quotes=style)] == ["D:\\new", text]
    assert texts_of(path, quotes=style) == ["D:\\new", text]
    standard = ["'Tis so", 'a \\"b", c\\']
    assert texts_of(save("b.csv", [["text", "n"], *([one, 1] for one in standard)]), quotes=style) == standard


def test_single_quotes_that_break_no_row_are_pointed_out(save):
    with pytest.warns(KeysiftWarning, match="--quotes single"):
        rows_of(save("a.csv", "text,label\n'a b',x\n'c d',y\n"))


def test_sparks_folder_is_one_table(save, tmp_path):
    for name, content in {"_SUCCESS": "", "part-00000-a.csv": "text\na\n", "part-00001-a.csv": ""}.items():
        save(f"out/{name}", content)
    save("out/part-00002-a.csv", "text\nb\n")
    assert texts_of(tmp_path / "out") == ["a", "b"]


def test_a_false_workbook_is_called_what_it_is(save):
    with pytest.warns(KeysiftWarning, match="tab-separated"):
        assert rows_of(save("a.xls", "text\tlabel\na\tb\n")) == [{"text": "a", "label": "b"}]
    with pytest.raises(KeysiftError, match="is HTML"):
        rows_of(save("a.xls", "\n<TABLE border=1><tr><td>a, b</td></tr></TABLE>", "utf-16"))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("<?xml version='1.0'?>\n<a/>\n", "XML"),
        ("<rows>\n  <row>a</row>\n</rows>\n", "XML"),
        ("% Encoding: UTF-8\n\n@article{a2020,\n  title = {A}\n}\n", "BibTeX"),
        ("% Notes\n@RELATION a\n\n@ATTRIBUTE text string\n@DATA\n'a'\n", "ARFF"),
        ("- text: a\n  label: b\n", "YAML"),
        ("nlu:\n- intent: greet\n  examples: |\n    - hey\n", "YAML"),
        ("BEGIN:VCARD\r\nFN:A\r\nEND:VCARD\r\n", "vCard"),
        ("PMID- 1\nTI  - A\n", "other than RIS"),
        ('{\n "rows": [\n "a"]\n}\n', "JSON"),
        ('[["a", "b"],\n["c", "d"]]', "as an object"),
        ("\0\1\2\3abc\0\0", "binary"),
    ],
)
def test_a_structured_file_is_not_read_line_by_line(save, content, name):
    with pytest.raises(KeysiftError, match=name):
        rows_of(path := save("a.dat", content))
    assert len(rows_of(path, lines=True)) == len(list(filter(None, content.splitlines())))


def test_fields_of_an_unknown_format_get_a_note(save):
    with pytest.warns(KeysiftWarning, match="fields or markup"):
        rows_of(save("a.rec", "name=a\nnote=b\n\nname=c\nnote=d\n"))


@pytest.mark.parametrize("name", ["a.txt", "a", "a.yaml", "a.bib", "a.ris"])
@pytest.mark.parametrize(
    "first",
    ["@anna {hi} there", "<3 you", "<b>Late</b> again", "[urgent] help", "From me to you", "Re: a fee"],
)
def test_a_plain_list_is_read_under_any_name(save, name, first):
    texts = [first, "Where is it?", "- and more"]
    with warnings.catch_warnings(action="error"):
        assert texts_of(save(name, "\n".join(texts))) == texts


def test_a_model_remembers_the_quotes_of_its_data(save, tmp_path):
    rows = "".join(f'"A \\"{word}\\" {n}",{word}\n' for word in ("fee", "parcel") for n in "abcdef")
    data, model, out = save("a.csv", ("text,label\n" + rows) * 2), tmp_path / "m.keysift", tmp_path / "b.csv"
    for command in (
        ["train", data, "--quotes", "backslash", "--vectors", "none", "-o", model],
        ["predict", model, data, "-o", out],
    ):
        result = CliRunner().invoke(app, list(map(str, command)))
        assert result.exit_code == 0, result.output
        assert "no text" not in result.output
    assert sorted(keysift.load(model).labels) == ["fee", "parcel"]
    written = [row[1:3] for row in csv.reader(out.read_text().splitlines()[1:])]
    half = [["fee", "fee"]] * 6 + [["parcel", "parcel"]] * 6
    assert (written[:12], written[12], written[13:]) == (half, ["label", ""], half)
