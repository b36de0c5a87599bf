import random

import pytest
from support import needs_shared, sample_reviews, shared_set

import keysift

pytestmark = pytest.mark.filterwarnings("ignore:The model does not know the labels")


def themes_of(found, label):
    (own,) = (one for one in found.labels if one.label == label)
    return {theme.name: set(theme.words) for theme in own.themes}


def test_a_word_with_an_everyday_sense_is_narrowed_and_the_label_is_no_theme(base_model):
    sentences = {
        "long_queue": ["I was on hold", "They had me on hold", "We are on hold", "It is a queue"],
        "other": ["It can hold that", "They hold it", *["It is so"] * 4],
    }
    chance, texts, labels = random.Random(0), [], []
    words = [f"{one}{other}x" for one in "bcdfghjklm" for other in ("ab", "el", "im", "op", "ur", "ak")]
    for label, own in sentences.items():
        for sentence in own * 40:  # the random words keep the texts from being copies
            texts.append(f"{sentence}. {' '.join(chance.sample(words, 12))}.")
            labels.append(label)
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
    assert "hold" in themes_of(found, "Customer Service Issue")["On hold"]
