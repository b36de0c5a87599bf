"""What is never sure, and the reason that an unsure result gives."""

import random
from statistics import fmean

import pytest
from support import FROZEN_MODELS, needs_shared, sample_reviews, shared_set, topic_texts

import keysift

STORED = sorted(FROZEN_MODELS.glob("*.keysift"))
NO_EVIDENCE = ["N/A", "n.a.", "", " ", "?!", "zxqv wkjq", "it is the", "the zxqv of a wkjq"]


def reasons(model, texts, **options):
    return [one.unsure_reason for one in model.explain(texts, **options)]


def share_sure(model, texts):
    return reasons(model, texts, sentences=0, keywords=0).count(None) / len(texts)


def test_each_reason_is_given_in_every_form():
    model = keysift.train(*topic_texts(2, 150))
    usual = topic_texts(2, 1, seed=1)[0][0]
    texts = [usual, f"{usual} a1x", "a0x zebra quartz fjord waltz nymph", " ".join([usual] * 30)]
    found, expected = model.explain(texts), [None, "low confidence", "unfamiliar", "too long"]
    assert [one.unsure_reason for one in found] == expected
    assert [one.to_dict()["unsure_reason"] for one in found[::-1]] == expected[::-1]
    assert [row["unsure_reason"] for row in found.to_rows()] == expected
    assert found.to_polars()["unsure_reason"].to_list() == expected
    assert found.to_polars()["unsure"].to_list() == [False, True, True, True]
    assert all(f"unsure: {reason}" in found.to_html() for reason in expected[1:])
    assert reasons(model, texts[::2], label=1) == ["low confidence", "unfamiliar"]


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_text_without_evidence_is_not_sure_of_the_commonest_label(multilabel):
    texts, labels = topic_texts(12, 30)
    texts = [f"It is the N/A of a {text} N.A.?!" for text in texts]
    labels = ["rare" if label == 0 else "common" for label in labels]
    model = keysift.train(
        [*texts, *NO_EVIDENCE[:2] * 5], [[own] if multilabel else own for own in labels + ["common"] * 10]
    )
    assert model.explain("N/A").confidence > 0.9
    assert set(reasons(model, NO_EVIDENCE)) == {"unfamiliar"}


def test_lone_letters_are_evidence_where_texts_have_nothing_else():
    chance, alphabets = random.Random(0), {"first": "abcd", "second": "cdef"}
    labels = list(alphabets) * 100
    texts = [" ".join(chance.choices(alphabets[label], k=12)) for label in labels]
    assert share_sure(keysift.train(texts[:160], labels[:160]), texts[160:]) > 0.8


def test_a_near_coin_toss_is_unsure_however_little_precision_is_asked():
    texts, labels = topic_texts(2, 150)
    model = keysift.train(texts, [label ^ (row % 7 < 2) for row, label in enumerate(labels)], precision=0.5)
    found = model.explain(topic_texts(2, 200, seed=1, multilabel=True)[0])
    assert {one.unsure for one in found if one.confidence < 0.6} == {True}
    assert not all(one.unsure for one in found)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_model_is_sure_of_no_coin_toss_and_of_no_text_without_evidence(path):
    model = keysift.load(path)
    assert set(reasons(model, NO_EVIDENCE)) == {"unfamiliar"}
    if not model.multilabel:
        found = model.explain(sample_reviews()[0][:40], sentences=0, keywords=0)
        assert all(one.unsure for one in found if one.confidence < 0.6)


def test_a_rare_label_with_words_of_its_own_stays_sure():
    chance = random.Random(0)
    texts, labels = topic_texts(2, 1000)
    rare = [" ".join(f"r{word}" for word in chance.sample(range(30), 16)) for _ in range(80)]
    assert share_sure(keysift.train(texts + rare[:40], labels + [2] * 40), rare[40:]) > 0.8


def test_addresses_and_long_numbers_do_not_make_a_text_unfamiliar():
    chance = random.Random(0)

    def signed(texts):
        names = ["".join(chance.choices("ghjklmnp", k=7)) for _ in texts]
        return [
            f"{text} {name}@{name[::-1]}.com, 020 {chance.randrange(10**7, 10**8)}"
            for text, name in zip(texts, names, strict=True)
        ]

    texts, labels = topic_texts(3, 100)
    model, usual = keysift.train(signed(texts), labels), topic_texts(3, 30, seed=1)[0]
    assert share_sure(model, signed(usual)) > 0.9
    mixed = [usual[0], *signed(["zebra quartz a0x fjord", "", usual[1]])]
    assert reasons(model, mixed) == [None, "unfamiliar", "unfamiliar", None]


@needs_shared
def test_a_film_model_is_sure_of_films_and_not_of_other_subjects():
    model = keysift.train(*(column[::4] for column in shared_set("imdb", "train")))
    assert share_sure(model, shared_set("imdb", "test")[0][::25]) > 0.8
    assert not model.explain("Great movie, loved it!").unsure
    others = ("banking77", "ag_news", "airline_reasons", "nlbse24_issues")
    shares = [share_sure(model, shared_set(name, "test")[0][::5]) for name in others]
    assert fmean(shares) < 0.1
    assert max(shares) < 0.2
