from datetime import date, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from support import BASE_LABELS, BASE_TEXTS, PROBES, SHARED_DATA, needs_shared

import keysift

BASE = list(zip(BASE_TEXTS, BASE_LABELS, strict=True))
LABELS = ["account", "billing", "shipping"]
TRAIN = ("train", "-o", "m.keysift")


def test_train_reports_what_it_read_its_score_and_keywords(run):
    result = run(*TRAIN, "base.csv")
    assert "36 rows with 3 labels" in result.stdout
    assert "commonest label" in result.stdout or "too few rows" in result.stdout
    assert "refund" in result.stdout
    assert keysift.load("m.keysift").predict(PROBES) == ["billing", "shipping", "account"]


def test_every_format_and_several_files_give_the_same_model(run):
    frame = pl.DataFrame(BASE, schema=["text", "label"], orient="row")
    frame.write_parquet("a.parquet")
    frame.write_json("a.json")
    frame.write_excel("a.xlsx")
    frame[:20].write_ndjson("first.jsonl")
    frame[20:].select(LABEL="label", Text="text").write_csv("second.tsv", separator="\t")
    Path("a.txt").write_text("".join(f"__label__{label} {text}\n" for text, label in BASE))
    expected = run.json(*TRAIN, "base.csv")["data_hash"]
    for files in (["a.parquet"], ["a.json"], ["a.xlsx"], ["a.txt"], ["first.jsonl", "second.tsv"]):
        assert run.json(*TRAIN, *files)["data_hash"] == expected, files


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_null_cells_are_skipped_and_counted_but_the_words_na_and_null_are_text(run, name):
    rows = [*BASE, (None, "billing"), ("lost", None), ("NA", "billing"), ("null", "billing")]
    frame = pl.DataFrame(rows, schema=["text", "label"], orient="row")
    (frame.write_excel if name.endswith("xlsx") else frame.write_parquet)(name)
    out = run(*TRAIN, name).stdout
    assert all(part in out for part in ("38 rows", "1 row with no text", "1 row with no label"))
    assert sorted(keysift.load("m.keysift").labels) == LABELS


def test_a_workbook_as_people_keep_it(run):
    book = openpyxl.Workbook()
    book.active.append([])
    book.active.append(["Company", "Business Description", "Sector"])
    for row, (text, label) in enumerate(BASE):
        book.active.append([f"C{row}", text, LABELS.index(label) + 7, "check" if row == 30 else None])
    book.save("a.xlsx")
    assert "'Sector', 'column_4', but none with a usual name for the label" in run.refusal(*TRAIN, "a.xlsx")
    assert (
        "the text is the column 'Business Description'" in run(*TRAIN, "a.xlsx", "--label", " sector").stderr
    )
    assert sorted(keysift.load("m.keysift").labels) == [7, 8, 9]
    row = run.rows("predict", "m.keysift", "a.xlsx")[30]
    assert (row["Company"], row["column_4"], row["predicted"]) == ("C30", "check", row["Sector"])


def test_columns_are_remembered_and_joined_by_a_blank_line(run):
    run.write_csv("a.csv", [("Subject", "Note", "Queue", "text"), *(("Hi", *row, "other") for row in BASE)])
    run(*TRAIN, "a.csv", "--text", "subject", "--text", "note", "--label", "queue")
    assert run.json("evaluate", "m.keysift", "a.csv")["accuracy"] == 1
    keyword = run.rows("predict", "m.keysift", "a.csv")[0]["keywords"][0]
    assert f"Hi\n\n{BASE_TEXTS[0]}"[keyword["start"] : keyword["end"]] == keyword["text"]
    assert run.json(*TRAIN, "a.csv", "--like", _copy("m.keysift"))["source"]["text"] == ["Subject", "Note"]
    run.write_csv("half.csv", [("subject", "text"), ("Hi", "refund")])
    assert "no column 'Note'" in run.refusal("predict", "m.keysift", "half.csv")


def _copy(name):
    Path("old.keysift").write_bytes(Path(name).read_bytes())
    return "old.keysift"


