import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import WORDS, any_text, sample_reviews, topic_texts

import keysift


def rows_of(suggestions):
    return [one.row for one in suggestions]


@pytest.fixture(scope="module")
def topic_model():
    return keysift.train(*topic_texts(4, 40))


def test_a_suggestion_holds_the_models_own_guess_and_key_sentence(review_model):
    texts, _ = sample_reviews()
    picked = keysift.suggest(review_model, texts, 12)
    assert len(set(rows_of(picked))) == 12
    for one in picked:
        found = review_model.explain(texts[one.row], sentences=1)
        assert (one.text, one.guess, one.confidence) == (found.text, found.label, found.confidence)
        assert one.evidence == "".join(span.text for span in found.sentences)
    assert keysift.suggest(review_model, pl.Series(texts), 12, threads=1) == picked


def test_a_model_with_enough_labels_asks_about_texts_that_lie_between_labels(topic_model):
    clear, _ = topic_texts(4, 100, seed=1)
    mixed, labels = topic_texts(4, 50, seed=2, multilabel=True)
    mixed = [text for text, own in zip(mixed, labels, strict=True) if len(own) == 2]
    picked = keysift.suggest(topic_model, clear + mixed, 12)
    assert min(rows_of(picked)) >= len(clear)
    assert {one.guess for one in picked} == {0, 1, 2, 3}


def test_a_model_with_no_labels_asks_about_every_label_in_proportion():
    texts, labels = topic_texts(6, 60)
    keywords = {label: [f"{letter}{label}x" for letter in "abc"] for label in range(6)}
    model = keysift.train(texts, keywords=keywords, vectors="none")
    picked = rows_of(keysift.suggest(model, texts, 12))
    assert np.bincount([labels[row] for row in picked]).tolist() == [2] * 6


def test_empty_texts_copies_and_labelled_rows_are_not_picked(base_model):
    long = "My parcel from the northern depot came three weeks late and the courier left it in the rain"
    texts = ["", None, " ?! ", long, long.upper(), long + " again", "a refund", "A  refund", "login", "fee"]
    assert sorted(rows_of(keysift.suggest(base_model, texts))) == [3, 6, 8, 9]
    labels = [None] * 7 + ["billing", None, "billing"]
    assert sorted(rows_of(keysift.suggest(base_model, texts, labels=labels))) == [3, 8]


def test_ignored_text_does_not_make_texts_differ():
    model = keysift.train(*topic_texts(2, 20), ignore_patterns=[r"#\w+"])
    assert rows_of(keysift.suggest(model, ["#one", "a0x #two", "a0x #three"])) == [1]


@pytest.mark.parametrize("texts", [[], [""], [None, "..."]])
def test_nothing_to_pick(base_model, texts):
    assert keysift.suggest(base_model, texts) == []


def test_multilabel_guesses_are_lists(tagging_model):
    texts, _ = topic_texts(4, 30, seed=3, multilabel=True)
    picked = keysift.suggest(tagging_model, texts, 10)
    assert len(picked) == 10
    assert [one.guess for one in picked] == tagging_model.predict([one.text for one in picked])


def test_many_rows_at_once(topic_model):
    texts, _ = topic_texts(4, 300, seed=4)
    assert len(set(rows_of(keysift.suggest(topic_model, texts, 901)))) == 901


@settings(max_examples=40)
@given(
    st.lists(st.tuples(any_text, st.none() | st.sampled_from(list(WORDS))), max_size=12), st.integers(0, 9)
)
def test_any_texts_give_different_unlabelled_rows(base_model, rows, n):
    texts, labels = [text for text, _ in rows], [label for _, label in rows]
    picked = keysift.suggest(base_model, texts, n, labels=labels)
    assert len({one.text for one in picked}) == len(picked) <= n
    for one in picked:
        assert (one.text, None) == rows[one.row]
        assert one.text.strip()
        assert one.evidence in one.text


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n": -1}, "n is -1"), ({"labels": ["a"]}, "2 texts but 1 labels"), ({"model": "m"}, "Give a model")],
)
def test_refusals(base_model, options, message):
    with pytest.raises(keysift.KeysiftError, match=message):
        keysift.suggest(**{"model": base_model, "texts": ["fee", "late"], **options})
