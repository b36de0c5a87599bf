"""Every Python call and container beside the faster peer, varying one thing at a time from a usual case."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from benchmarks.bench import Bench
from benchmarks.data import SENTENCE_GAP, DataFolder, Split
from benchmarks.made import QUESTION_SET, TOPIC_SETS, in_cyrillic, many_labels
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import Works, in_own_process
from benchmarks.prediction import EXPLAIN, PREDICT, rates
from benchmarks.systems import FastText, TfidfWords
from keysift.estimator import KeysiftClassifier

USUAL_SET, CHINESE_SET = "amazon_fine_food_binary", "zh_hotel"
TRAINING_ROWS, TIMED_ROWS, JOINED_IN_LONG = 5000, 2000, 100
SINGLE_CALLS, SLOW_SINGLE_CALLS = 300, 10  # scikit-learn takes up to 0.1 s for one
CONTAINERS: dict[str, Callable[[list[str]], Any]] = {
    "NumPy, object": partial(np.array, dtype=object),
    "NumPy, str": np.array,
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
}


class Contest(NamedTuple):
    ours: KeysiftClassifier
    fasttext: FastText
    tfidf: TfidfWords

    @classmethod
    def trained(cls, name: str, train: Split, scratch: Path) -> "Contest":
        train, fasttext, tfidf = train.sample(TRAINING_ROWS, seed=0), FastText(name), TfidfWords(name)
        with warnings.catch_warnings(action="ignore"):  # of labels with few rows
            fasttext.model = fasttext.trainer(train, scratch)(epoch=1)
            tfidf.model = tfidf.trainer(train, scratch)()
            return cls(KeysiftClassifier(threads=1).fit(*train), fasttext, tfidf)

    def _against_peers(self, works: Works, texts: list[str], repeats: int, singly: bool = False) -> Row:
        prepared, few = self.fasttext.prepare(texts), texts[:SLOW_SINGLE_CALLS] if singly else texts
        fasttext, tfidf = self.fasttext.model.predict, self.tfidf.predict
        quick = (lambda: list(map(fasttext, prepared))) if singly else partial(fasttext, prepared)
        slow = (lambda: [tfidf([text]) for text in few]) if singly else partial(tfidf, few)
        measured = rates(works | {"fastText": quick}, len(texts), repeats)
        best = max(measured.pop("fastText"), *rates({"": slow}, len(few), 1).values())
        return {call: times(rate / best) for call, rate in measured.items()}

    def batches(self, test: Split, repeats: int, container: Callable[[list[str]], Any] = list) -> Row:
        model, texts = self.ours.model_, container(test.texts)
        works: Works = {
            PREDICT: lambda: model.predict(texts, threads=1),
            "`predict_proba`": lambda: model.predict_proba(texts, threads=1),
            EXPLAIN: lambda: model.explain(texts, threads=1).to_polars(),
            "`evaluate`": lambda: model.evaluate(texts, test.labels, threads=1),
            "the estimator": lambda: self.ours.predict(texts),
        }
        return self._against_peers(works, test.texts, repeats)

    def row(self, case: str, test: Split, repeats: int) -> Row:
        model, few = self.ours.model_, test.texts[:SINGLE_CALLS]
        works: Works = {
            f"one text, `{call.__name__}`": lambda call=call: list(map(call, few))
            for call in (model.predict, model.predict_proba, model.explain)
        }
        return {"case": case} | self.batches(test, repeats) | self._against_peers(works, few, repeats, True)


def _changed(split: Split, change: Callable[[str], str]) -> Split:
    return Split(list(map(change, split.texts)), split.labels)


def _other_cases(data: DataFolder) -> Iterator[tuple[str, str, Split, Split]]:
    usual = data.train_and_test(USUAL_SET)
    yield "Cyrillic", USUAL_SET, *map(in_cyrillic, usual)
    yield "Chinese", CHINESE_SET, *data.train_and_test(CHINESE_SET)
    yield "77 labels", QUESTION_SET, *data.train_and_test(QUESTION_SET)
    yield "1,000 labels", "", many_labels(data, "train", TRAINING_ROWS), many_labels(data, "test", TIMED_ROWS)


def measure(data: DataFolder, scratch: Path, repeats: int) -> tuple[list[Row], list[Row]]:
    train, test = data.train_and_test(USUAL_SET)
    contest, usual = Contest.trained(USUAL_SET, train, scratch), test.sample(TIMED_ROWS, seed=0)
    starts = range(0, len(usual.texts), JOINED_IN_LONG)
    long_texts = [" ".join(usual.texts[start : start + JOINED_IN_LONG]) for start in starts]
    shapes = {
        "usual": usual,
        "one line": _changed(usual, lambda text: SENTENCE_GAP.split(text, 1)[0]),
        "very long": Split(long_texts, usual.labels[::JOINED_IN_LONG]),
        "ten times as many": Split(usual.texts * 10, usual.labels * 10),
    }
    cases = [contest.row(case, split, repeats) for case, split in shapes.items()]
    containers = [
        {"container": f"{name}; {shape}"} | contest.batches(shapes[shape], repeats, container)
        for shape in ("usual", "one line")
        for name, container in CONTAINERS.items()
    ]
    for case, name, train, test in _other_cases(data):
        cases.append(Contest.trained(name, train, scratch).row(case, test.sample(TIMED_ROWS, 0), repeats))
    return cases, containers


def run(bench: Bench) -> None:
    if all(map(bench.data.holds, [USUAL_SET, CHINESE_SET, QUESTION_SET, *TOPIC_SETS])):
        work = partial(measure, bench.data, bench.scratch, bench.repeats)
        cases, containers = in_own_process(work, threads=1)
        print_table("Texts in a list, against the faster peer:", cases)
        print_table("Other containers, against the faster peer on a list:", containers)
