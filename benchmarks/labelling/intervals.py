"""How often the labelling loop's 95% intervals hold the truth."""

from collections import Counter
from typing import Any

import numpy as np

import keysift
from benchmarks.data import MULTI_LABEL_SETS, DataFolder
from benchmarks.markdown import Row, percent
from keysift.workflows.labelling.figures.estimates import share_right

SETS = ["ag_news", "airline_reasons", "banking77", "hoasa_id"]
TEXTS, RUNS, BATCH = 2000, 30, 20


def as_set(answer: Any) -> set:
    return set(answer) if isinstance(answer, list) else {answer}


def one_run(truth: dict[str, Any], budget: int, seed: int) -> dict[str, float]:
    true_counts = Counter(label for answer in truth.values() for label in as_set(answer))
    names = {label: [] for label in sorted(true_counts)}
    project = keysift.label(
        list(truth),
        lambda texts: map(truth.get, texts),
        names,
        budget,
        batch_size=BATCH,
        seed=seed,
        threads=1,
    )
    sheet, accuracy, counts = project.to_polars(), project.accuracy, project.counts
    guessed = [
        as_set(label) == as_set(answer)
        for label, by, answer in zip(
            sheet["label"].to_list(), sheet["labelled_by"], truth.values(), strict=True
        )
        if by == "model"
    ]
    # The peer is a random sample as large as the loop's, with Wilson's interval.
    answers = list(truth.values())
    sample = np.random.default_rng(seed).permutation(len(truth))[: project.status().random_answers]
    plain = {
        label: share_right(np.array([label in as_set(answers[row]) for row in sample])) for label in names
    }
    held = {label: counts[label].low <= count <= counts[label].high for label, count in true_counts.items()}
    return {
        "accuracy held": accuracy.low <= np.mean(guessed) <= accuracy.high,
        "counts held": np.mean(list(held.values())),
        "largest 3 held": np.mean([held[label] for label, _ in true_counts.most_common(3)]),
        "width": np.mean([counts[label].high - counts[label].low for label in names]) / len(truth),
        "width, random alone": np.mean([one.high - one.low for one in plain.values()]),
        "error": np.mean([abs(counts[label].estimate - true_counts[label]) for label in names]) / len(truth),
        "error, random alone": np.mean(
            [abs(plain[label].estimate - true_counts[label] / len(truth)) for label in names]
        ),
    }


def row_of(data: DataFolder, name: str, answers: int) -> Row:
    pile = data.split(name, "train").sample(TEXTS, 0)
    labels = map(list, pile.labels) if name in MULTI_LABEL_SETS else pile.labels
    truth = dict(zip(pile.texts, labels, strict=True))
    runs = [one_run(truth, answers, seed) for seed in range(RUNS)]
    return {"set": name} | {key: percent(np.mean([run[key] for run in runs])) for key in runs[0]}
