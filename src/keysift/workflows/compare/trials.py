"""Train, time and score one method on a split."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from numba.core import event

from keysift import api
from keysift.core.progress import Progress
from keysift.core.scratch import scratch_folder
from keysift.data.labels import Targets, number_labels
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.model.report import Report
from keysift.workflows.compare.baseline import Baseline
from keysift.workflows.compare.comparison import BASELINE, ComparisonRow
from keysift.workflows.compare.split import Split

T = TypeVar("T")


def try_baseline(
    split: Split, spaceless: bool, ignore_rules: IgnoreRules | None, seed: int, progress: Progress
) -> ComparisonRow:
    progress("Training", 0, 1)
    model, seconds = _trained(
        partial(Baseline.train, split.train, split.is_for_choosing, spaceless, ignore_rules, seed)
    )
    predicted, speed = _predicted(model.predict, split, progress)
    return ComparisonRow(
        BASELINE,
        **_scores(split, predicted),
        train_seconds=seconds,
        texts_per_second=speed,
        file_bytes=model.file_bytes(),
        settings=model.settings,
    )


def try_method(
    split: Split, name: str, arguments: dict[str, Any], threads: int, progress: Progress
) -> ComparisonRow:
    """`arguments` are for `train`."""
    texts, labels = split.train.texts, split.train_labels()
    arguments = arguments | {"groups": split.groups, "times": split.times, "threads": threads}
    model, seconds = _trained(lambda: api.train(texts, labels, method=name, progress=progress, **arguments))
    answers, speed = _predicted(lambda texts: model.predict(texts, threads=threads), split, progress)
    rows = [tuple(answer) if isinstance(answer, list) else (answer,) for answer in answers]
    predicted, _ = number_labels(rows, split.labels, model.multilabel)
    with scratch_folder() as folder:
        model.save(path := folder / "model.keysift")
        size = path.stat().st_size
    return ComparisonRow(
        name,
        **_scores(split, predicted),
        train_seconds=seconds,
        texts_per_second=speed,
        file_bytes=size,
        settings=model.info(keywords=0)["settings"],
    )


def _trained(train: Callable[[], T]) -> tuple[T, float]:
    return timed(train, enough_seconds=3, most_runs=2)


def _predicted(predict: Callable[[list[str]], T], split: Split, progress: Progress) -> tuple[T, float]:
    """The answers for the test texts, and how many come in a second."""
    progress("Labelling the test texts", 0, 1)
    answers, seconds = timed(partial(predict, split.test.texts), enough_seconds=3, most_runs=3)
    return answers, len(split.test.texts) / seconds


def _scores(split: Split, predicted: Targets) -> dict[str, Any]:
    """From the answers alone: `evaluate` would have a slow method read every text again."""
    confidences, unsure = np.ones(len(predicted.numbers)), np.zeros(len(predicted), np.bool_)
    report = Report.of(split.test.targets, predicted, confidences, unsure, split.labels)
    return {name: getattr(report, name) for name in ("accuracy", "accuracy_interval", "macro_f1", "micro_f1")}


def timed(call: Callable[[], T], enough_seconds: float, most_runs: int) -> tuple[T, float]:
    """The result, and the seconds of the fastest run.

    A first run also pays for imports and cold caches, so a call is repeated until the runs add up to
    `enough_seconds`, beside which that is little.
    """
    runs: list[float] = []
    while True:
        compiling: list[float] = []
        # numba holds this lock both to compile a kernel and to load one from its cache.
        with event.install_timer("numba:compiler_lock", compiling.append):
            start = perf_counter()
            result = call()
            elapsed = perf_counter() - start
        runs.append(elapsed - sum(compiling))
        if sum(runs) >= enough_seconds or len(runs) == most_runs:
            return result, min(runs)
