import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FROZEN_MODELS, needs_shared, shared_set, topic_texts

import keysift

SIGNALS = ("label_mix", "unknown_words", "unsure")


@pytest.fixture(scope="module")
def model():
    return keysift.train(*topic_texts(3, 100), ignore_words=["secret"])


def drifted(found):
    return [name for name in SIGNALS if getattr(found, name).drifted]


@settings(max_examples=20)
@given(st.integers(1, 1000), st.integers(1, 80))
def test_more_of_the_same_is_no_drift(model, seed, rows_each):
    found = keysift.drift(model, [*topic_texts(3, rows_each, seed)[0], "", None])
    assert (found.rows, found.drifted, found.new_words) == (3 * rows_each, False, [])


def test_a_changed_label_mix(model):
    texts = [text for text, label in zip(*topic_texts(3, 100, 1), strict=True) if label]
    found = keysift.drift(model, texts)
    assert (drifted(found), found.drifted) == (["label_mix"], True)
    assert found.label_mix.new == pytest.approx(1 / 3)
    assert (found.labels[0].trained, found.labels[0].new) == (pytest.approx(1 / 3), 0)
    assert not keysift.drift(model, texts, limits={"label_mix": 0.4}).drifted


def test_new_words_are_counted_once_a_text_and_hidden_ones_never(model):
    texts = topic_texts(3, 100, 1)[0]
    found = keysift.drift(
        model, [f"{t} Secret voucher, voucher 77 {'app' * (n % 2)}" for n, t in enumerate(texts)]
    )
    assert "unknown_words" in drifted(found)
    assert found.new_words == [("voucher", 300), ("app", 150)]


def test_texts_on_another_subject(model):
    assert drifted(keysift.drift(model, [f"Zebra {n} grazes here." for n in range(200)])) == list(SIGNALS)


def test_copies_in_training_raise_no_alarm():
    texts, labels = topic_texts(3, 60)
    own = [f"{text} Name{row}." for row, text in enumerate(texts)]
    model = keysift.train(own * 3, labels * 3)
    found = keysift.drift(
        model, [f"{text} Other{row}." for row, text in enumerate(topic_texts(3, 300, 1)[0])]
    )
    assert found.unknown_words.new == pytest.approx(found.unknown_words.trained, abs=0.005)


@pytest.mark.parametrize("name", ["topic", "multi-label", "han"])
def test_a_model_of_the_first_format(name):
    old = keysift.load(FROZEN_MODELS / f"format-1-{name}.keysift")
    assert keysift.drift(old, ["Zebras graze."] * 300).unknown_words.drifted


@pytest.mark.parametrize(("texts", "limits"), [([], None), (["", None], None), (["a"], {"mix": 0.1})])
def test_refusals(model, texts, limits):
    with pytest.raises(keysift.KeysiftError):
        keysift.drift(model, texts, limits=limits)


@needs_shared
def test_real_texts():
    model = keysift.train(*shared_set("ag_news", "train"))
    assert not keysift.drift(model, shared_set("ag_news", "test")[0]).drifted
    assert keysift.drift(model, shared_set("amazon_fine_food_binary", "test")[0]).unknown_words.drifted
