"""keysift and the quick peers with fixed settings, for timing. Imports wait, to keep peak memory apart."""

import pickle
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keysift
from benchmarks.data import MULTI_LABEL_SETS, SPACELESS_SETS, Split
from benchmarks.peers.choosing import Targets
from benchmarks.peers.fast_text import PREFIX, TUTORIAL, spaced, write_rows
from benchmarks.peers.linear import phrases

TRAINING_THREADS = 2
WARM_UP_TEXTS, WARM_UP_LABELS = 1000, 100


class System(ABC):
    title: str
    model: Any

    def __init__(self, set_name: str) -> None:
        self.spaceless, self.multilabel = set_name in SPACELESS_SETS, set_name in MULTI_LABEL_SETS

    def prepare(self, texts: list[str]) -> list[str]:
        """What the system needs done to its input. This is never timed."""
        return texts

    @abstractmethod
    def trainer(self, train: Split, scratch: Path) -> Callable[[], Any]:
        """Do the untimed set-up, and give the call that trains the model."""

    @abstractmethod
    def predict(self, prepared: list[str]) -> Any:
        """On one thread."""

    def labels_of(self, output: Any) -> list[Any]:
        return list(output)

    @abstractmethod
    def save(self, path: Path) -> None: ...


class Keysift(System):
    title = "keysift"

    def trainer(self, train: Split, scratch: Path) -> Callable[[], Any]:
        warm_up(train)
        return partial(keysift.train, *train, threads=TRAINING_THREADS)

    def predict(self, prepared: list[str]) -> Any:
        return self.model.predict(prepared, threads=1)

    def save(self, path: Path) -> None:
        self.model.save(path)


def warm_up(train: Split) -> None:
    """Compile or load keysift's kernels: like an import, that belongs to start-up."""
    # A sample of very many labels would have most of them once, which keysift refuses.
    some = {label for label, _ in Counter(map(str, train.labels)).most_common(WARM_UP_LABELS)}
    few = train.where_label(lambda label: str(label) in some).sample(WARM_UP_TEXTS, seed=0)
    keysift.train(*few).predict(few.texts)


class FastText(System):
    """With the tuning of its tutorial, on lower-cased text with spaced punctuation."""

    title = "fastText"

    def prepare(self, texts: list[str]) -> list[str]:
        return spaced(texts, self.spaceless)

    def trainer(self, train: Split, scratch: Path) -> Callable[[], Any]:
        import fasttext

        targets, path = Targets.of(train.labels), scratch / "fasttext.txt"
        self._labels = {f"{PREFIX}{column}": name for column, name in enumerate(targets.names)}
        write_rows(path, self.prepare(train.texts), targets.table)
        return partial(fasttext.train_supervised, str(path), thread=TRAINING_THREADS, verbose=0, **TUTORIAL)

    def predict(self, prepared: list[str]) -> Any:
        return self.model.predict(prepared)

    def labels_of(self, output: Any) -> list[Any]:
        return [self._labels[marks[0]] for marks in output[0]]

    def save(self, path: Path) -> None:
        self.model.save_model(str(path))


class TfidfWords(System):
    """On characters where a script has no spaces, and one against the rest for several labels a text."""

    title = "TF-IDF words"
    longest_phrase = 1

    def trainer(self, train: Split, scratch: Path) -> Callable[[], Any]:
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import MultiLabelBinarizer
        from sklearn.svm import LinearSVC

        vectorizer = phrases(self.longest_phrase, self.spaceless)
        classifier, targets = LinearSVC(random_state=0), train.labels
        if self.multilabel:
            self._binarizer = MultiLabelBinarizer()
            classifier, targets = OneVsRestClassifier(classifier), self._binarizer.fit_transform(targets)
        return partial(make_pipeline(vectorizer, classifier).fit, train.texts, targets)

    def predict(self, prepared: list[str]) -> Any:
        return self.model.predict(prepared)

    def labels_of(self, output: Any) -> list[Any]:
        return self._binarizer.inverse_transform(output) if self.multilabel else output.tolist()

    def save(self, path: Path) -> None:
        path.write_bytes(pickle.dumps(self.model))


class TfidfPairs(TfidfWords):
    title = "TF-IDF pairs"
    longest_phrase = 2
