import json
import random
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import FILLER, run_python, sample_reviews, topic_texts

import keysift
from keysift import KeysiftError, KeysiftWarning
from keysift.data.vectors import sentence_encoder
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.files.model_file import from_bytes, to_bytes
from keysift.methods.cascade.effort_curve import TIMED_TEXTS, EffortCurve
from keysift.methods.embed import fit_embed
from keysift.workflows.reading_queue import labelled_frame

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The (encoder|marks) did not help")]
TEXTS, LABELS = topic_texts(3, 40)
NEW, NEW_LABELS = topic_texts(3, 10, seed=1)


@pytest.fixture(scope="module")
def train(tiny_encoder):
    return lambda *data, **options: keysift.train(*data, method="embed", vectors=tiny_encoder, **options)


@pytest.fixture(scope="module")
def trained(train):
    return cache(lambda labels=3, multilabel=False: train(*topic_texts(labels, 40, multilabel=multilabel)))


@pytest.fixture
def readings(monkeypatch):
    """How often the encoder was given each sentence."""
    counts, tokens = Counter(), SentenceEncoder.tokens

    def counted(self, texts, **options):
        counts.update(texts)
        return tokens(self, texts, **options)

    monkeypatch.setattr(SentenceEncoder, "tokens", counted)
    return counts


def sections_of(model):
    return from_bytes(model.__getstate__(), "The model")


@pytest.mark.parametrize(("labels", "multilabel"), [(2, False), (3, False), (3, True)])
@pytest.mark.parametrize("effort", [0.5, 1])
def test_the_sentences_shares_add_up_to_the_score(trained, labels, multilabel, effort):
    model = trained(labels, multilabel).with_effort(effort)
    texts = [*NEW, "", "?!", " ".join(NEW), "word " * 500]
    found = [*model.explain(texts, sentences="all"), *model.explain(texts, sentences="all", label=1)]
    assert "encoder" in {one.tier for one in found}
    sums = [one.base + sum(span.weight for span in one.sentences) for one in found]
    assert_allclose(sums, [one.score for one in found], atol=1e-4)


def test_a_long_text_is_read_in_part_and_from_its_opening(trained):
    text = " ".join(f"We call the shop {'again ' * (number % 3)}today." for number in range(200))
    read = trained().explain(f"We call the shop today. {text} The a1x box.").read_sentences
    assert 190 <= sum(len(span.text.split()) + 1 for span in read) <= 210
    assert (read[0].start, read[-1].text) == (0, "The a1x box.")


def test_training_reads_each_sentence_once(train, readings):
    train([f"{text} Call the team." for text in TEXTS], LABELS, corrections={0: 1})
    assert readings["call the team."] == 1
    assert {count for sentence, count in readings.items() if len(sentence) > 1} == {1}


def test_what_was_read_to_guess_a_label_is_not_read_again(train, readings):
    texts = [text.replace(".", "").replace("?", "").replace("!", "") for text in TEXTS]
    assert {len(keysift.sentences(text)) for text in texts} == {1}
    model = train(texts, LABELS[:30] + [None] * 90)
    assert sum(readings[text.lower()] for text in texts) == len(texts) + TIMED_TEXTS
    assert model.evaluate(texts, LABELS).accuracy > 0.9


@pytest.mark.filterwarnings("error")
def test_no_warning_where_sift_leaves_nothing_to_gain(train):
    model = train(TEXTS, LABELS)
    assert model.with_effort(0).validation.accuracy == 1
    assert (model.settings["encoder_helps"], model.info()["rows_marked"]) == (None, 0)


def test_marks_that_sift_sets_aside_are_reported_and_can_be_ignored(train, trained):
    evidence = [random.Random(text).choice(keysift.sentences(text)) for text in TEXTS]
    with pytest.warns(KeysiftWarning, match="The marks did not help sift"):
        train(TEXTS, LABELS, evidence=evidence)
    model = train(TEXTS, LABELS, evidence=evidence, settings={"marks": "ignore"})
    assert_array_equal(model.predict_proba(NEW), trained().predict_proba(NEW))


def test_a_call_reads_each_sentence_once_over_all_its_chunks(trained, readings):
    model = trained()
    readings.clear()
    found = model.explain([f"We call.{' ' * 300_000}{text}" for text in NEW[:6]], against=True)
    assert [one.label for one in found] == NEW_LABELS[:6]
    assert set(readings.values()) == {1}


