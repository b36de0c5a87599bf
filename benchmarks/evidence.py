"""Key sentences and sentence boundaries, against what people marked."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import sentencex

import keysift
from benchmarks.bench import Bench
from benchmarks.data import SENTENCE_SETS
from benchmarks.markdown import Row, percent, print_table

Spans = Sequence[Sequence[int]]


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
        "Sentence splitting, F1 in percent:",
        (boundary_row(bench, name) for name in bench.among(SENTENCE_SETS)),
    )
