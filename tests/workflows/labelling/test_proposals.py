"""Proposing keywords from Python."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import any_text, needs_shared, shared_set, topic_texts

import keysift
from keysift import KeysiftError, KeysiftWarning, propose_keywords

TICKETS = [
    "The refund for my invoice is missing.",
    "A refund of the late fee, and new invoices.",
    "Refund the late fee on this invoice.",
    "Two invoices and no refund.",
    "Why a late fee? This invoice needs a refund.",
    "Those invoices had a late fee, so refund it.",
    "My invoice shows no refund.",
    "The parcel is with the courier.",
    "A courier lost my parcel at the depot.",
    "Couriers left the parcel in a depot.",
    "Which depot has this parcel? Ask your courier.",
    "No courier, no parcel, and their depot is shut.",
    "It is sunny in the garden.",
    "Our garden was so sunny.",
    "What a sunny day for a garden.",
]
SEEDS = {"shipping": ["parcel"], "billing": ["refund"]}


@pytest.mark.slow
@pytest.mark.parametrize("vectors", [None, "none"])
def test_own_words_come_first_and_then_their_company(vectors):
    proposed = propose_keywords(TICKETS, SEEDS, vectors=vectors)
    assert [(label, words[0]) for label, words in proposed.items()] == [
        ("shipping", "parcel"),
        ("billing", "refund"),
    ]
    assert {"courier", "depot"} <= set(proposed["shipping"])
    assert "late fee" in proposed["billing"]
    assert len({"invoice", "invoices"} & set(proposed["billing"])) == 1
    assert not {"couriers", "the", "my", "sunny", "fee"} & {*proposed["shipping"], *proposed["billing"]}
    model = keysift.train(TICKETS, keywords=proposed, vectors="none")
    assert model.predict(["the courier", "an invoice"]) == ["shipping", "billing"]


@pytest.mark.slow
@pytest.mark.parametrize("vectors", [None, "none"])
@pytest.mark.parametrize("multilabel", [False, True])
def test_labelled_rows_give_words_to_labels_without_a_name(multilabel, vectors):
    texts, labels = topic_texts(3, 60, multilabel=multilabel)
    proposed = propose_keywords(texts, {2: []}, labels, n=3, vectors=vectors)
    assert list(proposed) == [2, 0, 1]
    for label, words in proposed.items():
        assert sorted(words) == [f"{letter}{label}x" for letter in "abc"]


def test_the_rest_and_ignored_words_get_nothing():
    proposed = propose_keywords(TICKETS, SEEDS, vectors="none", other="garden", ignore_words=["depot"])
    assert proposed["garden"] == []
    assert "courier" in proposed["shipping"]
    assert "depot" not in proposed["shipping"]


def test_a_label_without_proposals_is_reported():
    with pytest.warns(KeysiftWarning, match="no more words for 'zebra'"):
        assert propose_keywords(TICKETS, SEEDS | {"zebra": []}, vectors="none")["zebra"] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"texts": []}, "no texts"),
        ({"texts": ["", None]}, "None of the 2 rows has text"),
        ({"keywords": {}}, "names no label"),
        ({"keywords": {" ": ["refund"]}}, "an empty one"),
        ({"keywords": {"billing": [3]}}, "lists of words"),
        ({"labels": ["billing"]}, "15 texts but 1 labels"),
        ({"n": -1}, "whole number"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(KeysiftError, match=message):
        propose_keywords(**{"texts": TICKETS, "keywords": SEEDS, "vectors": "none"} | change)


@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
@settings(max_examples=40)
@given(st.lists(any_text, max_size=6), st.integers(0, 4))
def test_any_texts_give_few_and_distinct_words(texts, n):
    proposed = propose_keywords([*texts * 3, "!"], SEEDS, n=n, vectors="none")
    words = [word for own in proposed.values() for word in own]
    assert len(set(words)) == len(words)
    assert all(own[:1] == SEEDS[label] and len(own) <= n + 1 for label, own in proposed.items())


@needs_shared
@pytest.mark.parametrize("others", [[], ["beauty", "food", "health", "pets", "toys"]])
def test_baby_brings_its_things(others):
    texts, _ = shared_set("amazon_cat", "train")
    words = propose_keywords(texts, {label: [] for label in ["baby", *others]})["baby"]
    assert {"diaper", "crib", "stroller"} <= set(words)
    everything = " ".join(texts).lower()
    assert all(re.search(rf"\b{word}\b", everything) for word in words)


@needs_shared
def test_chinese_gets_whole_words():
    texts = shared_set("zh_hotel", "train")[0][::2]
    vectors = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    words = propose_keywords(texts, {"噪音": []}, vectors=vectors)["噪音"]
    assert {"隔音", "声音"} <= set(words)  # noise: soundproofing, sound
