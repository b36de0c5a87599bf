"""Batch prediction on long texts, many labels and other scripts, beside fastText and another checkout."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.made import QUESTION_SET, TOPIC_SETS, in_cyrillic, many_labels
from benchmarks.markdown import Row, print_table
from benchmarks.measuring import Works
from benchmarks.side_by_side import compared_calls
from benchmarks.systems import TRAINING_THREADS, FastText

REVIEWS = "amazon_fine_food_binary"
SETS = ["imdb", REVIEWS, "20newsgroups", QUESTION_SET, "zh_hotel"]
SAMPLED_ROWS, TIMED_ROWS = 5000, 3000


def _keysift_works(train: Split, texts: list[str]) -> Works:
    model = keysift.train(*train, threads=TRAINING_THREADS)
    return {
        "`predict`": lambda: model.predict(texts, threads=1),
        "`predict_proba`": lambda: model.predict_proba(texts, threads=1),
        "`explain(...).to_polars()`": lambda: model.explain(texts, threads=1).to_polars(),
    }


def _fasttext_works(name: str, train: Split, texts: list[str], scratch: Path) -> Works:
    """Its speed does not depend on how well it is trained."""
    peer = FastText(name)
    peer.model = peer.trainer(train.sample(SAMPLED_ROWS, seed=0), scratch)(epoch=1)
    return {peer.title: partial(peer.predict, peer.prepare(texts))}


def _cases(bench: Bench) -> Iterator[tuple[str, Split, Split]]:
    data = bench.data
    for name in bench.among(SETS):
        train, test = data.train_and_test(name)
        yield name, train, test
        if name == REVIEWS:
            yield "Cyrillic", in_cyrillic(train.sample(SAMPLED_ROWS, seed=0)), in_cyrillic(test)
        if name == QUESTION_SET and all(map(data.holds, TOPIC_SETS)):
            yield (
                "1,000 labels",
                many_labels(data, "train", SAMPLED_ROWS),
                many_labels(data, "test", TIMED_ROWS),
            )


def rows(bench: Bench) -> Iterator[Row]:
    for case, train, test in _cases(bench):
        texts = test.sample(TIMED_ROWS, seed=0).texts
        works = partial(_keysift_works, train, texts)
        peer_works = partial(_fasttext_works, case, train, texts, bench.scratch)
        for call, seconds, ratios in compared_calls(bench, works, peer_works):
            yield {"case": case, "call": call, "texts a second": f"{len(texts) / seconds:,.0f}"} | ratios


def run(bench: Bench) -> None:
    print_table("Batches on one thread, in CPU time; each checkout trains its own model:", rows(bench))
