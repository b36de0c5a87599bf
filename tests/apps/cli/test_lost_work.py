"""No command overwrites an input or a person's work, drops an option, or garbles a list of words."""

from pathlib import Path

import openpyxl
import polars as pl
import pytest
import typer
from support import BASE_LABELS, BASE_TEXTS

from keysift.apps.cli import app
from keysift.apps.cli.input_flags import InputFlags
from keysift.files.audit_sheet import read_corrections

TRAIN = ("train", "base.csv", "-o", "m.keysift")
COMMANDS = typer.main.get_command(app).commands
NEEDED = {
    "train": ["base.csv"],
    "compare": ["base.csv"],
    "audit": ["base.csv"],
    "keywords": ["base.csv"],
    "effort": ["base.keysift", "0.5"],
    **{name: ["base.keysift", "base.csv"] for name in ("predict", "evaluate", "suggest", "digest")},
}
FILE_OPTIONS = [
    (name, option.opts[0])
    for name in NEEDED
    for option in COMMANDS[name].params
    if option.opts[0].startswith("--")
    and option.name != "output"
    and option.metavar in ("FILE", "DATA", "MODEL", "OLD_MODEL", "NAME|PATH")
]


def type_into(name, column, value, row=2):
    book = openpyxl.load_workbook(name)
    book.active.cell(row, [cell.value for cell in book.active[1]].index(column) + 1, value)
    book.save(name)


SUGGEST, AUDIT = ("suggest", "base.keysift", "a.csv"), ("audit", "a.csv")
PREDICT = ("predict", "base.keysift", "a.csv", "--top", 2)
DIGEST = ("digest", "base.keysift", "a.csv", "--themes", "k.txt")
KEYWORDS = ("keywords", "base.csv", "--keywords", "k.txt", "--vectors", "none")


@pytest.fixture
def data(run):
    labels = ["shipping", *BASE_LABELS[1:-6], *[""] * 6]
    run.write_csv(
        "a.csv", [("label", "text"), *zip(labels, BASE_TEXTS, strict=True), (BASE_LABELS[0], BASE_TEXTS[0])]
    )
    Path("k.txt").write_text("billing: refund\nshipping: parcel\n")


def fill_in(name, column):
    if name.endswith(".xlsx"):
        return type_into(name, column, "billing")
    kind = {"csv": "csv", "jsonl": "ndjson", "parquet": "parquet"}[name.partition(".")[2]]
    table = getattr(pl, f"read_{kind}")(name)
    filled = table.with_columns(pl.Series(column, [*[None] * (len(table) - 1), "billing"]))
    getattr(filled, f"write_{kind}")(name)


@pytest.mark.parametrize("name", ["s.csv", "s.xlsx", "s.jsonl", "s.parquet"])
@pytest.mark.parametrize(("command", "column"), [(SUGGEST, "label"), (AUDIT, "correction")])
def test_a_sheet_is_replaced_only_until_it_is_filled_in(run, data, command, column, name):
    for earlier in (command, PREDICT, DIGEST, SUGGEST, AUDIT, command):
        run(*earlier, "-o", name)
    fill_in(name, column)
    for later in (command, PREDICT, DIGEST, SUGGEST):
        assert f"{name} has entries in the column '{column}'" in run.refusal(*later, "-o", name)
    assert "not replaced" in run.refusal(*KEYWORDS, "-o", name)


@pytest.mark.parametrize("command", [SUGGEST, AUDIT, PREDICT, DIGEST])
def test_a_new_column_or_any_edit_of_a_workbook_is_kept(run, data, command):
    run(*command, "-o", "s.csv")
    fill_in("s.csv", "my notes")
    pl.read_csv("s.csv").write_csv("s.csv", separator=";", include_bom=True)
    assert "'my notes'" in run.refusal(*command, "-o", "s.csv")
    Path("s.csv").write_bytes(Path("s.csv").read_bytes() + "cassé;a ragged row".encode("cp1252"))
    assert "may hold your work" in run.refusal(*command, "-o", "s.csv")
    run(*command, "-o", "s.xlsx")
    type_into("s.xlsx", "text", "mended")
    assert "saved by another program" in run.refusal(*command, "-o", "s.xlsx")


def test_a_sheet_that_was_reworked_is_kept(run, data):
    Path("s.csv").write_bytes("text;label\nColis cassé;shipping\n".encode("cp1252"))
    for command in (SUGGEST, AUDIT):
        assert "may hold your work" in run.refusal(*command, "-o", "s.csv")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_filled_sheet_that_was_saved_as_utf_16_is_kept(run, data, encoding):
    run(*SUGGEST, "-o", "s.csv")
    fill_in("s.csv", "label")
    Path("s.csv").write_text("\ufeff" + Path("s.csv").read_text("utf-8-sig"), encoding)
    for command in (PREDICT, DIGEST, SUGGEST):
        assert "may hold your work" in run.refusal(*command, "-o", "s.csv")


@pytest.mark.parametrize("name", ["topics.txt", "notes"])
def test_a_model_takes_the_place_of_no_other_kind_of_file(run, name):
    Path(name).write_text("billing: refund\n")
    assert f"{name} is no keysift model" in run.refusal("train", "base.csv", "-o", name)
    Path(name).write_bytes(Path("base.keysift").read_bytes())
    run("train", "base.csv", "-o", name)


