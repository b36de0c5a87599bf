import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from keysift.methods.losses import probabilities_of
from keysift.model.calibration import Calibration

each_width = pytest.mark.parametrize("labels", [2, 8, 13, 77])


@each_width
@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-14), (np.float32, 1e-6)])
def test_probabilities_agree_with_scipy_however_far_apart_the_logits(labels, dtype, error):
    logits = (
        np.random.default_rng(0).normal(size=(200, labels)) * np.geomspace(1e-3, 1e4, 200)[:, None]
    ).astype(dtype)
    logits[::7, 1] = -np.inf
    assert_allclose(probabilities_of(logits, False), softmax(logits, 1), error, np.finfo(dtype).tiny * 10)


@each_width
def test_the_first_of_the_likeliest_labels_is_predicted(labels):
    chance = np.random.default_rng(0)
    raw, shifts = chance.integers(-20, 0, (500, labels)), chance.integers(0, 3, labels).astype(float)
    assert_array_equal(Calibration(False, 1.0, shifts).single_labels(raw), (raw + shifts).argmax(1))
