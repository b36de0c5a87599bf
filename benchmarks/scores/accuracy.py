"""keysift and five peers learn from all the training rows of each set, and label its whole test split.

keysift runs with its defaults, and *embed* is `--method embed`. **keysift's design was chosen with these
test sets in view**, so expect a smaller lead on your data. **The two buried sets are our own making**, built
to show what keysift is for, so they have means of their own. The screening sets are left to
[rare labels](rare-labels.md), since accuracy says nothing where 95% of the texts have one label.

Each peer chooses its settings on held-out training rows: five folds, or as many of them as hold out 2,000
rows, and one fold on amazon_leaf, which has 452 labels. With several labels a text it also chooses a
threshold there. No peer sees a test row before it is scored.

| peer | what it is | what it chooses |
|---|---|---|
| TF-IDF words | scikit-learn's sublinear TF-IDF with a linear SVM | words, or words and pairs; the cost |
| TF-IDF characters | the same on words, pairs and character 2- to 5-grams | the cost |
| NBSVM | Wang and Manning's, on phrases of up to two words, or three with two labels | the cost and β |
| MiniLM | a frozen sentence encoder on 256 tokens, with logistic regression | the cost |
| fastText | its tutorial's 50 dimensions, with 2 million buckets | pairs or not; 25 or 60 epochs; subwords |

MiniLM is `all-MiniLM-L6-v2`, or `paraphrase-multilingual-MiniLM-L12-v2` for other languages than English. It
runs in int8, with [nearly the same vectors](embed-speed.md) as in sentence-transformers. fastText tries
subwords only on sets of up to 2 MB, and holds out at most two folds; its own `autotune` would search more
widely. On amazon_leaf it also tries 250 epochs. In Chinese, characters stand in for words.

The score is the accuracy, or micro-F1 on reuters21578 and hoasa_id, which have several labels a text. Each is
one run. The interval of a lead holds 95% of 1,000 resamplings of the test texts. Macro-F1 favours keysift,
which by default leans toward rare labels where that raises its held-out accuracy plus macro-F1. The peers
choose by the score alone, and have no class weights. No peer here is a fine-tuned transformer.
"""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.data import BURIED, MULTI_LABEL_SETS, PUBLIC_SETS
from benchmarks.markdown import Row, percent, points, print_table
from benchmarks.peers.kept import PEERS, trained
from benchmarks.trials import scores

KEYSIFT, EMBED = OURS = "keysift", "keysift embed"
THEIRS = [peer.title for peer in PEERS]
BEST = "the best peer on each set"
RESAMPLINGS = 1000


class Results:
    """Every system's labels for the test texts of one set."""

    def __init__(self, bench: Bench, name: str) -> None:
        self.name, (texts, self._truth) = name, bench.data.split(name, "test")
        self.peers = {peer.title: trained(peer, bench.data, name, bench.scratch) for peer in PEERS}
        self._labels = {
            KEYSIFT: bench.model(name).predict(texts),
            EMBED: bench.embed(name).predict(texts),
        }
        self._labels |= {title: peer.predicted for title, peer in self.peers.items()}
        self.score, self.macro_f1 = {}, {}
        for title, labels in self._labels.items():
            _, self.score[title], self.macro_f1[title] = scores(self._truth, labels, name in MULTI_LABEL_SETS)
        self.best_peer = max(THEIRS, key=self.score.get)
        self.score[BEST], self.macro_f1[BEST] = (
            self.score[self.best_peer],
            max(map(self.macro_f1.get, THEIRS)),
        )

    def lead_interval(self) -> np.ndarray:
        """Of keysift over the best peer."""
        ours, theirs = (f1_counts(self._truth, self._labels[title]) for title in (KEYSIFT, self.best_peer))
        draws = np.random.default_rng(0).integers(len(ours), size=(RESAMPLINGS, len(ours)))
        leads = [np.divide(*ours[rows].sum(0)) - np.divide(*theirs[rows].sum(0)) for rows in draws]
        return np.quantile(leads, [0.025, 0.975])


def f1_counts(truth: list[Any], predicted: list[Any]) -> np.ndarray:
    """(texts, 2) what each text adds to the numerator and the denominator of micro-F1."""
    sets = ([{row} if isinstance(row, str) else set(row) for row in side] for side in (truth, predicted))
    return np.array(
        [(2 * len(true & found), len(true) + len(found)) for true, found in zip(*sets, strict=True)]
    )


def set_row(results: Results) -> Row:
    low, high = map(points, results.lead_interval())
    lead = points(results.score[KEYSIFT] - results.score[BEST])
    cells = {title: percent(results.score[title]) for title in (*OURS, *THEIRS)}
    return {"set": results.name, **cells, "keysift's lead over the best peer": f"{lead} ({low} to {high})"}


def mean_rows(sets: list[Results]) -> Iterator[Row]:
    for title in (*OURS, *THEIRS, BEST) if sets else ():
        row: Row = {"system": title, "mean score": percent(fmean(one.score[title] for one in sets))}
        row["mean macro-F1"] = percent(fmean(one.macro_f1[title] for one in sets))
        for ours in OURS:
            leads = [one.score[ours] - one.score[title] for one in sets]
            spread = f"{points(fmean(leads))} ({points(min(leads))} to {points(max(leads))})"
            row[f"lead of {ours}: mean (range)"] = "" if title in OURS else spread
            row[f"{ours} ahead on"] = "" if title in OURS else sum(lead > 0 for lead in leads)
        yield row


def run(bench: Bench) -> None:
    public, buried = ([Results(bench, name) for name in bench.among(kind)] for kind in (PUBLIC_SETS, BURIED))
    print_table(f"Over the {len(public)} public sets, in percent:", mean_rows(public))
    print_table(f"Over the {len(buried)} buried sets:", mean_rows(buried))
    print_table("Each set:", map(set_row, public + buried))
    print_table(
        "What each peer chose:",
        (
            {"set": one.name} | {title: peer.chosen for title, peer in one.peers.items()}
            for one in public + buried
        ),
    )
