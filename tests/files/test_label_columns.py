"""Labels in a file, in the shapes that tools export them."""

import csv
import json
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from keysift.apps.cli.input_flags import InputFlags
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles

NAMES = {"_type": "ClassLabel", "names": ["neg", "pos"]}


class Reader:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, path, remembered=None, known=(), **flags):
        with warnings.catch_warnings(record=True, action="always") as caught:
            self.rows = InputFlags(**flags).read([path], lambda *_: None, remembered, known=known)
        self.notes = " ".join(str(one.message) for one in caught)
        return self.rows.labels

    def csv(self, header, rows, **flags):
        with (self.folder / "a.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["text", *header], *(["Some words.", *row] for row in rows)])
        return self(self.folder / "a.csv", **flags)

    def cells(self, cells, **flags):
        return self.csv(["label"], [[cell] for cell in cells], **flags)

    def json(self, cells, answers=(), **flags):
        rows = [{"text": "Some words.", "label": cell} for cell in cells]
        for row, answer in zip(rows, answers, strict=False):
            row["answer"] = answer
        (self.folder / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return self(self.folder / "a.jsonl", **flags)

    def parquet(self, cells, feature, **flags):
        metadata = feature and {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
        table = pa.table({"text": ["Some words."] * len(cells), "label": cells}, metadata=metadata)
        pq.write_table(table, self.folder / "a[1].parquet")
        return self(self.folder / "a[1].parquet", **flags)

    def lines(self, text):
        (self.folder / "a.txt").write_text(text)
        return self(self.folder / "a.txt")


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)


@pytest.mark.parametrize(
    ("yes", "no"), [(1, 0), ("1.0", "0.0"), ("1,00", "0,00"), ("TRUE", "FALSE"), ("Yes", "no"), ("x", "")]
)
def test_a_column_for_each_label(read, yes, no):
    rows = [[yes, no], [no, yes], [yes, yes], [no, no]]
    assert read.csv("ab", rows, label=["a", "b"]) == [["a"], ["b"], ["a", "b"], []]
    assert "1 of 4 rows have none of the labels" in read.notes
    remembered = ColumnRoles.stored(read.rows.roles.to_dict())
    assert read.csv("ba", rows[:2], remembered=remembered) == ["b", "a"]


def test_zeros_are_never_in_doubt_but_blanks_are(read):
    assert read.csv("ab", [[1, 1], [0, 0], [0, 0], [0, 0], ["", ""]], label=["a", "b"])[3:] == [[], None]
    ticks = [["x", ""], ["", ""], ["", ""]]
    with pytest.raises(KeysiftError, match="2 of 3 rows"):
        read.csv("ab", ticks, label=["a", "b"])
    assert read.csv("ab", ticks, label=["a", "b"], empty_list="unlabelled") == ["a", None, None]


def test_a_survey_ticks_a_box_with_its_option(read):
    rows = [["Fees", ""], ["Fees", "Post"]]
    assert read.csv(["Which?", ""], rows, label=["2", "3"]) == [["Fees"], ["Fees", "Post"]]


@pytest.mark.parametrize("rows", [[[1, 0], [2, 1]], [["a", "good"], ["b", "bad"]]])
def test_several_columns_must_be_indicators(read, rows):
    with pytest.raises(KeysiftError, match=r"line \d: 'a' has .* Train a model for each"):
        read.csv("ab", rows, label=["a", "b"])


def test_columns_that_repeat_a_heading(read):
    assert read.csv(["Labels"] * 2, [["a", ""], ["b", "a"], ["", ""]]) == [["a"], ["b", "a"], None]
    remembered = read.rows.roles
    assert read.csv(["Labels"] * 3, [["a", "b", "c"]], remembered=remembered) == [["a", "b", "c"]]


@pytest.mark.parametrize(
    "cell",
    [
        *('["a b", "c"]', "['a b', 'c']", "['a b' 'c']", "[a b, c]", "('a b', 'c')", "{'c', 'a b'}"),
        *('{"a b",c}', "[np.str_('a b'), np.str_('c')]"),
        *("{'a b': True, 'c': 1.0, 'd': 0}",),
    ],
)
@pytest.mark.parametrize("separator", [None, ","])
def test_a_list_in_a_cell(read, cell, separator):
    assert read.cells([cell, "c", "[c]", ""], label_separator=separator) == [["a b", "c"], ["c"], ["c"], None]


@pytest.mark.parametrize("cells", [["[bug]", "[idea]"], ["[0, 10]", "(10, 20]"], ["(none)", "(1)"]])
def test_brackets_may_be_part_of_a_name(read, cells):
    assert read.cells(cells) == cells


def test_the_models_labels_settle_what_brackets_mean(read):
    assert read.cells(["[bug]"], known=["bug"]) == [["bug"]]
    assert read.cells(["['a', 'b']"], known=["['a', 'b']"]) == ["['a', 'b']"]


def test_multi_hot_lists(read):
    assert read.json([[1, 0, 0], [0, 1, 1], None]) == [[0], [1, 2], None]
    assert "multi-hot" in read.notes
    assert read.cells(["[1. 0. 0.]", "[0 1 1]", "[false, true, false]"]) == [[0], [1, 2], [1]]
    assert read.json([[0, 1], [1], [0]]) == [[0, 1], [1], [0]]
    with pytest.raises(KeysiftError, match=r"line 2: .* list of 2"):
        read.json([[1, 0, 0], [0, 1]])
    with pytest.raises(KeysiftError, match="scores"):
        read.json([[0.9, 0.1]])


def test_objects(read):
    assert read.json([{"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 1.0}]) == ["a", "b"]
    with pytest.raises(KeysiftError, match=r"line 1: 'a' has '0\.7'"):
        read.json([{"a": 0.7}])
    with pytest.raises(KeysiftError, match=r"'label\.name'"):
        read.json([[{"name": "bug"}]])


def test_hugging_face_class_names(read):
    assert read.parquet([1, 0, -1], NAMES) == ["pos", "neg", None]
    assert read.json([1, -1, "neg"], remembered=read.rows.roles) == ["pos", None, "neg"]
    assert read.parquet([1, 0, -1], NAMES, known=[0, 1]) == [1, 0, None]
    assert read.parquet([1, 0, -1], None) == [1, 0, -1]
    assert read.parquet([1, 0], {"_type": "ClassLabel", "names": ["1", "2"]}, known=["1", "2"]) == ["2", "1"]
    for feature in ([NAMES], {"_type": "Sequence", "feature": NAMES}):
        assert read.parquet([[0, 1], [1], [-1]], feature) == [["neg", "pos"], ["pos"], None]


def test_a_tab_ends_a_fasttext_label(read):
    assert read.lines("__label__card fees\tOne.\n__label__post\tTwo.\n") == ["card fees", "post"]
    assert list(read.rows.texts) == ["One.", "Two."]
    assert read.lines("One.\t__label__a b\t__label__c\nTwo.\t__label__c\n") == [["a b", "c"], ["c"]]
    assert set(read.lines("".join(f"__label__a Title {row}\tBody.\n" for row in range(20)))) == {"a"}


def test_rejected_rows_are_left_out(read):
    read.json(["a", "b", "a", "b"], ["accept", "reject", "ignore", "accept"])
    assert read.rows.without_dropped().labels == ["a", "b"]
    assert "left out 2 rows" in read.notes
    assert read.json(["a", "a"], ["accept", "reject"], label=["answer"]) == ["accept", "reject"]
    assert read.json(["a", "b"], ["Paris", "reject"]) == ["a", "b"]
    read.csv(["label", "Answer"], [["a", "Accept"], ["b", "Reject"]], label=["label"])
    assert read.rows.without_dropped().labels == ["a"]


def test_semicolons_part_a_list_as_commas_do(read):
    for cells in (["[1,0,0]", "[0,1,1]", "[0,0,1]"], ["[a, b]", "[b]"]):
        assert read.cells([cell.replace(",", ";") for cell in cells]) == read.cells(cells)


@pytest.mark.parametrize("mark", ["#", "/", ",", "||", "+", " "])
def test_a_missing_separator_is_noticed(read, mark):
    read.cells(["a", "b", f"a{mark}b"])
    assert f"--label-separator '{mark}'" in read.notes


def test_a_hierarchy_is_no_list(read):
    read.cells(["cards|fees", "cards|loss", "post|fees", "cards", "Q&A", "C#"])
    assert not read.notes


def test_an_option_that_is_split_is_noticed(read):
    read.cells(["Fees, Refunds", "Post", "Post, Fees, Refunds"], label_separator=",")
    assert "'Fees' and 'Refunds' always come together" in read.notes


def test_mostly_empty_lists_need_a_meaning(read):
    cells = [["a"], [], []]
    with pytest.raises(KeysiftError, match=r"2 of 3 rows .*--empty-list unlabelled.*--empty-list none"):
        read.json(cells)
    assert read.json(cells, empty_list="none") == cells
    assert read.json(cells, empty_list="unlabelled") == [["a"], None, None]
    assert read.json(cells, remembered=ColumnRoles.stored(read.rows.roles.to_dict())) == [["a"], None, None]


@pytest.mark.parametrize("odd", ["(free text),-,-", ",0/1,0/1", ",1,1", " ,0,0"])
def test_a_row_of_units_or_totals_has_no_label(read, tmp_path, odd):
    (tmp_path / "a.csv").write_text(f"text,a,b\n{odd}\nLate.,1,0\nFine.,0,1\n")
    assert read(tmp_path / "a.csv", label=["a", "b"]) == [None, "a", "b"]


def test_the_first_row_with_no_tick_is_named(read):
    read.csv(["a", "b"], [["x", ""], ["", ""], ["", "x"]], label=["a", "b"])
    assert "The first is line 3." in read.notes


@pytest.mark.parametrize(("yes", "no"), [("ИСТИНА", "ЛОЖЬ"), ("PRAWDA", "FAŁSZ"), ("x", "-")])
def test_ticks_of_other_locales(read, yes, no):
    assert read.csv(["a", "b"], [[yes, no], [no, yes]], label=["a", "b"]) == ["a", "b"]


@pytest.mark.parametrize("cells", [[["a"], ["b"]], ["['a']", "['b']"], ["('a',)", "('b',)"]])
def test_lists_of_one_label_name_the_other_reading(read, cells):
    assert read.json(cells) == [["a"], ["b"]]
    assert "--label label.0" in read.notes
    assert read.json([*cells, [], "c"], label=["label.0"]) == ["a", "b", None, "c"]
    assert not read.notes


def test_an_ignored_row_is_no_answer(read):
    answers = ["accept", "ignore", "reject"]
    assert read.json(["a"] * 3, answers, label=["answer"]) == ["accept", None, "reject"]


def test_rejected_rows_after_many_with_no_answer(read, tmp_path):
    rows = [{"text": "a", "label": "a"}] * 21_000 + [{"text": "b", "label": "b", "answer": "reject"}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert read(tmp_path / "a.jsonl")[-2:] == ["a", None]


def test_guessed_twin_columns_and_bare_multi_hot_lists_get_a_note(read):
    read.csv(["label", "label"], [["a", 0], ["b", 1]])
    assert "--label 2 picks only the first" in read.notes
    read.cells(["1,0,0", "0,1,1"])
    assert "--label-separator ','" in read.notes


def test_a_readme_is_no_label(read, tmp_path):
    for name in ("a.txt", "license.txt", "README.md"):
        (tmp_path / name).write_text("One.\nTwo.\n")
    assert read(tmp_path) == ["a", "a", "license", "license"]
    assert "Passed over 'README.md'" in read.notes


def test_thunderbirds_mailboxes_are_labels(read, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).write_text("From - Mon Jan  1 10:00:00 2024\nSubject: Hello\n\nSome words.\n")
        (tmp_path / f"{name}.msf").write_text('// <!-- <mdb:mork:z v="1.4"/> -->\n')
    assert read(tmp_path) == ["a", "b"]
