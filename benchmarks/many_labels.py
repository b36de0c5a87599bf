"""A thousand labels, beside fastText."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.data import DataFolder, Split
from benchmarks.made import QUESTION_SET, TOPIC_SETS, many_labels
from benchmarks.markdown import Row, percent, print_table
from benchmarks.measuring import in_own_process
from benchmarks.systems import TRAINING_THREADS, FastText, Keysift, warm_up
from benchmarks.trials import run_trial

NAME, ROWS = "many_labels", {"train": 200_000, "test": 20_000}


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


def run(bench: Bench) -> None:
    if len(bench.among([QUESTION_SET, *TOPIC_SETS])) > len(TOPIC_SETS):
        print_table("1,000 labels on 200,000 short texts:", rows_of(Made(bench.data.path), bench.scratch))
