"""What each setting of a neural method may be. docs/method/nets.md says what they mean."""

from collections.abc import Callable
from typing import Any

from keysift.core.checks import fraction, one_of, positive, whole_number


def _count(value: Any) -> int:
    """a whole number from 1"""
    if whole_number(value) < 1:
        raise ValueError
    return int(value)


def _counts(value: Any) -> list[int]:
    """whole numbers from 1, such as 3,4,5"""
    counts = [_count(item) for item in (value.split(",") if isinstance(value, str) else value)]
    if not counts:
        raise ValueError
    return counts


def _from_zero(value: Any) -> float:
    """a number from 0"""
    return 0.0 if float(value) == 0 else positive(value)


def _selection(value: Any) -> int | str:
    """'adaptive', or a number of sentences from 1"""
    return "adaptive" if value == "adaptive" else _count(value)


def _yes_or_no(value: Any) -> bool:
    """true or false"""
    return one_of("true", "false")(str(value).lower()) == "true"


SETTING_TYPES: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("batch_size", "dim", "vocabulary", "units", "maps", "m1", "m2"), _count),
    **dict.fromkeys(
        ("max_words", "max_sentences", "max_sentence_words", "list_size", "r", "patience"), whole_number
    ),
    **dict.fromkeys(("epochs", "learning_rate", "max_norm"), positive),
    **dict.fromkeys(("weight_decay", "label_loss", "average"), _from_zero),
    **dict.fromkeys(("dropout", "h"), fraction),
    "schedule": one_of("constant", "linear"),
    "device": one_of("auto", "cpu", "cuda"),
    "freeze": _yes_or_no,
    "cell": one_of("lstm", "gru"),
    "widths": _counts,
    "channels": one_of(1, 2),
    "select": _selection,
    "encoder": str,
    "pooling": one_of("first", "mean"),
}
TRAINING = {
    "epochs": 30.0,
    "patience": 2,
    "batch_size": 50,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "schedule": "constant",
    "average": 0.25,
    "device": "auto",
}
FINE_TUNING = TRAINING | {
    "epochs": 3.0,
    "batch_size": 32,
    "learning_rate": 2e-5,
    "weight_decay": 0.01,
    "schedule": "linear",
    "average": 0.0,
    "encoder": "google-bert/bert-base-uncased",
    "pooling": "first",
    "dropout": 0.1,
    "max_words": 0,
}