def test_a_label_column_of_any_name_is_watched(run):
    run.write_csv("a.csv", [("team", "category", "text"), *(("", "toys", text) for text in BASE_TEXTS)])
    command = (*SUGGEST, "--label", "team", "-o", "s.csv")
    run(*command)
    run(*command, "-n", 5)
    fill_in("s.csv", "team")
    assert "'team'" in run.refusal(*command)


def test_predictions_on_a_filled_sheet_can_be_made_again(run, data):
    run(*SUGGEST, "-o", "s.csv")
    fill_in("s.csv", "label")
    for _ in range(2):
        assert "Wrote" in run("predict", "base.keysift", "s.csv", "-o", "p.csv").stderr


@pytest.mark.parametrize("name", ["more.txt", "more.csv", "more.xlsx"])
def test_edited_keywords_are_kept(run, data, name):
    run(*KEYWORDS, "-o", name)
    run(*KEYWORDS, "-o", name, *["-n", 1] * (name != "more.csv"))
    if name == "more.xlsx":
        type_into(name, "keyword", "money")
    else:
        Path(name).write_text(Path(name).read_text().replace("refund", "money"))
    assert "may hold your edits" in run.refusal(*KEYWORDS, "-o", name)


@pytest.mark.parametrize(("command", "option"), FILE_OPTIONS)
def test_no_input_is_overwritten_under_any_name(run, command, option):
    Path("in.csv").write_text("refund 1 2\n")
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    required = ["--keywords", "k.txt"] if command == "keywords" and option != "--keywords" else []
    for output in ("in.csv", "soft.csv", "hard.csv", Path("..", Path.cwd().name, "in.csv")):
        said = run.refusal(command, *NEEDED[command], *required, option, "in.csv", "-o", output)
        assert "would replace the input in.csv" in said


def test_nor_is_one_that_a_folder_links_to(run):
    Path("texts/billing").mkdir(parents=True)
    Path("texts/billing/up").symlink_to("..")
    Path("texts/billing/a.txt").symlink_to("../../base.csv")
    assert "the input texts" in run.refusal("predict", "base.keysift", "texts", "-o", "base.csv")


@pytest.mark.parametrize(
    "repeated",
    [
        ("--group", "label", "--group=text"),
        ("--output", "other.keysift"),
        ("--ignore-words", "a.txt", "--ignore-words", "b.txt"),
        ("--set", "max-words=1", "--set", "max_words=2"),
        ("--class-weight", "billing=1", "--class-weight", "Billing=2"),
    ],
)
def test_a_second_value_is_refused(run, repeated):
    said = run(*TRAIN, *repeated, code=2).stderr
    assert repeated[0] in said
    assert "Keep one" in said


def test_a_repeat_that_drops_nothing_is_taken(run):
    arguments = ("predict", "base.keysift", "base.csv", "--top", 2, "--top", 2, "--json", "--json")
    assert len(run.rows(*arguments)) == len(BASE_TEXTS)


def test_every_floor_holds(run):
    run.write_csv("a.csv", [("text", "label"), (BASE_TEXTS[0], BASE_LABELS[0]), (BASE_TEXTS[0], "account")])
    run("evaluate", "base.keysift", "a.csv", "--fail-under", 0.9, "--fail-under", 0.1, code=1)


@pytest.mark.parametrize("option", ["--ignore-words", "--label-map", "--keywords", "--corrections"])
@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "coût"), ("utf-16", "fee"), ("utf-16-le", "fee")])
def test_a_side_file_in_another_encoding_is_refused_by_name(run, option, encoding, word):
    Path("a.csv").write_text(Path("base.csv").read_text("utf-8"), encoding)
    Path("side.csv").write_text(f"billing,{word}\n", encoding)
    said = run.refusal("train", "a.csv", "-o", "m.keysift", "--encoding", encoding, option, "side.csv")
    assert "side.csv is not UTF-8" in said


LONG = "refund the invoice fee 😀\r\n" * 1_500


def test_a_shortened_text_is_still_corrected(run):
    rows = [("", text, label) for text, label in zip(BASE_TEXTS, BASE_LABELS, strict=True)]
    rows += [(LONG, f"{LONG}{end}", label) for end, label in (("one", "shipping"), ("two", "billing"))]
    run.write_csv("a.csv", [("title", "text", "label"), *rows])
    said = run("audit", "a.csv", "--text", "title", "--text", "text", "-o", "s.xlsx").stderr
    assert "Shortened" in said
    header, *cells = openpyxl.load_workbook("s.xlsx").active.values
    place = [row[header.index("row")] for row in cells].index(len(rows) - 1)
    assert "[shortened by keysift" in cells[place][1]
    type_into("s.xlsx", "correction", "account", place + 2)
    examples = InputFlags(text=["title", "text"]).read([Path("a.csv")], lambda *_: None)
    with pytest.warns(UserWarning, match="change 1 row"):
        assert read_corrections(examples, Path("s.xlsx")) == {len(rows) - 2: "account"}


def test_a_shortened_suggestion_stands_for_the_whole_text(run):
    whole = LONG + " ".join(f"word{number}" for number in range(30_000))
    run.write_csv("a.csv", [("text",), (whole,)])
    assert "Shortened" in run("suggest", "base.keysift", "a.csv", "-o", "s.xlsx").stderr
    type_into("s.xlsx", "label", "billing")
    assert "nothing to label" in run.refusal("suggest", "base.keysift", "a.csv", "s.xlsx")
    examples = InputFlags().read([Path("a.csv"), Path("s.xlsx")], lambda *_: None, labels="optional")
    assert examples.is_picked == [False, True]
    assert (examples.texts[1], examples.labels[1]) == (whole, "billing")
