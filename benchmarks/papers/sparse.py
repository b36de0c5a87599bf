"""Min's "weak signal, strong noise": the reviews in which only one or two sentences carry the label.

He chose his by hand. Here a sentence carries a label if it holds one of that label's cue words. The cues are
counted in the training reviews that are too short to be kept, so no compared model has a say, or trains on
the same rows. Every kept review has a telling word, as he supposes. That favours the models that match words
over one that reads meaning, such as `bert`.
"""

import re
from collections import Counter
from typing import Any

from benchmarks.data import SENTENCE_GAP, Split

FEWEST_SENTENCES, MOST_CARRYING = 4, 2
# A cue is in this many of a label's reviews, and this many times as common there as in the others.
FEWEST_REVIEWS, LEAST_RATIO = 5, 4
_WORD = re.compile(r"[a-z']+")


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _sentences(text: str) -> list[str]:
    return SENTENCE_GAP.split(text.replace("<br />", " ").strip())


def cue_words(train: Split) -> dict[Any, set[str]]:
    short = train.take(
        row for row, text in enumerate(train.texts) if len(_sentences(text)) < FEWEST_SENTENCES
    )
    everywhere = Counter(word for text in short.texts for word in _words(text))
    cues = {}
    for label in set(train.labels):
        own = [text for text, its_label in zip(*short, strict=True) if its_label == label]
        others = len(short.texts) - len(own)
        cues[label] = {
            word
            for word, count in Counter(word for text in own for word in _words(text)).items()
            if count >= FEWEST_REVIEWS
            and count / len(own) >= LEAST_RATIO * (everywhere[word] - count + 1) / (others + 1)
        }
    return cues


def sparse_reviews(reviews: Split, cues: dict[Any, set[str]]) -> Split:
    """The other sentences may hold the cues of other labels, as noise does."""

    def is_sparse(text: str, label: Any) -> bool:
        sentences = _sentences(text)
        carrying = sum(not cues[label].isdisjoint(_words(sentence)) for sentence in sentences)
        return len(sentences) >= FEWEST_SENTENCES and 1 <= carrying <= MOST_CARRYING

    return reviews.take(row for row, review in enumerate(zip(*reviews, strict=True)) if is_sparse(*review))
