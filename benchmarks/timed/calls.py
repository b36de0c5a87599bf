"""This part times each Python call on several kinds of text, in several containers, and with one text a call.

Times are CPU time on one thread. The systems take turns, and each keeps its best time. A batch has up to
2,000 test texts, and "one text a call" is a Python loop over 500 of them. Above 1× keysift is the faster.

keysift is trained on the whole training split. The peers are fastText and TF-IDF on single words, which is
scikit-learn's quickest. Only their prediction is timed, so they learn from 5,000 rows, and fastText for one
epoch. They get a list and give only a label. Preparing fastText's text is not timed.

Some cases are made from others:

- *Food reviews* is amazon_fine_food_binary. *One line* is each review's first sentence, and *very long*
  joins 100 reviews. *Cyrillic* maps each letter to a Russian one, since no set is in Russian.
- *1,000 labels* is 5,000 rows made as in [many labels](many-labels.md).
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from benchmarks.bench import Bench
from benchmarks.data import SENTENCE_GAP, Split
from benchmarks.made import QUESTION_SET, TOPIC_SETS, in_cyrillic, many_labels
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import Works, best_across_checkouts
from benchmarks.systems import TRAINING_THREADS
from benchmarks.timed.quick_peers import TRAINING_ROWS, quick_fasttext, quick_tfidf
from keysift.estimator import KeysiftClassifier

USUAL_SET, USUAL_CASE = "amazon_fine_food_binary", "food reviews"
OTHER_SETS = ["imdb", "20newsgroups", "zh_hotel", QUESTION_SET]
BATCH_TEXTS, SINGLE_CALLS, JOINED_IN_LONG = 2000, 500, 100
CONTAINERS: dict[str, Callable[[list[str]], Any]] = {
    "NumPy, object": partial(np.array, dtype=object),
    "NumPy, str": np.array,
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
}
PREDICT, EXPLAIN = "`predict`", "`explain(...).to_polars()`"
PREDICT_ONE, EXPLAIN_ONE, FASTTEXT_ONE = "one `predict`", "one `explain`", "one fastText"
OTHER_CALLS = ["`predict_proba`", "`evaluate`", "the estimator's `predict`"]
OTHER_CALLS += [f"{PREDICT} on {container}" for container in CONTAINERS]


class Case(NamedTuple):
    title: str
    set_name: str
    train: Split
    test: Split


class Timing(NamedTuple):
    """Each side's seconds for each of its calls."""

    title: str
    texts: int
    ours: dict[str, float]
    peers: dict[str, float]
    other_checkout: dict[str, float] | None = None

    def ratios(self, call: str, peers: dict[str, str]) -> Row:
        seconds = {heading: self.peers[peer] for heading, peer in peers.items()}
        if self.other_checkout:
            seconds["the other checkout"] = self.other_checkout[call]
        return {f"against {side}": times(own / self.ours[call]) for side, own in seconds.items()}

    def batch_row(self, call: str) -> Row:
        rate = f"{self.texts / self.ours[call]:,.0f}"
        ratios = self.ratios(call, {"fastText": "fastText", "TF-IDF": "TF-IDF"})
        return {"case": self.title, "call": call, "texts a second": rate} | ratios

    def single_row(self, call: str) -> Row:
        microseconds = f"{1e6 * self.ours[call] / min(self.texts, SINGLE_CALLS):,.1f}"
        ratios = self.ratios(call, {"fastText": FASTTEXT_ONE})
        return {"case": self.title, "call": call.removeprefix("one "), "microseconds": microseconds} | ratios


def call_on_each(call: Callable[[str], object], texts: list[str]) -> None:
    deque(map(call, texts[:SINGLE_CALLS]), maxlen=0)  # as in a service, no result is kept


def keysift_works(case: Case) -> Works:
    estimator = KeysiftClassifier(threads=TRAINING_THREADS).fit(*case.train).set_params(threads=1)
    model, texts = estimator.model_, case.test.texts
    works: Works = {
        PREDICT: partial(model.predict, texts, threads=1),
        EXPLAIN: lambda: model.explain(texts, threads=1).to_polars(),
        PREDICT_ONE: partial(call_on_each, model.predict, texts),
        EXPLAIN_ONE: partial(call_on_each, model.explain, texts),
    }
    if case.title == USUAL_CASE:
        others = [
            partial(model.predict_proba, texts, threads=1),
            partial(model.evaluate, *case.test, threads=1),
            partial(estimator.predict, texts),
            *(partial(model.predict, contain(texts), threads=1) for contain in CONTAINERS.values()),
        ]
        works.update(zip(OTHER_CALLS, others, strict=True))
    return works


def peer_works(case: Case) -> Works:
    fasttext, tfidf = quick_fasttext(case.set_name, case.train), quick_tfidf(case.set_name, case.train)
    prepared = fasttext.prepare(case.test.texts)
    return {
        "fastText": partial(fasttext.predict, prepared),
        "TF-IDF": partial(tfidf.predict, case.test.texts),
        FASTTEXT_ONE: partial(call_on_each, fasttext.model.predict, prepared),
    }


def review_cases(train: Split, test: Split) -> Iterator[Case]:
    first_sentences = [SENTENCE_GAP.split(text, 1)[0] for text in test.texts]
    starts = range(0, len(test.texts), JOINED_IN_LONG)
    joined = [" ".join(test.texts[start : start + JOINED_IN_LONG]) for start in starts]
    yield Case(USUAL_CASE, USUAL_SET, train, test)
    yield Case("one line", USUAL_SET, train, Split(first_sentences, test.labels))
    yield Case("very long", USUAL_SET, train, Split(joined, test.labels[::JOINED_IN_LONG]))
    yield Case("Cyrillic", USUAL_SET, in_cyrillic(train), in_cyrillic(test))


def cases(bench: Bench) -> Iterator[Case]:
    for name in bench.among([USUAL_SET, *OTHER_SETS]):
        train, test = bench.data.train_and_test(name)
        test = test.sample(BATCH_TEXTS, seed=0)
        yield from review_cases(train, test) if name == USUAL_SET else [Case(name, name, train, test)]
    if {QUESTION_SET, *TOPIC_SETS} <= set(bench.sets):
        made = partial(many_labels, bench.data)
        yield Case("1,000 labels", QUESTION_SET, made("train", TRAINING_ROWS), made("test", BATCH_TEXTS))


def timing_of(bench: Bench, case: Case) -> Timing:
    sides = [(partial(keysift_works, case), None), (partial(peer_works, case), None)]
    if bench.against:
        sides.append((partial(keysift_works, case), bench.against))
    return Timing(case.title, len(case.test.texts), *best_across_checkouts(sides, bench.repeats))


def run(bench: Bench) -> None:
    timings = [timing_of(bench, case) for case in cases(bench)]
    print_table("Batches in a list:", (one.batch_row(call) for one in timings for call in (PREDICT, EXPLAIN)))
    print_table(
        "Other calls and containers:",
        (one.batch_row(call) for one in timings for call in OTHER_CALLS if call in one.ours),
    )
    print_table(
        "One text a call:", (one.single_row(call) for one in timings for call in (PREDICT_ONE, EXPLAIN_ONE))
    )
