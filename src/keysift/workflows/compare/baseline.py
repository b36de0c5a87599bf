"""TF-IDF with a linear SVM: what a method has to beat."""

import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from keysift.data.labels import Targets
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.containers import encode
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.methods.tally import Tally
from keysift.workflows.compare.split import Split, has_enough_labels

# scikit-learn's own pattern cuts a word at each combining accent and each vowel sign of an Indic script.
_WORD = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]{2,}"


def is_spaceless(texts: ScannedTexts) -> bool:
    """Whether most words are of a script without spaces."""
    kinds = texts.kinds & KIND
    return bool(np.count_nonzero(kinds == IDEOGRAPH) > np.count_nonzero(kinds < IDEOGRAPH))


@dataclass(frozen=True)
class Baseline:
    spaceless: bool  # then the features are characters, and not words
    ignore_rules: IgnoreRules
    seed: int
    pairs: bool = False
    pipeline: Any = None  # once it is trained

    @property
    def settings(self) -> dict[str, Any]:
        unit = "characters" if self.spaceless else "words"
        return {"features": f"{unit} and pairs" if self.pairs else unit}

    def train(self, split: Split) -> "Baseline":
        """With pairs if they score better on the validation rows."""
        texts, targets = split.train.texts, split.train_targets
        rest, held = np.flatnonzero(~split.is_validation), np.flatnonzero(split.is_validation)

        def score(pairs: bool) -> float:
            model = self._fit(list(texts.take(rest)), targets.take(rest), pairs)
            tally = Tally.of(targets.take(held), model.predict(list(texts.take(held)), targets))
            return float(tally.is_right.mean()) + tally.macro_f1

        can_choose = len(held) > 0 and has_enough_labels(targets.take(rest))
        return self._fit(list(texts), targets, can_choose and score(True) > score(False))

    def _fit(self, texts: list[str], targets: Targets, pairs: bool) -> "Baseline":
        units: dict[str, Any] = {"analyzer": "char"} if self.spaceless else {"token_pattern": _WORD}
        vectorizer = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2 if pairs else 1), **units)
        svm = LinearSVC(random_state=self.seed % 2**32)
        pipeline = make_pipeline(vectorizer, OneVsRestClassifier(svm) if targets.multilabel else svm)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Label .* is present in all")  # of a label that these rows lack
            pipeline.fit(self._visible(texts), targets.table() if targets.multilabel else targets.numbers)
        return replace(self, pairs=pairs, pipeline=pipeline)

    def predict(self, texts: list[str], task: Targets) -> Targets:
        """`task` is the training targets, which tell the kind of answer."""
        predicted = self.pipeline.predict(self._visible(texts))
        if task.multilabel:
            return Targets.of_table(predicted.reshape(len(texts), -1).astype(np.bool_), multilabel=True)
        return Targets.of_numbers(predicted, task.count)

    def _visible(self, texts: list[str]) -> list[str]:
        if self.ignore_rules.is_empty:
            return texts
        chunk = self.ignore_rules.apply(encode(texts))
        data, edges = chunk.data.tobytes(), chunk.text_bytes.tolist()
        return [data[start:end].decode(errors="replace") for start, end in pairwise(edges)]
