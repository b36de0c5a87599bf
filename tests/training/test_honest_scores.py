"""The printed score and the promise behind `unsure` hold on new texts, whatever was done to the rows."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BASE_LABELS, BASE_TEXTS, needs_shared, shared_set, topic_texts

import keysift
from keysift.training import out_of_core as on_shards

WORDS = [f"w{number}" for number in range(3000)]
CANNED = "Thank you for your message. We will get back to you soon."


def noisy_rows(count, seed=0):
    """Texts of 25 words with one cue, which is for the other label a fifth of the time."""
    chance = random.Random(seed)
    labels = [chance.choice("ab") for _ in range(count)]
    cues = [label if chance.random() < 0.8 else "ab".replace(label, "") for label in labels]
    texts = [" ".join([*chance.sample(WORDS, 24), f"cue{cue}{chance.randrange(4)}"]) for cue in cues]
    return texts, labels


def three_times_damaged(texts, labels):
    chance = random.Random(0)
    damaged = [" ".join(w for w in text.split() if chance.random() > 0.15) for text in texts * 3]
    return damaged, labels * 3


@pytest.fixture(params=["memory", "disk"])
def path(request, monkeypatch):
    if request.param == "disk":
        monkeypatch.setattr(on_shards, "MOST_IN_MEMORY", 0)


@pytest.mark.usefixtures("path")
def test_copies_that_lost_words_do_not_raise_the_score():
    model = keysift.train(*three_times_damaged(*noisy_rows(600)))
    assert model.validation.rows == pytest.approx(600, abs=15)
    assert model.validation.accuracy == pytest.approx(model.evaluate(*noisy_rows(3000, 1)).accuracy, abs=0.05)


@needs_shared
def test_damaged_copies_of_real_reviews_keep_the_score_and_the_promise():
    texts, labels = shared_set("amazon_fine_food_binary", "train")
    model = keysift.train(*three_times_damaged(texts[:1000], labels[:1000]))
    scored = model.evaluate(*shared_set("amazon_fine_food_binary", "test"))
    assert model.validation.accuracy == pytest.approx(scored.accuracy, abs=0.03)
    assert scored.sure_accuracy >= 0.89


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize("canned", [CANNED, "cueb0 cueb1 cueb2", "cuea0 cuea1 cuea2"])
def test_a_canned_text_counts_once_and_is_still_learnt(canned):
    texts, labels = noisy_rows(800)
    plain = keysift.train(texts, labels)
    model = keysift.train(texts + [canned] * 200, labels + ["a"] * 200)
    assert model.validation.rows == plain.validation.rows + 1
    assert model.validation.accuracy == pytest.approx(model.evaluate(*noisy_rows(3000, 1)).accuracy, abs=0.04)
    assert canned != CANNED or model.predict(canned) == "a"


@pytest.mark.usefixtures("path")
def test_a_form_letter_counts_once_and_is_still_learnt():
    texts, labels = noisy_rows(800)
    names = [f"Name{number}" + " Junior" * (number < 5) for number in range(201)]
    letters = [f"Dear {name}, your order {7000 + row} was received." for row, name in enumerate(names)]
    model = keysift.train(texts + letters[:200], labels + ["a"] * 200)
    assert model.validation.rows == keysift.train(texts, labels).validation.rows + 1
    assert model.predict(letters[200]) == "a"


def test_one_sentence_about_different_things_is_no_form_letter():
    texts = [f"Please tell me more about the thing{row % 12} that you sell" for row in range(120)]
    model = keysift.train(texts, ["ab"[row % 2] for row in range(120)])
    assert model.info()["near_copies"] == 120 - 12


@needs_shared
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_corrections_change_little_which_texts_are_sure():
    texts, labels = (column[:1200] for column in shared_set("amazon_fine_food_binary", "train"))
    new = shared_set("amazon_fine_food_binary", "test")
    corrections = {one.row: one.suggested for one in keysift.audit(texts, labels).suspects[:80]}
    changes = []
    for seed in range(6, 12):
        plain = keysift.train(texts, labels, seed=seed).evaluate(*new)
        corrected = keysift.train(texts, labels, corrections=corrections, seed=seed).evaluate(*new)
        changes.append(corrected.unsure_share - plain.unsure_share)
        assert corrected.sure_accuracy >= 0.89
        assert plain.accuracy > 0.77
    assert sum(changes) / len(changes) > -0.06  # unless the thresholds are raised, it is about -0.1
    assert max(changes) < 0.1


@needs_shared
def test_the_multilabel_threshold_is_steady_over_seeds():
    train, test = shared_set("hoasa_id", "train"), shared_set("hoasa_id", "test")
    assert min(keysift.train(*train, seed=seed).evaluate(*test).accuracy for seed in range(3)) > 0.66


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize("is_dropped", [False, True])
def test_corrections_teach_but_do_not_bend_the_score(is_dropped):
    texts, labels = noisy_rows(800)
    plain, suspects = keysift.train(texts, labels), keysift.audit(texts, labels).suspects[:60]
    corrections = {one.row: None if is_dropped else one.suggested for one in suspects}
    model = keysift.train(texts, labels, corrections=corrections)
    assert model.validation.accuracy == pytest.approx(plain.validation.accuracy, abs=0.015)
    kept = [corrections.get(row, label) for row, label in enumerate(labels)]
    assert model.info()["label_counts"] == [kept.count("a"), kept.count("b")]

    def mean_for_suggested(trained):
        probabilities = trained.predict_proba([one.text for one in suspects])
        return probabilities[range(60), [trained.labels.index(one.suggested) for one in suspects]].mean()

    assert mean_for_suggested(model) > mean_for_suggested(plain) + 0.05


@pytest.mark.usefixtures("path")
def test_picked_rows_stay_out_of_the_score():
    (texts, labels), (pool, truth) = noisy_rows(400), noisy_rows(2000, 1)
    guesses = keysift.train(texts, labels).predict(pool)
    hard = [row for row in range(len(pool)) if guesses[row] != truth[row]][:100]
    texts, labels = texts + [pool[row] for row in hard], labels + [truth[row] for row in hard]
    model = keysift.train(texts, labels, picked=range(400, 500))
    assert (model.validation.rows, model.info()["rows"], model.info()["rows_picked"]) == (400, 500, 100)
    assert model.validation.accuracy > keysift.train(texts, labels).validation.accuracy + 0.05


def test_picked_rows_alone_give_no_score_and_no_promise():
    texts, labels = topic_texts(3, 40)
    model = keysift.train(texts, labels, picked=range(len(texts)))
    assert model.validation is None
    assert not model.info()["unsure_is_checked"]
    assert all(one.unsure or one.confidence >= 0.9 for one in model.explain(topic_texts(3, 40, seed=1)[0]))


@settings(max_examples=25)
@given(
    st.dictionaries(st.integers(0, 35), st.sampled_from([None, "billing", "Shipping", "new"]), max_size=8),
    st.sets(st.integers(0, 35), max_size=8),
)
@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
def test_the_model_counts_the_labels_as_corrected(corrections, picked):
    model = keysift.train(BASE_TEXTS, BASE_LABELS, corrections=corrections, picked=picked)
    final = Counter(str(corrections.get(row, label)).lower() for row, label in enumerate(BASE_LABELS))
    del final["none"]
    assert dict(zip(map(str.lower, model.labels), model.info()["label_counts"], strict=True)) == final


def test_a_label_that_is_corrected_away_is_gone():
    model = keysift.train([*BASE_TEXTS, "my fee"], [*BASE_LABELS, "biling"], corrections={36: "billing"})
    assert model.labels == ["account", "billing", "shipping"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"picked": [36]}, "names the row 36"),
        ({"picked": [True, False]}, "row numbers"),
        ({"corrections": {-1: "billing"}}, "row numbers"),
        ({"corrections": ["billing"]}, "no dict"),
    ],
)
def test_wrong_rows_are_refused(option, message):
    with pytest.raises(keysift.KeysiftError, match=message):
        keysift.train(BASE_TEXTS, BASE_LABELS, **option)


def test_train_and_predict_give_the_same_shares():
    texts, _ = topic_texts(3, 100)
    model = keysift.train(texts, keywords={number: [f"a{number}x"] for number in range(3)}, vectors="none")
    predicted = Counter(model.predict(texts))
    assert model.info()["guessed_counts"] == [predicted[label] for label in model.labels]


@needs_shared
def test_confidence_from_names_alone_is_near_the_accuracy():
    texts, labels = shared_set("airline_reasons", "train")
    model = keysift.train(texts[:2000], keywords={label: [] for label in sorted(set(labels))})
    assert model.evaluate(texts[:2000], labels[:2000]).calibration_error <= 0.15
    assert model.evaluate(*shared_set("airline_reasons", "test")).calibration_error <= 0.15
