"""ASReview's default model on one pile. It runs in an environment of its own, so it imports nothing of ours.

Reads {"texts", "is_positive", "starts", "wanted"} as JSON, and prints {"version", "read"}: the texts that
each start needed.
"""

import json
import sys

import asreview
import numpy as np
import pandas as pd
from asreview.models.models import get_ai_config


class Found:
    """Stops a simulation once enough are found."""

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted

    def stop(self, results: pd.DataFrame, labels: np.ndarray) -> bool:
        return bool(results["label"].sum() >= self._wanted)


def main() -> None:
    task = json.load(sys.stdin)
    records = pd.DataFrame({"title": "", "abstract": task["texts"]})  # it joins the two
    cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config()["value"])
    features, labels, read = cycle.transform(records), np.array(task["is_positive"], int), []
    for seed, start in enumerate(task["starts"]):
        np.random.seed(seed)  # noqa: NPY002 (ASReview's solver draws from the global generator)
        simulation = asreview.Simulate(
            features, labels, cycle, Found(task["wanted"]), skip_transform=True, print_progress=False
        )
        simulation.label(start)
        simulation.review()
        read.append(len(simulation._results))
    print(json.dumps({"version": asreview.__version__, "read": read}))


if __name__ == "__main__":
    main()
