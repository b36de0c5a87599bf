import json
import random
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import any_text, needs_shared, sample_reviews, shared_set, topic_texts

import keysift
from keysift import KeysiftError, KeysiftWarning

pytestmark = pytest.mark.filterwarnings("ignore:These themes come up under no label")


def matched(model, text, *words):
    found = keysift.digest(model, [text], ["billing"], {"theme": words})
    return [word for words in found.to_polars()["matched"] for word in words]


@pytest.mark.parametrize(
    ("word", "text", "found"),
    [
        ("leak", "It LEAKS, leaked and is leaking; so leaky.", ["LEAKS", "leaked", "leaking"]),
        ("damaged", "Damage, damages, damaging", ["Damage", "damages", "damaging"]),
        ("ship", "Shipped by shipping ships", ["Shipped", "shipping", "ships"]),
        ("battery", "Both batteries, the battery's lid", ["batteries", "battery's"]),
        ("hat", "I hate hats and hated hating", ["hats"]),
        ("new", "Old news", []),
        ("late fee", "Late fees. It came late. Fee paid.", ["Late fees"]),
        ("stale", "Not stale. It isn’t at all stale. Never stale.", []),
        (
            "stale",
            "Not fresh but stale. Not only stale. No, stale! I will not. Stale.",
            ["stale"] * 3 + ["Stale"],
        ),
        ("stale", "I did not know that it was stale", ["stale"]),
        (
            "not fresh",
            "It wasn't very fresh. Fresh it is. Never fresh.",
            ["wasn't very fresh", "Never fresh"],
        ),
        ("would not open", "It would never open. It wouldn't open.", ["never open", "wouldn't open"]),
        ("干净", "房间不太干净。不错很干净。", ["干净"]),
        ("不干净", "房间不太干净。很干净。", ["不太干净"]),
        ("干净", "床单没洗干净，地没有打扫干净，不是特别干净。没有早餐房间干净。", ["干净"]),
        ("不干净", "床单没洗干净，地没有打扫干净。洗得很干净。", ["没洗干净", "没有打扫干净"]),
        ("café", "👍 <b>Café</b>", ["Café"]),
    ],
)
def test_words_are_found_in_their_forms_and_not_when_negated(base_model, word, text, found):
    assert matched(base_model, text, word) == found


def test_counts_rates_and_quotes(base_model):
    texts = [
        "Hello. A fee. Fees again.",
        "The refund fee.",
        "Nothing.",
        None,
        "A parcel fee.",
        "Late parcel.",
    ]
    labels = ["billing"] * 4 + ["shipping"] * 2
    found = keysift.digest(base_model, texts, labels, {"parcel": [], "money": ["fee", "refund", "tax"]})
    assert (found.texts, found.texts_predicted) == (5, 0)
    shipping, billing = found.labels
    assert (shipping.label, billing.label, billing.texts, billing.texts_with_a_theme) == (
        "shipping",
        "billing",
        3,
        2,
    )
    (money,) = billing.themes
    assert (money.texts, money.rate, money.texts_elsewhere, money.rate_elsewhere) == (2, 2 / 3, 1, 0.5)
    assert money.words == {"fee": 2, "refund": 1, "tax": 0}
    assert [quote.row for quote in money.quotes] == [1, 0]
    assert found.to_polars().filter(theme="money").select("row", "quote", "counted_as").rows() == [
        (0, "A fee.", "billing"),
        (0, "Fees again.", "billing"),
        (1, "The refund fee.", "billing"),
        (4, "A parcel fee.", "shipping"),
    ]
    assert json.loads(json.dumps(found.to_dict()))["labels"][1]["themes"][0]["texts"] == 2


def test_given_labels_win_and_the_rest_are_predicted(base_model):
    with pytest.warns(KeysiftWarning, match="does not know the labels 'new'"):
        found = keysift.digest(base_model, ["refund"] * 3, [" Shipping", None, "new"], {"refund": []})
    assert found.to_polars()["counted_as"].to_list() == ["shipping", "billing", "new"]
    assert found.texts_predicted == 1


