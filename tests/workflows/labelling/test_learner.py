import random
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import keysift
from keysift.model.options import Options
from keysift.workflows.labelling.learning import pile as pile_module
from keysift.workflows.labelling.learning.learner import Learner
from keysift.workflows.labelling.learning.lessons import Lesson
from keysift.workflows.labelling.learning.pile import Pile
from keysift.workflows.labelling.learning.word_student import inverse_of

pytestmark = pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")

WORDS = {  # not in sorted order, as a model's labels are
    "refund": ["refund", "money", "charged", "invoice", "fee", "paid", "bank", "card"],
    "delivery": ["delivery", "parcel", "courier", "late", "van", "address", "driver", "box"],
    "login": ["login", "password", "account", "locked", "reset", "code", "screen", "error"],
}
LABELS = tuple(WORDS)
NOISE = [f"{first}{second}{third}" for first in "bdfgklmnpr" for second in "aeiou" for third in "stxz"]


def made(count, multilabel=False):
    """Texts with a sentence of noise, and then one for each label."""
    chance, texts, truth = random.Random(0), [], np.zeros((count, len(LABELS)), bool)
    for row in range(count):
        labels = chance.sample(range(len(LABELS)), chance.choice([1, 2]) if multilabel else 1)
        truth[row, labels] = True
        parts = [["ärger", *chance.sample(NOISE, 8)], *(chance.sample(WORDS[LABELS[n]], 4) for n in labels)]
        texts.append(" ".join(" ".join(part).capitalize() + "." for part in parts))
    return texts, truth


def pile_of(texts, vectors="none", reads=True):
    order = np.random.default_rng(0).permutation(len(texts))
    pile = Pile(texts, np.ones(len(texts), int), order, Options(vectors=vectors), 1)
    while reads and pile.read_more(1):
        pass
    return pile


def lesson_of(rows, truth, multilabel=False, labels=LABELS):
    rows = np.array(rows, np.int64)
    is_random = np.arange(len(rows)) % 4 == 3
    return Lesson(
        labels, ((),) * len(labels), multilabel, rows, truth[rows], is_random, ((),) * len(rows), rows
    )


def share_right(round, probabilities, truth):
    return (round.given(probabilities) == truth).all(1).mean()


@pytest.mark.parametrize(("multilabel", "answers"), [(False, 0), (False, 30), (True, 60), (False, 550)])
def test_a_round_labels_the_pile(multilabel, answers):
    texts, truth = made(700, multilabel)
    round = Learner(pile_of(texts)).fit(lesson_of(range(answers), truth, multilabel))
    assert round.probabilities.dtype == np.float32
    assert round.held_out.shape == (answers, 3)
    assert share_right(round, round.probabilities, truth) > 0.9
    assert len(set(round.queue.tolist())) == 60
    assert round.queue.min() >= answers


def test_wrong_answers_are_outvoted_and_doubted():
    texts, truth = made(400)
    noisy = truth.copy()
    noisy[:100:10] = np.roll(truth[:100:10], 1, 1)
    round = Learner(pile_of(texts)).fit(lesson_of(range(100), noisy))
    assert share_right(round, round.probabilities[100:], truth[100:]) > 0.97
    assert set(np.argsort(round.held_out[noisy[:100]])[:10]) == set(range(0, 100, 10))


def test_answers_that_say_nothing_score_at_chance_even_among_near_copies():
    chance = random.Random(0)
    words = [first + second for first in NOISE for second in NOISE[:10]]  # enough that few are common
    texts = [" ".join(chance.sample(words, 30)) for _ in range(150)]
    texts += [f"{text} thanks" for text in texts]
    truth = np.tile(np.eye(3, dtype=bool)[np.random.default_rng(0).integers(3, size=150)], (2, 1))
    round = Learner(pile_of(texts)).fit(lesson_of(range(300), truth))
    assert share_right(round, round.held_out, truth) < 0.45
    assert round.held_out.max(1).mean() < 0.5


def test_an_answer_does_not_move_its_own_held_out_probabilities():
    texts, truth = made(200)
    changed = truth.copy()
    changed[7] = np.roll(truth[7], 1)
    learner = Learner(pile_of(texts))
    before, after = (learner.fit(lesson_of(range(40), table)).held_out[7] for table in (truth, changed))
    assert_allclose(before, after, atol=0.02)


def test_near_copies_are_asked_last():
    texts, truth = made(100)
    texts += [f"{text} Thanks" for text in texts]
    queue = Learner(pile_of(texts)).fit(lesson_of(range(30), truth)).queue
    assert len(set(queue % 100)) == 60
    assert (queue % 100).min() >= 30


def test_the_key_sentence_is_the_one_about_the_label():
    texts, truth = made(200, multilabel=True)
    round = Learner(pile_of(texts)).fit(lesson_of(range(60), truth, multilabel=True))
    for text, label in np.argwhere(truth)[-30:].tolist():
        start, end = round.key_sentence(text, label)
        assert set(texts[text][start:end].lower().rstrip(".").split()) <= set(WORDS[LABELS[label]])


