"""Pieces of messages."""

from collections.abc import Iterable

_UNSURE_SENTENCES = {
    "low confidence": "The confidence is under what the model needs to be sure of such an answer.",
    "unfamiliar": "The text is unlike the training texts, so the confidence may mislead.",
    "too long": "The text is far longer than the training texts, so the confidence may mislead.",
    "possible miss": "A label that the text did not get is too likely to rule out.",
}


def counted(count: int, noun: str) -> str:
    """'1 row' or '2,500 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(value: object, width: int = 50) -> str:
    """A user's value in quotes, cut short if it is long."""
    return repr(shortened(str(value), width))


def listed(values: Iterable[object], most: int = 20, width: int = 50) -> str:
    """The first of a user's values, each in quotes."""
    items = list(values)
    shown = ", ".join(quoted(item, width) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def unsure_note(reason: str | None) -> str:
    return f"unsure: {reason}" if reason else "unsure"


def unsure_sentence(reason: str | None) -> str:
    """What an `unsure_reason` means, for the reader of a page. Empty if the reason is not known."""
    return _UNSURE_SENTENCES.get(reason or "", "")


def shortened(text: str, width: int = 200) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def percent(share: float) -> str:
    return f"{share:.1%}"
