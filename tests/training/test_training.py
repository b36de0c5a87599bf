import datetime
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import (
    BASE_LABELS,
    BASE_TEXTS,
    FILLER,
    PROBE_LABELS,
    PROBES,
    file_bytes,
    needs_shared,
    shared_set,
    topic_texts,
)

import keysift


def noise(rows, words=20):
    """Texts that say nothing of their random labels, as (texts, labels)."""
    chance = random.Random(0)
    texts = [" ".join(f"w{chance.randrange(3000)}" for _ in range(words)) for _ in range(rows)]
    return texts, [chance.choice("ab") for _ in texts]


def test_the_library_prints_nothing_and_reports_progress_if_asked(capfd):
    calls = []
    keysift.train(BASE_TEXTS, BASE_LABELS, progress=lambda *call: calls.append(call)).explain(PROBES)
    keysift.train(BASE_TEXTS, BASE_LABELS)
    assert tuple(capfd.readouterr()) == ("", "")
    assert all(0 <= done <= total for _, done, total in calls)
    assert calls[-1][1] == calls[-1][2]


def test_keywords_are_what_sets_a_label_apart(base_model):
    assert {phrase for phrase, _ in base_model.keywords(3)["billing"]} == {"refund", "invoice", "fee"}


def test_spellings_of_a_label_are_merged():
    with pytest.warns(keysift.KeysiftWarning, match="merged"):
        model = keysift.train(BASE_TEXTS, [" Billing", *BASE_LABELS[1:]])
    assert model.labels == sorted(PROBE_LABELS)


def test_balance_leans_toward_the_rare_label():
    texts, labels = ["same words"] * 100, ["common"] * 90 + ["rare"] * 10
    models = [keysift.train(texts, labels, balance=balance) for balance in (0, 0.5, 1)]
    assert_allclose([model.predict_proba("same words")[1] for model in models], [0.1, 0.25, 0.5], atol=0.1)


def test_class_weight_is_a_sample_weight_for_each_row():
    by_class = keysift.train(BASE_TEXTS, BASE_LABELS, class_weight={"billing": 4})
    by_row = keysift.train(BASE_TEXTS, BASE_LABELS, sample_weight=[4] * 12 + [1] * 24)
    assert_allclose(by_class.predict_proba(PROBES), by_row.predict_proba(PROBES), atol=1e-6)


def test_balanced_class_weights_even_out_the_labels():
    texts, labels = noise(300)[0], ["common"] * 270 + ["rare"] * 30
    plain, balanced = (
        keysift.train(texts, labels, class_weight=weight, balance=0).predict_proba("")[1]
        for weight in (None, "balanced")
    )
    assert (plain, balanced) == pytest.approx((0.1, 0.5), abs=0.1)


@pytest.mark.parametrize(("weights", "wanted"), [([9, 1], "billing"), ([1, 9], "shipping")])
def test_the_heavier_rows_win_a_dispute(weights, wanted):
    texts, labels = [*BASE_TEXTS, *["voucher"] * 8], [*BASE_LABELS, *["billing", "shipping"] * 4]
    assert keysift.train(texts, labels, sample_weight=[1] * 36 + weights * 4).predict("voucher") == wanted


def test_a_row_of_no_weight_is_as_good_as_absent(base_model):
    model = keysift.train([*BASE_TEXTS, "refund"], [*BASE_LABELS, "legal"], sample_weight=[5] * 36 + [0])
    assert_array_equal(model.predict_proba(PROBES), base_model.predict_proba(PROBES))


def test_near_copies_do_not_flatter_the_score():
    texts, labels = noise(200, words=40)
    copies = [" ".join(text.split()[dropped:]) for dropped in range(3) for text in texts]
    model = keysift.train(copies, labels * 3)
    assert model.info()["near_copies"] == pytest.approx(400, abs=5)
    assert model.validation.accuracy < 0.62


def test_a_shared_disclaimer_makes_no_copies():
    disclaimer = noise(1, words=150)[0][0]
    texts, labels = topic_texts(2, 100)
    model = keysift.train([f"{text} {disclaimer}." for text in texts], labels)
    assert model.validation.accuracy > 0.9


def test_groups_stay_whole():
    texts, labels = noise(400, words=6)
    groups = [row % 50 for row in range(400)]
    texts = [f"{text} p{group}x" for text, group in zip(texts, groups, strict=True)]
    labels = [labels[group] for group in groups]
    assert keysift.train(texts, labels).validation.accuracy > 0.9
    assert keysift.train(texts, labels, groups=groups).validation.accuracy < 0.7


def test_times_score_the_latest_rows():
    texts, labels = topic_texts(2, 100)
    days = [datetime.date(2024, 1, 1) - datetime.timedelta(row) for row in range(200)]
    drifted = [1 - label for label in labels[:50]] + labels[50:]
    report = keysift.train(texts, drifted, times=days).validation
    assert report.rows == 50
    assert report.accuracy < 0.2


