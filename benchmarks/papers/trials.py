"""One training and its scores, kept in a folder so that no finished one runs twice."""

import hashlib
import json
import time
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keysift
from benchmarks.data import DataFolder, Split
from benchmarks.evidence import first_sentence_agreement
from benchmarks.papers.sparse import cue_words, sparse_reviews

MINS_CLASSES = ("baby products", "beauty", "health personal care", "toys games")
BURIED_TRAINING, BURIED_TEST = 2000, 1000
SPARSE_SETS = {f"sparse_{name}": name for name in ("amazon_cat", "amazon_fine_food_binary", "imdb")}
MOST_SPARSE = 2500  # reviews in a split
Result = dict[str, Any]


class NotRunError(Exception):
    """The trial has no result yet, and none was to be trained."""


@dataclass(frozen=True)
class Trials:
    data: DataFolder
    folder: Path
    threads: int
    may_train: bool

    def splits(self, name: str) -> tuple[Split, Split]:
        if name in SPARSE_SETS:
            whole = self.splits(SPARSE_SETS[name])
            cues = cue_words(whole[0])
            train, test = (sparse_reviews(split, cues).sample(MOST_SPARSE, 0) for split in whole)
            return train, test
        train, test = self.data.train_and_test(name)
        if name == "amazon_cat":
            return train.where_label(MINS_CLASSES.__contains__), test.where_label(MINS_CLASSES.__contains__)
        if name == "ag_news_in_imdb":
            return train.sample(BURIED_TRAINING, 0), test.sample(BURIED_TEST, 0)
        return train, test

    def run(self, name: str, method: str, **options: Any) -> Result:
        recipe = json.dumps([name, method, options], sort_keys=True)
        path = self.folder / f"{name}.{method}.{hashlib.sha256(recipe.encode()).hexdigest()[:8]}.json"
        if not path.exists():
            if not self.may_train:
                raise NotRunError
            result = {"set": name, "method": method, "options": options} | self._train(
                name, method, options, path
            )
            path.with_suffix(".part").write_text(json.dumps(result) + "\n", "utf-8")
            path.with_suffix(".part").replace(path)
        return json.loads(path.read_text("utf-8"))

    def best(
        self, name: str, method: str, options: dict[str, Any], choices: dict[str, Iterable[Any]]
    ) -> Result:
        """Vary one setting at a time, and keep a value if the validation rows prefer it."""
        best = self.run(name, method, **options)
        for setting, values in choices.items():
            for value in values:
                settings = best["options"].get("settings", {}) | {setting: value}
                tried = self.run(name, method, **options | {"settings": settings})
                best = max(best, tried, key=lambda result: result["validation"])
        return best

    def _train(self, name: str, method: str, options: dict[str, Any], path: Path) -> Result:
        (train, test), start = self.splits(name), time.perf_counter()
        with warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning):
            checkpoint = path.with_suffix(".checkpoint")
            model = keysift.train(
                *train, method=method, threads=self.threads, checkpoint=checkpoint, **options
            )
            result = {"seconds": round(time.perf_counter() - start), "settings": model.info()["settings"]}
            result |= {
                "validation": model.validation.accuracy,
                "test": model.evaluate(*test, threads=self.threads).accuracy,
            }
            if name == "movie_rationales":
                result["agreement"] = first_sentence_agreement(
                    model, self.data.rows(name, "test"), self.threads
                )
        return result