def test_counts_are_those_of_a_plain_search_over_many_chunks(base_model):
    chance, words = random.Random(0), ["fee", "tax", "late", "box", "not", ".", "filler" * 30]
    rows = [chance.choices(words, k=chance.randrange(12)) for _ in range(8_000)]

    def has(row, phrase):
        def is_negated(at):
            before = " ".join(row[max(at - 3, 0) : at]).rpartition(".")[2]
            return "not" in before.split()

        return any(row[at : at + len(phrase)] == phrase and not is_negated(at) for at in range(len(row)))

    texts, themes = [" ".join(row) for row in rows], {"a": ["fee"], "b": ["late box"]}
    found = keysift.digest(base_model, texts, ["billing"] * len(rows), themes, threads=2)
    for name, (phrase,) in themes.items():
        expected = {number for number, row in enumerate(rows) if has(row, phrase.split())}
        assert set(found.to_polars().filter(theme=name)["row"]) == expected
    assert found == keysift.digest(base_model, texts, ["billing"] * len(rows), themes, threads=1)


@given(st.lists(any_text, max_size=4), st.lists(any_text, max_size=3))
def test_quotes_are_slices_of_any_text(base_model, texts, words):
    texts = [*texts, "refund " * 300]
    found = keysift.digest(base_model, texts, themes={"t": ["refund", "good", "not late", "好", *words]})
    assert found.to_polars().height
    for quote in (quote for label in found.labels for theme in label.themes for quote in theme.quotes):
        assert texts[quote.row][quote.start : quote.end] == quote.text
        assert all(0 <= start < end <= len(quote.text) <= 1_000 for start, end in quote.matches)


def by_counts(model, by):
    found = keysift.digest(model, ["fee", "fee", "hello", "fee", "fee"], ["billing"] * 5, {"fee": []}, by)
    return [(group.group, group.texts, group.of) for group in found.labels[0].themes[0].by]


def test_by_a_column_or_by_month(base_model):
    assert by_counts(base_model, ["Tea", "tea ", "Tea", 7.0, None]) == [
        ("Tea", 2, 3),
        ("(blank)", 1, 1),
        ("7", 1, 1),
    ]
    dates = ["2025-03-31T23:30:00-05:00", date(2025, 3, 1), "2024/12/05", "2025-01-09", "soon"]
    assert by_counts(base_model, dates) == [
        ("2024-12", 0, 1),
        ("2025-01", 1, 1),
        ("2025-03", 2, 2),
        ("(no date)", 1, 1),
    ]
    assert by_counts(base_model, np.array(["2025-03-04"] * 5, "datetime64[ns]")) == [("2025-03", 4, 5)]
    with pytest.warns(KeysiftWarning, match="write the year first"):
        by_counts(base_model, ["03/04/2025"] * 5)


def test_multilabel(tagging_model):
    texts, labels = topic_texts(4, 40, multilabel=True)
    found = keysift.digest(tagging_model, texts, labels, {"two": ["a2x", "b2x", "c2x"]})
    (theme,) = found.labels[0].themes
    assert (found.labels[0].label, theme.rate, theme.rate_elsewhere) == (2, 1, 0)
    assert found.to_polars()["counted_as"].to_list() == [own for own in labels if 2 in own]
    proposed = keysift.digest(tagging_model, texts, vectors="none")
    assert all(f"{label.label}x" in label.themes[0].name for label in proposed.labels)


def test_proposed_themes_count_the_same_when_given_back(review_model):
    found = keysift.digest(review_model, *sample_reviews(), vectors="none")
    assert found == keysift.digest(review_model, *sample_reviews(), found.themes)
    words = {label.label: {word for theme in label.themes for word in theme.words} for label in found.labels}
    assert "refund" in words["billing"]
    assert not {"but", "disappointed", "great"} & set().union(*words.values())


@needs_shared
def test_complaints_about_food_are_proposed(base_model):
    with pytest.warns(KeysiftWarning, match="does not know"):
        found = keysift.digest(base_model, *shared_set("amazon_fine_food_binary", "train"), vectors="none")
    words = {word for theme in found.labels[0].themes for word in theme.words}
    assert {"stale", "misleading", "refund"} <= words
    assert not {"coffee", "tea", "disappointed", "stars"} & words


@pytest.mark.parametrize("texts", [["..."], ["one lone text"], ["the a", "the a"]])
def test_too_little_to_propose_from(base_model, texts):
    with pytest.warns(KeysiftWarning, match="No words set a label apart"):
        assert keysift.digest(base_model, texts).to_polars().is_empty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": [" ", None]}, "None of the 2 rows has text"),
        ({"themes": ["fee"]}, "themes"),
        ({"by": "product"}, "one value for each text"),
        ({"model": "x.keysift"}, "Give a model"),
    ],
)
def test_refusals(base_model, arguments, message):
    with pytest.raises(KeysiftError, match=message):
        keysift.digest(**{"model": base_model, "texts": ["fee"], **arguments})
