import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from keysift.methods.logistic import fit_logistic
from keysift.methods.losses import probabilities_of

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(1, 1, (300, 8)).astype(np.float32)
SCORES = (VECTORS - 1) @ RANDOM.normal(size=(8, 3)) + RANDOM.normal(size=(300, 3))
WEIGHTS = RANDOM.integers(0, 3, 300).astype(float)
ONE_LABEL = SCORES.argmax(1)[:, None] == np.arange(3)


def test_single_label_agrees_with_scikit_learn():
    head = fit_logistic(VECTORS, ONE_LABEL, WEIGHTS, False, 0.5)
    peer = LogisticRegression(C=0.5, tol=1e-8).fit(VECTORS, SCORES.argmax(1), WEIGHTS)
    assert_allclose(probabilities_of(head(VECTORS), False), peer.predict_proba(VECTORS), atol=0.01)


def test_multi_label_agrees_with_scikit_learn():
    head = fit_logistic(VECTORS, SCORES > 1, WEIGHTS, True, 0.5)
    peer = LogisticRegression(C=0.5, tol=1e-8).fit(VECTORS, SCORES[:, 2] > 1, WEIGHTS)
    assert_allclose(probabilities_of(head(VECTORS), True)[:, 2], peer.predict_proba(VECTORS)[:, 1], atol=0.01)


def test_a_warm_start_saves_steps():
    best = fit_logistic(VECTORS, ONE_LABEL, WEIGHTS, False, 0.5)
    again = fit_logistic(VECTORS, ONE_LABEL, WEIGHTS, False, 0.5, start=best, steps=1)
    assert_allclose(again(VECTORS), best(VECTORS), atol=0.05)


@pytest.mark.parametrize(("weights", "cost"), [(WEIGHTS, 1e-7), (0 * WEIGHTS, 1)])
def test_the_prior_rules_where_the_rows_do_not_count(weights, cost):
    prior = np.arange(24).reshape(8, 3) / 24
    assert_allclose(
        fit_logistic(VECTORS, ONE_LABEL, weights, False, cost, prior=prior).weights, prior, atol=1e-3
    )


def test_a_label_without_rows_is_never_predicted():
    logits = fit_logistic(VECTORS, ONE_LABEL, WEIGHTS * ~ONE_LABEL[:, 0], False, 1)(VECTORS)
    assert np.isfinite(logits).all()
    assert 0 not in logits.argmax(1)