def test_without_a_header_the_message_says_so_and_no_row_is_lost(run):
    run.write_csv("a.csv", [row[::-1] for row in BASE])
    assert "--no-header" in run.refusal(*TRAIN, "a.csv")
    assert "--no-header" in run.refusal(*TRAIN, "a.csv", "--text", 2, "--label", 1)
    assert run.json(*TRAIN, "a.csv", "--no-header", "--text", 2, "--label", 1)["rows"] == 36
    assert len(run.rows("predict", "m.keysift", "a.csv", "--no-header")) == 36


@pytest.mark.parametrize("values", [[0, 1], [False, True]])
def test_labels_keep_their_type_and_still_match_a_csv(run, values):
    rows = [(text, values[label == "billing"]) for text, label in BASE]
    run.write_jsonl("a.jsonl", [{"text": text, "label": label} for text, label in rows])
    run.write_csv("a.csv", [("text", "label"), *rows])
    assert repr(sorted(run.json(*TRAIN, "a.jsonl")["labels"])) == repr(values)
    assert run.json("evaluate", "m.keysift", "a.csv")["accuracy"] == 1
    assert run.json("explain", "m.keysift", "refund", "--label", values[0])["label"] == values[0]


def test_spellings_of_one_label_merge_and_lookalikes_are_named(run):
    extra = [("refund it", " Billing "), ("fee", "billing."), ("a", "caf\u00e9"), ("b", "cafe\u0301")]
    run.write_csv("a.csv", [("text", "label"), *BASE, *extra])
    notes = run(*TRAIN, "a.csv").stderr
    assert "Billing" in notes
    assert "'billing' and 'billing.' look alike" in notes
    assert sorted(keysift.load("m.keysift").labels) == sorted([*LABELS, "billing.", "caf\u00e9"])


@pytest.mark.parametrize(
    ("both", "separator"), [("billing; shipping", ";"), ("['billing', 'shipping']", ",")]
)
def test_several_labels_in_a_cell_through_every_command(run, both, separator):
    mixed = [(f"{a} {b}", both) for a, b in zip(BASE_TEXTS[:12], BASE_TEXTS[12:24], strict=True)]
    run.write_csv("a.csv", [("text", "tags"), *BASE, *mixed])
    is_noted = f"--label-separator '{separator}'" in run(*TRAIN, "a.csv").stderr
    assert is_noted != keysift.load("m.keysift").multilabel  # a list in brackets needs no option
    assert "micro-F1" in run(*TRAIN, "a.csv", "--label-separator", separator, "--test", "a.csv").stdout
    assert run.json("evaluate", "m.keysift", "a.csv")["micro_f1"] > 0.9
    for name in ("o.csv", "o.parquet", "o.xlsx"):
        run("predict", "m.keysift", "a.csv", "-o", name, "--top", 2)
    last = dict(zip(*run.read_csv("o.csv")[::48], strict=True))
    assert sorted(last["predicted"].split(separator)) == ["billing", "shipping"]
    assert "billing: " in last["keywords"]
    assert sorted(pl.read_parquet("o.parquet")["predicted"][-1]) == ["billing", "shipping"]
    shown = run("explain", "m.keysift", mixed[0][0]).stdout
    assert "billing" in shown
    assert "shipping" in shown


@pytest.mark.parametrize("header", ["", "From,To\n"])
def test_a_label_map_renames_merges_and_drops_now_and_later(run, header):
    run.write_csv("a.csv", [("text", "label"), *BASE, ("sue", "legal"), ("fee again", "Money")])
    Path("map.csv").write_text(header + "BILLING,money\nlegal,\nsales,money\n")
    notes = run(*TRAIN, "a.csv", "--label-map", "map.csv").stderr
    assert "drops 1 row" in notes
    assert "'sales', which no row has" in notes
    assert sorted(keysift.load("m.keysift").labels) == ["account", "money", "shipping"]
    assert run.json("evaluate", "m.keysift", "a.csv")["unknown_labels"] == []
    Path("map.csv").write_text(header + "billing,a\nBilling,b\n")
    assert "mapped twice" in run.refusal(*TRAIN, "a.csv", "--label-map", "map.csv")


