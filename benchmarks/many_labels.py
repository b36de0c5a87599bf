"""A thousand labels, beside fastText."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import keysift
from benchmarks.bench import Bench
from benchmarks.data import DataFolder, Split
from benchmarks.made import QUESTION_SET, TOPIC_SETS, many_labels
from benchmarks.markdown import Row, percent, print_table
from benchmarks.measuring import in_own_process
from benchmarks.systems import TRAINING_THREADS, FastText, Keysift, warm_up
from benchmarks.trials import run_trial
from keysift.training import out_of_core

NAME, ROWS = "many_labels", {"train": 200_000, "test": 20_000}
FEWER_LABELS, FEWER_ROWS = 308, {"train": 40_000, "test": 5000}


class Made(DataFolder):
    def split(self, name: str, split: str) -> Split:
        return many_labels(DataFolder(self.path), split, ROWS[split])


def rows_of(data: Made, scratch: Path) -> Iterator[Row]:
    warm_up(data.split(NAME, "train"))  # or the compiler would count toward peak memory
    for system in (Keysift, FastText):
        path = scratch / NAME
        trial = in_own_process(partial(run_trial, system(NAME), data, NAME, scratch, path), TRAINING_THREADS)
        yield {
            "system": trial.title,
            "training s": f"{trial.training_seconds:.0f}",
            "peak MB": f"{trial.peak_bytes / 1e6:,.0f}",
            "model MB": f"{path.stat().st_size / 1e6:,.0f}",
            "accuracy": percent(trial.accuracy),
            "macro-F1": percent(trial.macro_f1),
            "texts a second": f"{trial.texts_a_second:,.0f}",
        }
        path.unlink()


def rows_by_path(data: DataFolder) -> Iterator[Row]:
    """The limits are lowered, so that a few MB take the path of large data, with the sample's usual share."""
    (texts, labels), test = (
        many_labels(data, split, rows, FEWER_LABELS) for split, rows in FEWER_ROWS.items()
    )
    size = sum(len(text) + out_of_core.ROW_BYTES for text in texts)
    low_limits = {"MOST_IN_MEMORY": 1, "SAMPLE_BYTES": size // 3, "SHARD_BYTES": size // 3}
    keywords = {label: [label.split(" / ")[0].replace("_", " ")] for label in labels}
    paths: dict[str, tuple[AbstractContextManager[Any], dict[str, Any]]] = {
        "in memory": (nullcontext(), {}),
        "on disk": (patch.multiple(out_of_core, **low_limits), {}),
        "with keywords": (nullcontext(), {"keywords": keywords, "vectors": "none"}),
    }
    for path, (limits, options) in paths.items():
        with limits:
            keysift.train(texts[:300], [label[0] for label in labels[:300]])  # to load the kernels
            start = time.process_time()
            model = keysift.train(texts, labels, threads=1, **options)
        seconds, report = time.process_time() - start, model.evaluate(*test)
        yield {"training": path, "CPU s": f"{seconds:.0f}", "accuracy": percent(report.accuracy)}


def run(bench: Bench) -> None:
    if len(bench.among([QUESTION_SET, *TOPIC_SETS])) > len(TOPIC_SETS):
        print_table("1,000 labels on 200,000 short texts:", rows_of(Made(bench.data.path), bench.scratch))
        print_table(f"{FEWER_LABELS} labels, by how they are trained:", rows_by_path(bench.data))
