"""This part checks how well a rare label is ranked, how often it is missed, and the promise of a recall.

**Ranking.** The peer is TF-IDF on words with a balanced `LogisticRegression`, at whichever `C` of 0.1, 1 and
10 has the best test AUC. *To read* is the share of the ranking that holds 95% of the positives. Each
screening set is pooled and halved ten times. The other labels are the three commonest of ag_news,
20newsgroups, airline_reasons and reuters21578. Each is cut down in the training split, and scored on 1,500
test texts. The figures are means.

**Misses.** Each set is pooled and split 70/30 twenty times. The table shows the label whose test texts most
often come out both wrong and sure. A split of a screening set has only about 14 or 30 positives to test on,
so single splits stray.

**A wanted recall.** The same models are asked for a recall of 0.95 for one label. The promise is about the
recall in the long run, so a small test set falls under it more often than one time in ten. With too few
positives, `train` promises less than was asked, and says so.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import keysift
from benchmarks.bench import Bench
from benchmarks.data import SCREENING_SETS, Split
from benchmarks.markdown import Row, percent, print_table
from benchmarks.scores import recall

SPLITS, RECALL = 10, 0.95
PEER_COSTS = (0.1, 1, 10)
CUT_SETS, CUT_LABELS = ["ag_news", "20newsgroups", "airline_reasons", "reuters21578"], 3
CUT_SIZES, CUT_TEST_ROWS = [(15, 1500), (50, 1000), (2, 40)], 1500  # positives, negatives


def share_to_read(truth: np.ndarray, scores: np.ndarray) -> float:
    """Of the ranking, to find RECALL of the positives."""
    places = np.flatnonzero(truth[np.argsort(-scores, kind="stable")])
    return (places[math.ceil(RECALL * len(places)) - 1] + 1) / len(truth)


def figures_of(train: Split, test: Split) -> list[tuple[float, float]]:
    """The AUC and the share to read: of keysift, then of the peer at each of its costs."""
    model = keysift.train(*train)
    rankings = [model.predict_proba(test.texts)[:, model.labels.index(1)]]
    words = TfidfVectorizer(sublinear_tf=True)
    known, new = words.fit_transform(train.texts), words.transform(test.texts)
    for cost in PEER_COSTS:
        peer = LogisticRegression(C=cost, class_weight="balanced").fit(known, train.labels)
        rankings.append(peer.decision_function(new))
    truth = np.array(test.labels)
    return [(roc_auc_score(truth, scores), share_to_read(truth, scores)) for scores in rankings]


def row_of(case: str, tasks: list[tuple[Split, Split]]) -> Row:
    ours, *peers = np.mean([figures_of(*task) for task in tasks], 0).tolist()
    peer = max(peers)
    return {
        "data": case,
        "positives": sum(tasks[0][0].labels),
        "AUC": percent(ours[0]),
        "TF-IDF's AUC": percent(peer[0]),
        "to read": percent(ours[1]),
        "TF-IDF's to read": percent(peer[1]),
    }


def one_against_rest(split: Split, label: str) -> Split:
    return Split(split.texts, [int(label in of_row) for of_row in label_lists(split)])


def label_lists(split: Split) -> list[list[str]]:
    return [of_row if isinstance(of_row, list) else [of_row] for of_row in split.labels]


def commonest_labels(split: Split) -> list[str]:
    counts = Counter(label for of_row in label_lists(split) for label in of_row)
    return [label for label, _ in counts.most_common()]


def drawn_rows(split: Split, positives: int, negatives: int, seed: int) -> list[int]:
    chance = random.Random(seed)
    sides = ([row for row, label in enumerate(split.labels) if label == side] for side in (1, 0))
    return sorted(chance.sample(next(sides), positives) + chance.sample(next(sides), negatives))


def halves(split: Split, seed: int) -> tuple[Split, Split]:
    rows = drawn_rows(split, split.labels.count(1) // 2, split.labels.count(0) // 2, seed)
    return split.take(rows), split.take(sorted(set(range(len(split.texts))) - set(rows)))


def screening_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among(SCREENING_SETS):
        train, test = bench.data.train_and_test(name)
        pooled = Split(train.texts + test.texts, train.labels + test.labels)
        pooled = one_against_rest(pooled, commonest_labels(pooled)[-1])
        yield row_of(name, [halves(pooled, seed) for seed in range(SPLITS)])


def cut_rows(bench: Bench) -> Iterator[Row]:
    tasks = []
    for name in bench.among(CUT_SETS):
        train, test = bench.data.train_and_test(name)
        test = test.sample(CUT_TEST_ROWS, seed=0)
        for label in commonest_labels(train)[:CUT_LABELS]:
            tasks.append((one_against_rest(train, label), one_against_rest(test, label)))
    for positives, negatives in CUT_SIZES if tasks else []:
        cut = [(train.take(drawn_rows(train, positives, negatives, 0)), test) for train, test in tasks]
        yield row_of(f"{len(cut)} labels, each among {negatives:,} other texts", cut)


def run(bench: Bench) -> None:
    print_table("Ranking a rare label, in percent:", [*screening_rows(bench), *cut_rows(bench)])
    recall.print_tables(bench)
