import random

import pytest
from support import needs_shared, sample_reviews, shared_set

import keysift

pytestmark = pytest.mark.filterwarnings("ignore:The model does not know the labels")


def themes_of(found, label):
    (own,) = (one for one in found.labels if one.label == label)
    return {theme.name: set(theme.words) for theme in own.themes}


def padded(sentences, copies):
    """Texts and labels. Random words keep the texts from being copies."""
    chance = random.Random(0)
    words = [f"{one}{other}x" for one in "bcdfghjklm" for other in ("ab", "el", "im", "op", "ur", "ak")]
    rows = [
        (f"{sentence}. {' '.join(chance.sample(words, 12))}.", label)
        for label, own in sentences.items()
        for sentence in own * copies
    ]
    return map(list, zip(*rows, strict=True))


def test_a_word_with_an_everyday_sense_is_narrowed_and_the_label_is_no_theme(base_model):
    sentences = {
        "long_queue": ["I was on hold", "They had me on hold", "We are on hold", "It is a queue"],
        "other": ["It can hold that", "They hold it", *["It is so"] * 4],
    }
    texts, labels = padded(sentences, 40)
    found = keysift.digest(base_model, texts, labels, vectors="none")
    assert themes_of(found, "long_queue")["On hold"] == {"on hold"}
    assert not any("queue" in words for words in found.themes.values())


@pytest.mark.slow
def test_the_encoder_groups_words_of_one_meaning_and_names_them(review_model):
    found = keysift.digest(review_model, *sample_reviews())
    assert any({"cracked", "broken", "snapped"} <= words for words in themes_of(found, "defect").values())
    assert any("refund" in words for words in themes_of(found, "billing").values())
    assert "delivery" not in set().union(*found.themes.values())
    assert "Card was charged" in found.themes
    assert found == keysift.digest(review_model, *sample_reviews(), found.themes)


@needs_shared
@pytest.mark.slow
def test_themes_lie_within_a_label(base_model):
    found = keysift.digest(base_model, *shared_set("airline_reasons", "train"))
    assert not {"bag", "luggage", "lost"} & set().union(*themes_of(found, "Lost Luggage").values())
    assert not {"cancelled"} & set().union(*themes_of(found, "Cancelled Flight").values())
    service = themes_of(found, "Customer Service Issue")
    assert "hold" in service["On hold"]
    assert any({"disconnected", "hang"} <= words for words in service.values())
    assert not {"rep", "resolve"} & set().union(*service.values())


MARKUP = [
    "The lid &amp;amp; the seal",
    'The <button class="wide">lid</button> leaks',
    "A lid, see https://shop.example/lids/refunds?page=2",
    "The lid, ask helpdesk@kitchen.example or @kitchenbot",
    "[quote=Robin]The lid[/quote] at kitchenware.com",
]


def test_markup_is_in_no_theme(base_model):
    texts, labels = padded({"defect": MARKUP, "other": ["It is so"] * 5}, 20)
    themes = keysift.digest(base_model, texts, labels, vectors="none").themes
    said = {word for name, words in themes.items() for word in " ".join([name.lower(), *words]).split()}
    assert "lid" in said
    assert {word for word in said if not word.endswith("x")} <= {"the", "lid", "seal", "leaks"}


def test_an_entity_names_no_category():
    sentences = {"a": ["Salt &amp; pepper &amp;amp; oil"], "b": ["Trains &amp; buses &quot;late&quot;"]}
    texts, _ = padded(sentences, 40)
    for topic in keysift.discover(texts, 2, vectors="none").categories:
        assert not {"amp", "quot"} & set(" ".join([topic.name, *topic.words]).lower().split())


def labels_with_the_theme(model, counts):
    """`counts` has each label's texts with the theme, and its size."""
    rows = [
        ("A strike." if place < held else "A day.", label)
        for label, (held, size) in counts.items()
        for place in range(size)
    ]
    found = keysift.digest(model, *zip(*rows, strict=True), {"Strike": ["strike"]}, quotes=0)
    return {one.label for one in found.labels if one.themes}


def test_a_label_keeps_a_large_theme_that_is_commoner_in_a_small_label(base_model):
    counts = {"angry": (60, 600), "glad": (30, 100), "calm": (30, 1500)}
    assert labels_with_the_theme(base_model, counts) == {"angry", "glad"}


def test_a_rare_theme_does_not_fall_to_the_largest_label(base_model):
    counts = {"large": (2, 900), "small": (1, 200), "rest": (0, 1500)}
    assert labels_with_the_theme(base_model, counts) == {"small"}


@pytest.mark.slow
def test_a_mood_gives_way_to_a_problem(base_model):
    moods = ["I am furious", "It makes me furious", "Never shopping there again"]
    problems = ["The zipper jammed", "Its zipper jammed at once"]
    texts, labels = padded({"returned": moods * 2 + problems, "kept": ["It is so"] * 8}, 10)
    words = set().union(*keysift.digest(base_model, texts, labels).themes.values())
    assert any("zipper" in word for word in words)
    assert not any("furious" in word or "shopping" in word for word in words)
