"""One text a call, beside fastText and another checkout."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import keysift
from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.markdown import Row, print_table
from benchmarks.measuring import Works
from benchmarks.side_by_side import compared_calls
from benchmarks.systems import TRAINING_THREADS, FastText

SETS = ["banking77", "ag_news", "zh_hotel", "imdb"]  # by the length of their texts
TRAINING_ROWS, CALLS = 10_000, 1000


def _each(call: Callable[[str], object], texts: list[str]) -> None:
    deque(map(call, texts), maxlen=0)  # as in a service, no result is kept


def _keysift_works(train: Split, texts: list[str]) -> Works:
    model = keysift.train(*train, threads=TRAINING_THREADS)
    calls = model.predict, model.predict_proba, model.explain
    return {f"`{call.__name__}`": partial(_each, call, texts) for call in calls}


def _fasttext_works(name: str, train: Split, texts: list[str], scratch: Path) -> Works:
    """Its speed does not depend on how well it is trained. Preparing its texts is not timed."""
    peer = FastText(name)
    model = peer.trainer(train, scratch)(epoch=1)
    return {peer.title: partial(_each, model.predict, peer.prepare(texts))}


def rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(SETS):
        train, test = bench.data.train_and_test(name)
        train, texts = train.sample(TRAINING_ROWS, seed=0), test.sample(CALLS, seed=0).texts
        works = partial(_keysift_works, train, texts)
        peer_works = partial(_fasttext_works, name, train, texts, bench.scratch)
        for call, seconds, ratios in compared_calls(bench, works, peer_works):
            yield {"set": name, "call": call, "microseconds": f"{1e6 * seconds / len(texts):.1f}"} | ratios


def run(bench: Bench) -> None:
    print_table("One text a call, in CPU time; each checkout trains its own model:", rows(bench))
