"""`keysift.label`, a project on a data file, and the exports."""

import re
from collections import Counter

import polars as pl
import pytest
import xlsxwriter
from support import BASE_LABELS, BASE_TEXTS, WORDS, sample_reviews
from typer.testing import CliRunner

import keysift
from keysift import KeysiftError, KeysiftWarning, Project
from keysift.apps.cli import app
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.files.column_roles import ColumnRoles
from keysift.files.table import ReadOptions
from keysift.workflows.labelling.learning.learner import Learner

TRUTH = dict(zip(BASE_TEXTS, BASE_LABELS, strict=True))
QUICK = {"vectors": "none", "threads": 1}


def answer_truly(batch):
    return [TRUTH[text] for text in batch]


def test_the_loop_starts_from_nothing_and_keeps_to_its_budget_across_runs(tmp_path):
    asked = []

    def ask(batch):
        for text in batch:
            if len(asked) == 13:
                asked.append("interrupted")
                raise KeyboardInterrupt
            asked.append(text)
            yield (TRUTH[text], text) if len(asked) < 20 else f" {TRUTH[text].title()}"

    with pytest.raises(KeyboardInterrupt):
        keysift.label(BASE_TEXTS, ask, budget=25, project=tmp_path / "project", **QUICK)
    project = keysift.label([*BASE_TEXTS, None], ask, budget=25, project=tmp_path / "project", **QUICK)
    assert len(set(asked)) == len(asked) == 26
    assert set(project.counts) == set(project.model.labels) == set(WORDS)
    assert sum(count.estimate for count in project.counts.values()) == len(BASE_TEXTS)
    frame = project.to_polars()
    answered = frame.filter(labelled_by="person")
    assert answered["label"].to_list() == [TRUTH[text] for text in answered["text"]]
    assert (len(answered), set(answered["confidence"]), frame["label"][-1]) == (25, {1.0}, None)


def test_a_slip_is_doubted_until_it_is_confirmed():
    texts = list(TRUTH)
    project = Project.open(None, texts, keywords=WORDS, **QUICK)
    slip = next(label for label in WORDS if label != TRUTH[texts[0]])
    for number in range(30):
        project.answer(number, TRUTH[project.text(number)] if number else slip)
    assert [doubt.answer.text for doubt in project.doubted()] == [0]
    project.answer(0, slip)
    assert project.doubted() == []


def test_lists_make_it_multi_label_and_a_wrong_number_of_answers_is_refused():
    project = keysift.label(BASE_TEXTS, lambda batch: [[TRUTH[t], "all"] for t in batch], budget=12, **QUICK)
    assert {len(row) for row in project.to_polars().filter(labelled_by="person")["label"]} == {2}
    with pytest.raises(KeysiftError, match="10 texts and gave 1 answer"):
        keysift.label(BASE_TEXTS, lambda batch: ["billing"], **QUICK)


@pytest.mark.slow
def test_a_search_stops_once_it_is_safe():
    texts, labels = sample_reviews()
    truth = dict(zip(texts, labels, strict=True))
    project = keysift.label(
        texts, lambda batch: [truth[text] == "defect" for text in batch], budget=None, find="defect", **QUICK
    )
    status = project.status()
    assert status.search_stop.is_safe
    assert status.remaining > 0
    assert status.found >= 0.95 * labels.count("defect")
    assert "safe to stop" in project.to_html()


def test_search_is_by_whole_words():
    texts = ["It DOESN\u2019T\nwork", "network down", "work? it doesn't"]
    project = Project.open(None, texts, **QUICK)
    assert [hit.text for hit in project.search("work").hits] == [0, 2]
    assert [(hit.text, hit.spans) for hit in project.search('"doesn\'t work"').hits] == [(0, ((3, 15),))]


