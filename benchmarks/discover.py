"""How well proposed categories agree with the true labels, beside k-means on MiniLM; and their time."""

import time
import warnings
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score

import keysift
from benchmarks import minilm
from benchmarks.bench import Bench
from benchmarks.markdown import Row, percent, print_table
from keysift.data.vectors.language import default_vectors
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import VectorSource
from keysift.data.vectors.word_table import unit

SIZES = {
    **dict.fromkeys(["ag_news", "banking77", "amazon_cat", "airline_reasons"], 4000),
    **dict.fromkeys(["20newsgroups", "germeval17", "ag_news_in_imdb"], 1500),
}
SEEDS = range(3)
TIMED_SETS, TIMED_TEXTS, TIMED_THREADS = ["imdb"], 20_000, 2


def agreement(truth: list[object], groups: list[object]) -> float:
    """None counts as one more group."""
    return adjusted_mutual_info_score(truth, list(map(str, groups)))


def mean_agreement(truth: list[object], runs: list[list[object]]) -> str:
    return f"{np.mean([agreement(truth, groups) for groups in runs]):.3f}"


def k_means_runs(texts: list[str], count: int) -> list[list[object]]:
    encoder = SentenceEncoder.of(VectorSource(default_vectors(texts)))
    vectors = unit(encoder(encoder.tokens(texts, minilm.TOKENS), None))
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


def timing(bench: Bench, name: str) -> Row:
    texts = bench.data.split(name, "train").sample(TIMED_TEXTS, 0).texts
    start, cpu_start = time.perf_counter(), time.process_time()
    keysift.discover(texts, threads=TIMED_THREADS)
    return {
        "set": name,
        "texts": f"{len(texts):,}",
        "seconds": f"{time.perf_counter() - start:.0f}",
        "CPU seconds": f"{time.process_time() - cpu_start:.0f}",
    }


def run(bench: Bench) -> None:
    names = [name for name in SIZES if name in bench.sets]
    with warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning):
        print_table("Adjusted mutual information with the true labels:", map(partial(scores, bench), names))
        print_table(f"On {TIMED_THREADS} threads:", map(partial(timing, bench), bench.among(TIMED_SETS)))
