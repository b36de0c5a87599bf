"""What a model file and the lists of keywords give away of the training texts."""

import json
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import BASE_LABELS, BASE_TEXTS, file_bytes, topic_texts

import keysift
from keysift.training import out_of_core as on_disk

ONCE, TWICE, COPIED, THRICE = "hunterzq", "swordfishzq", "opensesamezq", "voucherzq"
LETTER = (
    "Dear all, our {} came on Monday with a torn lid, two bent hinges and no manual, so we want it swapped"
)


def texts_with_rare_words():
    texts, labels = topic_texts(3, 30)
    for word, rows in ((ONCE, [0]), (TWICE, [3, 6]), (THRICE, [9, 12, 15])):
        for row in rows:
            texts[row] += f" {word} {word}"
    copies = [LETTER.format(COPIED) + ending for ending in ("", "", "", " soon", " now")]
    return texts + copies, labels + [0] * len(copies)


def texts_with_private_parts(seed):
    """Each label has a number and an address of its own, in many texts. Only those depend on the seed."""
    chance, (texts, labels) = random.Random(seed), topic_texts(3, 30)
    for label in range(3):
        a, b, c = (chance.randrange(1000, 10_000) for _ in range(3))
        name = "".join(chance.choices("qxzjk", k=6))
        parts = [f"{a} {b} {c}", f"{a}-{b}", f"{a}{b}{c}", f"{name}.{name[:4]}@{name}.org"]
        for row in range(label, len(texts), 3):
            texts[row] += f" See {parts[row % 4]} please."
    return texts, labels


@pytest.fixture(params=["memory", "disk", "leham", "textcnn", "bert"])
def train(request, monkeypatch):
    options = {}
    if request.param == "disk":
        monkeypatch.setattr(on_disk, "MOST_IN_MEMORY", 0)
    elif request.param == "bert":
        options = {
            "method": "bert",
            "settings": {"epochs": 1, "encoder": request.getfixturevalue("tiny_encoder")},
        }
    elif request.param != "memory":
        options = {"method": request.param, "settings": {"epochs": 1, "dim": 8}}
    return lambda texts, labels: keysift.train(texts, labels, threads=1, **options)


def test_a_word_of_fewer_than_three_different_texts_is_neither_stored_nor_listed(train, tmp_path):
    model = train(*texts_with_rare_words())
    shown = file_bytes(model, tmp_path) + json.dumps(model.info(1000)).encode()
    assert [word for word in (ONCE, TWICE, COPIED, "hinge") if word.encode() in shown] == []
    if model.method in ("sift", "leham"):
        assert THRICE.encode() in shown


def test_a_rare_phrase_of_common_words_is_not_listed():
    texts, labels = [*BASE_TEXTS, "refund login", "Refund login fee"], [*BASE_LABELS, "billing", "billing"]
    phrases = dict(keysift.train(texts, labels).keywords(1000)["billing"])
    assert "refund" in phrases
    assert "refund login" not in phrases


def test_addresses_and_long_numbers_leave_no_trace_in_the_file(train, tmp_path):
    one, other = (file_bytes(train(*texts_with_private_parts(seed)), tmp_path) for seed in (0, 1))
    assert one == other


def test_they_have_no_weight_and_short_numbers_do():
    texts, labels = texts_with_private_parts(0)
    model = keysift.train(
        [f"{text} v{label}.10{label}" for text, label in zip(texts, labels, strict=True)], labels
    )
    for text in texts[:12]:
        private = text.partition(" See ")[2].removesuffix(" please.")
        assert_array_equal(
            model.predict_proba(private.translate(str.maketrans(".", " "))), model.predict_proba("")
        )
    assert model.predict(["v0.100", "v1.101", "v2.102"]) == [0, 1, 2]


@pytest.mark.parametrize(
    "private",
    [
        "4929 8765 4321 7788",
        "+44 (20) 7946-0958",
        "٠١٢ ٣٤٥ ٦٧٨٩",
        "５５５ ０１ ２３",
        "zoe.quill@mailbox.example.org",
    ],
)
def test_they_make_no_text_unfamiliar_and_are_no_drift(private):
    texts, labels = topic_texts(3, 60)
    model, plain = keysift.train(texts, labels), topic_texts(3, 40, seed=1)[0]
    longer = [f"{private} {text}" for text in plain]
    assert model.predict(longer) == model.predict(plain)
    assert sum(one.unsure for one in model.explain(longer)) <= sum(one.unsure for one in model.explain(plain))
    assert not model.explain(longer[0]).unsure
    assert model.explain(private).unsure
    assert model.explain(f"{private} Glaciers calve into fjords a0x.").unsure
    assert keysift.drift(model, longer).unknown_words == keysift.drift(model, plain).unknown_words


def test_texts_of_nothing_else_are_refused():
    with pytest.raises(keysift.KeysiftError, match="addresses, long numbers"):
        keysift.train(["555 0123", "ann@example.org"], ["phone", "mail"])


def test_proposed_keywords_are_neither_rare_nor_private():
    texts, labels = texts_with_rare_words()
    texts = [
        f"{text} qxzjk@jkqxz.org" if label == 0 else text for text, label in zip(texts, labels, strict=True)
    ]
    proposed = keysift.propose_keywords(texts, {0: [], 1: [], 2: []}, labels, n=100, vectors="none")
    words = set(" ".join(np.concatenate(list(proposed.values()))).split())
    assert "a0x" in words
    assert not words & {ONCE, TWICE, COPIED, "qxzjk", "jkqxz"}
