"""A model that is no better than guessing says so, and no other does."""

import random
import warnings

import pytest
from support import topic_texts

import keysift

GUESSING = "not clearly better than guessing"


def is_warned(texts, labels, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        keysift.train(texts, labels, threads=1, **options)
    return any(GUESSING in str(warning.message) for warning in caught)


def shuffled(labels):
    return random.Random(0).sample(labels, len(labels))


@pytest.mark.parametrize("multilabel", [False, True])
def test_only_labels_that_do_not_belong_to_their_texts_get_the_warning(multilabel):
    texts, labels = topic_texts(4, 60)
    if multilabel:
        labels = [[label, 4] if label % 2 else [label] for label in labels]
    assert not is_warned(texts, labels)
    assert is_warned(texts, shuffled(labels))


def test_a_rare_label_that_is_ranked_well_is_not_guessed():
    texts, topics = topic_texts(10, 30)
    # Only a third of one topic has the label, so never giving it is the most accurate.
    rare = set(random.Random(0).sample([row for row, topic in enumerate(topics) if topic == 0], 10))
    labels = ["rare" if row in rare else "usual" for row in range(len(texts))]
    assert not is_warned(texts, labels)
    assert is_warned(texts, shuffled(labels))
