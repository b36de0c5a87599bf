"""Train and score. This takes hours on a CPU, so each result is kept, and may come from another machine."""

import json
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import keysift
from benchmarks.data import DataFolder
from benchmarks.measuring import timed
from keysift.methods.deep.runtime import Runtime

PLAIN_TOKENS = 512
MOST_EFFORT = 0.5  # higher ones take long to score, and gain next to nothing


class Run(NamedTuple):
    data: DataFolder
    folder: Path
    name: str  # of the set
    encoder: str | None  # None is the default

    def path(self, suffix: str) -> Path:
        return self.folder / f"{self.name}-{Path(self.encoder or 'default').name}{suffix}"

    def _train(self, method: str, settings: dict[str, Any]) -> tuple["keysift.Model", float]:
        train, checkpoint = self.data.split(self.name, "train"), self.path(f"-{method}.checkpoint")
        return timed(lambda: keysift.train(*train, method=method, settings=settings, checkpoint=checkpoint))

    def deep(self) -> dict[str, Any]:
        """The settings, and the test accuracy at each effort."""
        if not self.path(".json").exists():
            model, seconds = self._train("deep", {"encoder": self.encoder} if self.encoder else {})
            model.save(self.path(".keysift"))
            info, test, encode = model.info(0), self.data.split(self.name, "test"), Runtime.__call__
            encoder = model._method.encoder
            once = cache(lambda ids: encode(encoder, list(ids)))  # the efforts share their passages
            most = max(MOST_EFFORT, info["settings"]["effort"])
            models = {
                point["effort"]: model.with_effort(point["effort"])
                for point in info["efforts"]
                if point["effort"] <= most
            }
            with patch.object(Runtime, "__call__", lambda _, ids: once(tuple(ids))):
                accuracies = [(effort, own.evaluate(*test).accuracy) for effort, own in models.items()]
            result = {"settings": info["settings"], "training_seconds": seconds, "accuracies": accuracies}
            self.path(".json").write_text(json.dumps(result))
        return json.loads(self.path(".json").read_text())

    def plain(self, settings: dict[str, Any]) -> float:
        """The test accuracy of the same encoder, trained alike, but on the start of every text."""
        if not self.path("-plain.json").exists():
            shared = {
                name: settings[name] for name in ("encoder", "epochs", "learning_rate", "pooling", "patience")
            }
            with warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning):
                model, _ = self._train("bert", shared | {"max_words": PLAIN_TOKENS})
                accuracy = model.evaluate(*self.data.split(self.name, "test")).accuracy
            self.path("-plain.json").write_text(json.dumps(accuracy))
        return json.loads(self.path("-plain.json").read_text())
