"""The public data sets, and the two that are built from them."""

import gzip
import json
import random
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

BURIED = {"ag_news_in_imdb": ("ag_news", "imdb"), "amazon_cat_in_ag_news": ("amazon_cat", "ag_news")}
SINGLE_LABEL_SETS = [
    "imdb",
    "20newsgroups",
    "amazon_cat",
    "amazon_fine_food_binary",
    "ag_news",
    "banking77",
    "zh_hotel",
    "movie_rationales",
    *BURIED,
]
MULTI_LABEL_SETS = ["reuters21578", "hoasa_id"]
SENTENCE_SETS = {"ud_en_ewt": "en", "ud_zh_gsd": "zh"}
TRAP_SETS = ["airline_reasons", "nlbse24_issues", "germeval17", "amazon_leaf"]
PUBLIC_SETS = [name for name in (*SINGLE_LABEL_SETS, *TRAP_SETS, *MULTI_LABEL_SETS) if name not in BURIED]
SCREENING_SETS = ["screen_kitchenham", "screen_nagtegaal"]
ALL_SETS = [*SINGLE_LABEL_SETS, *MULTI_LABEL_SETS, *SENTENCE_SETS, *TRAP_SETS, *SCREENING_SETS]
SPACELESS_SETS = ["zh_hotel"]

NOISE_TEXTS, NOISE_SENTENCES, SHORTEST_NOISE, LONGEST_NOISE = 4000, 30, 30, 200
# Not keysift's own splitter: the data must not change with the system that it measures.
SENTENCE_GAP = re.compile(r"(?<=[.!?])\s+")


class Split(NamedTuple):
    texts: list[str]
    labels: list[Any]

    def take(self, rows: Iterable[int]) -> Self:
        rows = list(rows)
        return type(self)([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def sample(self, count: int, seed: int) -> Self:
        return self.take(random.Random(seed).sample(range(len(self.texts)), min(count, len(self.texts))))

    def shuffled(self) -> Self:
        return self.sample(len(self.texts), seed=0)

    def where_label(self, wanted: Callable[[Any], bool]) -> Self:
        return self.take(row for row, label in enumerate(self.labels) if wanted(label))


def bury(signal: Split, noise_texts: list[str]) -> Split:
    """Each text at a random place among sentences that say nothing of its label."""
    noise = [
        sentence
        for text in noise_texts[:NOISE_TEXTS]
        for sentence in SENTENCE_GAP.split(text)
        if SHORTEST_NOISE <= len(sentence) <= LONGEST_NOISE
    ]
    chance, texts = random.Random(0), []
    for text in signal.texts:
        sentences = chance.choices(noise, k=NOISE_SENTENCES)
        sentences.insert(chance.randint(0, NOISE_SENTENCES), text)
        texts.append(" ".join(sentences))
    return Split(texts, signal.labels)


@dataclass(frozen=True)
class DataFolder:
    path: Path

    def _file(self, name: str, split: str) -> Path:
        return self.path / name / f"{split}.jsonl.gz"

    def holds(self, name: str) -> bool:
        splits = ["train"] if name in SENTENCE_SETS else ["train", "test"]
        return all(self._file(part, split).is_file() for part in BURIED.get(name, [name]) for split in splits)

    def rows(self, name: str, split: str) -> list[dict[str, Any]]:
        with gzip.open(self._file(name, split)) as lines:  # as bytes, a line ends at "\n" alone
            return [json.loads(line) for line in lines]

    def split(self, name: str, split: str) -> Split:
        if name in BURIED:
            signal, noise = (self.split(part, split) for part in BURIED[name])
            return bury(signal, noise.texts)
        rows, label = self.rows(name, split), "labels" if name in MULTI_LABEL_SETS else "label"
        return Split([row["text"] for row in rows], [row[label] for row in rows])

    def train_and_test(self, name: str) -> tuple[Split, Split]:
        return self.split(name, "train"), self.split(name, "test")
