"""Notice when a model may know who wrote a text, and not what it says."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from keysift.data.text.containers import Texts
from keysift.model.model import Model

_SAMPLE_TEXTS = 1_500
_EDGE = 1_500  # senders are named near the start and the end of a text
_KEYWORDS_CHECKED = 20
_NOTABLE_SHARE = 0.1

_FIELDS = "from|to|cc|sender|reply-to|organization|nntp-posting-host"
_MAIL_HEADER = re.compile(rf"^(?:{_FIELDS}|subject|date|sent|message-id): .*\n(?:[\w-]+: )", re.I | re.M)
_SENDER = re.compile(
    rf"(?i:^(?:{_FIELDS}): .*)|^.{{0,120}} (?:writes|wrote):|(?<!\S)[^\s@]+@[\w.-]+\.\w+"
    r"|\n[- \t]*(?:[A-Z][\w.]*[ \t]?){1,3}\s*\Z",  # a name alone on the last line
    re.M,
)
_ADDRESS_OR_FIELD = re.compile(
    r"\w ?@|@ ?\w|\. ?(?:com|edu|org|net|gov)\b|^(?:edu|www|nntp)\b|^(?:from|re|subject) ?:"
)
_WORD = re.compile(r"\w+")


def mail_share(texts: Texts) -> float:
    """The share of texts that have the header lines of a mail."""
    sample = _sample(texts)
    return round(sum(bool(_MAIL_HEADER.search(text)) for text in sample) / max(len(sample), 1), 2)


@dataclass(frozen=True, slots=True)
class Shortcuts:
    mail_share: float | None  # of the training texts, if many had mail headers that the model could read
    keywords: list[str]  # top keywords that look like names, addresses or headers


def find_shortcuts(model: Model, texts: Texts | None = None) -> Shortcuts:
    """With the training texts at hand, senders' names are found too."""
    share = model.source.get("mail_share")
    is_notable = isinstance(share, float) and share >= _NOTABLE_SHARE
    reads_headers = "headers" not in model.facts.options.strip
    senders = set() if texts is None else _sender_words(_sample(texts))
    suspects = dict.fromkeys(
        phrase
        for keywords in model.keywords(_KEYWORDS_CHECKED).values()
        for phrase, _ in keywords
        if _ADDRESS_OR_FIELD.search(phrase.lower()) or senders.intersection(_WORD.findall(phrase.lower()))
    )
    return Shortcuts(share if is_notable and reads_headers else None, list(suspects))


def _sample(texts: Texts) -> list[str]:
    some = (texts[row] for row in range(0, len(texts), len(texts) // _SAMPLE_TEXTS + 1))
    return [text if len(text) < 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}" for text in some]


def _sender_words(texts: Sequence[str]) -> set[str]:
    """Words that, in most texts that have them, stand in an address, a sender's line or a sign-off."""
    in_sender: Counter[str] = Counter()
    for text in texts:
        if "@" in text or "\n" in text:
            in_sender.update(set(_WORD.findall(" ".join(_SENDER.findall(text)).lower())))
    if not in_sender:
        return set()
    anywhere = Counter(word for text in texts for word in in_sender.keys() & _WORD.findall(text.lower()))
    return {word for word, count in in_sender.items() if count >= 2 and count > 0.7 * anywhere[word]}
