"""Train and score. This takes hours on a CPU, so each result is kept, and may come from another machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import keysift
from benchmarks.data import DataFolder
from benchmarks.trial_log import Recipe, Result, TrialLog, checkpoint_path
from keysift.methods.deep.runtime import Runtime

PLAIN_TOKENS = 512
MOST_EFFORT = 0.3  # higher ones take long to score, and gain next to nothing
SHARED_SETTINGS = ("encoder", "epochs", "learning_rate", "pooling", "patience")  # with the plain encoder
KEPT_SETTINGS = (*SHARED_SETTINGS, "max_words", "effort", "is_int8", "int8_cost")


@dataclass(frozen=True)
class DeepTrials:
    data: DataFolder
    log: TrialLog
    checkpoints: Path
    threads: int | None
    may_train: bool = True

    def deep(self, name: str, settings: dict[str, Any]) -> Result:
        """The settings as trained, the held-out accuracy, and the test accuracy at each effort."""
        return self._run(name, "deep", settings, self._score_efforts)

    def plain(self, name: str, of_deep: dict[str, Any]) -> Result:
        """The same encoder, trained alike, but on the start of every text."""
        settings = {setting: of_deep[setting] for setting in SHARED_SETTINGS} | {"max_words": PLAIN_TOKENS}
        return self._run(name, "bert", settings, lambda model, name: {"test": self._accuracy(model, name)})

    def _run(self, name: str, method: str, settings: dict[str, Any], score: Callable[..., Result]) -> Result:
        recipe: Recipe = {"set": name, "method": method, "options": {"settings": settings}}

        def work() -> Result:
            options = {"threads": self.threads, "checkpoint": checkpoint_path(self.checkpoints, recipe)}
            train = self.data.split(name, "train")
            model = keysift.train(*train, method=method, settings=settings, **options)
            return {"validation": model.validation.accuracy} | score(model, name)

        return self.log.result(recipe, work if self.may_train and self.data.holds(name) else None)

    def _accuracy(self, model: "keysift.Model", name: str) -> float:
        return model.evaluate(*self.data.split(name, "test"), threads=self.threads).accuracy

    def _score_efforts(self, model: "keysift.Model", name: str) -> Result:
        info, encode, encoder = model.info(0), Runtime.__call__, model._method.encoder
        once = cache(lambda ids: encode(encoder, list(ids)))  # the efforts share their passages
        most = max(MOST_EFFORT, info["settings"]["effort"])
        efforts = [point["effort"] for point in info["efforts"] if point["effort"] <= most]
        accuracies = []
        for effort in efforts:
            own = model.with_effort(effort)
            with patch.object(Runtime, "__call__", lambda _, ids: once(tuple(ids))):
                accuracies.append((effort, self._accuracy(own, name)))
        return {"settings": {key: info["settings"][key] for key in KEPT_SETTINGS}, "accuracies": accuracies}
