"""Data that many tests share."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest

WORDS = {
    "billing": ["refund", "invoice", "fee"],
    "shipping": ["parcel", "courier", "late"],
    "account": ["password", "login", "reset"],
}
FRAMES = [
    "Question about {}.",
    "Please help with the {}.",
    "{} problem again.",
    "Hello team, it is about my {}.",
]
BASE_TEXTS = [frame.format(word) for words in WORDS.values() for word in words for frame in FRAMES]
BASE_LABELS = [label for label, words in WORDS.items() for _ in words for _ in FRAMES]
PROBES = ["refund the invoice", "parcel is late", "reset my password"]
PROBE_LABELS = list(WORDS)

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
needs_shared = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the public data sets are not beside the project"
)


@cache
def sample_reviews():
    """The bundled sample, as (texts, labels)."""
    lines = files("keysift").joinpath("sample/reviews.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    return [row["text"] for row in rows], [row["label"] for row in rows]
