"""Rare labels: misses, a wanted recall, rankings, and options that change after training."""

import json
import random
import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score, roc_auc_score
from support import FROZEN_MODELS, file_bytes, hazy_texts, topic_texts

import keysift
from keysift.files.model_file import read_sections, to_bytes
from keysift.model import held_out

SIZES = {"exclude": 1400, "include": 100}
TRAIN, NEW = hazy_texts(SIZES), hazy_texts({"exclude": 4200, "include": 300}, seed=1)
THREE = {"a": 900, "b": 150, "c": 150}


@pytest.fixture(scope="module")
def model():
    return keysift.train(*TRAIN)


def as_lists(data):
    texts, labels = data
    return texts, [[] if label == "a" else [label] for label in labels]


def test_a_rare_label_does_not_vanish_among_the_sure_answers(model):
    report, lax = (one.evaluate(*NEW) for one in (model, model.with_options(precision=0.5)))
    assert report.wrong_and_sure["include"] <= 0.2 < lax.wrong_and_sure["include"]
    assert report.unsure_share < 0.45
    assert report.sure_accuracy > 0.9
    flagged = [one for one in model.explain(NEW[0]) if one.unsure_reason == "possible miss"]
    assert {one.label for one in flagged} == {"exclude"}


def test_labels_of_equal_size_have_no_possible_misses():
    texts, labels = hazy_texts({"a": 300, "b": 300, "c": 300}, clarity=0.4)
    assert "possible miss" not in {one.unsure_reason for one in keysift.train(texts, labels).explain(texts)}


def test_the_wanted_recall_is_found_on_new_texts_nine_times_in_ten(model):
    models = [keysift.train(*hazy_texts(SIZES, seed), recall={"include": 0.9}) for seed in range(2, 12)]
    recalls = np.array([one.evaluate(*NEW).per_label["include"].recall for one in models])
    assert np.count_nonzero(recalls >= 0.9) >= 8  # ten draws can show no more
    assert model.evaluate(*NEW).per_label["include"].recall < 0.9 < recalls.mean() < 0.98


def test_every_path_obeys_the_wanted_recall(model):
    screener = model.with_options(recall={"include": 0.9})
    report, (promise,) = screener.evaluate(*NEW), screener.info()["recall"]
    predicted = screener.predict(NEW[0])
    assert predicted == [one.label for one in screener.explain(NEW[0])]
    assert promise["promised"] >= 0.9
    held = screener.validation.per_label["include"]
    assert promise["share_to_read"] == pytest.approx(promise["found"] / held.precision / len(TRAIN[0]))
    assert predicted.count("include") / len(predicted) < promise["share_to_read"] + 0.05
    assert report.sure_accuracy > 0.9
    assert_allclose(screener.predict_proba(NEW[0]), model.predict_proba(NEW[0]))


@pytest.mark.parametrize("shape", [lambda data: data, as_lists], ids=["single", "multi"])
def test_several_recalls_hold_at_once(shape):
    screener = keysift.train(*shape(hazy_texts(THREE, clarity=0.25)), recall={"b": 0.85, "c": 0.85})
    texts, labels = shape(hazy_texts({"a": 500, "b": 500, "c": 500}, seed=1, clarity=0.25))
    report = screener.evaluate(texts, labels)
    assert min(report.per_label[label].recall for label in "bc") >= 0.85
    explained = [list(one.by_label) if screener.multilabel else one.label for one in screener.explain(texts)]
    assert screener.predict(texts) == explained


def test_a_recall_that_cannot_be_promised_is_said_to_be_so(model):
    with pytest.warns(keysift.KeysiftWarning, match="too few to promise a recall of 0.99 .* takes 230"):
        screener = model.with_options(recall={"include": 0.99})
    assert screener.validation.per_label["include"].recall == 1
    with pytest.warns(keysift.KeysiftWarning, match="beside the other recalls"):
        torn = model.with_options(recall={"include": 0.95, "exclude": 0.99})
    assert min(one["promised"] for one in torn.info()["recall"]) > 0.5


@pytest.mark.parametrize("recall", [{"include": 1}, {"include": 0}, 0.9, "include", {"other": 0.9}])
def test_a_bad_recall_is_refused(model, recall):
    with pytest.raises(keysift.KeysiftError, match="recall"):
        model.with_options(recall=recall)
    with pytest.raises(keysift.KeysiftError, match="recall"):
        keysift.train(*TRAIN, recall=recall)


@pytest.mark.parametrize("shape", [lambda data: data, as_lists], ids=["single", "multi"])
@pytest.mark.parametrize("more", [{}, {"corrections": {0: "b", 1: "c"}}], ids=["plain", "corrected"])
def test_a_changed_model_is_the_file_that_training_gives(shape, more, tmp_path):
    data, options = shape(hazy_texts(THREE)), {"balance": 1, "precision": 0.95, "recall": {"b": 0.8}}
    keysift.train(*data, **more).save(tmp_path / "plain")
    changed = keysift.load(tmp_path / "plain").with_options(**options)
    assert file_bytes(changed, tmp_path) == file_bytes(keysift.train(*data, **more, **options), tmp_path)
    assert changed.with_options(recall={}).info()["recall"] == []


