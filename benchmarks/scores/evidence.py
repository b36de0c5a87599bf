"""Does the first key sentence overlap the passage that decides the label?

In movie_rationales, people marked those passages. It has only 200 test reviews, so each figure is uncertain
by about 7 points. In the buried sets, which are our own making, the passage is the text that was buried, and
the first 2,000 test texts are scored. The models learn from the labels alone. keysift's design, its sentence
splitter included, was chosen with all these sets in view.

All choose among the same sentences. The peers are those of [the accuracy part](accuracy.md), and each picks
the sentence that speaks most for the label that it predicts. TF-IDF either adds up the weights of a
sentence's words or scores the sentence as a text of its own, whichever does better on the marks of 300
training texts.

To learn from marks, keysift is trained on random rows with and without them; a figure is the mean of the
draws.

Sentence splitting is scored on two Universal Dependencies treebanks. *Boundaries* are the ends of sentences,
but for a text's last. A *whole sentence* needs both its start and its end to be right.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import sentencex
from sklearn.feature_extraction.text import CountVectorizer

import keysift
from benchmarks.bench import Bench
from benchmarks.data import BURIED, SENTENCE_SETS
from benchmarks.markdown import Row, percent, print_table
from benchmarks.peers.kept import NBSVM, TFIDF_WORDS, trained
from benchmarks.peers.linear import LinearPeer

Spans = Sequence[Sequence[int]]
Picker = Callable[[str, Spans], int]  # which of a text's sentences

# For each number of training rows, how often they are drawn.
DRAWS = {"movie_rationales": {50: 20, 200: 5, 1600: 1}, "ag_news_in_imdb": {50: 5, 200: 3, 1000: 1}}
MOST_TESTED, CHOOSING_ROWS = 2000, 300


def overlaps(start: int, end: int, marked: Spans) -> bool:
    return any(start < marked_end and marked_start < end for marked_start, marked_end in marked)


def first_sentence_agreement(
    model: "keysift.Model", rows: list[dict[str, Any]], threads: int | None = None
) -> float:
    explanations = model.explain([row["text"] for row in rows], keywords=0, threads=threads)
    return fmean(
        any(overlaps(span.start, span.end, row["evidence"]) for span in explanation.sentences[:1])
        for row, explanation in zip(rows, explanations, strict=True)
    )


def best_sentence(peer: LinearPeer, adds_up: bool, text: str, spans: Spans) -> int:
    sentences = [text[start:end] for start, end in spans]
    if adds_up:  # counts times IDF, not scaled to length 1
        features = CountVectorizer.transform(peer.vectorizer, sentences).multiply(peer.vectorizer.idf_)
        scores = peer.weights.scores(features.astype(np.float32))
    else:
        scores = peer.scores(sentences)
    return (scores[:, peer.scores([text]).argmax()] - scores.mean(1)).argmax()


def hit_rate(pick: Picker, rows: list[dict[str, Any]]) -> float:
    def is_hit(row: dict[str, Any]) -> bool:
        spans = keysift.sentences(row["text"])
        return overlaps(*spans[pick(row["text"], spans)], row["evidence"])

    return fmean(map(is_hit, rows))


def key_sentence_row(bench: Bench, name: str) -> Row:
    rows, known = marked_rows(bench, name, "test")[:MOST_TESTED], marked_rows(bench, name, "train")
    known = random.Random(0).sample(known, min(len(known), CHOOSING_ROWS))
    tfidf, nbsvm = (
        peer.load(trained(peer, bench.data, name, bench.scratch).model_path) for peer in (TFIDF_WORDS, NBSVM)
    )
    by_tfidf = [partial(best_sentence, tfidf, adds_up) for adds_up in (True, False)]
    pickers: dict[str, Picker] = {
        "TF-IDF": max(by_tfidf, key=lambda pick: hit_rate(pick, known)),
        "NBSVM": partial(best_sentence, nbsvm, False),
        "the last sentence": lambda _, spans: -1,
        "the longest": lambda _, spans: np.diff(spans).argmax(),
    }
    by_chance = fmean(
        fmean(overlaps(*span, row["evidence"]) for span in keysift.sentences(row["text"])) for row in rows
    )
    return {
        "set": name,
        "keysift": percent(first_sentence_agreement(bench.model(name), rows)),
        **{title: percent(hit_rate(pick, rows)) for title, pick in pickers.items()},
        "a random one": percent(by_chance),
    }


def marked_rows(bench: Bench, name: str, split: str) -> list[dict[str, Any]]:
    """In a buried set, the evidence is the text that was buried."""
    if name not in BURIED:
        return bench.data.rows(name, split)
    signals = bench.data.split(BURIED[name][0], split).texts
    return [
        {"text": text, "label": label, "evidence": [(start := text.index(signal), start + len(signal))]}
        for text, label, signal in zip(*bench.data.split(name, split), signals, strict=True)
    ]


def learning_rows(bench: Bench, name: str) -> Iterator[Row]:
    pool, test = marked_rows(bench, name, "train"), marked_rows(bench, name, "test")[:MOST_TESTED]

    def scores(rows: list[dict[str, Any]], with_marks: bool) -> tuple[float, float]:
        texts, labels, evidence = ([row[key] for row in rows] for key in ("text", "label", "evidence"))
        model = keysift.train(texts, labels, evidence=evidence if with_marks else None)
        report = model.evaluate([row["text"] for row in test], [row["label"] for row in test])
        return report.accuracy, first_sentence_agreement(model, test)

    for size, count in DRAWS[name].items():
        draws = [
            random.Random(seed).sample(pool, size) if size < len(pool) else pool for seed in range(count)
        ]
        row: Row = {"set": name, "rows": size, "draws": count}
        for title, with_marks in (("labels alone", False), ("with marks", True)):
            accuracies, hits = zip(*(scores(rows, with_marks) for rows in draws), strict=True)
            row[f"accuracy: {title}"] = percent(fmean(accuracies))
            row[f"hits: {title}"] = percent(fmean(hits))
        yield row


def sentencex_spans(language: str, text: str) -> Spans:
    spans, end = [], 0
    for sentence in filter(None, map(str.strip, sentencex.segment(language, text))):
        start = text.index(sentence, end)
        end = start + len(sentence)
        spans.append((start, end))
    return spans


def inner_ends(spans: Spans) -> set[Any]:
    """The end of the text is left out, since no splitter can miss it."""
    return {end for _, end in spans[:-1]}


def whole_sentences(spans: Spans) -> set[Any]:
    return set(map(tuple, spans))


def f1(marked: list[Spans], found: list[Spans], items: Callable[[Spans], set[Any]]) -> float:
    pairs = [(items(left), items(right)) for left, right in zip(marked, found, strict=True)]
    hits = sum(len(left & right) for left, right in pairs)
    return 2 * hits / sum(len(left) + len(right) for left, right in pairs)


def boundary_row(bench: Bench, name: str) -> Row:
    rows = bench.data.rows(name, "train")
    splitters = {"keysift": keysift.sentences, "sentencex": partial(sentencex_spans, SENTENCE_SETS[name])}
    marked = [row["sentences"] for row in rows]
    found = {title: [split(row["text"]) for row in rows] for title, split in splitters.items()}
    return {"set": name} | {
        f"{kind}: {title}": percent(f1(marked, spans, items))
        for kind, items in (("boundaries", inner_ends), ("whole sentences", whole_sentences))
        for title, spans in found.items()
    }


def run(bench: Bench) -> None:
    print_table(
        "Texts in which the sentence overlaps the marked evidence, in percent:",
        (key_sentence_row(bench, name) for name in bench.among(["movie_rationales", *BURIED])),
    )
    print_table(
        "Learning from marked evidence, in percent:",
        (row for name in bench.among(DRAWS) for row in learning_rows(bench, name)),
    )
    print_table(
        "Sentence splitting, F1 in percent:",
        (boundary_row(bench, name) for name in bench.among(SENTENCE_SETS)),
    )