def _with_column(run, name, cells):
    rows = [(f"{text} {row}", label) for row, (text, label) in enumerate(BASE * 5)]
    run.write_csv(
        "a.csv", [("text", "label", name), *((*row, cells(index)) for index, row in enumerate(rows))]
    )


def test_groups_times_and_weights_come_from_columns(run):
    _with_column(run, "x", lambda row: row % 7 or "")
    assert run.json(*TRAIN, "a.csv", "--group", "X")["split"] == "groups"
    _with_column(run, "x", lambda row: date(2024, 1, 1) + timedelta(days=row * 7 % 180))
    by_date = run.json(*TRAIN, "a.csv", "--time", "x")
    assert by_date["split"] == "time"
    _with_column(run, "x", lambda row: row * 7 % 180)  # as text, 100 would come before 20
    assert run.json(*TRAIN, "a.csv", "--time", "x")["validation"] == by_date["validation"]
    run(*TRAIN, "a.csv")
    plain = keysift.load("m.keysift").predict_proba(PROBES)
    for weights in (["--weight", "x"], ["--class-weight", "billing=9"]):
        run(*TRAIN, "a.csv", *weights)
        assert (keysift.load("m.keysift").predict_proba(PROBES) != plain).any()


@pytest.mark.parametrize(
    ("option", "good", "bad"),
    [
        ("--time", "2024/1/31 9:05", "01/02/2024"),
        ("--time", "2024-01-31T10:00:00+02:00", "2024-13-01"),
        ("--time", "2024-01", "17"),
        ("--time", "17", ""),
        ("--weight", "1e2", "1,5"),
        ("--weight", " 0.5", "-1"),
        ("--weight", "2", "nan"),
    ],
)
def test_an_unclear_time_or_weight_is_refused_by_line(run, option, good, bad):
    _with_column(run, "x", lambda row: bad if row == 3 else good)
    assert "a.csv, line 5: 'x'" in run.refusal(*TRAIN, "a.csv", option, "x")


def test_options_reach_the_model_and_like_repeats_them(run):
    Path("words.txt").write_text("refund\nhello team, please\n")
    chosen = ["--ignore-words", "words.txt", "--ignore-pattern", r"\d+", "--strip", "Headers, quotes"]
    first = run.json(*TRAIN, "base.csv", *chosen, "--precision", 0.8, "--balance", 1, "--seed", 3)
    assert "refund" not in run("info", "m.keysift").stdout.partition("top keywords")[2]
    assert first["balance"] == 1
    assert run.json(*TRAIN, "base.csv", "--like", _copy("m.keysift"))["options"] == first["options"]


def test_train_and_info_point_out_shortcuts(run):
    writers = {"billing": "Quillon", "shipping": "Vexley", "account": "Marrow"}
    mails = [
        (f"From: {writers[label]} <desk@example.com>\nSubject: help\n\n{text}\n\n{writers[label]}", label)
        for text, label in BASE
    ]
    run.write_csv("a.csv", [("text", "label"), *mails])
    notes = run(*TRAIN, "a.csv").stderr
    assert all(part in notes.lower() for part in ("--strip headers", "--ignore-words", "quillon"))
    assert "--strip headers" in run("info", "m.keysift").stderr
    assert "mail headers" not in run(*TRAIN, "a.csv", "--strip", "headers").stderr
    assert "--ignore-words" not in run(*TRAIN, "base.csv").stderr


