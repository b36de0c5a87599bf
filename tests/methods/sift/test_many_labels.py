"""Training with so many labels that each is solved on a shortlist, and a part of them chooses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_expit, log_softmax
from support import file_bytes, needs_shared, shared_set, topic_texts

import keysift
from keysift.methods.losses import log_loss
from keysift.methods.sift.fit import search as linear
from keysift.methods.sift.fit.pruning import prune
from keysift.training import out_of_core as scale_training

LABELS = 70


@pytest.mark.slow
@pytest.mark.parametrize("multilabel", [False, True])
def test_shortlists_learn_every_label_whatever_the_threads(multilabel, tmp_path):
    data, test = (topic_texts(LABELS, 24, seed, multilabel) for seed in (0, 1))
    one, three = (keysift.train(*data, threads=threads) for threads in (1, 3))
    assert one.evaluate(*test).micro_f1 > 0.97
    assert one.validation.rows == len(data[0])
    assert file_bytes(one, tmp_path) == file_bytes(three, tmp_path)


def test_shortlists_do_not_flatter_the_score():
    texts, labels = topic_texts(LABELS, 16)
    model = keysift.train(texts, np.random.default_rng(0).permutation(labels))
    assert model.validation.accuracy < 3 / LABELS


def test_labels_of_one_row_or_of_no_known_phrase_are_no_trouble():
    texts, labels = topic_texts(LABELS, 8)
    with pytest.warns(keysift.KeysiftWarning, match="Too few rows"):
        model = keysift.train([*texts, "zebra", "!"], [*labels, LABELS, LABELS + 1])
    assert model.predict(["zebra", texts[5]]) == [LABELS, labels[5]]


@pytest.mark.slow
def test_a_text_whose_gates_are_all_shut_still_teaches():
    """Five rows a label show 87% of the cues. One that only its own row has is unknown out of fold."""
    model = keysift.train(*topic_texts(500, 5))
    assert model.evaluate(*topic_texts(500, 2, seed=2)).accuracy > 0.83


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_part_of_the_labels_can_choose(on_disk, monkeypatch):
    monkeypatch.setattr(linear, "CHOOSING_COLUMNS", 16)
    monkeypatch.setattr(linear, "CHOOSING_ROWS", 100)
    if on_disk:
        monkeypatch.setattr(scale_training, "MOST_IN_MEMORY", 1)
    data, test = (topic_texts(LABELS, 24, seed) for seed in (0, 1))
    assert keysift.train(*data).evaluate(*test).accuracy > 0.97


@needs_shared
def test_shortlists_are_as_accurate_as_all_rows(monkeypatch):
    (texts, labels), test = (shared_set("banking77", part) for part in ("train", "test"))
    listed = keysift.train(texts[:3000], labels[:3000])
    monkeypatch.setattr(linear, "SHORTLISTS_FROM", 1000)
    whole = keysift.train(texts[:3000], labels[:3000])
    assert listed.evaluate(*test).accuracy > whole.evaluate(*test).accuracy - 0.007


@pytest.mark.parametrize("share", [0, 0.01, 0.3, 1])
def test_pruning_drops_the_faintest_up_to_the_share(share):
    weights = np.random.default_rng(0).laplace(size=5000).astype(np.float32)
    kept, kept_weights = prune(weights, None, np.ones(5000, np.float32), 1, share)
    dropped = np.delete(weights, kept)
    assert (kept_weights == weights[kept]).all()
    assert np.abs(dropped).max(initial=0) < np.abs(kept_weights).min()
    assert 0.9 * share <= (dropped**2).sum() / (weights**2).sum() <= share + 1e-9


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_log_loss_and_its_slopes_are_right(multilabel):
    chance = np.random.default_rng(0)
    logits, weights = 5 * chance.normal(size=(50, 7)), chance.random(50)
    truth = chance.random((50, 7)) < 0.3 if multilabel else np.eye(7, dtype=bool)[chance.integers(7, size=50)]
    logs = log_expit(logits) if multilabel else log_softmax(logits, 1)
    of_truth = np.where(truth, logs, log_expit(-logits) if multilabel else 0)
    loss, slopes = log_loss(logits, truth, weights, multilabel)
    assert loss == pytest.approx(-of_truth.sum(1) @ weights)
    assert_allclose(slopes, (np.exp(logs) - truth) * weights[:, None], atol=1e-9)
