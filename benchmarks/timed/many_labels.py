"""This part trains keysift and fastText on 1,000 labels.

No public set here has so many, so we made one. Each text joins a banking77 question and the opening of a
text from ag_news, amazon_cat or 20newsgroups: its first sentence or subject line, up to 160 characters. The
label is the pair of their labels. A seeded draw takes 1,000 of the 2,310 pairs, in skewed shares. There are
100,000 training texts, and 20,000 test texts that are made from the test splits only.

The labels share their halves. fastText's shared dimensions can use that, and so can keysift, since the
names show the halves as parents. Each half also recurs in many training texts, so on this set the score
that `train` prints is far above the test score.

Each system trains once on two threads and predicts once on one, in a process of its own. fastText has the
settings of its tutorial, untuned, and text that was prepared off the clock. Its loss is the full softmax. The
hierarchical one that it offers for many labels is much faster, usually at some cost in accuracy, and was not
run. Peak memory is the process's largest resident size by the end of training.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench
from benchmarks.data import DataFolder, Split
from benchmarks.made import QUESTION_SET, TOPIC_SETS, many_labels
from benchmarks.markdown import Row, percent, print_table
from benchmarks.measuring import in_own_process, temporary_folder
from benchmarks.systems import TRAINING_THREADS, FastText, Keysift, warm_up
from benchmarks.trials import run_trial

NAME, ROWS = "many_labels", {"train": 100_000, "test": 20_000}


class MadeData(DataFolder):
    def split(self, name: str, split: str) -> Split:
        return many_labels(DataFolder(self.path), split, ROWS[split])


def rows_of(data: MadeData) -> Iterator[Row]:
    warm_up(data.split(NAME, "train"))  # or the compiler would count toward peak memory
    for system in (Keysift, FastText):
        with temporary_folder() as folder:
            work = partial(run_trial, system(NAME), data, NAME, folder, folder / "model")
            trial = in_own_process(work, TRAINING_THREADS)
            size = trial.model_path.stat().st_size
        yield {
            "system": trial.title,
            "training s": f"{trial.training_seconds:.0f}",
            "peak MB": f"{trial.peak_bytes / 1e6:,.0f}",
            "model MB": f"{size / 1e6:,.0f}",
            "accuracy": percent(trial.accuracy),
            "macro-F1": percent(trial.macro_f1),
            "texts a second": f"{trial.texts_a_second:,.0f}",
        }


def run(bench: Bench) -> None:
    if {QUESTION_SET, *TOPIC_SETS} <= set(bench.sets):
        print_table("Scores are in percent:", rows_of(MadeData(bench.data.path)))
