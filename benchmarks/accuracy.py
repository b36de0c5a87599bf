"""Test scores on every set, with what they cost."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.data import MULTI_LABEL_SETS, SINGLE_LABEL_SETS
from benchmarks.markdown import Row, percent, points, print_table, times
from benchmarks.systems import FastText, Keysift, TfidfPairs, TfidfWords
from benchmarks.trials import Trial


def contenders(bench: Bench, name: str) -> tuple[Trial, Trial, Trial]:
    """keysift, the better TF-IDF, and fastText."""
    tfidf = max((bench.trial(system, name) for system in (TfidfWords, TfidfPairs)), key=lambda t: t.accuracy)
    return bench.trial(Keysift, name), tfidf, bench.trial(FastText, name)


def accuracy_row(bench: Bench, name: str) -> Row:
    ours, tfidf, fasttext = contenders(bench, name)
    return {
        "set": name,
        "keysift": percent(ours.accuracy),
        "TF-IDF": percent(tfidf.accuracy),
        "fastText": percent(fasttext.accuracy),
        "lead over the better": points(ours.accuracy - max(tfidf.accuracy, fasttext.accuracy)),
        "keysift's calibration error": f"{bench.report(name).calibration_error:.3f}",
    }


def cost_row(bench: Bench, name: str) -> Row:
    ours, tfidf, fasttext = contenders(bench, name)
    return {
        "set": name,
        "training s": f"{ours.training_seconds:.1f}",
        "training against TF-IDF": times(tfidf.training_seconds / ours.training_seconds),
        "training against fastText": times(fasttext.training_seconds / ours.training_seconds),
        "texts a second": f"{ours.texts_a_second:,.0f}",
        "predicting against TF-IDF": times(ours.texts_a_second / tfidf.texts_a_second),
        "predicting against fastText": times(ours.texts_a_second / fasttext.texts_a_second),
        "the better TF-IDF": tfidf.title.removeprefix("TF-IDF "),
    }


def multilabel_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(MULTI_LABEL_SETS):
        for system in (Keysift, TfidfWords, TfidfPairs):
            trial = bench.trial(system, name)
            yield {
                "system": f"{trial.title} on {name}",
                "micro-F1": percent(trial.micro_f1),
                "macro-F1": percent(trial.macro_f1),
                "training s": f"{trial.training_seconds:.1f}",
                "texts a second": f"{trial.texts_a_second:,.0f}",
            }


def run(bench: Bench) -> None:
    names = bench.among(SINGLE_LABEL_SETS)
    print_table("Test accuracy, in percent:", (accuracy_row(bench, name) for name in names))
    print_table(
        "keysift's speed in the same runs; above 1× it is the faster:",
        (cost_row(bench, name) for name in names),
    )
    print_table("Several labels a text, in percent:", multilabel_rows(bench))
