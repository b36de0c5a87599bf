"""Exports of annotation tools give the labels that their annotators chose."""

import json
from pathlib import Path

import polars as pl
import pytest
from support import BASE_LABELS, BASE_TEXTS

from keysift.errors import KeysiftError, KeysiftWarning
from keysift.files.column_roles import ColumnRoles
from keysift.files.input_files import InputFiles
from keysift.files.labelled_rows import read_labelled_rows
from keysift.files.table import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")
SPAN = {"from_name": "names", "type": "labels", "value": {"start": 0, "end": 2, "labels": ["PERSON"]}}


def result(*choices, question="topic"):
    return {"from_name": question, "type": "choices", "value": {"choices": list(choices)}}


def annotation(*results, **more):
    return {"result": list(results), "was_cancelled": False, "ground_truth": False} | more


def task(*annotations, text="a text"):
    return {
        "data": {"text": text},
        "annotations": list(annotations),
        "predictions": [annotation(result("z"))],
    }


@pytest.fixture
def labels(tmp_path):
    def labels(rows, label=None, name="a.json"):
        path = tmp_path / name
        if path.suffix == ".parquet":
            pl.read_json(json.dumps(rows).encode(), infer_schema_length=None).write_parquet(path)
        elif path.suffix == ".csv":
            spelt = [{k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()} for row in rows]
            pl.DataFrame(spelt).write_csv(path)
        else:
            path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
        given = ColumnRoles.stored({"label": label})
        files = InputFiles([path], ReadOptions(), given, ColumnRoles(), labelled=True)
        return read_labelled_rows(files, lambda *_: None).labels

    return labels


@pytest.mark.parametrize("name", ["a.json", "a.parquet", "a.csv"])
@pytest.mark.parametrize("label", [None, "annotations.result.topic", "annotations.result.value.choices"])
def test_label_studio_annotators_vote(labels, label, name):
    a, b = annotation(result("a"), SPAN), annotation(result("b"))
    cancelled = annotation(result("b"), was_cancelled=True)
    tasks = [
        task(),
        task(a),
        task(a, b, b),
        task(a, b),
        task(a, cancelled),
        task(cancelled),
        task(annotation()),
    ]
    tasks.append(task(b, b, annotation(result("a"), ground_truth=True)))
    with pytest.warns(KeysiftWarning, match="in 1 row no label has more than half"):
        assert labels(tasks, label, name) == [None, "a", "b", None, "a", None, None, "a"]


def test_several_choices_make_the_task_multi_label(labels):
    both, one = annotation(result("a", "b")), annotation(result("a"))
    assert labels([task(both), task(both, one), task()]) == [["a", "b"], ["a"], None]


@pytest.mark.parametrize("label", ["annotations", "annotations.result.value.choices"])
def test_two_questions_are_never_mixed(labels, label):
    tasks = [task(annotation(result("a"))), task(annotation(result("glad", question="mood")))]
    with pytest.raises(KeysiftError, match=r"'annotations\.result\.topic', 'annotations\.result\.mood'"):
        labels(tasks, label)
    assert labels(tasks, "annotations.result.mood") == [None, "glad"]
    with pytest.raises(KeysiftError, match=r"no column 'mood'.*: 'annotations', 'annotations\.result\.mood'"):
        labels(tasks, "mood")


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a", {"choices": ["a", "b"]}, ""], [["a"], ["a", "b"], None]),
        (["a", {"choices": ["b"]}], ["a", "b"]),
        ([[{"taxonomy": [["Billing", "Refund"]]}]], ["Billing > Refund"]),
        ([[{"rating": 1}], [{"rating": 4}]], [1, 4]),
    ],
)
def test_label_studio_flat_exports(labels, cells, expected, name):
    assert labels([{"text": "a text", "topic": cell} for cell in cells], name=name) == expected


@pytest.mark.parametrize("name", ["a.json", "a.parquet"])
@pytest.mark.parametrize("label", [None, "responses.topic", "responses.topic.value"])
def test_argilla_records(labels, label, name):
    answers = [
        {},
        *({"topic": [{"value": one, "user_id": "u"} for one in row]} for row in ("a", "abb", "ab")),
    ]
    suggested = {"fields": {"text": "a text"}, "suggestions": {"topic": {"value": "z"}}}
    assert labels([suggested | {"responses": one} for one in answers], label, name) == [None, "a", "b", None]


def test_argilla_on_the_hub(labels):
    rows = [
        (None, None),
        (["a"], ["submitted"]),
        (["a", "b"], ["discarded", "submitted"]),
        (["a"], ["draft"]),
    ]
    flat = [
        {"text": "t", "q.responses": values, "q.responses.users": values, "q.responses.status": statuses}
        for values, statuses in rows
    ]
    older = [{"text": "t", "label": v and {"user_id": v, "value": v, "status": s}} for v, s in rows]
    for export in (flat, older):
        assert labels(export, name="a.parquet") == [None, "a", "b", None]


def test_spacy_pairs_and_paragraphs(labels):
    cats = [{"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 1.0}]
    pairs = [['a "text"', {"cats": one}] for one in cats]
    assert labels(pairs, "cats") == labels(pairs, "cats", "a.jsonl") == ["a", "b"]
    scored = [[{"label": label, "value": value} for label, value in one.items()] for one in cats]
    documents = [{"text": "t", "paragraphs": [{"cats": one}]} for one in scored]
    assert labels(documents, "paragraphs.cats") == ["a", "b"]


@pytest.mark.parametrize(
    ("style", "expected"), [("single", ["a", "b", None]), ("multiple", [["a"], ["b"], []])]
)
def test_prodigy_choices(labels, style, expected):
    rows = [{"text": "t", "accept": one, "config": {"choice_style": style}} for one in (["a"], ["b"], [])]
    assert labels(rows, "accept") == expected


def test_other_lists_keep_their_meaning(labels):
    assert labels([{"text": "t", "annotations": one} for one in (["a"], [])], "annotations") == [["a"], []]
    issues = [{"text": "t", "labels": one} for one in ([{"id": 1, "name": "bug"}], [{"name": "ui"}], [])]
    assert labels(issues, "labels.name") == [["bug"], ["ui"], []]
    with pytest.raises(KeysiftError, match=r"'labels\.id', 'labels\.name'"):
        labels(issues)


def test_an_export_through_every_command(run):
    pairs = zip(BASE_TEXTS, BASE_LABELS, strict=True)
    tasks = [task(annotation(result(label)), text=text) for text, label in pairs]
    tasks += [task(text=f"Where is parcel {number}?") for number in range(3)]
    Path("export.json").write_text(json.dumps(tasks, indent=2))
    assert sorted(run.json("train", "export.json", "-o", "m.keysift")["labels"]) == sorted(set(BASE_LABELS))
    for data in ("export.json", "base.csv"):
        assert run.json("evaluate", "m.keysift", data)["accuracy"] == 1
    rows = run.rows("predict", "m.keysift", "export.json")
    assert [{key: row[key] for key in tasks[0]} for row in rows] == tasks
    assert [row["predicted"] for row in rows[: len(BASE_LABELS)]] == list(BASE_LABELS)

    run("suggest", "m.keysift", "export.json", "-o", "next.csv")
    header, first, *others = run.read_csv("next.csv")
    first[header.index("annotations")] = "new"
    run.write_csv("next.csv", [header, first, *others])
    files = InputFiles(
        [Path("export.json"), Path("next.csv")], ReadOptions(), ColumnRoles(), ColumnRoles(), True
    )
    assert read_labelled_rows(files, lambda *_: None).labels[len(tasks) :] == ["new", *[None] * len(others)]
