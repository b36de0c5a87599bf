"""Sets of a size that no public one has, made from the public texts."""

import random
import re
import string
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from benchmarks.data import SENTENCE_GAP, DataFolder, Split

QUESTION_SET, TOPIC_SETS = "banking77", ["ag_news", "amazon_cat", "20newsgroups"]
LONGEST_OPENING = 160
FLATNESS = 20  # the n-th label is drawn in proportion to 1 / (n + FLATNESS)
_SUBJECT = re.compile(r"^Subject: (.*)", re.MULTILINE)
_LETTERS = "абцдефгхийклмнопщрстувшжыз"
_CYRILLIC = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())


def in_cyrillic(split: Split) -> Split:
    """The same words, letter for letter."""
    return Split([text.translate(_CYRILLIC) for text in split.texts], split.labels)


def varied(train: Split, size: int) -> Iterator[dict[str, str]]:
    """Each text is the thirds of three real ones with its label, so that few are copies."""
    chance, by_label = random.Random(0), defaultdict(list)
    for text, label in zip(*train, strict=True):
        by_label[label].append(text.split(" "))
    for label in chance.choices(train.labels, k=size):
        parts = enumerate(chance.sample(by_label[label], 3))
        words = [word for at, own in parts for word in own[len(own) * at // 3 : len(own) * (at + 1) // 3]]
        yield {"text": " ".join(words), "label": label}


def _opening(text: str) -> str:
    """A post's subject line, or else the first sentence."""
    subject = _SUBJECT.search(text)
    opening = (subject[1] if subject else SENTENCE_GAP.split(text, 1)[0])[:LONGEST_OPENING].strip()
    return opening if opening.endswith((".", "!", "?")) else f"{opening}."


def _by_label(data: DataFolder, names: list[str], split: str) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for name in names:
        for text, label in zip(*data.split(name, split), strict=True):
            texts[str(label)].append(text if name == QUESTION_SET else _opening(text))
    return dict(texts)


def many_labels(data: DataFolder, split: str, rows: int, labels: int = 1000) -> Split:
    """Each text joins a banking question and an opening on some topic; its label is the pair of theirs.

    Every split has the same labels in the same skewed shares, and only texts of that public split.
    """
    questions, openings = (_by_label(data, names, split) for names in ([QUESTION_SET], TOPIC_SETS))
    pairs = random.Random(0).sample(list(product(sorted(questions), sorted(openings))), labels)
    chance, made = random.Random(split), Split([], [])
    for intent, topic in chance.choices(pairs, [1 / (rank + FLATNESS) for rank in range(labels)], k=rows):
        parts = [chance.choice(questions[intent]).strip(), chance.choice(openings[topic])]
        chance.shuffle(parts)
        made.texts.append(" ".join(parts))
        made.labels.append(f"{intent} / {topic}")
    return made