def test_answers_follow_an_edited_file_and_the_sheet_comes_back_whole(tmp_path):
    data, sheet = tmp_path / "data.csv", tmp_path / "out.csv"
    texts = ["The parcle came\ntoo late for us", "I was charged\ntwice", *BASE_TEXTS]
    labels = [None, None, BASE_LABELS[0], *[None] * (len(texts) - 3)]
    pl.DataFrame({"text": texts, "label": labels}).write_csv(data)
    data.chmod(0o600)
    roles = ColumnRoles(text=["text"], label=["label"])
    with Project.of_file(data, roles=roles, keywords=WORDS, background=True, **QUICK) as project:
        project.answer([0, 1], "billing")
        project.wait()
        assert (project.status().is_current, project.status().failure) == (True, None)
    assert Project.path_for(data).stat().st_mode & 0o077 == 0

    texts = ["The parcel came\ntoo late for us", "I was charged\r\ntwice ", *BASE_TEXTS[:-1], "A new row"]
    labels[2] = BASE_LABELS[-1]
    pl.DataFrame({"text": texts, "label": labels}).reverse().write_csv(data)
    before = data.read_bytes()
    with Project.resume(data, threads=1) as project:
        assert "Took in 1 new row." in project.notices
        for own in (data, project.path):
            with pytest.raises(KeysiftError, match="would replace"):
                project.write_sheet(own)
        for path in (sheet, sheet, tmp_path / "out.xlsx", tmp_path / "out.xlsx"):
            assert project.write_sheet(path) == []
    assert data.read_bytes() == before
    written = pl.read_csv(sheet).reverse()
    assert written.columns == ["text", "label", "keysift_label", "labelled_by", "confidence", "evidence"]
    assert written["label"].to_list() == labels
    assert written["keysift_label"][:3].to_list() == ["billing", "billing", BASE_LABELS[-1]]
    assert written["labelled_by"][:4].to_list() == ["person", "person", "file", "model"]

    with pytest.warns(KeysiftWarning, match="a model guessed"):
        again = Project.of_file(sheet, roles=ColumnRoles(label=["keysift_label"]), **QUICK)
    with again:
        assert again.answered == 3


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
@pytest.mark.parametrize("is_kept", [True, False])
def test_a_sheet_is_replaced_unless_a_label_in_it_was_corrected(name, is_kept, tmp_path):
    sheet, kind = tmp_path / name, name[4:].replace("jsonl", "ndjson")

    def labelled(budget):
        path = tmp_path / "project" if is_kept else None
        return keysift.label(BASE_TEXTS, answer_truly, budget=budget, project=path, **QUICK)

    labelled(10).write_sheet(sheet)
    project = labelled(20 if is_kept else 10)  # as when a script runs again
    project.write_sheet(sheet)
    frame = getattr(pl, f"read_{kind}")(sheet)
    assert (frame["labelled_by"] == "person").sum() == project.answered
    getattr(frame.with_columns(frame["label"].scatter(0, "mine")), f"write_{kind}")(sheet)
    corrected = sheet.read_bytes()
    with pytest.raises(KeysiftError, match="corrected by hand"):
        project.write_sheet(sheet)
    assert sheet.read_bytes() == corrected


def test_a_workbook_comes_back_with_its_other_sheets(tmp_path):
    data, sheet = tmp_path / "data.xlsx", tmp_path / "out.xlsx"
    with xlsxwriter.Workbook(data) as book:
        pl.DataFrame({"text": ["", *BASE_TEXTS], "id": range(len(BASE_TEXTS) + 1)}).write_excel(book, "rows")
        pl.DataFrame({"note": ["keep me"]}).write_excel(book, "notes")
    with Project.of_file(data, ReadOptions(sheet="rows"), keywords=WORDS, **QUICK) as project:
        for number in range(2):
            project.answer(number, "billing")
            project.write_sheet(sheet)
    labellers = pl.read_excel(sheet, sheet_name="rows")["labelled_by"]
    assert labellers[:4].to_list() == [None, "person", "person", "model"]
    assert pl.read_excel(sheet, sheet_name="notes")["note"].to_list() == ["keep me"]


