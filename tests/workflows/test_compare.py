"""keysift.compare."""

import json
import random
from dataclasses import FrozenInstanceError
from itertools import combinations

import pytest
from matplotlib.text import Text
from support import BASE_LABELS, BASE_TEXTS, FILLER, PROBE_LABELS, PROBES, topic_texts

import keysift
from keysift import Comparison, ComparisonRow, KeysiftError, KeysiftWarning
from keysift.methods.registry import METHODS
from keysift.methods.sift.sift import Sift
from keysift.workflows.compare.plot import draw_comparison

TEXTS, LABELS = topic_texts(3, 60)
HELD_OUT = len(TEXTS) // 5
BASE = BASE_TEXTS, BASE_LABELS


class Spy(Sift):
    """Notes what it was given, and fails."""

    name = "spy"
    setting_types = {"cost": float, "depth": int}  # noqa: RUF012
    takes_keywords = takes_vectors = True

    @classmethod
    def train(cls, data, settings):
        cls.seen.append((data, settings))
        raise RuntimeError("out of luck")


@pytest.fixture
def seen(monkeypatch):
    monkeypatch.setitem(METHODS, "spy", "keysift.methods.sift.sift:Spy")
    monkeypatch.setattr("keysift.methods.sift.sift.Spy", Spy, raising=False)
    monkeypatch.setattr(Spy, "seen", [], raising=False)
    return Spy.seen


def test_sift_and_the_baseline_by_default(capsys):
    done = []
    comparison = keysift.compare([*TEXTS, "", "x"], [*LABELS, 0, None], on_row=done.append)
    assert [row.method for row in comparison.rows] == ["tfidf", "sift"]
    assert tuple(done) == comparison.rows
    assert (comparison.split, comparison.multilabel) == ("random", False)
    assert (comparison.train_rows, comparison.test_rows) == (len(TEXTS) - HELD_OUT, HELD_OUT)
    for row in comparison.rows:
        assert row.accuracy_interval[0] < row.accuracy <= row.accuracy_interval[1]
        assert min(row.accuracy, row.macro_f1) > 0.9
        assert min(row.train_seconds, row.texts_per_second, row.file_bytes) > 0
    assert json.loads(json.dumps(comparison.to_dict())) == comparison.to_dict()
    assert capsys.readouterr() == ("", "")
    with pytest.raises(FrozenInstanceError):
        comparison["sift"].accuracy = 1


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_figures_are_those_of_train_and_evaluate(multilabel, tmp_path):
    train = topic_texts(3, 30, multilabel=multilabel)
    texts, labels = topic_texts(4, 10, seed=1, multilabel=multilabel)
    test = [*texts, "", "unlabelled"], [*labels, labels[0], None]
    with pytest.warns(KeysiftWarning, match="Only the test data has '3'"):
        comparison = keysift.compare(*train, test=test, seed=3)
    model, row = keysift.train(*train, seed=3), comparison["sift"]
    report = model.evaluate(*test)
    assert (comparison.split, comparison.test_rows, comparison.multilabel) == (
        "test",
        report.rows,
        multilabel,
    )
    for score in ("accuracy", "accuracy_interval", "macro_f1", "micro_f1"):
        assert getattr(row, score) == getattr(report, score)
    model.save(tmp_path / "model")
    assert row.file_bytes == (tmp_path / "model").stat().st_size
    assert comparison["tfidf"].micro_f1 > 0.6


def _random_texts(count):
    chance = random.Random(0)
    return [" ".join(f"w{chance.randrange(10**6)}" for _ in range(30)) for _ in range(count)]


