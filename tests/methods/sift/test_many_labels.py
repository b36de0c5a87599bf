"""Training with so many labels that each is solved on a shortlist, and a part of them chooses."""

import random
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_expit, log_softmax
from support import file_bytes, needs_shared, shared_set, topic_texts

import keysift
from keysift.methods.losses import log_loss
from keysift.methods.sift.fit import search as linear
from keysift.methods.sift.fit import sharing
from keysift.methods.sift.fit.parents import parents_of
from keysift.methods.sift.fit.pruning import prune
from keysift.methods.sift.fit.solver import Block
from keysift.training import out_of_core as scale_training

LABELS = 70
QUICK = {"recipe": "topic", "cost": 1.0}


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


@pytest.mark.parametrize("is_on_disk", [False, True])
@pytest.mark.slow
def test_a_part_of_the_labels_can_choose(is_on_disk, monkeypatch):
    monkeypatch.setattr(linear, "CHOOSING_COLUMNS", 16)
    monkeypatch.setattr(linear, "CHOOSING_ROWS", 100)
    if is_on_disk:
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


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr(scale_training, "MOST_IN_MEMORY", 1)
    monkeypatch.setattr(scale_training, "SHARD_BYTES", 150_000)


@pytest.fixture
def rows_solved(monkeypatch):
    """The number of rows in each pass of the solver."""
    sizes, run_pass = [], Block.run_pass

    def counting(self, bags, *arguments, **options):
        sizes.append(len(bags.offsets) - 1)
        run_pass(self, bags, *arguments, **options)

    monkeypatch.setattr(Block, "run_pass", counting)
    return sizes


def paired_texts(rows_each, seed):
    """A label is a pair of halves, and each half has 30 cue words: too many for a label's own rows."""
    chance, pairs = random.Random(seed), list(product(range(9), repeat=2)) * rows_each
    texts = [f"The a{a}x{chance.randrange(30)} has b{b}x{chance.randrange(30)} too." for a, b in pairs]
    return texts, [f"kind{a} / part{b}" for a, b in pairs]


@pytest.mark.parametrize("place", ["memory", "on_disk"])
@pytest.mark.slow
def test_labels_learn_from_the_parents_in_their_names(place, request, monkeypatch):
    if place == "on_disk":
        request.getfixturevalue(place)
    data, test = paired_texts(10, 0), paired_texts(5, 1)
    shared = keysift.train(*data)
    monkeypatch.setattr(sharing, "LEAST_GAIN", 1)
    assert shared.evaluate(*test).accuracy > 0.8 > 0.6 > keysift.train(*data).evaluate(*test).accuracy


def test_labels_that_are_numbers_learn_from_their_neighbours(monkeypatch):
    (texts, names), (test_texts, test_names) = paired_texts(20, 0), paired_texts(5, 1)
    labels, truth = ([names.index(name) for name in some] for some in (names, test_names))
    shared = keysift.train(texts, labels).evaluate(test_texts, truth).accuracy
    monkeypatch.setattr(sharing, "LEAST_GAIN", 1)
    assert shared > keysift.train(texts, labels).evaluate(test_texts, truth).accuracy + 0.05


def test_parents_do_not_flatter_the_score():
    texts, labels = paired_texts(12, 0)
    assert keysift.train(texts, np.random.default_rng(0).permutation(labels)).validation.accuracy < 0.04


@pytest.mark.parametrize(
    ("labels", "parents"),
    [
        (["pets / dogs", "Pets/cats", "toys > dogs", "food"], [[0, 1], [0, 2]]),
        (["1.1", "1.2", "2.1", "2.2"], [[0, 1], [2, 3]]),
        (["all:a:x", "all:a:x:y", "all:b"], [[0, 1]]),
        ([1, 2, 12, "card_arrival", "card_fee", "/", ""], []),
    ],
)
def test_names_give_parents(labels, parents):
    assert [some.tolist() for some in parents_of(labels)] == parents


@pytest.mark.slow
@pytest.mark.parametrize("multilabel", [False, True])
def test_shortlists_work_on_disk_whatever_the_threads(multilabel, on_disk, rows_solved, tmp_path):
    data, test = (topic_texts(LABELS, 40, seed, multilabel) for seed in (0, 1))
    one, three = (keysift.train(*data, settings=QUICK, threads=threads) for threads in (1, 3))
    assert one.evaluate(*test).micro_f1 > 0.97
    assert file_bytes(one, tmp_path) == file_bytes(three, tmp_path)
    assert np.mean(rows_solved) < 400  # a shard has about 1,000 rows


@pytest.mark.parametrize("labelled", [1, 0.25])
@pytest.mark.slow
def test_shortlists_work_with_keywords_and_guessed_labels(labelled, rows_solved):
    texts, numbers = topic_texts(LABELS, 32)
    labels = [f"label{n}" if row < labelled * len(texts) else None for row, n in enumerate(numbers)]
    keywords = {f"label{number}": [f"unmet{number}word"] for number in range(LABELS)}
    with pytest.warns(keysift.KeysiftWarning, match="occur in no text"):
        model = keysift.train(texts, labels, keywords, vectors="none")
    test_texts, truth = topic_texts(LABELS, 4, seed=1)
    assert model.evaluate(test_texts, [f"label{number}" for number in truth]).accuracy > 0.9
    assert model.predict(["unmet7word", "unmet40word"]) == ["label7", "label40"]
    assert np.mean(rows_solved) < len(texts) / 2


@pytest.mark.slow
def test_a_long_tail_is_not_taken_for_the_wrong_column():
    texts, labels = topic_texts(40, 12)
    tail = list(range(100, 250))
    with pytest.warns(keysift.KeysiftWarning, match="Too few rows"):
        model = keysift.train([*texts, *(f"rare{n}word" for n in tail)], [*labels, *tail])
    assert model.predict(["rare120word", texts[3]]) == [120, labels[3]]
    with pytest.raises(keysift.KeysiftError, match="wrong column"):
        keysift.train(texts * 2, [*labels[:400], *range(100, 660)])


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


@pytest.mark.parametrize("multilabel", [False, True])
def test_word_vectors_reach_words_that_no_text_of_many_labels_holds(tmp_path, multilabel):
    texts, labels = topic_texts(70, 6, multilabel=multilabel)
    unseen = [f"new{chr(97 + label // 26)}{chr(97 + label % 26)}" for label in range(70)]
    vectors = [" ".join(map(str, row)) for row in np.random.default_rng(0).normal(size=(70, 50)).round(3)]
    lines = [
        f"{word} {vectors[label]}"
        for label in range(70)
        for word in (f"a{label}x", f"b{label}x", f"c{label}x", unseen[label])
    ]
    (tmp_path / "words.txt").write_text("\n".join(lines))
    model = keysift.train(texts, labels, vectors=tmp_path / "words.txt")
    assert np.mean(model.predict_proba(unseen).argmax(1) == np.arange(70)) > 0.9
