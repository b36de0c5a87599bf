"""TF-IDF with a linear SVM: what a method has to beat."""

import pickle
import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from keysift.core.arrays import Array
from keysift.data.labels import Targets
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.containers import encode
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.methods.tally import Tally
from keysift.workflows.compare.split import SplitPart

# scikit-learn's own pattern cuts a word at each combining accent and each vowel sign of an Indic script.
_WORD = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]{2,}"


def is_spaceless(texts: ScannedTexts) -> bool:
    """Whether most words are of a script without spaces."""
    kinds = texts.kinds & KIND
    return bool(np.count_nonzero(kinds == IDEOGRAPH) > np.count_nonzero(kinds < IDEOGRAPH))


class Baseline:
    def __init__(
        self, train: SplitPart, spaceless: bool, pairs: bool, ignore_rules: IgnoreRules | None, seed: int
    ) -> None:
        unit = "characters" if spaceless else "words"
        self.settings = {"features": f"{unit} and pairs" if pairs else unit}
        self._ignore_rules, targets = ignore_rules, train.targets
        self._count, self._multilabel = targets.count, targets.multilabel
        units: dict[str, Any] = {"analyzer": "char"} if spaceless else {"token_pattern": _WORD}
        vectorizer = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 1 + pairs), **units)
        classifier = LinearSVC(random_state=seed % 2**32)
        self._pipeline = make_pipeline(
            vectorizer, OneVsRestClassifier(classifier) if targets.multilabel else classifier
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Label .* is present in all")  # of a label that these rows lack
            self._pipeline.fit(
                self._visible(train.texts), targets.table() if targets.multilabel else targets.numbers
            )

    @classmethod
    def train(
        cls,
        train: SplitPart,
        is_for_choosing: Array,
        spaceless: bool,
        ignore_rules: IgnoreRules | None,
        seed: int,
    ) -> "Baseline":
        """With pairs if they do better on some of the training rows."""
        rest, held = train.take(np.flatnonzero(~is_for_choosing)), train.take(np.flatnonzero(is_for_choosing))

        def merit(pairs: bool) -> float:
            tally = Tally.of(
                held.targets, cls(rest, spaceless, pairs, ignore_rules, seed).predict(held.texts)
            )
            return float(tally.is_right.mean()) + tally.macro_f1

        can_choose = (
            bool(held.texts) and np.count_nonzero(rest.targets.sizes()) >= 2 - rest.targets.multilabel
        )
        return cls(train, spaceless, bool(can_choose and merit(True) > merit(False)), ignore_rules, seed)

    def predict(self, texts: list[str]) -> Targets:
        predicted = self._pipeline.predict(self._visible(texts))
        if self._multilabel:
            return Targets.of_table(predicted.reshape(len(texts), -1).astype(np.bool_), multilabel=True)
        return Targets.of_numbers(predicted, self._count)

    def file_bytes(self) -> int:
        return len(pickle.dumps(self._pipeline))

    def _visible(self, texts: list[str]) -> list[str]:
        if self._ignore_rules is None:
            return texts
        chunk = self._ignore_rules.apply(encode(texts))
        data, edges = chunk.data.tobytes(), chunk.text_bytes.tolist()
        return [data[start:end].decode(errors="replace") for start, end in pairwise(edges)]
