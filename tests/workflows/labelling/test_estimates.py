"""Counts and accuracy, on made-up rounds whose truth is known."""

from dataclasses import astuple, dataclass, replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import binomtest

from keysift.workflows.labelling.figures.estimates import (
    Estimate,
    accuracy_of,
    counts_of,
    share_right,
    sheet_accuracy_of,
)
from keysift.workflows.labelling.figures.stopping import count_when_finding, search_stop, still_helps
from keysift.workflows.labelling.learning.lessons import Lesson

TEXTS = 1500
ONES = np.ones(TEXTS, np.int64)


@dataclass(frozen=True)
class MadeRound:
    lesson: Lesson
    probabilities: np.ndarray
    truth: np.ndarray

    @property
    def held_out(self):
        return self.probabilities[self.lesson.rows]

    def given(self, probabilities):
        if self.lesson.multilabel:
            return probabilities >= 0.5
        return probabilities == probabilities.max(1, keepdims=True)


def made(seed=0, labels=5, random=50, picked=150, skill=3.0, multilabel=False):
    """The model leans toward some labels, and the picked texts are those that it doubts most."""
    chance = np.random.default_rng(seed)
    shares = 1 / np.arange(1, labels + 1)
    if multilabel:
        truth = chance.random((TEXTS, labels)) < shares / 2
    else:
        truth = np.eye(labels, dtype=bool)[chance.choice(labels, TEXTS, p=shares / shares.sum())]
    logits = skill * truth + 1.5 * chance.normal(size=truth.shape) + 0.5 * chance.normal(size=labels)
    probabilities = (expit(logits - 2) if multilabel else softmax(logits, 1)).astype(np.float32)
    rows = np.append(np.arange(random), random + np.argsort(probabilities[random:].max(1))[:picked])
    names = tuple(map(str, range(labels)))
    lesson = Lesson(names, ((),) * labels, multilabel, rows, truth[rows], rows < random, (), rows)
    return MadeRound(lesson, probabilities, truth)


def test_the_interval_holds_the_accuracy_on_the_pile_and_on_the_easier_rest():
    held = []
    for seed in range(100):
        round = made(seed, random=100, picked=500)
        is_right, found = round.truth[round.given(round.probabilities)], accuracy_of(round, ONES)
        truths = np.array([is_right.mean(), np.delete(is_right, round.lesson.rows).mean()])
        held.append((found.low <= truths) & (truths <= found.high))
    assert np.mean(held, 0).min() >= 0.93


def table(estimates):
    return np.array([astuple(one) for one in estimates]).T


@pytest.mark.parametrize("right", [0, 1, 20, 50])
def test_a_plain_share_has_wilsons_interval(right):
    share, wilson = share_right(np.arange(50) < right), binomtest(right, 50).proportion_ci(method="wilson")
    assert astuple(share) == pytest.approx((right / 50, *wilson), abs=1e-4)


@pytest.mark.parametrize(
    "settings",
    [{}, {"labels": 2}, {"labels": 77, "skill": 6}, {"multilabel": True}, {"picked": 900}],
    ids=str,
)
def test_counts_hold_the_truth_and_are_narrower_than_from_the_random_texts_alone(settings):
    holds, widths, plain_widths = [], [], []
    for seed in range(30):
        round = made(seed, **settings)
        (estimates, lows, highs), true = table(counts_of(round, ONES)), round.truth.sum(0)
        answered = round.lesson.truth.sum(0)
        assert (answered <= lows).all()
        assert (lows <= estimates).all()
        assert (estimates <= highs).all()
        assert (highs <= answered + TEXTS - len(round.lesson.rows)).all()
        assert round.lesson.multilabel or estimates.sum() == TEXTS
        _, plain_lows, plain_highs = TEXTS * table(map(share_right, round.truth[:50].T))
        holds.append((lows <= true) & (true <= highs))
        widths.append(highs - lows)
        plain_widths.append(plain_highs - plain_lows)
    assert np.mean(holds) >= 0.9
    assert np.mean(widths) < np.mean(plain_widths)


def test_a_model_that_is_sure_and_wrong_does_not_fool_the_counts():
    holds = []
    for seed in range(30):
        round = made(seed, skill=0)
        round = replace(round, probabilities=softmax(8 * np.log(round.probabilities), 1))
        _, lows, highs = table(counts_of(round, ONES))
        holds.append((lows <= round.truth.sum(0)) & (round.truth.sum(0) <= highs))
    assert np.mean(holds) >= 0.9