def test_near_copies_stay_on_one_side():
    """Only a text's copies could tell its label."""
    texts = [f"{text} {end}" for text in _random_texts(160) for end in ("yes", "no", "well")]
    labels = [row // 3 % 2 for row in range(len(texts))]
    assert keysift.compare(texts, labels, [])["tfidf"].accuracy < 0.75


def test_groups_stay_on_one_side():
    groups = [row // 4 for row in range(400)]
    texts = [f"{text} author{group}" for text, group in zip(_random_texts(400), groups, strict=True)]
    labels = [group % 2 for group in groups]
    assert keysift.compare(texts, labels, [])["tfidf"].accuracy > 0.9
    assert keysift.compare(texts, labels, [], groups=groups)["tfidf"].accuracy < 0.75


def test_one_large_group_is_not_the_part_held_out():
    groups = [max(row, 90) for row in range(len(TEXTS))]
    assert keysift.compare(TEXTS, LABELS, [], groups=groups).test_rows <= HELD_OUT


@pytest.mark.parametrize("only_two_times", [False, True])
def test_the_latest_rows_are_held_out(only_two_times):
    """The labels change their meaning in the latest rows, which come first."""
    labels = [(label + (row < HELD_OUT)) % 3 for row, label in enumerate(LABELS)]
    times = [int(row < HELD_OUT) if only_two_times else -row for row in range(len(TEXTS))]
    comparison = keysift.compare(TEXTS, labels, times=times)
    assert (comparison.split, comparison.test_rows) == ("time", HELD_OUT)
    assert all(row.accuracy < 0.1 for row in comparison.rows)


@pytest.mark.parametrize(
    ("cues", "filler", "space", "features"),
    [
        (("good", "poor"), FILLER, " ", "words"),
        (("dog bites man", "man bites dog"), FILLER, " ", "words and pairs"),
        (("काम", "कीमत"), FILLER, " ", "words"),
        (("好", "差"), list("我们今天去了那家店买东西看书吃饭"), "", "characters"),
    ],
)
def test_the_baseline_suits_the_texts(cues, filler, space, features):
    chance = random.Random(0)
    texts = [space.join([*chance.sample(filler, 4), cue, *chance.sample(filler, 4)]) for cue in cues * 80]
    (row,) = keysift.compare(texts, [True, False] * 80, "tfidf").rows
    assert (row.settings, row.accuracy) == ({"features": features}, 1)


def test_text_is_hidden_from_the_baseline_too():
    comparison = keysift.compare(TEXTS, LABELS, ignore_patterns=[r"\w\dx"])
    assert all(row.accuracy < 0.6 for row in comparison.rows)


@pytest.mark.filterwarnings("ignore:These keywords occur in no text")
def test_each_method_gets_what_it_takes_and_a_failure_loses_nothing(seen, tmp_path):
    (vectors := tmp_path / "vectors.txt").write_text("refund 1 0\n")
    comparison = keysift.compare(
        *BASE,
        ["spy, sift", "spy"],
        (PROBES, PROBE_LABELS),
        settings={"spy.cost": "3", "cost": 2, "depth": "4"},
        keywords={"Billing": ["money"]},
        vectors=vectors,
    )
    ((data, settings),) = seen
    assert (settings, data.keywords, data.vectors) == (
        {"cost": 3, "depth": 4},
        [[], ["money"], []],
        str(vectors),
    )
    assert [row.method for row in comparison.rows] == ["tfidf", "spy", "sift"]
    assert comparison["spy"] == ComparisonRow("spy", error="RuntimeError: out of luck")
    assert (comparison["sift"].accuracy, comparison["sift"].settings["cost"]) == (1, 2)


def test_keywords_that_no_method_takes_are_pointed_out():
    with pytest.warns(KeysiftWarning, match="takes keywords"):
        keysift.compare(TEXTS, LABELS, [], keywords={0: ["a0x"]})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": "spy,stiff"}, "no method 'stiff'"),
        ({"methods": 3}, "methods is 3"),
        ({"settings": {"width": 1}}, "no setting 'width' in spy or sift"),
        ({"settings": {"sift.depth": 1}}, "no setting 'depth' in sift"),
        ({"settings": {"han.depth": 1}}, "is for 'han'"),
        ({"settings": {"tfidf.cost": 1}}, "has no settings"),
        ({"settings": {"cost": -1}}, "sift.cost is -1"),
        ({"keywords": {"legal": ["sue"]}}, "'legal', which is not a label"),
        ({"keywords": ["sue"]}, "keywords is"),
        ({"vectors": "./no-such-vectors.txt"}, "no-such-vectors"),
        ({"test": TEXTS}, "not a pair"),
        ({"test": (["a"], [None])}, "No test row has a label"),
        ({"test": (["a"], [[0, 1]])}, "several or none"),
        ({"groups": [0] * len(TEXTS)}, "too few labels"),
        ({"labels": [0, 1] * 90, "groups": [0, 1] * 90}, "too few labels"),
        ({"times": [0] * len(TEXTS)}, "same time"),
        ({"texts": BASE_TEXTS, "labels": BASE_LABELS}, "can be held out"),
    ],
)
def test_mistakes_are_refused_before_any_training(seen, arguments, message):
    usual = {"texts": TEXTS, "labels": LABELS, "methods": "spy,sift", "on_row": seen.append}
    with pytest.raises(KeysiftError, match=message):
        keysift.compare(**usual | arguments)
    assert not seen


def _crowded():
    rows = [
        ComparisonRow(name, accuracy, (accuracy - 0.004, accuracy + 0.004), texts_per_second=speed)
        for place, name in enumerate(["tfidf", *METHODS])
        for accuracy, speed in [(0.9 - place % 3 / 1000, 200_000 if place < 2 else 500 + 10 * place)]
    ]
    return Comparison((*rows, ComparisonRow("broken", error="no")), "test", 100, 100, False, 1)


def test_no_name_in_the_plot_covers_another():
    figure = draw_comparison(_crowded())
    (axes,) = figure.axes
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(name) for name in axes.texts]  # without the line to its mark
    assert len(boxes) == len(METHODS) + 1
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(axes.get_window_extent().count_contains(box.corners()) == 4 for box in boxes)


def test_the_plot_is_saved_as_its_name_says(tmp_path):
    _crowded().save_plot(tmp_path / "plot.PNG")
    _crowded().save_plot(str(tmp_path / "plot.svg"))
    assert (tmp_path / "plot.PNG").read_bytes().startswith(b"\x89PNG")
    assert all(part in (tmp_path / "plot.svg").read_text("utf-8") for part in (">sift<", "Failed: broken"))
    with pytest.raises(KeysiftError, match=r"\.svg or \.png"):
        _crowded().save_plot(tmp_path / "plot.csv")
