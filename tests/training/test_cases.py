"""Small inputs that trip other classifiers."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import BASE_LABELS, BASE_TEXTS, PROBE_LABELS, PROBES, file_bytes, run_python, spans_of

import keysift


def test_a_repetitive_text_has_sound_probabilities(base_model):
    probabilities = base_model.predict_proba("refund invoice " * 500)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert probabilities.sum() == pytest.approx(1, abs=1e-6)


def test_a_carriage_return_counts_in_offsets(base_model):
    found = base_model.explain("Hello team,\r\nthe invoice is wrong.\nPlease refund it.", keywords="all")
    assert found.label == "billing"
    assert (17, 24, "invoice") in [(word.start, word.end, word.text) for word in found.keywords]


@pytest.mark.parametrize("text", ["qzxv wkkj 00917", "x"])
def test_unknown_words_give_an_unsure_result_without_evidence(base_model, text):
    found = base_model.explain(text)
    assert found.confidence < 0.6
    assert found.unsure
    assert found.keywords == []


@pytest.mark.slow
@pytest.mark.parametrize(("threads", "hash_seed"), [(1, "1"), (4, "2")])
def test_a_fresh_process_trains_the_same_model(base_model, tmp_path, threads, hash_seed):
    code = """
import sys, keysift, support
keysift.train(support.BASE_TEXTS, support.BASE_LABELS, threads=int(sys.argv[1])).save(sys.argv[2])
"""
    assert run_python(code, threads, tmp_path / "model", PYTHONHASHSEED=hash_seed) == ""
    assert (tmp_path / "model").read_bytes() == file_bytes(base_model, tmp_path)


@pytest.mark.parametrize("rows", [(0, 5, 10, 3), (0, 4, 8, 1), (1, 6, 11, 8)])
def test_four_rows_a_label_are_enough(rows):
    kept = [first + row for first in (0, 12, 24) for row in rows]
    model = keysift.train([BASE_TEXTS[row] for row in kept], [BASE_LABELS[row] for row in kept])
    ranked = np.sort(model.predict_proba(PROBES))
    assert model.predict(PROBES) == PROBE_LABELS
    assert (ranked[:, -1] - ranked[:, -2] >= 0.1).all()
    assert model.validation is None


def test_a_file_and_a_pickle_give_the_same_results_in_a_new_process(base_model, tmp_path):
    base_model.save(tmp_path / "kept")
    base_model.save(tmp_path / "deleted")
    loaded = keysift.load(tmp_path / "deleted")
    wanted = [found.to_dict() for found in loaded.explain(PROBES)]
    (tmp_path / "pickle").write_bytes(pickle.dumps(loaded))
    (tmp_path / "deleted").unlink()
    code = """