BAD_DATA = {
    "no rows": ([("text", "label")], [], "has no rows"),
    "one label": ([("text", "label"), *BASE[:12]], [], "label"),
    "wrong column": ([("text", "label"), *BASE], ["--text", "label", "--label", "text"], "once"),
    "no such column": (
        [("text", "label"), *BASE],
        ["--label", "kind"],
        "'text', 'label', but no column 'kind'",
    ),
    "two texts": ([("review", "body", "label")], [], "several could hold the text ('review', 'body')"),
    "two of a name": ([("text", "label", "by", "by")], ["--group", "by"], "--group 3 or --group 4"),
    "same column": ([("text", "label"), *BASE], ["--text", "text", "--label", "text"], "both the text and"),
    "no labels": ([("text",), ("a",)], [], "texts but no labels"),
    "no such encoding": ([("text", "label")], ["--encoding", "hex"], "no encoding 'hex'"),
    "no such method": ([("text", "label"), *BASE], ["--method", "magic"], "magic"),
    "no such setting": ([("text", "label"), *BASE], ["--set", "magic=1"], "magic"),
    "bad pattern": ([("text", "label"), *BASE], ["--ignore-pattern", "("], "("),
    "no such file": ([("text", "label"), *BASE], ["--test", "missing.csv"], "Cannot read missing.csv"),
    "no such folder": ([("text", "label"), *BASE], ["-o", "new/m.keysift"], "no folder"),
    "over an input": ([("text", "label"), *BASE], ["-o", "a.csv"], "would replace the input"),
}


@pytest.mark.parametrize("case", BAD_DATA)
def test_bad_data_gets_one_sentence_and_no_file(run, case):
    rows, options, message = BAD_DATA[case]
    run.write_csv("a.csv", rows)
    command = ["train"] if "-o" in options else TRAIN
    assert message in run.refusal(*command, "a.csv", *options)


@pytest.mark.parametrize(
    "options",
    [["--set", "x"], ["--strip", "feet"], ["--precision", 90], ["--class-weight", "a=b"], ["-o", "b.csv"]],
)
def test_bad_usage_exits_with_2(run, options):
    assert options[0] in run(*TRAIN, "base.csv", *options, code=2).stderr


@needs_shared
def test_real_exports(run):
    rows = run.rows("predict", "base.keysift", SHARED_DATA / "banking77" / "raw_train.csv")
    assert (len(rows), len({row["category"] for row in rows})) == (10_003, 77)
    hotel = SHARED_DATA / "zh_hotel" / "raw.csv"
    assert "--no-header" in run.refusal(*TRAIN, hotel)
    info = run.json(*TRAIN, hotel, "--no-header", "--text", 2, "--label", 1)
    assert sorted(info["labels"]) == ["0", "1"]
    assert info["validation"]["accuracy"] > 0.85


@pytest.mark.parametrize("of_data", ["cp1252", "utf-16", "utf-16-le"])
def test_lists_beside_the_data_are_utf_8_whatever_its_encoding(run, of_data):
    Path("a.csv").write_text("text,label\n" + "Très cher café,coût\nColis cassé,envoi\n" * 6, of_data)
    lists = {"map.csv": "coût,dépense\n", "words.txt": "café\n", "k.txt": "dépense: très\nenvoi: cassé\n"}
    for name, content in lists.items():
        Path(name).write_text(content, "utf-8-sig" if of_data == "utf-16" else "utf-8")
    beside = ("--label-map", "map.csv", "--ignore-words", "words.txt", "--keywords", "k.txt")
    run("train", "a.csv", "-o", "m.keysift", "--encoding", of_data, "--vectors", "none", *beside)
    model = keysift.load("m.keysift")
    assert (list(model.labels), list(model.options["ignore_words"])) == (["dépense", "envoi"], ["café"])


def test_a_later_file_is_read_by_the_first_files_text_column(run):
    run.write_csv("more.csv", [("comment", "Text", "label"), ("seen", "Refund my fee twice.", "billing")])
    alone, both = (run.json("train", "base.csv", *more, "-o", "m.keysift") for more in ([], ["more.csv"]))
    assert both["rows"] == alone["rows"] + 1


def test_train_points_out_a_title_column_that_is_not_used(run):
    run.write_csv("mail.csv", [("Subject", "body", "label"), *(("Hello", *row) for row in BASE)])
    assert "--text Subject --text body" in " ".join(run(*TRAIN, "mail.csv").stderr.split())
    assert "not used" not in run(*TRAIN, "mail.csv", "--text", "subject", "--text", "body").stderr


def test_explain_says_when_nothing_stands_out(run):
    assert "Nothing in this text speaks clearly" in run("explain", "base.keysift", "https://t.co/x").stdout
