"""Texts a second, for each way to predict. Meant for processes of their own, with a set number of threads."""

from pathlib import Path

import fasttext

import keysift
from benchmarks.measuring import Works, best_interleaved
from benchmarks.systems import FastText
from keysift.data.text.containers import as_texts
from keysift.data.text.scanner import scan

SINGLE_CALLS = 2000

PREDICT, EXPLAIN, SCAN, PEER = "`predict`", "`explain(...).to_polars()`", "the scan alone", "fastText"
PREDICT_ONE, EXPLAIN_ONE, PEER_ONE = (f"{call}, one text a call" for call in (PREDICT, "`explain`", PEER))
BASELINES = {PREDICT: PEER, EXPLAIN: PEER, SCAN: PEER, PREDICT_ONE: PEER_ONE, EXPLAIN_ONE: PEER_ONE}
TWO_THREADS = [PREDICT, EXPLAIN]


def rates(works: Works, texts: int, repeats: int) -> dict[str, float]:
    # One more round, since the first loads the kernels.
    return {call: texts / seconds for call, seconds in best_interleaved(works, repeats + 1).items()}


def batch_calls(model: "keysift.Model", texts: list[str], threads: int) -> Works:
    return {
        PREDICT: lambda: model.predict(texts, threads=threads),
        EXPLAIN: lambda: model.explain(texts, threads=threads).to_polars(),
    }


def scan_all(strings: list[str]) -> None:
    texts = as_texts(strings)
    for run in texts.runs():
        scan(texts.chunk(*run))


def one_thread_rates(name: str, texts: list[str], ours: Path, theirs: Path, repeats: int) -> dict[str, float]:
    model, peer, prepared = (
        keysift.load(ours),
        fasttext.load_model(str(theirs)),
        FastText(name).prepare(texts),
    )
    batches = batch_calls(model, texts, 1) | {
        SCAN: lambda: scan_all(texts),
        PEER: lambda: peer.predict(prepared),
    }
    few, few_prepared = texts[:SINGLE_CALLS], prepared[:SINGLE_CALLS]
    singles = {
        PREDICT_ONE: lambda: list(map(model.predict, few)),
        EXPLAIN_ONE: lambda: list(map(model.explain, few)),
        PEER_ONE: lambda: list(map(peer.predict, few_prepared)),
    }
    return rates(batches, len(texts), repeats) | rates(singles, len(few), repeats)


def two_thread_rates(texts: list[str], ours: Path, repeats: int) -> dict[str, float]:
    return rates(batch_calls(keysift.load(ours), texts, 2), len(texts), repeats)
