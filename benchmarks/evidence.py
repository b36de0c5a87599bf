"""Key sentences and sentence boundaries, against what people marked."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import sentencex

import keysift
from benchmarks.bench import Bench
from benchmarks.data import BURIED, SENTENCE_SETS
from benchmarks.markdown import Row, percent, print_table

Spans = Sequence[Sequence[int]]

# For each number of training rows, how often they are drawn.
DRAWS = {"movie_rationales": {50: 20, 200: 5, 1600: 1}, "ag_news_in_imdb": {50: 5, 200: 3, 1000: 1}}
MOST_TESTED = 2000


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


def key_sentence_row(bench: Bench, name: str) -> Row:
    rows = bench.data.rows(name, "test")
    first = first_sentence_agreement(bench.model(name), rows)
    by_chance = fmean(
        fmean(overlaps(*span, row["evidence"]) for span in keysift.sentences(row["text"])) for row in rows
    )
    return {
        "set": name,
        "texts": len(rows),
        "first key sentence": percent(first),
        "a random sentence": percent(by_chance),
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
        (key_sentence_row(bench, name) for name in bench.among(["movie_rationales"])),
    )
    print_table(
        "Learning from marked evidence, in percent:",
        (row for name in bench.among(DRAWS) for row in learning_rows(bench, name)),
    )
    print_table(
        "Sentence splitting, F1 in percent:",
        (boundary_row(bench, name) for name in bench.among(SENTENCE_SETS)),
    )
