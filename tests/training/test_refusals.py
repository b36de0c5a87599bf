from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import BASE_LABELS, BASE_TEXTS, PROBES

import keysift


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"texts": [], "labels": []}, "no rows"),
        ({"texts": [""] * 36}, "both a label and text"),
        ({"labels": [None] * 36}, "both a label and text"),
        ({"labels": BASE_LABELS[1:]}, "36 texts but 35 labels"),
        ({"labels": ["billing"] * 36}, "only the label 'billing'"),
        ({"labels": [[]] * 36}, "no labels"),
        ({"labels": None}, "labels"),
        ({"labels": "billing"}, "labels"),
        ({"labels": np.full((36, 2), 2)}, "table"),
        ({"labels": [0.5, 1.5] * 18}, "0.5"),
        ({"labels": [{"a": 0.5}] * 36}, "Label 1"),
        ({"labels": [True, 1] * 18}, "mix"),
        ({"labels": BASE_TEXTS}, "only once"),
        ({"texts": ["a"] * 20_002, "labels": list(range(10_001)) * 2}, "10,000"),
        ({"method": "magic"}, "sift"),
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"threads": 0}, "threads"),
        ({"balance": 2}, "balance"),
        ({"balance": float("nan")}, "balance"),
        ({"precision": 90}, "precision"),
        ({"sample_weight": [1]}, "36 texts but 1"),
        ({"sample_weight": [-1] * 36}, "negative"),
        ({"sample_weight": [0] * 36}, "all are 0"),
        ({"sample_weight": ["heavy"] * 36}, "no number"),
        ({"class_weight": "even"}, "balanced"),
        ({"class_weight": {"legal": 2}}, "legal"),
        ({"class_weight": {"billing": -1}}, "class_weight"),
        ({"groups": [1]}, "36 texts but 1"),
        ({"groups": [[1]] * 36}, "groups"),
        ({"times": [1] * 36}, "same time"),
        ({"times": [None, 1] * 18}, "no time"),
        ({"times": [date(2024, 5, 1), 1] * 18}, "order"),
        ({"test": PROBES}, "pair"),
        ({"test": (PROBES, ["billing"])}, "3 texts but 1"),
        ({"like": "old.keysift"}, "like"),
        ({"ignore_words": [1]}, "ignore_words"),
        ({"ignore_patterns": ["("]}, "regular expression"),
        ({"strip": ["footers"]}, "headers"),
        ({"settings": {"colour": 1}}, "recipe"),
        ({"settings": {"recipe": "soup"}}, "tone"),
        ({"settings": {"cost": 0}}, "cost"),
        ({"source": {"a": object()}}, "source"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_train_refuses(changes, message):
    with pytest.raises(keysift.KeysiftError, match=message):
        keysift.train(**{"texts": BASE_TEXTS, "labels": BASE_LABELS, **changes})


@pytest.mark.parametrize("call", ["predict", "predict_proba", "explain"])
@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (5, "int"),
        (b"refund", "bytes"),
        (["a", b"refund"], "Text 2.*Decode"),
        (["a", 5], "Text 2"),
        ([["a", "b"]], "Text 1"),
        (np.array([["a", "b"]]), "one column"),
        ({"text": PROBES}, "column"),
        (pd.DataFrame({"text": PROBES}), "column"),
        (pl.DataFrame({"text": PROBES}), "column"),
        (pl.Series([1, 2]), "Text 1"),
    ],
)
def test_what_is_no_text_is_refused(base_model, call, texts, message):
    with pytest.raises(keysift.KeysiftError, match=message):
        getattr(base_model, call)(texts)


@pytest.mark.parametrize("contain", [list, pl.Series])
def test_the_limit_on_a_text_counts_bytes(base_model, contain):
    with pytest.raises(keysift.KeysiftError, match=r"Text 2 .* 50 MB"):
        base_model.predict(contain(["a", "é" * 25_000_001]))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sentences", -1),
        ("sentences", "some"),
        ("keywords", 1.5),
        ("top", -1),
        ("label", "legal"),
        ("threads", 0),
    ],
)
def test_explain_refuses(base_model, name, value):
    with pytest.raises(keysift.KeysiftError, match=name):
        base_model.explain("refund", **{name: value})


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["billing"], "3 texts but 1"), ([None] * 3, "nothing to score"), ([["a", "b"]] * 3, "one label")],
)
def test_evaluate_refuses(base_model, labels, message):
    with pytest.raises(keysift.KeysiftError, match=message):
        base_model.evaluate(PROBES, labels)


def test_a_first_few_rows_of_many_labels_are_no_wrong_column():
    labels = [*range(20), *(20 + row % 8 for row in range(16))]
    with pytest.warns(keysift.KeysiftWarning, match="Too few rows"):
        assert keysift.train(BASE_TEXTS, labels).labels == list(range(28))