def test_every_effort_is_changed(tiny_encoder):
    data, options = hazy_texts({"a": 200, "b": 60}), {"balance": 1, "precision": 0.8, "recall": {"b": 0.8}}
    plain, trained = (
        keysift.train(*data, method="embed", vectors=tiny_encoder, **one) for one in ({}, options)
    )
    for effort in (0, 0.3, 1):
        wanted = trained.with_effort(effort)
        for changed in (
            plain.with_options(effort=effort, **options),
            plain.with_options(**options).with_effort(effort),
        ):
            assert changed.validation == wanted.validation
            assert changed.explain(data[0][:20]) == wanted.explain(data[0][:20])


@pytest.mark.parametrize("multilabel", [False, True])
def test_what_is_kept_is_bounded_and_gives_the_same_decisions(multilabel, monkeypatch, tmp_path):
    monkeypatch.setattr(held_out, "MOST_ROWS", 400)
    texts, labels = topic_texts(40, 40, multilabel=multilabel)
    texts = [text if row % 5 else texts[row - 1] + " So." for row, text in enumerate(texts)]
    options = {"balance": 0.7, "recall": {3: 0.5}}
    keysift.train(texts, labels).save(tmp_path / "plain")
    kept = read_sections(tmp_path / "plain")["held_out_logits"].arrays
    assert len(kept["raw.logits"]) <= 600 * (held_out.TOP_LABELS + 2)
    with warnings.catch_warnings(action="ignore"):
        changed = keysift.load(tmp_path / "plain").with_options(**options)
        trained = keysift.train(texts, labels, **options)
    assert changed.explain(texts[:300]) == trained.explain(texts[:300])
    assert changed.validation.accuracy == pytest.approx(trained.validation.accuracy, abs=0.06)


def test_an_older_model_says_that_it_cannot_be_changed():
    with pytest.raises(keysift.KeysiftError, match=r"keeps no held-out scores.*Train it again"):
        keysift.load(FROZEN_MODELS / "format-1-topic.keysift").with_options(precision=0.8)


def test_damage_to_what_is_kept_is_found_on_load(model, tmp_path):
    path, chance = tmp_path / "model", random.Random(0)
    model.with_options(recall={"include": 0.9}).save(path)
    sections = read_sections(path)
    for part in ("held_out", "held_out_logits", "misses", "calibration"):
        for name, array in sections[part].arrays.items():
            if array.size:
                changes = (
                    [array[..., 1:], np.full_like(array, np.nan)] if array.dtype.kind == "f" else [array[1:]]
                )
                damaged = replace(
                    sections[part], arrays=sections[part].arrays | {name: chance.choice(changes)}
                )
                path.write_bytes(to_bytes(sections | {part: damaged}))
                with pytest.raises(keysift.KeysiftError, match="damaged"):
                    keysift.load(path)


def test_rankings_agree_with_scikit_learn_where_texts_tie(model):
    texts, labels = NEW[0][:600] + ["box"] * 40, NEW[1][:600] + ["include", "exclude"] * 20
    evaluation, scores = keysift.evaluate(model, texts, labels), model.predict_proba(texts)[:, 1]
    ranking, truth = evaluation.report.rankings["include"], np.array(labels) == "include"
    assert ranking.auc == pytest.approx(roc_auc_score(truth, scores))
    assert ranking.average_precision == pytest.approx(average_precision_score(truth, scores))
    for recall in (0.5, 0.95, 1):
        cut = max(score for score in scores if (scores[truth] >= score).mean() >= recall)
        assert ranking.to_find(recall) == pytest.approx((scores >= cut).mean())
    assert json.loads(json.dumps(evaluation.to_dict()))["rankings"]["include"]["auc"] == ranking.auc
    assert model.evaluate(texts, labels) == evaluation.report
    assert model.evaluate(["box"], ["include"]).rankings == {}


def test_suggest_finds_the_likeliest_unlabelled_texts(model):
    texts = NEW[0][:300]
    order = np.argsort(-model.predict_proba(texts)[:, 1], kind="stable").tolist()
    labels = ["include" if row == order[0] else None for row in range(len(texts))]
    picked = keysift.suggest(model, texts, 10, labels=labels, find="include")
    assert [one.row for one in picked] == order[1:11]
    assert [one.confidence for one in picked] == pytest.approx(model.predict_proba(texts)[order[1:11], 1])


def test_the_estimator_takes_a_recall(model):
    fitted = keysift.KeysiftClassifier(recall={"include": 0.9}).fit(*TRAIN)
    assert fitted.predict(NEW[0]).tolist() == model.with_options(recall={"include": 0.9}).predict(NEW[0])


def test_the_default_balance_is_the_best_of_three():
    chosen = set()
    for seed in range(4):
        model = keysift.train(*hazy_texts({"a": 800, "b": 50}, seed))
        reports = {balance: model.with_options(balance=balance).validation for balance in (0, 0.25, 0.5)}
        best = max(reports, key=lambda balance: reports[balance].accuracy + reports[balance].macro_f1)
        assert model.info()["balance"] == best
        chosen.add(best)
    assert 0.25 in chosen
