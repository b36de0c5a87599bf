"""Prediction, training and model size."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import keysift
from benchmarks.bench import TIMED_SETS, Bench
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import in_own_process
from benchmarks.prediction import BASELINES, TWO_THREADS, one_thread_rates, two_thread_rates
from benchmarks.systems import TRAINING_THREADS, FastText, Keysift, TfidfPairs, TfidfWords

FEWEST_TIMED_TEXTS = 20_000  # a smaller test set is repeated, so that a run is long enough to time


def prediction_rows(bench: Bench, name: str) -> Iterator[Row]:
    texts = bench.data.split(name, "test").texts
    texts *= -(-FEWEST_TIMED_TEXTS // len(texts))
    ours, theirs = (bench.trial(system, name).model_path for system in (Keysift, FastText))
    rates = in_own_process(partial(one_thread_rates, name, texts, ours, theirs, bench.repeats), threads=1)
    doubled = in_own_process(partial(two_thread_rates, texts, ours, bench.repeats), threads=2)
    for system in (TfidfWords, TfidfPairs):
        rates[f"{system.title}, one run"] = bench.trial(system, name).texts_a_second
    megabytes_a_text = sum(len(text.encode()) for text in texts) / len(texts) / 1e6
    for call, rate in rates.items():
        yield {
            "call": call,
            "texts a second": f"{rate:,.0f}",
            "MB a second": f"{rate * megabytes_a_text:.1f}",
            "against fastText": times(rate / rates[BASELINES[call]]) if call in BASELINES else "",
            "two threads against one": times(doubled[call] / rate) if call in TWO_THREADS else "",
        }


def training_rows(bench: Bench, name: str) -> Iterator[Row]:
    ours = bench.trial(Keysift, name)
    for system in (Keysift, FastText, TfidfWords, TfidfPairs):
        trial = bench.trial(system, name)
        yield {
            "system": trial.title,
            "training s": f"{trial.training_seconds:.1f}",
            "against keysift's time": times(trial.training_seconds / ours.training_seconds),
            "peak MB": f"{trial.peak_bytes / 1e6:,.0f}",
            **model_cells(trial.model_path, trial.accuracy),
        }
    train, test = bench.data.train_and_test(name)
    unpruned, path = keysift.train(*train, settings={"prune": 0}), bench.scratch / "unpruned.keysift"
    unpruned.save(path)
    yield {"system": "keysift, unpruned", **model_cells(path, unpruned.evaluate(*test).accuracy)}


def model_cells(path: Path, accuracy: float) -> Row:
    return {"model MB": f"{path.stat().st_size / 1e6:.1f}", "accuracy": f"{100 * accuracy:.2f}"}


def run(bench: Bench) -> None:
    names = bench.among(TIMED_SETS)
    for name in names:
        print_table(f"Prediction on {name}, one thread:", prediction_rows(bench, name))
        print_table(f"Training on {name}, {TRAINING_THREADS} threads:", training_rows(bench, name))
