from pathlib import Path

import pytest
from support import BASE_LABELS, BASE_TEXTS, PROBE_LABELS, PROBES, run_python

import keysift

FROM_KEYWORDS = ("--keywords", "topics.txt", "--vectors", "none", "-o", "m.keysift")


@pytest.fixture(autouse=True)
def files(run):
    Path("topics.txt").write_text("billing: refund, fee\nshipping: parcel, late\naccount: password, reset\n")
    run.write_csv("tickets.csv", [("id", "Message"), *enumerate(BASE_TEXTS)])


def test_a_file_with_no_label_column(run):
    result = run("train", "tickets.csv", *FROM_KEYWORDS)
    for part in ("36 unlabelled rows", "no accuracy", "rough", "share of", "sample sentences", "parcel"):
        assert part in result.stdout
    assert "has no column of labels" in result.stderr
    assert keysift.load("m.keysift").predict(PROBES) == PROBE_LABELS
    assert "rough" in run("info", "m.keysift").stdout


def test_plain_lines_and_stdin(run):
    Path("lines.txt").write_text("\n".join(BASE_TEXTS))
    assert run.json("train", "lines.txt", *FROM_KEYWORDS)["rows_guessed"] == 36
    assert run.json("train", "-", *FROM_KEYWORDS, stdin="\n".join(BASE_TEXTS))["rows_guessed"] == 36


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("named", [(), ("--label", "label")])
def test_a_labelled_file_beside_an_unlabelled_one(run, order, named):
    run.write_csv("some.csv", [("message", "label"), *list(zip(BASE_TEXTS, BASE_LABELS, strict=True))[::4]])
    info = run.json("train", *["tickets.csv", "some.csv"][::order], *named, *FROM_KEYWORDS)
    assert (info["rows"], info["rows_guessed"], info["source"]["label"]) == (9, 27, "label")


def test_a_named_label_column_must_exist(run):
    assert "no column 'verdict'" in run.refusal("train", "tickets.csv", "--label", "verdict", *FROM_KEYWORDS)


def test_a_column_that_only_looks_like_labels(run):
    run.write_csv("shop.csv", [("text", "category"), *zip(BASE_TEXTS, ["toys", "food"] * 18, strict=True)])
    assert "--no-labels" in run.refusal("train", "shop.csv", *FROM_KEYWORDS)
    assert run.json("train", "shop.csv", "--no-labels", *FROM_KEYWORDS)["labels"] == sorted(PROBE_LABELS)
    run("train", "shop.csv", "--no-labels", "-o", "m.keysift", code=2)


def test_the_rest_and_like(run):
    assert "misc" in run.json("train", "tickets.csv", "--other", "misc", *FROM_KEYWORDS)["labels"]
    assert "misc" in run.json("train", "tickets.csv", "--like", "m.keysift", "-o", "n.keysift")["labels"]


def test_small_data_is_told_of_the_two_ways(run):
    said = " ".join(run("train", "base.csv", "-o", "m.keysift").stderr.split())
    assert f"train on {len(BASE_TEXTS)} or more unlabelled rows too, or try --method embed" in said


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_an_unlabelled_file_teaches_by_default(run, order):
    run.write_csv("some.csv", [("message", "label"), *list(zip(BASE_TEXTS, BASE_LABELS, strict=True))[::4]])
    command = ("train", *["tickets.csv", "some.csv"][::order], "-o", "m.keysift")
    result = run(*command)
    for part in ("9 labelled and 27 unlabelled rows", "all-MiniLM-L6-v2", "use --vectors none"):
        assert part in " ".join(result.stdout.split())
    assert "or more unlabelled" not in result.stderr
    assert "--label" in run.refusal(*command, "--vectors", "none")


@pytest.mark.slow
def test_offline_the_error_names_the_way_out(tmp_path):
    code = (
        "import keysift\n"
        "try: keysift.train(['refund', 'parcel'], keywords={'refund': [], 'parcel': []})\n"
        "except keysift.KeysiftError as error: print(error)"
    )
    assert "--vectors none" in run_python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))


def suggest_and_fill(run, *reading):
    """What `suggest` said."""
    said = run("suggest", "m.keysift", *reading, "-n", "6", "-o", "sheet.csv").stderr
    header, *rows = run.read_csv("sheet.csv")
    run.write_csv("sheet.csv", [header, *([*row[:-1], row[header.index("guess")]] for row in rows)])
    Path("sheet.csv").write_bytes(b"\xef\xbb\xbf" + Path("sheet.csv").read_bytes())
    return said


@pytest.mark.parametrize("reading", [("--no-header", "--text", "2"), ("--encoding", "cp1252")])
def test_the_options_for_the_data_do_not_spoil_the_sheet(run, reading):
    run.write_csv("own.csv", [*[("id", "text")] * (len(reading) == 2), *enumerate(BASE_TEXTS)])
    run("train", "own.csv", *reading, *FROM_KEYWORDS)
    suggest_and_fill(run, "own.csv", *reading)
    info = run.json("train", "own.csv", "sheet.csv", *reading, *FROM_KEYWORDS)
    assert (info["rows"], info["rows_guessed"]) == (6, 30)


def test_a_column_that_was_passed_over_stays_so(run):
    run.write_csv("shop.csv", [("text", "category"), *zip(BASE_TEXTS, ["toys", "food"] * 18, strict=True)])
    run("train", "shop.csv", "--no-labels", *FROM_KEYWORDS)
    assert "--label 'label'" in suggest_and_fill(run, "shop.csv")
    assert run.json("train", "shop.csv", "sheet.csv", "--like", "m.keysift", "-o", "n.keysift")["rows"] == 6
    assert "sheet.csv" in run.refusal("train", "shop.csv", "sheet.csv", "--no-labels", *FROM_KEYWORDS)
    assert run.json("train", "shop.csv", "sheet.csv", "--label", "label", *FROM_KEYWORDS)["rows"] == 6
    Path("sheet.csv").unlink()
    suggest_and_fill(run, "shop.csv")
