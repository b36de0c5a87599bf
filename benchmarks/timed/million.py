"""Training on more texts than memory holds."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

import keysift
from benchmarks.data import Split
from benchmarks.made import varied
from benchmarks.markdown import Row, percent
from benchmarks.timed.commands import cost

SIZES = [100_000, 1_000_000]
SWAPPED, MISSPELT = 0.05, 0.005  # of the words


def with_new_phrases(train: Split, size: int) -> Iterator[dict[str, str]]:
    """Some words are swapped for others or misspelt, so that new phrases keep coming, as in real text."""
    chance, words = np.random.default_rng(0), " ".join(train.texts).split(" ")
    for row in varied(train, size):
        own = row["text"].split(" ")
        draws = chance.random((chance.binomial(len(own), SWAPPED), 3)) * (len(own), len(words), SWAPPED)
        for place, other, kind in draws.tolist():
            word = words[int(other)]
            own[int(place)] = own[int(place)] + word[:2] if kind < MISSPELT else word
        yield row | {"text": " ".join(own)}


def rows(train: Split, test: Split, folder: Path) -> Iterator[Row]:
    made, written = with_new_phrases(train, SIZES[-1]), 0
    data = folder / "data.jsonl"
    for size in SIZES:
        with data.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in islice(made, size - written))
        written = size
        yield {
            "texts": f"{size:,}",
            "MB": f"{data.stat().st_size / 1e6:,.0f}",
            "`keysift train`": cost("train DATA -o MODEL", folder),
            "test accuracy": percent(keysift.load(folder / "MODEL").evaluate(*test).accuracy),
        }
    data.unlink()
