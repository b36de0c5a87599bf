"""One training and its scores, kept in a log so that no finished one runs twice."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import keysift
from benchmarks.data import DataFolder, Split
from benchmarks.papers.sparse import cue_words, sparse_reviews
from benchmarks.scores.evidence import first_sentence_agreement
from benchmarks.trial_log import Recipe, Result, TrialLog, checkpoint_path

MINS_CLASSES = ("baby products", "beauty", "health personal care", "toys games")
BURIED_TRAINING, BURIED_TEST = 2000, 1000
SPARSE_SETS = {f"sparse_{name}": name for name in ("amazon_cat", "amazon_fine_food_binary", "imdb")}
SOURCES = SPARSE_SETS | {"shuffled_imdb": "imdb"}  # of the sets that are made here
MOST_SPARSE = 2500  # reviews in a split
SCORED_TRAINING_ROWS = 1000
KEPT_SETTINGS = ("epochs", "best_epoch", "learning_rate", "freeze")


@cache
def splits(data: DataFolder, name: str) -> tuple[Split, Split]:
    if name in SPARSE_SETS:
        whole = splits(data, SPARSE_SETS[name])
        cues = cue_words(whole[0])
        train, test = (sparse_reviews(split, cues).sample(MOST_SPARSE, 0) for split in whole)
        return train, test
    train, test = data.train_and_test(SOURCES.get(name, name))
    if name == "amazon_cat":
        return train.where_label(MINS_CLASSES.__contains__), test.where_label(MINS_CLASSES.__contains__)
    if name == "ag_news_in_imdb":
        return train.sample(BURIED_TRAINING, 0), test.sample(BURIED_TEST, 0)
    if name == "shuffled_imdb":
        both = Split(train.texts + test.texts, train.labels + test.labels)
        size, cut = len(both.texts), len(train.texts)
        shuffled = both.sample(size, 0)
        return shuffled.take(range(cut)), shuffled.take(range(cut, size))
    return train, test


@dataclass(frozen=True)
class PaperTrials:
    data: DataFolder
    log: TrialLog
    checkpoints: Path
    threads: int | None
    may_train: bool

    def run(self, name: str, method: str, **options: Any) -> Result:
        recipe = {"set": name, "method": method, "options": options}
        return self.log.result(recipe, (lambda: self._train(recipe)) if self.may_train else None)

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

    def _train(self, recipe: Recipe) -> Result:
        name, checkpoint = recipe["set"], checkpoint_path(self.checkpoints, recipe)
        train, test = splits(self.data, name)
        model = keysift.train(
            *train, method=recipe["method"], threads=self.threads, checkpoint=checkpoint, **recipe["options"]
        )
        settings, seen = model.info()["settings"], train.sample(SCORED_TRAINING_ROWS, 0)
        result = {
            "settings": {setting: settings[setting] for setting in KEPT_SETTINGS if setting in settings},
            "training": model.evaluate(*seen, threads=self.threads).accuracy,
            "validation": model.validation.accuracy,
            "test": model.evaluate(*test, threads=self.threads).accuracy,
        }
        if name == "movie_rationales":
            result["agreement"] = first_sentence_agreement(model, self.data.rows(name, "test"), self.threads)
        return result
