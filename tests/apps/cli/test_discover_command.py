"""keysift discover, and the files that it writes."""

from pathlib import Path

import pytest
from support import HOSTILE, sample_reviews

import keysift
from keysift.files.keyword_file import read_keywords

TEXTS = [f"{text} {HOSTILE if row % 2 else ''}" for row, text in enumerate(sample_reviews()[0][::2])]
COMMAND = ("discover", "pile.csv", "--vectors", "none", "-n", 4)


@pytest.fixture(scope="module")
def topics():
    return keysift.discover([*TEXTS, ""], 4, "none")


@pytest.fixture(autouse=True)
def pile(run):
    run.write_csv("pile.csv", [("id", "text"), *enumerate([*TEXTS, ""])])


def test_it_prints_what_python_gives(run, topics):
    assert run.json(*COMMAND) == topics.to_dict()
    shown = run(*COMMAND).stdout
    for topic in topics.categories:
        assert f"{topic.name}: {topic.size} texts" in shown
        assert f"row {topic.examples[0].row + 1}  {topic.examples[0].text}" in shown


def test_the_keywords_file_reads_back_and_is_kept_once_edited(run, topics):
    path = Path("topics.txt")
    run(*COMMAND, "-o", path, "--seed", 1)
    run(*COMMAND, "-o", path)
    assert read_keywords(path) == topics.keywords
    run("train", "pile.csv", "--keywords", path, "--vectors", "none", "-o", "pile.keysift")
    path.write_text("mine: own\n" + path.read_text())
    assert "may hold your edits" in run.refusal(*COMMAND, "-o", path)


def test_a_table_gives_each_row_its_category(run, topics):
    run(*COMMAND, "-o", "rows.csv")
    header, *rows = run.read_csv("rows.csv")
    assert header == ["id", "text", "proposed_category"]
    assert [row[2] or None for row in rows] == topics.labels
    run.write_csv("rows.csv", [[*header, "checked"], *([*row, "yes"] for row in rows)])
    assert "not replaced" in run.refusal(*COMMAND, "-o", "rows.csv")


def test_the_page_shows_every_category(run, topics, visit):
    run(*COMMAND, "-o", "topics.html")
    page = visit(Path("topics.html"))
    assert page.locator("h2 bdi").all_inner_texts() == list(topics.keywords)
    examples = [example.text for topic in topics.categories for example in topic.examples]
    assert page.locator("blockquote span").all_inner_texts() == examples


def test_train_without_labels_points_here(run):
    Path("lines.txt").write_text("one text\nanother text\n")
    for data in ("pile.csv", "lines.txt"):
        refusal = run.refusal("train", data, "-o", "pile.keysift")
        assert "`keysift discover`" in refusal
        assert "`keysift label`" in refusal
