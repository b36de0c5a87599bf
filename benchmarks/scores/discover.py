"""This part checks how well the categories that `discover` proposes agree with a set's true labels.

The score is adjusted mutual information: 0 is chance, and 1 is the same groups. Texts without a category
count as one more group. The texts come from the test splits, and the settings were chosen on the training
splits. "Told" means that the true number of labels was given. The labels of germeval17 are tones, and that of
an ag_news_in_imdb text rests on one buried passage, so neither set groups by topic.

The peer is scikit-learn's k-means, with the best of three starts, on the same encoder's vectors of the first
256 tokens. A figure is the mean of three seeds, but the last two columns are of one. The last column is the
share of the texts with a category that get it again from `train(texts, keywords=topics.keywords)`.
"""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import Row, percent, print_table
from benchmarks.peers import minilm
from keysift.data.vectors.language import default_vectors

SIZES = {
    **dict.fromkeys(["ag_news", "banking77", "amazon_cat", "airline_reasons"], 4000),
    **dict.fromkeys(["20newsgroups", "germeval17", "ag_news_in_imdb"], 1500),
}
SEEDS = range(3)


def agreement(truth: list[object], groups: list[object]) -> float:
    """None counts as one more group."""
    return adjusted_mutual_info_score(truth, list(map(str, groups)))


def mean_agreement(truth: list[object], runs: list[list[object]]) -> str:
    return f"{np.mean([agreement(truth, groups) for groups in runs]):.3f}"


def k_means_runs(texts: list[str], count: int) -> list[list[object]]:
    vectors = minilm.encode(texts, name=default_vectors(texts))
    return [KMeans(count, n_init=3, random_state=seed).fit_predict(vectors).tolist() for seed in SEEDS]


def scores(bench: Bench, name: str) -> Row:
    texts, truth = bench.data.split(name, "test").sample(SIZES[name], 0)
    count = len(set(truth))
    told = [keysift.discover(texts, count, seed=seed).labels for seed in SEEDS]
    untold = [keysift.discover(texts, seed=seed) for seed in SEEDS]
    first = untold[0]
    again = keysift.train(texts, keywords=first.keywords).predict(texts)
    return {
        "set": name,
        "texts": f"{len(texts):,}",
        "labels": count,
        "k-means, told": mean_agreement(truth, k_means_runs(texts, count)),
        "told": mean_agreement(truth, told),
        "not told": mean_agreement(truth, [topics.labels for topics in untold]),
        "categories": ", ".join(str(len(topics.categories)) for topics in untold),
        "no vectors, told": mean_agreement(truth, [keysift.discover(texts, count, "none").labels]),
        "same after `train`, %": percent(
            np.mean([ours == new for ours, new in zip(first.labels, again, strict=True) if ours])
        ),
    }


def run(bench: Bench) -> None:
    rows = (scores(bench, name) for name in bench.among(SIZES))
    print_table("Adjusted mutual information with the true labels:", rows)
