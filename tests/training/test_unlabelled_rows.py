"""Unlabelled rows teach by default where few rows are labelled."""

import numpy as np
import pytest
from support import needs_shared, run_python, shared_set, topic_texts

import keysift
from keysift.data.folds import FOLDS
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.sources import DEFAULT_VECTORS, MULTILINGUAL_VECTORS
from keysift.methods.sift.sift import Sift
from keysift.training import out_of_core, unlabelled


def partly_labelled(labelled, others, multilabel=False):
    texts, labels = topic_texts(4, (labelled + others) // 4 + 1, multilabel=multilabel)
    rows = np.random.default_rng(0).permutation(len(texts))[: labelled + others]
    return [f"{texts[row]} n{row}" for row in rows], [labels[row] for row in rows[:labelled]] + [
        None
    ] * others


@pytest.fixture
def local_default(tmp_path, monkeypatch):
    """A file of word vectors stands for the default encoder, so that nothing is fetched."""
    words = sorted({word.strip(".").lower() for text in partly_labelled(0, 400)[0] for word in text.split()})
    vectors = np.random.default_rng(0).normal(size=(len(words), 16))
    lines = (" ".join([word, *map(str, vector)]) for word, vector in zip(words, vectors, strict=True))
    (path := tmp_path / "vectors.txt").write_text("\n".join(lines))
    monkeypatch.setattr(unlabelled, "default_vectors", lambda texts: str(path))
    return str(path)


@pytest.mark.parametrize(
    ("labelled", "others", "taught"), [(80, 80, 80), (80, 79, 0), (80, 0, 0), (2000, 2000, 0)]
)
def test_they_teach_where_few_are_labelled_and_as_many_are_not(local_default, labelled, others, taught):
    facts = keysift.train(*partly_labelled(labelled, others)).info()
    assert (facts["rows"], facts["rows_guessed"]) == (labelled, taught)
    assert facts["rows_without_label"] == others - taught
    assert facts["teacher"] == (local_default if taught else None)


def test_rows_without_words_do_not_count(local_default):
    texts, labels = partly_labelled(80, 40)
    facts = keysift.train([*texts, *["", "  ", None] * 50], labels + [None] * 150).info()
    assert (facts["rows_guessed"], facts["rows_without_text"]) == (0, 150)


def test_vectors_none_gives_the_model_of_the_labelled_rows_and_like_keeps_to_it(local_default):
    texts, labels = partly_labelled(80, 200)
    model, alone = keysift.train(texts, labels, vectors="none"), keysift.train(texts[:80], labels[:80])
    np.testing.assert_array_equal(model.predict_proba(texts), alone.predict_proba(texts))
    assert keysift.train(texts, labels, like=model).info()["rows_guessed"] == 0
    taught = keysift.train(texts, labels, like=alone)
    assert taught.info()["rows_guessed"] == 200
    again = keysift.train(texts[:80], labels[:80], like=taught)
    np.testing.assert_array_equal(again.predict_proba(texts), alone.predict_proba(texts))


def test_of_a_large_file_only_the_labelled_rows_and_a_sample_are_scanned(local_default, monkeypatch):
    monkeypatch.setattr(unlabelled, "MOST_BY_DEFAULT", 300)
    monkeypatch.setattr(out_of_core, "MOST_IN_MEMORY", 50_000)
    scanned, scan = [], ScannedTexts.__init__

    def counting(self, texts, *rest):
        scanned.append(len(texts))
        scan(self, texts, *rest)

    monkeypatch.setattr(ScannedTexts, "__init__", counting)
    texts, labels = partly_labelled(80, 5000)
    facts = keysift.train(iter(texts), labels).info()
    assert (max(scanned), facts["rows_guessed"], facts["rows_without_label"]) == (380, 300, 4700)


def test_labelled_rows_that_are_large_stay_on_disk(local_default, monkeypatch):
    monkeypatch.setattr(out_of_core, "MOST_IN_MEMORY", 5000)
    facts = keysift.train(*partly_labelled(200, 400)).info()
    assert facts["rows_guessed"] == 0
    assert facts["rows_sampled"]


@pytest.mark.parametrize("labelled", [6, 100])
def test_a_multi_label_model_learns_from_them(local_default, labelled):
    model = keysift.train(*partly_labelled(labelled, 300, multilabel=True))
    assert model.multilabel
    assert model.info()["rows_guessed"] == 300
    if labelled == 100:
        assert model.evaluate(*topic_texts(4, 40, seed=1, multilabel=True)).micro_f1 > 0.9
        assert model.info()["unsure_is_checked"]


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_held_out_label_reaches_no_guess_of_its_fold(local_default, monkeypatch, multilabel):
    """The folds go by time, so they stay as they are when the latest labels change."""
    sets, train = [], Sift.train
    monkeypatch.setattr(Sift, "train", lambda data, settings: sets.append(data) or train(data, settings))
    texts, labels = partly_labelled(120, 300, multilabel)
    for given in (labels, [*labels[:90], *labels[:30], *labels[120:]]):
        keysift.train(texts, given, times=range(420))

    def guessed(data, fold):
        targets, is_trusted = data.guesses.targets[fold], data.guesses.is_trusted[fold]
        return targets.lists()[120:], is_trusted.tolist()

    assert guessed(sets[0], FOLDS - 1) == guessed(sets[1], FOLDS - 1)
    assert guessed(sets[0], FOLDS) != guessed(sets[1], FOLDS)


@pytest.mark.slow
def test_with_the_hub_out_of_reach_they_are_skipped_with_one_warning(tmp_path):
    code = """
import warnings, keysift
texts = [f"{word} the order {row}" for row in range(60) for word in ("refund", "track")]
labels = [text.split()[0] for text in texts[:40]] + [None] * 80
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    print(keysift.train(texts, labels).info()["rows_without_label"], [str(w.message) for w in caught])
try:
    keysift.train(texts, labels, keywords={"refund": []})
except keysift.KeysiftError:
    print("refused")
try:
    warnings.simplefilter("error", keysift.KeysiftWarning)
    keysift.train(texts, labels, method="embed")
except keysift.KeysiftError as error:
    print(error)
"""
    said = run_python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert said.startswith("80 ['The unlabelled rows were skipped")
    assert said.count("skipped") == 1
    assert "refused" in said
    assert "embed cannot do without an encoder" in said


@needs_shared
@pytest.mark.parametrize(
    ("name", "encoder", "gain"),
    [("banking77", DEFAULT_VECTORS, 0.05), ("hoasa_id", MULTILINGUAL_VECTORS, -0.02)],
)
def test_real_texts_are_taught_by_the_encoder_of_their_language(name, encoder, gain):
    texts, labels = shared_set(name, "train")
    rows = np.random.default_rng(0).permutation(len(texts))[:2000]
    texts, labels = [texts[row] for row in rows], [labels[row] for row in rows]
    taught = keysift.train(texts[:1200], labels[:200] + [None] * 1000)
    alone = keysift.train(texts[:200], labels[:200])
    scores = [model.evaluate(texts[1200:], labels[1200:]).micro_f1 for model in (taught, alone)]
    assert scores[0] > scores[1] + gain
    assert (taught.method, taught.info()["teacher"]) == ("sift", encoder)
