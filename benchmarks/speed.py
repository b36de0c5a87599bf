"""Prediction, training, model size and start-up."""

import os
import subprocess
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import keysift
from benchmarks.bench import TIMED_SETS, Bench
from benchmarks.markdown import Row, print_table, times
from benchmarks.measuring import best_seconds, in_own_process
from benchmarks.prediction import BASELINES, TWO_THREADS, one_thread_rates, two_thread_rates
from benchmarks.systems import TRAINING_THREADS, FastText, Keysift, TfidfPairs, TfidfWords

FEWEST_TIMED_TEXTS = 20_000  # a smaller test set is repeated, so that a run is long enough to time
PROGRAM = Path(sysconfig.get_path("scripts"), "keysift")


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


def startup_rows(bench: Bench, name: str) -> Iterator[Row]:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(bench.scratch / "empty-cache")}

    def row(case: str, repeats: int, *arguments: object) -> Row:
        command = [PROGRAM, *arguments]
        work = partial(
            subprocess.run, command, env=environment, cwd=bench.scratch, capture_output=True, check=True
        )
        return {"command": case, "seconds": f"{best_seconds(work, repeats):.2f}"}

    model_path, text = bench.trial(Keysift, name).model_path, "We went on Friday. What a waste of two hours!"
    yield row("`keysift demo`, the very first run", 1, "demo")
    yield row("`keysift demo`, once compiled", bench.repeats, "demo")
    yield row(f"`keysift explain` with the {name} model", bench.repeats, "explain", model_path, text)
    yield row("`keysift --help`", bench.repeats, "--help")


def run(bench: Bench) -> None:
    names = bench.among(TIMED_SETS)
    for name in names:
        print_table(f"Prediction on {name}, one thread:", prediction_rows(bench, name))
        print_table(f"Training on {name}, {TRAINING_THREADS} threads:", training_rows(bench, name))
    for name in names[:1]:
        print_table("Start-up:", startup_rows(bench, name))
