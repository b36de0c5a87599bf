"""Training where one outcome has nearly all the rows."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import file_bytes

import keysift
from keysift.methods.sift.fit import choice, rare_labels

WORDS = 3000


def pile(sizes, seed):
    """Texts of random words. Each label but the first leans a little toward 60 words of its own."""
    chance, texts, labels = np.random.default_rng(seed), [], []
    for label, size in enumerate(sizes):
        shares = 1 / np.arange(10, WORDS + 10)
        shares[100 * label : 100 * label + 60] *= 3 if label else 1
        drawn = chance.choice(WORDS, (size, 60), p=shares / shares.sum())
        texts += [" ".join(f"{chr(97 + word % 26)}{word}x" for word in words) for words in drawn]
        labels += [label] * size
    return texts, labels


def auc_of(model, sizes, label=1):
    texts, labels = pile(sizes, seed=99)
    return roc_auc_score(np.equal(labels, label), model.predict_proba(texts)[:, model.labels.index(label)])


@pytest.mark.parametrize("sizes", [(600, 15), (600, 15, 15)])
@pytest.mark.parametrize("multilabel", [False, True])
def test_a_rare_label_is_ranked_better_than_by_the_usual_training(sizes, multilabel, monkeypatch):
    texts, labels = pile(sizes, seed=0)
    if multilabel:
        labels = [[label] if label else [] for label in labels]
    rare = auc_of(keysift.train(texts, labels), (400, 400))
    monkeypatch.setattr(rare_labels, "RARE_SHARE", 0)
    assert rare > auc_of(keysift.train(texts, labels), (400, 400)) + 0.02


def test_a_small_label_among_large_ones_is_ranked_better_too(monkeypatch):
    training, sizes = pile((300, 15, 300, 300), seed=0), (200, 400, 200, 200)
    rare = auc_of(keysift.train(*training), sizes)
    monkeypatch.setattr(rare_labels, "RARE_AMONG_OTHERS", 0)
    assert rare > auc_of(keysift.train(*training), sizes)


def titled_pile(sizes, seed):
    """Only the titles lean toward the label's words."""
    titles, labels = pile(sizes, seed)
    bodies, _ = pile([sum(sizes)], seed + 1)
    return [f"{title[:200]}\n\n{body}" for title, body in zip(titles, bodies, strict=True)], labels


@pytest.mark.parametrize("settings", [{}, {"parts": "use"}])
def test_with_few_rare_rows_a_title_counts_more_than_the_body(settings, monkeypatch):
    training, (texts, labels) = titled_pile((600, 40), seed=0), titled_pile((400, 400), seed=2)
    model = keysift.train(*training, settings=settings)
    assert (model.settings["recipe"], model.settings["parts"]) == ("titled", settings.get("parts", "ignore"))
    monkeypatch.setattr(choice, "TITLE_SCALE", 1)
    even = keysift.train(*training, settings=settings)
    stressed, plain = (roc_auc_score(labels, one.predict_proba(texts)[:, 1]) for one in (model, even))
    assert stressed > plain


def test_a_handful_of_titles_share_their_stems_with_the_bodies():
    assert keysift.train(*titled_pile((200, 8), seed=0)).settings["recipe"] == "topic"


@pytest.mark.parametrize("sizes", [(100, 100), (140, 60), (100, 60, 30)])
def test_data_without_a_rare_label_trains_in_the_usual_way(sizes, monkeypatch, tmp_path):
    default = file_bytes(keysift.train(*pile(sizes, seed=0)), tmp_path)
    monkeypatch.setattr(rare_labels, "MOST_LABELS", 0)
    assert default == file_bytes(keysift.train(*pile(sizes, seed=0)), tmp_path)


@pytest.mark.parametrize("rare", ["a", "z"])
def test_probabilities_add_up_to_the_rare_rows_whichever_label_sorts_first(rare):
    texts, labels = pile((800, 40), seed=0)
    model = keysift.train(texts, [rare if label else "m" for label in labels], balance=0)
    probabilities = model.predict_proba(pile((2000, 100), seed=1)[0])[:, model.labels.index(rare)]
    assert 75 < probabilities.sum() < 130
    assert probabilities[2000:].mean() > 4 * probabilities[:2000].mean()


@pytest.mark.filterwarnings("ignore:Too few rows")
@pytest.mark.parametrize("sizes", [(5, 1), (200, 1), (30, 2), (200, 3)])
def test_one_or_two_rare_rows_rank_better_than_chance(sizes):
    assert np.mean([auc_of(keysift.train(*pile(sizes, seed)), (300, 300)) for seed in range(4)]) > 0.55


def test_given_settings_hold_and_threads_change_nothing(tmp_path):
    settings = {"recipe": "tone", "cost": 0.5, "rounds": 2}
    one, three = (keysift.train(*pile((300, 12), 0), settings=settings, threads=count) for count in (1, 3))
    assert one.info()["settings"].items() >= settings.items()
    assert file_bytes(one, tmp_path) == file_bytes(three, tmp_path)