def test_test_data_is_scored_but_not_learnt(base_model, tmp_path):
    test = PROBES, ["billing", "shipping", "legal"]
    keysift.train(BASE_TEXTS, BASE_LABELS, test=test).save(tmp_path / "model")
    model = keysift.load(tmp_path / "model")
    assert model.test == base_model.evaluate(*test)
    assert_array_equal(model.predict_proba(PROBES), base_model.predict_proba(PROBES))


def test_like_repeats_a_models_options_unless_they_are_given(tmp_path):
    options = {"seed": 2, "class_weight": {"billing": 2}, "ignore_words": ["team"], "settings": {"cost": 0.5}}
    old = keysift.train(BASE_TEXTS, BASE_LABELS, **options)
    assert file_bytes(keysift.train(BASE_TEXTS, BASE_LABELS, like=old), tmp_path) == file_bytes(old, tmp_path)
    changed = keysift.train(BASE_TEXTS, BASE_LABELS, like=old, seed=0, ignore_words=[])
    assert changed.options == old.options | {"seed": 0, "ignore_words": []}


def test_strange_and_far_longer_texts_are_unsure():
    model, usual = keysift.train(*topic_texts(3, 100)), topic_texts(3, 30, seed=1)[0]
    assert np.mean([found.unsure for found in model.explain(usual)]) < 0.1
    strange, long = model.explain(["a0x zebra quartz fjord waltz nymph", " ".join([usual[0]] * 30)])
    assert (strange.label, strange.unsure, long.label, long.unsure) == (0, True, 0, True)


def test_labels_that_cannot_be_learnt_are_never_sure():
    texts, labels = noise(600)
    found = keysift.train(texts[:400], labels[:400]).explain(texts[400:])
    assert all(one.unsure for one in found)
    assert np.mean([one.confidence for one in found]) < 0.62


def test_multi_label_finds_every_label(tagging_model):
    assert tagging_model.evaluate(*topic_texts(4, 20, seed=1, multilabel=True)).micro_f1 > 0.95
    assert len(tagging_model.predict("")) >= 1  # as every training row has one


def test_multi_label_gives_no_label_if_training_rows_had_none():
    texts, labels = topic_texts(3, 40)
    model = keysift.train(texts, [[label] if label else [] for label in labels])
    assert model.predict(topic_texts(3, 1, seed=1)[0]) == [[], [1], [2]]
    assert model.explain(texts[0]).by_label == {}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("!!!", "???"),
        ("yes", "no"),
        ("good " * 5000, "bad " * 5000),
        ("a" * 5000, "b" * 5000),
        ("\ud800", "\udc00"),
    ],
    ids=["marks", "copies", "repetitive", "spaceless", "surrogates"],
)
def test_odd_training_texts(one, other):
    assert keysift.train([one, other] * 10, [1, 0] * 10).predict([one, other]) == [1, 0]


def test_one_huge_text_among_small_ones():
    huge = " ".join(random.Random(0).choices(FILLER, k=100_000))
    assert keysift.train([*BASE_TEXTS, huge], [*BASE_LABELS, "billing"]).predict(PROBES) == PROBE_LABELS


@pytest.mark.slow
def test_more_labels_than_the_dense_layout_holds():
    assert keysift.train(*topic_texts(130, 12)).evaluate(*topic_texts(130, 2, seed=1)).accuracy > 0.9


@needs_shared
@pytest.mark.parametrize(("name", "floor"), [("ag_news", 0.88), ("zh_hotel", 0.885)])
def test_scores_on_public_data_are_high_and_hold(name, floor):
    model = keysift.train(*shared_set(name, "train"), test=shared_set(name, "test"))
    assert model.test.accuracy >= floor
    assert model.validation.accuracy == pytest.approx(model.test.accuracy, abs=0.03)
    assert model.test.sure_accuracy >= 0.87
    assert model.test.calibration_error < 0.04


@pytest.mark.slow
def test_many_labels_with_few_rows_each_learn_from_words_seen_once():
    model = keysift.train(*topic_texts(300, 5))
    assert model.evaluate(*topic_texts(300, 2, seed=2)).accuracy > 0.8


def test_a_message_is_found_among_noise_by_words_that_favour_no_label():
    chance = random.Random(0)
    cues = [[f"cue{label}{letter}" for letter in "abcdefgh"] for label in range(3)]
    own, other = ([f"{kind}{number}" for number in range(40)] for kind in ("own", "other"))

    def text(label):
        # The noise has cue words too, of any label, so only the words around them tell the message.
        noise = [[*chance.sample(other, 5), chance.choice(chance.choice(cues))] for _ in range(6)]
        message = [*chance.sample(own, 5), *chance.sample(cues[label], 2)]
        return " ".join(" ".join(words) + "." for words in chance.sample([message, *noise], 7))

    labels = [0, 1, 2] * 700
    model = keysift.train([text(label) for label in labels], labels)
    found = model.explain([text(label) for label in labels[:300]])
    assert sum(one.label == label for one, label in zip(found, labels, strict=False)) > 290
    assert sum(one.sentences[0].text.startswith("own") for one in found) > 290