def test_effort_0_is_sift(trained, readings):
    model = trained().with_effort(0)
    readings.clear()
    assert {one.tier for one in model.explain(NEW)} == {"sift"}
    assert model.predict(NEW) == keysift.train(TEXTS, LABELS).predict(NEW)
    assert not readings


def test_ample_rows_lower_the_default_effort(train, trained, monkeypatch):
    assert trained().settings["effort"] == 1
    monkeypatch.setattr(fit_embed, "AMPLE_ROWS", 100)
    assert train(TEXTS, LABELS).settings["effort"] < 1


def test_short_texts_get_a_higher_default_effort(train, monkeypatch):
    labels = random.Random(0).sample(LABELS, len(LABELS))  # so that the two tiers often differ
    monkeypatch.setattr(fit_embed, "AMPLE_ROWS", 10)
    monkeypatch.setattr(EffortCurve, "encoder_helps", lambda *_, **__: True)
    monkeypatch.setattr(fit_embed, "SMALL_SHARE", 0.9)
    efforts = []
    for words in (0, 1000):
        monkeypatch.setattr(fit_embed, "SHORT_TEXT", words)
        efforts.append(train(TEXTS, labels).settings["effort"])
    assert efforts[0] < efforts[1]


def test_the_threads_change_only_the_measured_speeds(train):
    one, three = (sections_of(train(TEXTS, LABELS, threads=threads)) for threads in (1, 3))
    for point in one["efforts"].values["points"] + three["efforts"].values["points"]:
        point["texts_per_second"] = 1
    assert to_bytes(one) == to_bytes(three)


@pytest.mark.parametrize("is_marked", [False, True])
def test_random_labels_get_no_score_from_copies_or_marks(train, is_marked):
    labels = random.Random(0).sample("xy" * 60, 120)
    evidence = [keysift.sentences(text)[:1] for text in TEXTS] * 2 if is_marked else None
    model = train(TEXTS * 2, labels * 2, evidence=evidence, settings={"head_cost": 1000})
    assert model.validation.rows == len(TEXTS)
    assert model.validation.accuracy < 0.62


def test_marks_teach_which_sentence_decides(train):
    """Both sentences give the label away, and only one is marked."""
    chance = random.Random(0)

    def text(label):
        filler = " ".join(chance.sample(FILLER, 4))
        return f"We {filler} a{label}x b{label}x. Question about {['refund', 'parcel'][label]}."

    labels = [0, 1] * 40
    texts = list(map(text, labels))
    for place in (0, 1):
        evidence = [[keysift.sentences(text)[place]] if row < 40 else None for row, text in enumerate(texts)]
        model = train(texts, labels, evidence=evidence)
        for one in model.explain([text(0), text(1)]):
            assert (one.sentences[0].start > 0) == place


def test_large_data_is_read_in_part_and_keeps_its_rare_label(train, monkeypatch, readings):
    monkeypatch.setattr(sentence_encoder, "MOST_WORK", 5_000_000)
    texts, labels = topic_texts(2, 400)
    rare = [f"Reset my password {word}." for word in FILLER[:6]]
    stages = set()
    model = train(texts + rare, labels + [2] * 6, progress=lambda stage, *_: stages.add(stage))
    assert model.validation.rows <= model.settings["rows_read"] < 400
    assert sum(text.lower() in readings for text in rare) > 3
    assert "Reading the key sentences" in stages
    assert model.predict("Reset my password.") == 2


def test_it_learns_from_keywords_and_unlabelled_rows(train):
    keywords = {label: [f"{letter}{label}x" for letter in "abc"] for label in range(3)}
    for labels in (None, LABELS[:30] + [None] * 90):
        model = train(TEXTS, labels, keywords=keywords)
        assert sum(model.info()["guessed_counts"]) == (90 if labels else 120)
        assert model.evaluate(NEW, NEW_LABELS).accuracy > 0.9


