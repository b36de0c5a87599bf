"""keysift keywords, and the files that it writes."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keysift.files.keyword_file import read_keywords
from keysift.files.writers.write_keywords import keywords_writer

TEXTS = ["The refund of my invoice.", "An invoice, a refund.", "Is this invoice for your refund?"]
TEXTS += ["The parcel is with the courier.", "A courier has my parcel.", "Which parcel, and which courier?"]
COMMAND = ("keywords", "texts.csv", "--keywords", "topics.txt", "--vectors", "none")
AWKWARD = [
    "a: b",
    "DESC:manner",
    "x:",
    "a, b",
    "# one",
    "#2",
    '"so"',
    '5" pipe',
    "=SUM(1)",
    "-x",
    "007",
    "类：别",
]
AWKWARD += ["label", "two\nlines", "a\tb", "a;b|c", "back\\slash", "\x1b[31mred"]


@pytest.fixture
def run(run):
    run.write_csv("texts.csv", [["text"], *zip(TEXTS)])
    Path("topics.txt").write_text("billing: refund\nshipping: parcel\n")
    return run


def test_lines_go_to_stdout(run):
    assert run(*COMMAND).stdout == "billing: refund, invoice\nshipping: parcel, courier\n"


@pytest.mark.parametrize("name", ["more.txt", "more.csv", "more.xlsx", "more.jsonl"])
def test_the_file_can_be_trained_from(run, name):
    assert run(*COMMAND, "-o", name, "--other", "rest").stdout == ""
    expected = {"billing": ["refund", "invoice"], "shipping": ["parcel", "courier"], "rest": []}
    assert read_keywords(Path(name)) == expected
    run("train", "texts.csv", "--keywords", name, "--vectors", "none", "--other", "rest", "-o", "m.keysift")


def test_labels_in_the_file_are_used(run):
    lines = run("keywords", "base.csv", *COMMAND[2:], "-n", 1).stdout.splitlines()
    assert lines[2] in ("account: password", "account: login", "account: reset")


def test_refusals(run):
    assert "would replace the input" in run.refusal(*COMMAND, "-o", "topics.txt")
    assert ".txt, .csv or .xlsx" in run.refusal(*COMMAND, "-o", "more.doc")
    assert "absent.txt" in run.refusal("keywords", "texts.csv", "--keywords", "absent.txt")
    run("keywords", "texts.csv", code=2)
    run(*COMMAND, "-n", 0, code=2)


def _read_back(path, keywords):
    path.unlink(missing_ok=True)
    keywords_writer(path)(keywords)
    return read_keywords(path)


@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
@pytest.mark.parametrize("name", ["k.txt", "k.csv", "k.xlsx"])
def test_awkward_labels_read_back(tmp_path, name):
    keywords = {label: ["story", "topic", "term", "@home", "10: 30"] for label in AWKWARD} | {"none": []}
    assert _read_back(tmp_path / name, keywords) == keywords


@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
@settings(max_examples=150)
@given(
    st.dictionaries(
        st.text('ab:：,;|#" \t\n\\=“', min_size=1, max_size=6).map(str.strip).filter(bool),
        st.lists(st.sampled_from(["label", "keyword", "late fee", "好"]), unique=True),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(["k.txt", "k.csv"]),
)
def test_any_labels_read_back(tmp_path, keywords, name):
    assert _read_back(tmp_path / name, keywords) == keywords
