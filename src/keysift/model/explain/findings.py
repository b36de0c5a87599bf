"""Explanations as arrays. An entry is one text explained for one label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners, take_rows
from keysift.data.labels import Targets
from keysift.data.text.offsets import BYTES, content_of, locate
from keysift.data.text.scanner import Scan
from keysift.data.text.vocabulary import Vocabulary
from keysift.methods.contract import Evidence, Picks, Reading
from keysift.model.decision import Decider
from keysift.model.explain.muting import mute_boilerplate
from keysift.model.explain.selection import (
    KEYWORD_AGAINST,
    MOST_AGAINST,
    SENTENCE_AGAINST,
    Count,
    pick_keywords,
    pick_sentences,
    with_against,
)
from keysift.model.explain.why_not import Rivals, contrast, rivals_of
from keysift.model.unsure import LOW_CONFIDENCE


class Request(NamedTuple):
    sentences: Count | None
    keywords: Count | None
    label: int | None  # to explain, whatever is predicted
    top: int
    against: bool = False  # add the strongest spans against the label
    why_not: int | None = None  # to compare the predicted label with


class Spans(NamedTuple):
    counts: Array  # (entries,)
    places: Array  # (spans, 4) see data/text/offsets.py
    weights: Array  # (spans,)
    content: Array  # their bytes, end to end

    @classmethod
    def of(cls, scan: Scan, picks: Picks) -> "Spans":
        places = locate(scan, picks.offsets, picks.words)
        return cls(picks.offsets[1:] - picks.offsets[:-1], places, picks.weights, content_of(scan, places))

    def take(self, entries: Array) -> "Spans":
        kept = take_rows(offsets_of(self.counts), entries)[0]
        content = self.content[take_rows(offsets_of(self.places[:, BYTES]), kept)[0]]
        return Spans(self.counts[entries], self.places[kept], self.weights[kept], content)


class Entries(NamedTuple):
    labels: Array
    confidences: Array
    scores: Array
    bases: Array
    is_predicted: Array


class Verdicts(NamedTuple):
    entry_counts: Array  # (texts,) one or more, the likeliest label first
    reasons: Array  # (texts,) why each is unsure; see unsure.py
    top_labels: Array  # (texts, top)
    top_probabilities: Array  # (texts, top)


class Findings(NamedTuple):
    verdicts: Verdicts
    entries: Entries
    sentences: Spans
    keywords: Spans
    closely_read: Spans | None  # by text, not by entry
    rivals: Rivals | None = None


def _joined(parts: Sequence[Sequence[Array]]) -> list[Array]:
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def join(parts: Sequence[Findings]) -> Findings:
    if len(parts) == 1:
        return parts[0]
    *columns, read, rivals = zip(*parts, strict=True)
    verdicts, entries, sentences, keywords = map(_joined, columns)
    closely_read = None if read[0] is None else Spans(*_joined(read))
    found = Verdicts(*verdicts), Entries(*entries), Spans(*sentences), Spans(*keywords), closely_read
    return Findings(*found, None if rivals[0] is None else Rivals(*_joined(rivals)))


def _pick(scan: Scan, vocabulary: Vocabulary, evidence: Evidence, request: Request) -> tuple[Picks, Picks]:
    def mute(weights: Evidence) -> None:
        # "all" must add up to the score, and a selection is what the method itself chose to read.
        words = weights.words[:0] if request.keywords in (0, "all") else weights.words
        mutes_sentences = request.sentences != "all" and not evidence.is_selection
        mute_boilerplate(scan, vocabulary.boilerplate_table, words, weights.sentences, mutes_sentences)

    negated = Evidence(-evidence.words, -evidence.sentences) if request.against else None
    mute(evidence)
    sentences = pick_sentences(scan, evidence, request.sentences)
    keywords = pick_keywords(scan, vocabulary, evidence, request.keywords)
    if negated is not None:
        mute(negated)
        if request.sentences not in (0, "all"):
            opposed = pick_sentences(scan, negated, MOST_AGAINST)
            sentences = with_against(sentences, opposed, SENTENCE_AGAINST)
        if request.keywords not in (0, "all"):
            opposed = pick_keywords(scan, vocabulary, negated, MOST_AGAINST)
            keywords = with_against(keywords, opposed, KEYWORD_AGAINST)
    return sentences, keywords


def _find_spans(
    scan: Scan,
    vocabulary: Vocabulary,
    reading: Reading,
    temperature: float,
    entry_counts: Array,
    labels: Array,
    rivals: Rivals | None,
    request: Request,
) -> list[Spans]:
    """The key sentences and keywords of each entry. Round r explains every text's r-th label."""
    scales = np.array([temperature]).repeat(len(entry_counts))

    def spans_for(of_text: Array) -> list[Spans]:
        if request.sentences == 0 and request.keywords == 0:  # occlusion is costly
            of_text = np.full(len(of_text), -1)
        if rivals is None:
            evidence = reading.evidence(of_text, scales, with_words=request.keywords != 0)
        else:
            evidence = contrast(reading, of_text, rivals.labels, scales, with_words=request.keywords != 0)
        return [Spans.of(scan, picks) for picks in _pick(scan, vocabulary, evidence, request)]

    if len(labels) == len(entry_counts):
        return spans_for(labels)
    first_entries = offsets_of(entry_counts)[:-1]
    rounds = [
        spans_for(np.where(entry_counts > rank, labels.take(first_entries + rank, mode="clip"), -1))
        for rank in range(entry_counts.max())
    ]
    rows = owners(offsets_of(entry_counts))
    order = (np.arange(len(rows)) - first_entries[rows]) * len(entry_counts) + rows
    return [Spans(*_joined(parts)).take(order) for parts in zip(*rounds, strict=True)]


