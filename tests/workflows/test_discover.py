"""keysift.discover."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs_shared, run_python, shared_set

import keysift
from keysift.data.text.containers import as_texts
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.training.encoded_texts import EncodedTexts
from keysift.workflows.discover import run_discover
from keysift.workflows.discover.run_discover import topics_of

SUBJECTS = [
    "invoice refund payment charge fee receipt bank price bill coupon discount tax",
    "parcel courier depot van driver doorstep tracking postcode warehouse label pallet route",
    "login account screen browser app menu button server window profile cursor keyboard",
]
GERMAN = [
    "Rechnung Erstattung Zahlung Gebühr Beleg Konto Preis Gutschein Rabatt Steuer",
    "Paket Bote Lager Fahrer Haustür Sendung Karton Briefkasten Lieferung Nachbar",
]
CHINESE = ["房间 床单 浴室 空调 窗户 地毯 枕头 马桶", "早餐 咖啡 面包 牛奶 水果 鸡蛋 餐厅 米饭"]


def pile(subjects=SUBJECTS, frame="The {} and the {} of my {}, with a {} for the {}.", each=50):
    chance = random.Random(0)
    truth = [number for number in range(len(subjects)) for _ in range(each)]
    return [frame.format(*chance.sample(subjects[number].split(), 5)) for number in truth], truth


def purity(labels, truth):
    """The share of the texts that have the commonest true label of their category."""
    pairs = Counter(zip(labels, truth, strict=True))
    return sum(max(pairs[name, label] for label in set(truth)) for name in set(labels) - {None}) / len(truth)


TEXTS, TRUTH = pile()


@pytest.fixture(scope="module")
def topics():
    return keysift.discover(TEXTS, vectors="none")


def test_it_finds_the_subjects_and_their_number(topics):
    assert len(topics.categories) == 3
    assert purity(topics.labels, TRUTH) > 0.97
    for topic in topics.categories:
        own = SUBJECTS[TRUTH[topic.examples[0].row]].split()
        assert set(topic.name.split()) - {"and", "of", "for"} <= set(own)
        assert len(topic.words) >= 5
        assert set(topic.words) <= set(own)
        assert topic.size == topics.labels.count(topic.name)
        assert [(topics.labels[one.row], one.text) for one in topic.examples] == [
            (topic.name, TEXTS[one.row]) for one in topic.examples
        ]


def test_training_on_the_keywords_gives_the_same_groups(topics):
    again = keysift.train(TEXTS, keywords=topics.keywords, vectors="none").predict(TEXTS)
    assert np.mean([old == new for old, new in zip(topics.labels, again, strict=True)]) > 0.95


@pytest.mark.parametrize("n", [2, 5, 12])
def test_n_sets_the_number_and_every_name_differs(n):
    found = keysift.discover(TEXTS, n, "none")
    assert len(found.keywords) == n
    assert set(found.labels) - {None} == set(found.keywords)


def test_a_seed_gives_the_same_whatever_the_threads(topics):
    assert keysift.discover(iter(TEXTS), vectors="none", threads=1) == topics


def test_empty_and_stray_texts_get_none_and_copies_share_a_category():
    found = keysift.discover([None, " ", "?!", "Zebras graze quietly.", *TEXTS, *TEXTS[:5]], 3, "none")
    assert found.labels[:4] == [None] * 4
    assert found.labels[-5:] == found.labels[4:9]
    assert sum(topic.size for topic in found.categories) == len(found.labels) - found.labels.count(None)


def test_noise_makes_no_category_and_is_never_shown():
    chance, noisy = random.Random(1), []
    for text, label in zip(TEXTS, TRUTH, strict=True):
        firm, person = chance.choice(["acmeair", "boltjet"]), ["Zoltan", "Quincy", "Xaver"][label]
        form = chance.choice(["Describe the trouble below\nSteps taken so far", "Kindly fill in this form"])
        noisy.append(
            f"Dear {person},\n{form}\n@{firm} @{person}fan {text} https://{firm}.example/help "
            f"password: hunter{'abc'[label]}x {person}@mail.example\n\n"
            f"Best regards,\n{person} Vexley\n{firm} desk"
        )
    found = keysift.discover(noisy, vectors="none")
    assert len(found.categories) == 3
    assert purity(found.labels, TRUTH) > 0.97
    shown = str(found.to_dict()).lower()
    hidden = ["acmeair", "boltjet", "zoltan", "quincy", "xaver", "vexley", "hunter", "kindly", "steps"]
    assert [word for word in hidden if word in shown] == []


@pytest.mark.parametrize(
    ("subjects", "frame"),
    [(GERMAN, "Die {} und der {} sind mit {}, aber das {} ist im {}."), (CHINESE, "{}的{}和{}，{}是{}。")],
)
def test_other_languages(subjects, frame):
    texts, truth = pile(subjects, frame)
    found = keysift.discover(texts, 2, "none")
    assert purity(found.labels, truth) > 0.95
    for topic in found.categories:
        assert any(word in topic.name for word in subjects[truth[topic.examples[0].row]].split())


def test_texts_past_the_sample_are_placed_too(monkeypatch):
    monkeypatch.setattr(run_discover, "MOST_TEXTS", 90)
    assert purity(keysift.discover(TEXTS, 3, "none").labels, TRUTH) > 0.95


def test_renaming_carries_the_labels_along(topics):
    first, second, _ = topics.keywords
    renamed = topics.renamed({first: "mine"})
    assert renamed.keywords["mine"] == topics.keywords[first]
    assert renamed.labels == ["mine" if label == first else label for label in topics.labels]
    for names, message in [
        ({"x": "y"}, "no category"),
        ({first: second}, "Two"),
        ({first: " "}, "some words"),
    ]:
        with pytest.raises(keysift.KeysiftError, match=message):
            topics.renamed(names)


def test_texts_are_split_by_the_vectors_that_are_given(topics):
    odd = np.arange(150) % 2
    vectors = np.eye(8, dtype=np.float32)[odd] + np.random.default_rng(0).normal(0, 0.05, (150, 8)).astype(
        "f"
    )
    encoded = EncodedTexts(np.arange(150)[::-1], vectors[::-1], vectors[:0])
    scanned = ScannedTexts(as_texts(TEXTS), None, 1)
    found = topics_of(scanned, encoded, None, 2)
    assert purity(found.labels, odd.tolist()) > 0.9
    others = topics_of(scanned, encoded, None, 2, taken=list(found.keywords))
    assert others.keywords.keys().isdisjoint(found.keywords)


@pytest.mark.parametrize(
    ("texts", "n", "message"),
    [
        ([], None, "0 different texts"),
        (["the same"] * 50, None, "1 different text "),
        (TEXTS[:10], 5, "at least 15"),
        (TEXTS, 1, "Ask for 2 to 200"),
        (TEXTS, 2.5, "n"),
    ],
)
def test_refusals(texts, n, message):
    with pytest.raises(keysift.KeysiftError, match=message):
        keysift.discover(texts, n, "none")


@pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")
@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["the", "fee", "van", "app", "7", "😀", "房间", "@al", ".", "\n", "ß"]),
            max_size=6,
        ),
        min_size=8,
        max_size=30,
    ),
    st.sampled_from([None, 2, 3]),
)
def test_any_texts_give_categories_or_a_clear_refusal(pieces, n):
    try:
        found = keysift.discover(list(map(" ".join, pieces)), n, "none")
    except keysift.KeysiftError as error:
        refusal = str(error)
    else:
        assert len(found.labels) == len(pieces)
        assert set(found.labels) - {None} == set(found.keywords)
        assert len(found.keywords) == len(found.categories) > 0
        return
    assert "give more texts" in refusal


@pytest.mark.slow
def test_it_needs_neither_torch_nor_scikit_learn(tiny_encoder):
    code = (
        "import sys, keysift; sys.modules.update(torch=None, sklearn=None);"
        "assert len(keysift.discover(sys.argv[2:], 2, sys.argv[1]).categories) == 2"
    )
    run_python(code, tiny_encoder, *TEXTS[::3])


@needs_shared
@pytest.mark.parametrize(
    "discover",
    [keysift.discover, lambda texts: keysift.Project.open(None, texts).propose_categories()],
    ids=["alone", "in a project"],
)
def test_real_complaints_get_names_that_a_person_would_know(discover):
    texts, _ = shared_set("airline_reasons", "train")
    names = " ".join(discover(texts[:1500]).keywords).lower()
    assert "hold" in names
    assert "bag" in names or "luggage" in names
    assert not {"united", "jetblue", "southwest", "travel"} & set(names.split())