def test_copies_count_as_rows_and_removed_texts_as_none():
    holds = []
    for seed in range(30):
        round = made(seed)
        copies = np.random.default_rng(seed).integers(0, 3, TEXTS) * (1 + 3 * round.truth[:, 1])
        copies[-1] = 500
        (estimates, lows, highs), true = table(counts_of(round, copies)), copies @ round.truth
        assert estimates.sum() == copies.sum()
        holds.append((lows <= true) & (true <= highs))
    assert np.mean(holds) >= 0.9


def test_the_figures_are_exact_when_all_is_answered():
    round = made(picked=TEXTS)
    assert counts_of(round, 2 * ONES) == [Estimate(n, n, n) for n in 2 * round.truth.sum(0)]
    assert sheet_accuracy_of(round, ONES) == Estimate(1, 1, 1)
    assert not still_helps([], round).helps


@pytest.mark.parametrize("picked", [0, 100])
def test_without_random_texts_nothing_is_claimed(picked):
    round = made(random=0, picked=picked)
    estimates, lows, highs = table(counts_of(round, ONES))
    assert estimates.sum() == TEXTS
    assert (lows == round.lesson.truth.sum(0)).all()
    assert (highs - lows == TEXTS - picked).all()
    assert accuracy_of(round, ONES) is None
    assert sheet_accuracy_of(round, ONES) is None


def test_a_label_that_is_always_skipped_stays_inside_its_interval():
    round = made(random=600, picked=0)
    lesson, is_kept = round.lesson, ~round.lesson.truth[:, 1]
    kept = {name: getattr(lesson, name)[is_kept] for name in ("rows", "truth", "is_random")}
    never_guessed = round.probabilities * (np.arange(5) != 1)
    round = MadeRound(replace(lesson, **kept), never_guessed / never_guessed.sum(1)[:, None], round.truth)
    count = counts_of(round, ONES)[1]
    assert count.low == 0
    assert count.high > 0.9 * round.truth[:, 1].sum()


@pytest.mark.parametrize("multilabel", [False, True])
def test_both_accuracies_hold_the_truth(multilabel):
    holds = []
    for seed in range(50):
        round = made(seed, picked=600, multilabel=multilabel)
        is_right = (round.given(round.probabilities) == round.truth).all(1)
        model, sheet = accuracy_of(round, ONES), sheet_accuracy_of(round, ONES)
        assert model.estimate == is_right[:50].mean()
        of_model = is_right.mean()
        is_right[round.lesson.rows] = True
        holds.append([model.low <= of_model <= model.high, sheet.low <= is_right.mean() <= sheet.high])
    assert (np.mean(holds, 0) >= 0.9).all()


def test_a_search_counts_from_what_it_found_to_what_it_may_have_missed():
    round = made(labels=2)
    stop = search_stop(round.lesson.truth[:, 1], TEXTS - 200)
    count = count_when_finding(round, 2 * ONES, 1, stop)
    assert (count.low, count.high) == (2 * stop.found, 2 * (stop.found + stop.most_missed))
    assert count.low < count.estimate <= count.high


@dataclass
class Point:
    answers: int
    accuracy: Estimate


@pytest.mark.parametrize(
    ("random", "shares", "helps", "words"),
    [
        (150, [], True, "too early"),
        (150, [0.5, 0.6, 0.7], True, "rising"),
        (150, [0.7, 0.7, 0.7], False, "not risen"),
        (30, [0.7, 0.7, 0.7], True, "too early"),
        (150, [0.9, 0.95, 1.0], False, "Nearly all"),
    ],
)
def test_advice_on_going_on(random, shares, helps, words):
    curve = [Point(200 * at, share_right(np.arange(150) < 150 * share)) for at, share in enumerate(shares, 1)]
    advice = still_helps(curve, made(random=random, picked=600 - random))
    assert advice.helps == helps
    assert words in advice.sentence


@pytest.mark.parametrize("random", [1, 2, 3, 5, 7])
def test_one_slip_among_few_random_texts_moves_no_count_far(random):
    for seed in range(10):
        round = made(seed, random=random, picked=3 * random, skill=6)
        truth = round.lesson.truth.copy()
        truth[0] = np.arange(5) == round.probabilities[0].argmin()
        slipped = replace(round, lesson=replace(round.lesson, truth=truth))
        before, after = (table(counts_of(one, ONES))[0] for one in (round, slipped))
        assert after.sum() == TEXTS
        assert np.abs(after - before).max() < 0.1 * TEXTS