import json, pathlib, pickle, sys, keysift
models = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes()), keysift.load(sys.argv[2])
print(json.dumps([[found.to_dict() for found in model.explain(sys.argv[3:])] for model in models]))
"""
    printed = run_python(code, tmp_path / "pickle", tmp_path / "kept", *PROBES, CUDA_VISIBLE_DEVICES="")
    assert json.loads(printed) == [wanted, wanted]
    assert [found["label"] for found in wanted] == PROBE_LABELS


def test_texts_of_one_character():
    texts, labels = ["好", "👍", "差", "👎"], ["good", "good", "bad", "bad"]
    found = keysift.train(texts * 5, labels * 5).explain(texts)
    assert [one.label for one in found] == labels
    assert [spans_of(one.keywords + one.sentences) for one in found] == [[(0, 1), (0, 1)]] * 4


def test_a_label_with_one_row_is_named_and_kept():
    with pytest.warns(keysift.KeysiftWarning, match="legal") as caught:
        model = keysift.train([*BASE_TEXTS, "my lawyer will sue"], [*BASE_LABELS, "legal"])
    assert caught[0].filename == __file__
    assert (model.predict_proba(PROBES)[:, model.labels.index("legal")] > 0).all()
    assert model.predict(PROBES) == PROBE_LABELS


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_null_rows_are_counted_and_the_word_null_is_text(missing):
    texts = [*BASE_TEXTS, missing, "refund", "NA", "null"]
    info = keysift.train(texts, [*BASE_LABELS, "billing", missing, "billing", "account"]).info(100)
    assert (info["rows"], info["rows_without_text"], info["rows_without_label"]) == (38, 1, 1)
    assert info["labels"] == sorted(PROBE_LABELS)
    assert "nan" not in [phrase for phrases in info["keywords"].values() for phrase, _ in phrases]


@pytest.mark.parametrize("text", ["parcel late", "reset password"])
def test_long_and_empty_neighbours_change_nothing(base_model, text):
    alone = base_model.explain(text)
    assert base_model.explain(["", text, "the refund is late. " * 500])[1] == alone
    assert all(0 <= start < end <= len(text) for start, end in spans_of(alone.keywords + alone.sentences))
    assert_allclose(base_model.predict_proba(text).max(), alone.confidence, atol=1e-12)


def test_blank_texts_are_unsure_and_have_no_evidence(base_model):
    texts = ["", " \n\t", "?!", "refund", ""]
    found = base_model.explain(texts)
    assert np.isfinite(base_model.predict_proba(texts)).all()
    assert [(found[row].unsure, found[row].sentences, found[row].keywords) for row in (0, 1, 2, 4)] == [
        (True, [], [])
    ] * 4
    assert found[3].label == "billing"


def test_no_texts_give_no_results(base_model):
    assert base_model.predict([]) == []
    assert base_model.predict_proba([]).shape == (0, 3)
    assert list(base_model.explain([])) == []
    assert base_model.explain([]).to_polars().schema == base_model.explain(PROBES).to_polars().schema


def test_an_unseen_label_counts_as_wrong_and_is_named(base_model):
    report = base_model.evaluate(["refund", "invoice", "my lawyer"], ["billing", "billing", "legal"])
    assert report.accuracy == pytest.approx(2 / 3)
    assert report.per_label["shipping"].support == 0
    assert "legal" in repr(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["unknown_labels"] == ["legal"]


@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
@pytest.mark.parametrize("rows", [2, 7, 33])
def test_every_row_is_used(rows):
    kept = [row * 13 % 36 for row in range(rows)]
    texts, labels = [BASE_TEXTS[row] for row in kept], [BASE_LABELS[row] for row in kept]
    model = keysift.train(texts, labels)
    assert model.info()["rows"] == rows
    assert model.predict(texts) == labels


def test_one_word_is_both_keyword_and_key_sentence(base_model):
    found = base_model.explain("refund")
    assert (found.label, spans_of(found.keywords), spans_of(found.sentences)) == (
        "billing",
        [(0, 6)],
        [(0, 6)],
    )


def test_deleting_the_top_keyword_lowers_the_probability(base_model):
    text = "Refund the invoice. The parcel was late."
    found, whole = base_model.explain(text), base_model.explain(text, sentences="all", keywords="all")
    for spans in (whole.sentences, whole.keywords):
        assert whole.base + sum(span.weight for span in spans) == pytest.approx(whole.score, abs=1e-5)
    shorter = text[: found.keywords[0].start] + text[found.keywords[0].end :]
    assert base_model.explain(shorter, label=found.label).confidence < found.confidence


def test_fewer_keywords_are_the_first_of_more(base_model):
    text = "Courier lost my parcel, refund it."
    five = base_model.explain(text, keywords=5).keywords
    assert five
    assert [base_model.explain(text, keywords=2).keywords for _ in range(10)] == [five[:2]] * 10


def test_with_two_labels_evidence_speaks_for_the_predicted_one():
    found = keysift.train(BASE_TEXTS[:24], BASE_LABELS[:24]).explain(["refund please", "parcel please"])
    assert [one.label for one in found] == ["billing", "shipping"]
    assert [spans_of(one.keywords)[0] for one in found] == [(0, 6)] * 2
    assert all(one.keywords[0].weight > 0 for one in found)
