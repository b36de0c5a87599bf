"""A bare string takes one compiled call, and must give exactly what it gives in a batch."""

import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import hazy_texts, sample_reviews, topic_texts

import keysift

ODD_TEXTS = [
    "",
    " \n",
    "Très bon \ud800 shop, café shop. Great!",
    "配達が遅いです。酒店很好",
    "Broken zyzzyva quagga axolotl, write to someone@example.com",
    "Great value. " * 400,
]


def _hiding():
    texts, labels = sample_reviews()[:2]
    return keysift.train(texts, labels, ignore_words=["shop"], ignore_patterns=[r"caf\w"]), texts[:40]


def _many_labels():
    return keysift.train(*topic_texts(20, 10)), topic_texts(20, 2, seed=1)[0]


def _leaning():
    sizes = {"a": 300, "b": 300, "rare": 40}
    return keysift.train(*hazy_texts(sizes), recall={"rare": 0.8}), hazy_texts(sizes, seed=1)[0][::4]


@pytest.fixture(scope="module", params=[_hiding, _many_labels, _leaning])
def case(request):
    model, texts = request.param()
    return model, [*texts, *ODD_TEXTS]


def test_labels_and_probabilities(case):
    model, texts = case
    assert list(map(model.predict, texts)) == model.predict(texts)
    assert [model.predict_proba(text).tolist() for text in texts] == model.predict_proba(texts).tolist()


@pytest.mark.parametrize(
    "options", [{}, {"sentences": 0, "keywords": 0}, {"sentences": 10**30, "keywords": 2, "top": 2}]
)
def test_explanations(case, options):
    model, texts = case
    alone, together = [model.explain(text, **options) for text in texts], model.explain(texts, **options)
    assert alone == list(together)
    assert [one.notice for one in alone] == [one.notice for one in together]


def test_threads_share_a_fresh_model(review_model):
    model, texts = pickle.loads(pickle.dumps(review_model)), sample_reviews()[0][:200] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.explain, texts)) == list(review_model.explain(texts))
        assert list(pool.map(model.predict, texts)) == review_model.predict(texts)


def test_the_result_is_a_frozen_explanation(base_model):
    found = base_model.explain("Refund the invoice fee.")
    assert type(found) is keysift.Explanation
    assert pickle.loads(pickle.dumps(found)) == found
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.keywords[0].start = 1


@pytest.mark.parametrize("call", ["predict", "predict_proba", "explain"])
def test_bad_input_is_still_refused(base_model, call):
    with pytest.raises(keysift.KeysiftError, match="threads is 0"):
        getattr(base_model, call)("Refund.", threads=0)
    with pytest.raises(keysift.KeysiftError, match="Split it into parts"):
        getattr(base_model, call)("é" * (keysift.errors.MAX_TEXT_BYTES // 2 + 1))