def likeliest_labels(probabilities: Array, count: int) -> tuple[Array, Array]:
    """(texts, count) labels, and their probabilities."""
    if not count:
        return np.empty((len(probabilities), 0), np.int64), np.empty((len(probabilities), 0))
    top = np.argsort(-probabilities, 1, "stable")[:, :count].copy()
    return top, probabilities[np.arange(len(top))[:, None], top]


def find(
    request: Request, decider: Decider, blank: Array, bases: Array, scan: Scan, reading: Reading
) -> Findings:
    """Explain one chunk of texts. `blank` and `bases` are the logits and the scores of an empty text."""
    probabilities, predicted, reasons = decider(scan, reading.logits, blank)
    texts = rows = np.arange(len(probabilities))
    is_predicted, labels = rows >= 0, predicted.numbers
    counts = is_predicted.astype(np.int64)
    if request.label is not None:
        labels = np.full(len(rows), request.label)
        reasons[(reasons == 0) & ~predicted.table()[:, request.label]] = LOW_CONFIDENCE
    elif predicted.multilabel:
        chosen = predicted.table()
        explained = chosen.copy()
        explained[texts, probabilities.argmax(1)] = True  # a text with no label is explained too
        ranked = Targets.of_table(explained, True).likeliest_first(probabilities)
        counts, labels, rows = np.diff(ranked.offsets), ranked.numbers, owners(ranked.offsets)
        is_predicted = chosen[rows, labels]
    calibration, rivals = decider.calibration, None
    if request.why_not is None:
        scores, entry_bases = calibration.scores(reading.logits, (rows, labels)), bases[labels]
    else:
        logits, (blank_logits,) = calibration.logits(reading.logits), calibration.logits(blank[None])
        rivals = rivals_of(request.why_not, labels, logits, probabilities)
        scores = logits[rows, labels] - logits[rows, rivals.labels]
        entry_bases = blank_logits[labels] - blank_logits[rivals.labels]
    sentences, keywords = _find_spans(
        scan, decider.vocabulary, reading, calibration.temperature, counts, labels, rivals, request
    )
    return Findings(
        Verdicts(counts, reasons, *likeliest_labels(probabilities, request.top)),
        Entries(labels, probabilities[rows, labels], scores, entry_bases, is_predicted),
        sentences,
        keywords,
        None if reading.closely_read is None else Spans.of(scan, reading.closely_read),
        rivals,
    )