def test_a_large_pile_is_labelled_beyond_its_working_set(monkeypatch):
    monkeypatch.setattr(pile_module, "MOST_TEXTS", 200)
    texts, truth = made(1500)
    pile = pile_of(texts, reads=False)
    learner, lesson = Learner(pile), lesson_of([*pile.random_order[:30], *pile.random_order[-5:]], truth)
    assert_allclose(learner.fit(lesson).probabilities.sum(1), 1, atol=1e-4)
    while pile.read_more(0):
        pass
    round = learner.fit(lesson)
    assert share_right(round, round.probabilities, truth) > 0.95
    assert len(pile.working_set(lesson.rows).texts) == 205
    later = learner.fit(lesson_of(pile.random_order[:200], truth))  # it grows when it is used up
    assert not np.isin(later.queue, pile.random_order[:200]).any()


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("texts", [["late"], ["!!!", "?"], ["a b", " ", "12345678901", "c d e", "Ü ü"]])
def test_tiny_and_wordless_piles(texts, multilabel):
    learner = Learner(pile_of(texts))
    for labels in (("a",), ("a", "b"), (1, 2, 3)):
        truth = np.eye(len(labels), dtype=bool)[np.arange(len(texts)) % len(labels)]
        for answers in (0, 1, len(texts)):
            round = learner.fit(lesson_of(range(answers), truth, multilabel, labels))
            assert np.isfinite(round.probabilities).all()
            assert np.isfinite(round.held_out).all()
            assert sorted(round.queue) == list(range(answers, len(texts)))
            assert all(round.key_sentence(text, 0) != (0, 0) for text in range(len(texts)))


@pytest.mark.parametrize(("multilabel", "answers"), [(False, 0), (False, 2), (False, 300), (True, 60)])
def test_the_model_labels_new_texts(multilabel, answers, tmp_path):
    texts, truth = made(400, multilabel)
    learner = Learner(pile_of(texts[:300]))
    lesson = lesson_of(range(answers), truth, multilabel)
    learner.model(learner.fit(lesson)).save(tmp_path / "model")
    model = keysift.load(tmp_path / "model")
    wanted = [sorted(np.array(LABELS)[row].tolist()) for row in truth[300:]]
    found = [sorted(one) if multilabel else [one] for one in model.predict(texts[300:])]
    assert np.mean([a == b for a, b in zip(found, wanted, strict=True)]) > 0.9
    assert model.facts.rows_picked == (~lesson.is_random).sum()


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("answers", [0, 5, 40])
def test_the_model_knows_a_label_that_nothing_has(multilabel, answers):
    texts, truth = made(40)
    learner = Learner(pile_of(texts))
    lesson = lesson_of(range(answers), np.pad(truth, ((0, 0), (0, 1))), multilabel, (*LABELS, "weather"))
    model = learner.model(learner.fit(lesson))
    assert model.labels == sorted(lesson.labels)
    assert len(model.explain(texts[:2], label="weather")) == 2


def test_quotes_reach_the_model():
    texts, truth = made(150)
    quotes = tuple(((text.index(".") + 2, len(text)),) for text in texts[:40])
    learner = Learner(pile_of(texts))
    assert (
        learner.model(learner.fit(replace(lesson_of(range(40), truth), quotes=quotes))).facts.rows_marked
        == 40
    )


def test_one_category_makes_no_model():
    texts, truth = made(20)
    learner = Learner(pile_of(texts))
    with pytest.raises(keysift.KeysiftError, match="Add a second"):
        learner.model(learner.fit(lesson_of([], truth[:, :1], labels=("refund",))))


def test_with_an_encoder_rounds_work_while_it_reads(tiny_encoder):
    texts, truth = made(120)
    lesson, pile = lesson_of(range(30), truth), pile_of(texts, str(tiny_encoder), reads=False)
    learner = Learner(pile)
    while pile.read_more(0):
        assert np.isfinite(learner.fit(lesson).probabilities).all()
    round = learner.fit(lesson)
    assert_array_equal(
        round.probabilities, Learner(pile_of(texts, str(tiny_encoder))).fit(lesson).probabilities
    )
    assert learner.model(round).method == "embed"


def test_the_inverse_of_a_kernel_of_like_texts_is_precise():
    points = np.random.default_rng(0).normal(0.3, size=(1001, 100)).astype(np.float32) / 10
    kernel = points @ points.T + np.eye(len(points), dtype=np.float32) * np.float32(0.3)
    assert np.abs(inverse_of(kernel.copy()) @ kernel - np.eye(len(points))).max() < 1e-4


def test_a_round_may_leave_the_latest_reading_to_prepare_but_never_an_answer(tiny_encoder, monkeypatch):
    monkeypatch.setattr(pile_module, "MOST_TEXTS", 200)
    texts, truth = made(1100)
    pile = pile_of(texts, str(tiny_encoder), reads=False)
    learner, lesson = Learner(pile), lesson_of(pile.random_order[:30], truth)
    first = learner.fit(lesson).probabilities[pile.first_texts]
    while pile.read_more(1):
        pass
    for _ in learner.prepare(lesson, np.zeros(0, np.int64)):
        assert_array_equal(learner.fit(lesson, may_lag=True).probabilities[pile.first_texts], first)
    for rows in (pile.random_order[:30], pile.random_order[-30:]):
        lesson = lesson_of(rows, truth)
        round = learner.fit(lesson, may_lag=True)
        assert_array_equal(round.probabilities, Learner(pile).fit(lesson).probabilities)
