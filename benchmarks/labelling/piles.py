"""The unlabelled texts that a labelling job starts from."""

from benchmarks.data import DataFolder, Split
from benchmarks.peers.choosing import Targets

PILE = 4000
NUMBERED_SET, NUMBERED_TEXTS = "banking77", 100_000


def first_in_random_order(split: Split, count: int) -> Split:
    """A larger count holds every smaller one, so the parts share their remembered encodings."""
    return split.shuffled().take(range(min(count, len(split.texts))))


def pile_of(data: DataFolder, name: str, count: int = PILE) -> Split:
    return first_in_random_order(data.split(name, "train"), count)


def numbered_pile(data: DataFolder) -> Split:
    """A large pile of distinct texts."""
    train = data.split(NUMBERED_SET, "train")
    texts, labels = train.take(number % len(train.texts) for number in range(NUMBERED_TEXTS))
    return Split([f"{text} Case {number}." for number, text in enumerate(texts)], labels)


def bare_names(pile: Split) -> dict[str, list[str]]:
    """The labels' names, as `keywords` takes them."""
    return {label: [] for label in Targets.of(pile.labels).names}
