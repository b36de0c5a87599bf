"""The digest's trends and its summary."""

from datetime import date, timedelta

import numpy as np
import pytest
from scipy.stats import fisher_exact

import keysift
from keysift import KeysiftError

START = date(2025, 1, 1)


def monthly(model, *counts, last_day=31):
    """For each month, its texts about a fee and all its texts. The data ends in a month of 31 days."""
    texts, dates = [], []
    for month, (fees, size) in enumerate(counts, 13 - len(counts)):
        texts += ["A fee."] * fees + ["Hello."] * (size - fees)
        dates += [date(2025, month, 1)] * (size - 1) + [date(2025, month, last_day if month == 12 else 28)]
    return keysift.digest(model, texts, ["billing"] * len(texts), {"Fees": ["fee"]}, dates=dates, quotes=0)


@pytest.mark.parametrize(
    ("counts", "sentence"),
    [
        ([(5, 100)] * 5 + [(20, 100)] * 3, "rose from 5.0% of all texts before Oct 2025 to 20.0% since."),
        ([(20, 100)] * 5 + [(5, 100)] * 3, "fell from 20.0% of all texts before Oct 2025 to 5.0% since."),
        (
            [(5, 100)] * 4 + [(30, 100)] + [(5, 100)] * 3,
            "peaked in Sep 2025 at 30.0% of all texts, against 5.0% at other times.",
        ),
        ([(5, 100)] * 5 + [(50, 1_000)] * 3, "no theme shows a clear rise or fall in its share."),
        ([(5, 100)] * 7 + [(9, 100)], "no theme shows a clear rise or fall in its share."),
    ],
)
def test_a_change_is_one_of_the_share_and_beyond_chance(base_model, counts, sentence):
    found = monthly(base_model, *counts)
    assert (
        list(zip(found.labels[0].themes[0].trend, [one.texts for one in found.periods], strict=True))
        == counts
    )
    assert found.summary().splitlines()[3].endswith(sentence)


def test_an_unfinished_month_is_no_fall(base_model):
    counts = [(30, 100)] * 7 + [(0, 40)]
    assert monthly(base_model, *counts).labels[0].themes[0].change.kind == "fall"
    found = monthly(base_model, *counts, last_day=9)
    assert (found.periods[-1].is_whole, found.periods[-1].last) == (False, "2025-12-09")
    assert found.labels[0].themes[0].change is None


@pytest.mark.parametrize("later", range(16, 26))
def test_two_periods_are_compared_by_fishers_test(base_model, later):
    texts = ["fee"] * 10 + ["hello"] * 90 + ["fee"] * later + ["hello"] * (100 - later)
    dates = ["2025-01"] * 100 + ["2025-02"] * 100
    found = keysift.digest(base_model, texts, ["billing"] * 200, {"fee": []}, dates=dates, quotes=0)
    is_beyond_chance = fisher_exact([[10, 90], [later, 100 - later]]).pvalue <= 0.05
    assert bool(found.labels[0].themes[0].change) == is_beyond_chance


def test_many_steady_themes_seldom_give_a_claim(base_model):
    chance, words = np.random.default_rng(0), [f"word{number}x" for number in range(40)]
    texts, themes = [" ".join(chance.choice(words, 4)) for _ in range(600)], {word: [] for word in words}
    claims = 0
    for _ in range(30):
        dates = np.datetime64(START) + chance.integers(365, size=len(texts))
        found = keysift.digest(base_model, texts, ["billing"] * len(texts), themes, dates=dates, quotes=0)
        claims += any(theme.change for theme in found.labels[0].themes)
    assert claims <= 2


@pytest.mark.parametrize(
    ("days", "period", "first", "periods"),
    [
        (1, None, None, 0),
        (20, "day", "1 Jan 2025", 20),
        (70, "week", "30 Dec 2024", 11),
        (400, "month", "Jan 2025", 14),
        (2_500, "year", "2025", 7),
    ],
)
def test_the_period_suits_the_span_and_by_stays_by_month(base_model, days, period, first, periods):
    dates = [START + timedelta(day * days // 2_500) for day in range(2_500)] + ["1970-01-01", None]
    found = keysift.digest(base_model, ["fee"] * len(dates), None, {"fee": []}, dates, quotes=0)
    assert (found.period, len(found.periods)) == (period, periods)
    assert [group.group for group in found.labels[0].themes[0].by[:2]] == ["1970-01", "2025-01"]
    if period:
        assert (found.periods[0].name, found.periods[0].first) == (first, "2025-01-01")
        assert "2,502 texts (2,500 of them dated 1 Jan 2025 to" in found.summary()
        assert sum(found.labels[0].themes[0].trend) == 2_500


def test_dates_must_be_dates(base_model):
    with pytest.raises(KeysiftError, match=r"'03/04/2025'.*year first"):
        keysift.digest(base_model, ["fee"], themes={"fee": []}, dates=["03/04/2025"])


def test_the_summary_gives_the_figures_with_the_largest_theme_first(base_model):
    texts = ["A tax."] * 2 + ["A fee."] * 20 + ["Hi."] * 8 + ["Late."] * 3 + ["Hi."] * 7
    labels, themes = ["billing"] * 30 + ["shipping"] * 10, {"Tax": ["tax"], "Fees": ["fee"], "Late": []}
    found = keysift.digest(base_model, texts, labels, themes)
    assert [theme.name for theme in found.labels[0].themes] == ["Fees", "Tax"]
    assert found.summary().splitlines() == [
        "This covers 40 texts, labelled “billing” (75.0%) and “shipping” (25.0%).",
        "Under “billing”, the largest themes are “Fees” (20 texts, or 66.7%) and “Tax” (2).",
        "Under “shipping”, the largest theme is “Late” (3 texts, or 30.0%).",
        "“Late” sets “shipping” apart: it comes up in 30.0% of those texts, against 0.0% of the others.",
        "15 texts (37.5%) have none of their label’s themes.",
    ]
    three = keysift.digest(base_model, [*texts, "password"], [*labels, None], themes).summary().splitlines()
    assert three[0].endswith("The model predicted the labels of 1 text; the rest came with the data.")
    assert three[1:3] == [
        "The largest theme within a label is “Fees”: 20 texts, or 66.7% of those labelled “billing”.",
        "Next come “Late” (3 under “shipping”) and “Tax” (2 under “billing”).",
    ]