def test_a_failed_round_shows_in_the_status_and_loses_no_answer(monkeypatch):
    def fail(*_):
        raise MemoryError("too much")

    with Project.open(None, BASE_TEXTS, keywords=WORDS, background=True, **QUICK) as project:
        project.wait()
        with monkeypatch.context() as patch:
            patch.setattr(Learner, "fit", fail)
            project.answer(0, "billing")
            with pytest.raises(KeysiftError, match="still saved"):
                project.wait()
            assert "too much" in project.status().failure
            assert project.next_texts()
        project.answer(1, "billing")
        project.wait()
        assert (project.status().failure, project.answered) == (None, 2)


@pytest.mark.slow
def test_proposals_encode_no_text_again_and_place_a_large_pile(tiny_encoder, monkeypatch):
    monkeypatch.setattr("keysift.workflows.labelling.learning.pile.MOST_TEXTS", 150)
    monkeypatch.setattr("keysift.workflows.labelling.learning.pile.FEWEST_TEXTS", 150)
    monkeypatch.delattr(SentenceEncoder, "read_some")
    texts = list(dict.fromkeys(sample_reviews()[0]))
    project = Project.open(None, texts, vectors=tiny_encoder, threads=1)
    topics = project.propose_categories(3)
    assert len(topics.labels) == len(texts) > sum(topic.size for topic in topics.categories) - 1 > 150
    for topic in topics.categories:
        assert {topics.labels[example.row] for example in topic.examples} == {topic.name}
    project.add_categories(topics.keywords)
    project.split_category(topics.categories[0].name)
    assert len(project.categories) == 4


def test_train_takes_a_sheet_s_answers_and_neither_its_old_labels_nor_its_guesses(tmp_path):
    data, sheet, model = tmp_path / "data.csv", tmp_path / "out.csv", tmp_path / "model.keysift"
    labels = [BASE_LABELS[0], *[None] * (len(BASE_TEXTS) - 1)]
    pl.DataFrame({"text": BASE_TEXTS, "label": labels}).write_csv(data)
    with Project.of_file(data, roles=ColumnRoles(label=["label"]), keywords=WORDS, **QUICK) as project:
        for turn, number in enumerate(project.next_texts(20)):
            project.answer(number, TRUTH[project.text(number)], by="llm" if turn < 5 else "person")
        project.write_sheet(sheet)
    result = CliRunner().invoke(app, ["train", str(sheet), "-o", str(model), "--vectors", "none"])
    assert keysift.load(model).facts.rows == 21
    assert "an LLM gave the labels of 5 rows" in result.output


def test_the_counts_the_sheet_and_the_summary_agree():
    texts, labels = sample_reviews()
    truth, rows = dict(zip(texts, labels, strict=True)), [*texts, *texts[:40], ""]
    project = keysift.label(rows, lambda batch: map(truth.get, batch), budget=30, **QUICK)
    in_sheet = Counter(project.to_polars()["label"].drop_nulls())
    assert sum(count.estimate for count in project.counts.values()) == in_sheet.total() == len(rows) - 1
    assert project.counts == project.status().counts
    for name, count in project.counts.items():
        line = re.search(f"<th><bdi>{name}</bdi></th>(.*?)</tr>", project.to_html(), re.DOTALL)[1]
        cells = re.findall(r">([\d,]+)</td>", line)
        assert cells == [f"{count.estimate:,}", f"{in_sheet[name]:,}"]


@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
def test_an_llms_rows_stay_its_own_when_the_sheet_is_opened_anew(tmp_path):
    (texts, labels), sheet = sample_reviews(), tmp_path / "sheet.csv"
    first = Project.open(None, texts, **QUICK)
    for turn, number in enumerate(first.next_texts(40)):
        first.answer(number, labels[number], by="llm" if turn else "person", may_add=True)
    first.write_sheet(sheet)
    for _ in range(2):
        with Project.of_file(sheet, roles=ColumnRoles(text=["text"], label=["label"]), **QUICK) as project:
            assert project.status().answered_by == {"person": 0, "file": 1, "llm": 39}
            assert project.accuracy is None
    sheet.write_text(sheet.read_text("utf-8").replace(",llm,", ",person,", 5), "utf-8")
    with Project.resume(sheet) as project:
        assert project.status().answered_by == {"person": 0, "file": 6, "llm": 34}
