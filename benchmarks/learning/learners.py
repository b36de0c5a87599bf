"""How each system is trained on a draw. A learner does its untimed set-up, and gives the call that trains."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

import keysift
from benchmarks import minilm
from benchmarks.data import Split
from benchmarks.learning.draws import Draw
from benchmarks.systems import System

WARM_UP_ROWS = 60
SETFIT_BATCH = 16


class Predictor(Protocol):
    def predict(self, texts: list[str]) -> Sequence[str]: ...


Trainer = Callable[[], Predictor]


def tfidf(system: type[System], draw: Draw) -> Trainer:
    return system(draw.name).trainer(draw.labelled, Path())


def frozen_minilm(draw: Draw) -> Trainer:
    minilm.load(minilm.ENCODER)
    return partial(minilm.MiniLM, draw.labelled)


def train_keysift(labelled: Split, unlabelled: list[str], **options: object) -> "keysift.Model":
    return keysift.train(labelled.texts + unlabelled, labelled.labels + [None] * len(unlabelled), **options)


class KeysiftLearner:
    def __init__(self, method: str, takes_unlabelled: bool = False) -> None:
        self._method, self.takes_unlabelled, self._is_warm = method, takes_unlabelled, False

    def __call__(self, draw: Draw, threads: int | None = 1) -> Trainer:
        unlabelled = draw.unlabelled if self.takes_unlabelled else []
        train = partial(train_keysift, method=self._method, threads=threads)
        if not self._is_warm:
            # Like an import, loading the kernels belongs to start-up. This model is thrown away.
            common = dict(Counter(draw.test.labels).most_common(3))
            few = draw.test.where_label(common.__contains__).sample(WARM_UP_ROWS, seed=0)
            train(few, unlabelled[: 2 * WARM_UP_ROWS]).predict(few.texts)
            self._is_warm = True
        return partial(train, draw.labelled, unlabelled)


def setfit_steps(labels: list[str]) -> int:
    """In one epoch of SetFit's default, which repeats the rarer kind of pair, like or unlike, to match."""
    counts = Counter(labels).values()
    like = sum(count * (count + 1) // 2 for count in counts)
    unlike = (len(labels) ** 2 - sum(count**2 for count in counts)) // 2
    return -(-2 * max(like, unlike) // SETFIT_BATCH)


def setfit(most_steps: int, draw: Draw) -> Trainer:
    """With the package's defaults, but for a bound on the steps."""
    import setfit
    import torch
    from datasets import Dataset

    torch.set_num_threads(1)
    model = setfit.SetFitModel.from_pretrained(minilm.ENCODER, device="cpu")
    rows = Dataset.from_dict({"text": draw.labelled.texts, "label": draw.labelled.labels})

    def train() -> Predictor:
        with TemporaryDirectory() as scratch:
            arguments = setfit.TrainingArguments(
                output_dir=scratch,
                batch_size=SETFIT_BATCH,
                max_steps=most_steps if setfit_steps(draw.labelled.labels) > most_steps else -1,
                save_strategy="no",
                report_to="none",
                show_progress_bar=False,
            )
            with redirect_stdout(sys.stderr):  # its log would break up the tables
                setfit.Trainer(model=model, args=arguments, train_dataset=rows).train()
        return model

    return train
