"""The rule for stopping a search."""

import numpy as np
import pytest
from scipy.stats import hypergeom

from keysift import KeysiftError
from keysift.workflows.labelling.figures.stopping import search_stop


def finds_then(noes, finds=40):
    return np.arange(finds + noes) < finds


@pytest.mark.parametrize(("noes", "unread"), [(100, 1000), (700, 400), (2000, 30)])
def test_it_is_the_hypergeometric_test(noes, unread):
    stop = search_stop(finds_then(noes), unread)
    chances = hypergeom.cdf(0, noes + unread, [stop.most_missed, stop.most_missed + 1], noes)
    assert chances[0] >= 0.05 > chances[1]
    assert stop.recall == 40 / (40 + stop.most_missed)
    assert stop.is_safe == (stop.recall >= 0.95) == stop.sentence.startswith("It is safe")


def test_reading_as_many_more_as_it_says_makes_it_safe():
    more = search_stop(finds_then(100), 1000).more_to_read
    assert search_stop(finds_then(100 + more), 1000 - more).is_safe
    assert not search_stop(finds_then(99 + more), 1001 - more).is_safe


def test_noes_that_were_not_asked_for_claim_nothing():
    answers = finds_then(900)
    assert search_stop(answers, 300).is_safe
    assert search_stop(answers, 300, was_asked=np.arange(940) < 60) == search_stop(finds_then(20), 300)
    assert search_stop(answers, 300, was_asked=np.zeros(940, bool)).recall == 40 / 340


def test_the_ends():
    assert not search_stop(np.zeros(0, bool), 100).is_safe
    assert not search_stop(np.zeros(990, bool), 10).is_safe
    for answers in (finds_then(0), np.zeros(5, bool), np.zeros(0, bool)):
        stop = search_stop(answers, 0)
        assert (stop.is_safe, stop.recall, stop.more_to_read) == (True, 1, 0)
    with pytest.raises(KeysiftError, match="recall is 95"):
        search_stop(finds_then(1), 10, recall=95)


@pytest.mark.parametrize("skill", [0, 2])
def test_it_keeps_its_recall_even_with_a_useless_ranking(skill):
    recalls = []
    for seed in range(40):
        is_positive = np.arange(1000) < 150
        ranked = is_positive[np.argsort(-skill * is_positive - np.random.default_rng(seed).normal(size=1000))]
        read = 300
        while not (stop := search_stop(ranked[:read], 1000 - read)).is_safe:
            read += max(stop.more_to_read, 1)
        recalls.append(stop.found / 150)
    assert np.mean(np.array(recalls) >= 0.95) >= 0.95


def test_an_early_search_claims_no_share():
    assert "%" not in search_stop(np.array([True, False, True]), 5000).sentence
