import random
import string

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import keysift


def trained(words, frames, **options):
    rows = [(frame.format(word), label) for label in words for word in words[label] for frame in frames]
    return keysift.train([text for text, _ in rows], [label for _, label in rows], **options)


@pytest.fixture(scope="module")
def model():
    words = {
        "up": [
            "cool",
            "superb",
            "schön",
            "génial",
            "круто",
            "أنيق",
            "جميلة",
            "النظيف",
            "hotel",
            "re",
            "sign",
        ],
        "down": ["sad", "terrible", "übel", "плохо", "مزعج", "مقهى", "overpriced", "resign"],
    }
    return trained(words, ["We found it {}.", "{} all round.", "Quite {} again.", "Oh, {} indeed."])


@pytest.mark.parametrize(
    ("written", "known"),
    [
        ("cooooool", "cool"),
        ("SAAAAD", "sad"),
        ("terrrribleeee", "terrible"),
        ("крутоооо", "круто"),
        ("schöööön", "schön"),
        ("جميييييلة", "جميلة"),
        ("over-\npriced", "overpriced"),
        ("over-\r\n  priced", "overpriced"),
        ("over- priced", "overpriced"),
        ("over-priced", "overpriced"),
        ("ter\u00ad\nrible", "terrible"),
        ("su\u2010\n\fperb", "superb"),
        ("genial", "génial"),
        ("hôtel", "hotel"),
        ("uebel", "übel"),
        ("انيق", "أنيق"),
        ("جميله", "جميلة"),
        ("مقهي", "مقهى"),
        ("والمزعج", "مزعج"),
        ("الانيق", "أنيق"),
        ("نظيف", "النظيف"),
    ],
)
def test_a_variant_has_the_evidence_of_the_known_word(model, written, known):
    texts = [f"We found it {word}. Yes." for word in (written, known)]
    assert_allclose(*model.predict_proba(texts))
    variant, usual = model.explain(texts)
    assert (variant.score, variant.unsure) == (pytest.approx(usual.score), usual.unsure)
    assert written in variant.keywords[0].text


def test_a_stretch_is_found_anywhere_in_plain_text():
    model = trained({"up": ["cool"], "down": ["sad"]}, ["It is {}.", "Very {} now.", "{} again."])
    texts = [f"{'it is ' * count}{word}" for word in ("coooool", "cool") for count in range(0, 400, 7)]
    assert_allclose(*np.split(model.predict_proba(texts), 2))


def test_known_words_are_not_joined_inside_a_line_or_across_a_paragraph(model):
    for text in ("re-sign", "over-\n\npriced"):
        assert (
            max(keyword.end - keyword.start for keyword in model.explain(text, keywords="all").keywords) <= 6
        )


def made_words(count, seed):
    """Texts whose label shows only in a root, inside words that hardly ever come twice."""
    chance = random.Random(seed)

    def letters(length):
        return "".join(chance.choices(string.ascii_lowercase, k=length))

    labels = chance.choices(["blorv", "quint", "zamek"], k=count)
    return [f"The {letters(6)} was {letters(5)}{root}{letters(2)}." for root in labels], labels


@pytest.fixture(scope="module")
def parted():
    return keysift.train(*made_words(300, 0))


def test_parts_label_unknown_words_and_the_held_out_score_knows_it(parted):
    texts, labels = made_words(200, 1)
    assert parted.settings["parts"] == "use"
    assert parted.evaluate(texts, labels).accuracy > 0.95
    assert parted.validation.accuracy > 0.95
    assert keysift.train(*made_words(300, 0), settings={"parts": "ignore"}).validation.accuracy < 0.5
    assert labels[0] in parted.explain(texts[0]).keywords[0].text


def test_parts_of_random_labels_score_no_better_than_chance():
    texts, labels = made_words(600, 2)
    random.Random(0).shuffle(labels)
    assert keysift.train(texts, labels, settings={"parts": "use"}).validation.accuracy < 0.42


def test_parts_are_not_spelt_in_the_file_and_digits_have_none(parted, tmp_path):
    parted.save(tmp_path / "model")
    loaded = keysift.load(tmp_path / "model")
    assert b"blorv" not in (tmp_path / "model").read_bytes().replace(b'\\"blorv\\"', b"")
    assert loaded.predict("xxblorvxx") == "blorv"
    assert_allclose(loaded.predict_proba("xxblorv7"), loaded.predict_proba(""))


PIECES = [
    "blorv",
    "cooool",
    "over",
    "priced",
    "-",
    "\n",
    " ",
    ". ",
    "\u00ad",
    "é",
    "ال",
    "أنيق",
    "ﷺ",
    "好",
    "ー",
    "เก",
    "&amp;",
]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), min_size=1, max_size=4))
def test_evidence_stays_exact_and_texts_stay_apart(model, parted, texts):
    for one in (model, parted):
        probabilities = one.predict_proba(texts)
        assert_allclose([one.predict_proba(text) for text in texts], probabilities, atol=1e-9)
        for found, row in zip(one.explain(texts, keywords="all"), probabilities, strict=True):
            assert found.confidence == pytest.approx(row.max())
            assert found.base + sum(word.weight for word in found.keywords) == pytest.approx(
                found.score, abs=1e-3
            )


@pytest.mark.parametrize(
    ("words", "frames", "text"),
    [
        (
            {"room": ["エアコン", "冷蔵庫", "シャワー"], "food": ["朝食", "レストラン", "コーヒー"]},
            [
                "{}が気になりました。",
                "昨日の{}はどうですか。",
                "すみません、{}を見てほしい。",
                "やはり{}に不満がある。",
            ],
            "エアコンが動かない。",
        ),
        (
            {"room": ["空调", "电冰箱", "淋浴"], "food": ["早餐", "自助沙拉", "咖啡"]},
            ["我想说说{}的事。", "{}有点问题。", "请帮忙看看{}。", "昨天那个{}让人失望。"],
            "这里空调坏了",
        ),
        (
            {"room": ["ตู้เย็น", "ห้องน้ำ", "เตียงนอน"], "food": ["อาหารเช้า", "กาแฟ", "ผลไม้"]},
            ["ขอถามเรื่อง{}ครับ", "มีปัญหากับ{}อีกแล้ว", "ช่วยดู{}ด้วย", "{}ยังไม่เรียบร้อย"],
            "ทำไมตู้เย็นพัง",
        ),
    ],
)
def test_keywords_without_spaces_are_whole_words(words, frames, text):
    model = trained(words, frames)
    assert {label: {word for word, _ in top} for label, top in model.keywords(3).items()} == {
        label: set(some) for label, some in words.items()
    }
    assert model.explain(text).keywords[0].text == words["room"][0]


def test_parts_that_cannot_be_used_are_warned_of():
    options = {"keywords": {"blorv": ["was"]}, "vectors": "none", "settings": {"parts": "use"}}
    with pytest.warns(keysift.KeysiftWarning, match="parts=use had no effect"):
        assert keysift.train(*made_words(60, 0), **options).settings["parts"] == "ignore"
