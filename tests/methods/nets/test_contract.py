"""What every method promises. A new method passes this or is not one."""

import json
import pickle
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import BASE_LABELS, BASE_TEXTS, PROBE_LABELS, PROBES, any_text, run_python, spans_of, topic_texts

import keysift
from keysift.methods.registry import METHODS, method_named

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*(reads only the start|encoder helps|encoder did not help)"),
]
SMALL = {"dim": 24, "units": 16, "maps": 16, "learning_rate": 0.01, "epochs": 5}
BATCH = [*PROBES, "", "refund", "?!", "Très bon. Would buy twice."]


@pytest.fixture(scope="module", params=METHODS)
def fit(request, tiny_encoder):
    known = method_named(request.param).setting_types
    small = SMALL | {"encoder": tiny_encoder, "pooling": "mean", "effort": 1}
    if request.param in ("cnn", "deep-cnn"):  # four narrow layers of ReLUs would die at that learning rate
        small |= {"maps": 32, "learning_rate": 0.003}
    if request.param == "leham":  # narrower, what it learns depends on the seed
        small |= {"dim": 64, "units": 64}

    @cache
    def trained(task):
        data = (
            (BASE_TEXTS, BASE_LABELS)
            if task == "base"
            else topic_texts(3, 60, multilabel=task == "multilabel")
        )
        own = {name: value for name, value in small.items() if name in known}
        vectors = tiny_encoder if method_named(request.param).needs_encoder else None
        return keysift.train(*data, method=request.param, vectors=vectors, settings=own, threads=1)

    return trained


def test_it_learns_a_toy_task(fit):
    model = fit("base")
    assert model.predict(BASE_TEXTS) == BASE_LABELS
    assert model.predict(PROBES) == PROBE_LABELS
    assert {"refund", "invoice", "fee"} & {word for word, _ in model.keywords(3)["billing"]}


def test_why_not_weighs_the_gap_between_two_logits(fit):
    model, sentences = fit("base"), ["Refund the invoice.", "The parcel is late."]
    texts = [" ".join(sentences), *sentences]
    logs = np.log(model.predict_proba(texts))
    for asked in model.labels:
        found, *others = model.explain([texts[0], *BATCH], why_not=asked, sentences="all")
        gaps = logs[:, model.labels.index(found.label)] - logs[:, model.labels.index(found.rival)]
        weight = {span.text: span.weight for span in found.sentences}
        assert found.score == pytest.approx(gaps[0], abs=1e-3)
        if found.kind == "occlusion":
            assert weight[sentences[1]] == pytest.approx(gaps[0] - gaps[1], abs=1e-3)
            continue
        for one in (found, *others):
            assert one.base + sum(span.weight for span in one.sentences) == pytest.approx(one.score, abs=1e-3)


def test_it_learns_several_labels_a_text(fit):
    model = fit("multilabel")
    texts, labels = topic_texts(3, 20, seed=1, multilabel=True)
    assert model.evaluate(texts, labels, threads=1).micro_f1 > 0.85
    assert model.validation.micro_f1 > 0.85
    found = model.explain(texts[:6], threads=1)
    assert [list(one.by_label) for one in found] == model.predict(texts[:6])


def test_it_ignores_batch_and_padding(fit):
    model = fit("base")
    probabilities = model.predict_proba(BATCH)
    assert probabilities.dtype == np.float64
    assert_allclose(probabilities.sum(1), 1)
    assert_allclose([model.predict_proba(text) for text in BATCH], probabilities, atol=1e-5)
    assert_allclose(model.predict_proba([*BATCH, "So long. " * 700])[:-1], probabilities, atol=1e-5)
    alone, among = (
        model.explain("The parcel. It was late."),
        model.explain(["Fee. " * 99, "The parcel. It was late."])[1],
    )
    assert spans_of(alone.sentences) == spans_of(among.sentences)
    assert_allclose([s.weight for s in alone.sentences], [s.weight for s in among.sentences], atol=1e-4)


def test_it_survives_empty_and_one_word_texts(fit):
    model = fit("base")
    assert model.predict([]) == []
    empty, word = model.explain(["", "refund"])
    assert (empty.unsure, empty.sentences, empty.keywords) == (True, [], [])
    assert [one.unsure_reason for one in model.explain(["N/A", "fee " * 50])] == ["unfamiliar", "too long"]
    assert (word.label, spans_of(word.sentences), spans_of(word.keywords)) == ("billing", [(0, 6)], [(0, 6)])
    assert word.kind == ("blend" if model.method in ("embed", "deep") else method_named(model.method).kind)


def test_it_reloads_to_the_same_numbers(fit, tmp_path):
    model = fit("base")
    model.save(tmp_path / "model")
    for copy in (keysift.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(BATCH), model.predict_proba(BATCH))
        assert copy.explain(BATCH) == model.explain(BATCH)
        assert copy.info() == model.info()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")
def test_a_network_trains_on_the_gpu_and_gives_the_same_numbers_without_one(fit, tmp_path):
    def allocations():
        return torch.cuda.memory_stats().get("allocation.all.allocated", 0)

    before, state = allocations(), torch.cuda.get_rng_state()
    model = fit.__wrapped__("base")  # not from the cache
    trained, expected = allocations(), model.predict_proba(BATCH)
    assert (trained - before > 1000) == (model.method not in ("sift", "embed"))
    assert (allocations() > trained) == (model.method not in ("sift", "embed", "deep"))
    assert torch.equal(state, torch.cuda.get_rng_state())
    model.save(tmp_path / "model")
    code = "import sys, keysift; print(keysift.load(sys.argv[1]).predict_proba(sys.argv[2:]).tolist())"
    on_cpu = run_python(code, tmp_path / "model", *BATCH, CUDA_VISIBLE_DEVICES="-1")
    assert_allclose(json.loads(on_cpu), expected, atol=1e-5)


@settings(max_examples=12)
@given(st.lists(any_text, max_size=3))
def test_offsets_slice_the_text(fit, texts):
    for found, text in zip(fit("base").explain(texts, sentences="all", threads=1), texts, strict=True):
        assert sorted(spans_of(found.sentences)) == keysift.sentences(text)
        assert all(text[span.start : span.end] == span.text for span in found.keywords)
        assert np.isfinite([found.score, *(span.weight for span in found.sentences)]).all()