def test_label_names_teach_what_two_rows_cannot():
    rows = {"Hello there.": "football", "Good morning.": "cooking", "Hi all.": "football", "Hey.": "cooking"}
    with pytest.warns(match="Too few rows"):
        model = keysift.train(list(rows), list(rows.values()), method="embed")
    assert model.predict(["The striker scored a goal.", "Simmer the sauce."]) == ["football", "cooking"]


def test_it_beats_sift_on_few_reviews():
    texts, labels = sample_reviews()
    order = np.random.default_rng(0).permutation(len(texts))
    few, rest = (
        ([texts[row] for row in rows], [labels[row] for row in rows]) for rows in np.split(order, [60])
    )
    sift, embed = (keysift.train(*few, method=name).evaluate(*rest).accuracy for name in ("sift", "embed"))
    assert embed > sift + 0.03


def test_it_needs_no_pytorch_and_its_file_no_network(tiny_encoder, tmp_path):
    code = """
import sys, warnings, keysift, support
warnings.simplefilter("ignore")
keysift.train(*support.topic_texts(3, 20), method="embed", vectors=sys.argv[1]).save(sys.argv[2])
print("torch" in sys.modules)"""
    link, path = tmp_path / "encoder", tmp_path / "model"
    link.symlink_to(tiny_encoder)
    assert run_python(code, link, path) == "False"
    link.unlink()
    assert keysift.load(path).predict(NEW) == NEW_LABELS


def test_what_is_no_encoder_is_refused(tmp_path):
    (tmp_path / "words.txt").write_text("".join(f"{word} 1 {len(word)}\n" for word in FILLER))
    for vectors, message in [("none", "vectors is 'none'"), (tmp_path / "words.txt", "is not one")]:
        with pytest.raises(KeysiftError, match=message):
            keysift.train(TEXTS, LABELS, method="embed", vectors=vectors)
    with pytest.raises(KeysiftError, match="max_words is 0; give a whole number from 1"):
        keysift.train(TEXTS, LABELS, method="embed", settings={"max_words": 0})


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("head.weights", lambda array: array[1:]),
        ("head.weights", lambda array: array * np.float32("nan")),
        ("head.biases", lambda array: array[1:]),
        ("blend", lambda array: array * 1e30),
        ("curve", lambda array: array[:, 1:]),
        ("encoder.tokenizer", lambda array: array[:-9]),
    ],
)
def test_an_unsound_file_is_refused(trained, name, change, tmp_path):
    sections = sections_of(trained())
    method = sections["method"]
    sections["method"] = replace(method, arrays=method.arrays | {name: change(method.arrays[name])})
    (tmp_path / "model").write_bytes(to_bytes(sections))
    with pytest.raises(KeysiftError, match="is damaged"):
        keysift.load(tmp_path / "model")


def test_a_result_depends_on_neither_batch_nor_threads(trained):
    alone = [trained().predict_proba(text, threads=1) for text in NEW]
    assert_array_equal(trained().predict_proba(NEW, threads=3), alone)


def test_compare_takes_it(tiny_encoder):
    comparison = keysift.compare(TEXTS, LABELS, methods=["embed"], vectors=tiny_encoder)
    assert comparison["embed"].accuracy > 0.9
    assert json.loads(json.dumps(comparison["embed"].settings))["encoder"] == tiny_encoder


def test_a_reading_queue_reads_each_sentence_once(trained, readings):
    model = trained().with_effort(1)
    about = model.explain(NEW, label=1)
    readings.clear()
    frame = labelled_frame(model, pl.Series(NEW), 1, {}, 1)
    assert set(readings.values()) == {1}
    assert frame["probability"].to_list() == [one.confidence for one in about]


@pytest.mark.parametrize("gap", ["-\n", "-\r\n  ", "\u00ad\n", "\u2010\n\f"])
def test_a_word_broken_across_lines_is_read_whole(train, gap):
    cues = ["refund", "parcel"]
    rows = [(f"The {cue} {word}.", cue) for cue in cues for word in FILLER]
    model = train(*map(list, zip(*rows, strict=True))).with_effort(1)
    texts = ["We call.\nThe re{}fund again.", "The par{}cel today."]
    broken, whole = ([text.format(between) for text in texts] for between in (gap, ""))
    assert_allclose(model.predict_proba(broken), model.predict_proba(whole), atol=1e-6)
    assert model.explain(broken[1]).read_sentences[0].text == broken[1]
