"""One system trained and scored on one set. Meant for a process of its own."""

from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.data import DataFolder
from benchmarks.measuring import peak_bytes, timed
from benchmarks.systems import System


class Trial(NamedTuple):
    title: str
    training_seconds: float
    peak_bytes: int  # by the end of training
    texts_a_second: float
    accuracy: float
    micro_f1: float
    macro_f1: float
    model_path: Path | None


def scores(truth: list[Any], predicted: list[Any], multilabel: bool) -> tuple[float, float, float]:
    """Accuracy, micro-F1 and macro-F1, by the same code for every system."""
    from sklearn.metrics import accuracy_score, f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    if multilabel:
        binarizer = MultiLabelBinarizer().fit([*truth, *predicted])
        truth, predicted = binarizer.transform(truth), binarizer.transform(predicted)
    micro, macro = (f1_score(truth, predicted, average=kind, zero_division=0) for kind in ("micro", "macro"))
    return accuracy_score(truth, predicted), micro, macro


def run_trial(system: System, data: DataFolder, name: str, scratch: Path, model_path: Path | None) -> Trial:
    system.model, training_seconds = timed(system.trainer(data.split(name, "train"), scratch))
    peak = peak_bytes()
    test = data.split(name, "test")
    prepared = system.prepare(test.texts)
    output, seconds = timed(lambda: system.predict(prepared))
    if model_path:
        system.save(model_path)
    quality = scores(test.labels, system.labels_of(output), system.multilabel)
    return Trial(system.title, training_seconds, peak, len(prepared) / seconds, *quality, model_path)
