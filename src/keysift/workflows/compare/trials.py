"""Train, time and score one method on a split."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import TypeVar

import numpy as np
from numba.core import event

from keysift.core.progress import Progress
from keysift.core.scratch import scratch_folder
from keysift.data.label_shapes import PlainLabels
from keysift.data.labels import Targets, read_truth
from keysift.model.options import Options
from keysift.model.report import Report
from keysift.training.pipeline import fit_rows, running
from keysift.workflows.compare.baseline import Baseline
from keysift.workflows.compare.comparison import BASELINE, ComparisonRow
from keysift.workflows.compare.split import Split

T = TypeVar("T")
ENOUGH_SECONDS = 3  # beside so much, the cost of a first run is small


def try_baseline(split: Split, untrained: Baseline, progress: Progress) -> ComparisonRow:
    progress("Training", 0, 1)
    model, seconds = timed(lambda: untrained.train(split), most_runs=2)
    progress("Labelling the test texts", 0, 1)
    predicted, test_seconds = timed(lambda: model.predict(split.test_texts, split.train_targets), most_runs=3)
    size = len(pickle.dumps(model.pipeline))
    row = ComparisonRow(BASELINE, train_seconds=seconds, file_bytes=size, settings=model.settings)
    return _with_scores(row, split, predicted, test_seconds)


def try_method(split: Split, options: Options, threads: int, progress: Progress) -> ComparisonRow:
    with running(threads, progress) as job:
        progress("Scanning texts", 0, 1)
        model, seconds = timed(lambda: fit_rows(split.train, options, job), most_runs=2)
    progress("Labelling the test texts", 0, 1)
    answers, test_seconds = timed(lambda: model.predict(split.test_texts, threads=threads), most_runs=3)
    _, predicted, _ = read_truth(PlainLabels(answers), len(answers), split.labels, model.multilabel)
    with scratch_folder() as folder:
        model.save(path := folder / "model.keysift")
        size = path.stat().st_size
    row = ComparisonRow(options.method, train_seconds=seconds, file_bytes=size, settings=model.settings)
    return _with_scores(row, split, predicted, test_seconds)


def _with_scores(row: ComparisonRow, split: Split, predicted: Targets, seconds: float) -> ComparisonRow:
    """From the answers alone: `evaluate` would have a slow method read every text again."""
    confidences, unsure = np.ones(len(predicted.numbers)), np.zeros(len(predicted), np.bool_)
    report = Report.of(split.test_targets, predicted, confidences, unsure, split.labels)
    names = ("accuracy", "accuracy_interval", "macro_f1", "micro_f1")
    scores = {name: getattr(report, name) for name in names}
    return replace(row, texts_per_second=len(predicted) / seconds, **scores)


def timed(call: Callable[[], T], most_runs: int) -> tuple[T, float]:
    """The result, and the seconds of the fastest run. A first run also pays for imports and cold caches."""
    runs: list[float] = []
    while True:
        compiling: list[float] = []
        # numba holds this lock both to compile a kernel and to load one from its cache.
        with event.install_timer("numba:compiler_lock", compiling.append):
            start = perf_counter()
            result = call()
            elapsed = perf_counter() - start
        runs.append(elapsed - sum(compiling))
        if sum(runs) >= ENOUGH_SECONDS or len(runs) == most_runs:
            return result, min(runs)
