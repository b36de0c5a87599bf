"""Rare labels among the sure answers, and a wanted recall, over repeated splits."""

from collections.abc import Iterator
from statistics import fmean

import keysift
from benchmarks.bench import Bench
from benchmarks.data import SCREENING_SETS, Split
from benchmarks.markdown import Row, percent, print_table
from keysift.model.misses import LEAST_ROWS, MOST_MISSED

WANTED = 0.95
SOUGHT = dict.fromkeys(SCREENING_SETS, "include") | {
    "airline_reasons": "Lost Luggage",
    "germeval17": "positive",
}
SPLITS = 20


def splits(bench: Bench, name: str) -> Iterator[tuple[Split, Split]]:
    """All of a set's rows, dealt 70/30 anew each time."""
    train, test = bench.data.train_and_test(name)
    every = Split(train.texts + test.texts, train.labels + test.labels)
    rows = len(every.texts)
    for seed in range(SPLITS):
        dealt = every.sample(rows, seed)
        yield dealt.take(range(rows * 7 // 10)), dealt.take(range(rows * 7 // 10, rows))


def set_rows(bench: Bench, name: str) -> tuple[Row, Row]:
    plain, leaning, promises, label = [], [], [], SOUGHT[name]
    for train, test in splits(bench, name):
        model = keysift.train(*train)
        screener = model.with_options(recall={label: WANTED})
        plain.append(model.evaluate(*test))
        leaning.append(screener.evaluate(*test).per_label[label])
        promises.append(screener.info(0)["recall"][0])
    counted = [
        own for own, rows in zip(model.labels, model.facts.label_counts, strict=True) if rows >= LEAST_ROWS
    ]
    worst = max(counted, key=lambda own: fmean(report.wrong_and_sure[own] for report in plain))
    hidden = [report.wrong_and_sure[worst] for report in plain]
    by_default = {
        "set": name,
        "worst label": worst,
        "wrong and sure": percent(fmean(hidden)),
        "splits over a fifth": f"{sum(share > MOST_MISSED for share in hidden)} of {len(plain)}",
        "sure texts": percent(fmean(1 - report.unsure_share for report in plain)),
        "in the worst split": percent(min(1 - report.unsure_share for report in plain)),
        "right among them": percent(
            fmean(one.sure_accuracy for one in plain if one.sure_accuracy is not None)
        ),
    }
    read = [score.recall * score.support / score.precision / plain[0].rows for score in leaning]
    return by_default, {
        "set, label": f"{name}, {label}",
        "held-out texts": round(fmean(promise["rows"] for promise in promises)),
        "promised": percent(fmean(promise["promised"] for promise in promises)),
        "found": percent(fmean(score.recall for score in leaning)),
        "splits that reach it": f"{sum(score.recall >= WANTED for score in leaning)} of {len(plain)}",
        "to read, as printed": percent(fmean(promise["share_to_read"] for promise in promises)),
        "to read": percent(fmean(read)),
    }


def print_tables(bench: Bench) -> None:
    rows = [set_rows(bench, name) for name in bench.among(SOUGHT)]
    print_table("The label that most often comes out wrong and sure, in percent:", (row[0] for row in rows))
    print_table(f"With a recall of {WANTED} for one label, in percent:", (row[1] for row in rows))
