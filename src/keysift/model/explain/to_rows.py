"""Explanations as plain rows. A frame takes a millisecond to set up, which one text should not wait for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from keysift.data.labels import Label, of_one_type
from keysift.data.text.containers import Texts
from keysift.data.text.offsets import END
from keysift.model.explain.findings import Findings, Spans
from keysift.model.unsure import REASONS

Row = dict[str, Any]
FlatSpans = Iterable[tuple[int, int, float]]  # the start, the end and the weight of each


def _flat(spans: Spans) -> Iterator[Any]:
    return zip(*spans.places[:, : END + 1].T.tolist(), spans.weights.tolist(), strict=True)


def _spans(flat: FlatSpans, text: str) -> list[Row]:
    return [
        {"start": start, "end": end, "text": text[start:end], "weight": weight} for start, end, weight in flat
    ]


def _opening(
    predicted: Any, confidence: float, reason: int, sentences: list[Row], keywords: list[Row]
) -> Row:
    return {
        "predicted": predicted,
        "confidence": confidence,
        "unsure": reason != 0,
        "key_sentences": sentences,
        "keywords": keywords,
    }


def _likelihoods(top: Iterable[tuple[Label, float]]) -> list[Row]:
    return [{"label": label, "probability": probability} for label, probability in top]


def one_row(
    text: str,
    label: Label,
    confidence: float,
    reason: int,
    sentences: FlatSpans,
    keywords: FlatSpans,
    top: list[tuple[Label, float]],
) -> Row:
    """For a single-label sift model."""
    row = _opening(label, confidence, reason, _spans(sentences, text), _spans(keywords, text))
    if top:
        row["top"] = _likelihoods(top)
    row["unsure_reason"] = REASONS[reason]
    return row


def to_rows(texts: Texts, findings: Findings, labels: Sequence[Label], multilabel: bool) -> list[Row]:
    """With the fields of `to_polars.to_frame`, in its order."""
    verdicts, entries, labels = findings.verdicts, findings.entries, of_one_type(labels)
    sentences, keywords = _flat(findings.sentences), _flat(findings.keywords)
    counts = findings.sentences.counts.tolist(), findings.keywords.counts.tolist()
    each_entry = zip(entries.labels.tolist(), entries.is_predicted.tolist(), *counts, strict=True)
    confidences, reasons = entries.confidences.tolist(), verdicts.reasons.tolist()
    read, rivals = findings.closely_read, findings.rivals
    read_spans = iter(()) if read is None else _flat(read)
    rows, first_entry = [], 0
    for place, entry_count in enumerate(verdicts.entry_counts.tolist()):
        text, predicted, key_sentences, key_words = texts[place], [], [], []
        for number, is_predicted, sentence_count, keyword_count in islice(each_entry, entry_count):
            new_sentences = _spans(islice(sentences, sentence_count), text)
            new_words = _spans(islice(keywords, keyword_count), text)
            if multilabel:
                for span in new_sentences + new_words:
                    span["label"] = labels[number]
            if is_predicted:
                predicted.append(labels[number])
                key_sentences += new_sentences
                key_words += new_words
        given = predicted if multilabel else predicted[0]
        row = _opening(given, confidences[first_entry], reasons[place], key_sentences, key_words)
        if read is not None:
            row["tier"] = "encoder" if read.counts[place] else "sift"
            row["read_sentences"] = _spans(islice(read_spans, read.counts.item(place)), text)
        if verdicts.top_labels.shape[1]:
            numbers, shares = verdicts.top_labels[place].tolist(), verdicts.top_probabilities[place].tolist()
            row["top"] = _likelihoods(zip(map(labels.__getitem__, numbers), shares, strict=True))
        row["unsure_reason"] = REASONS[reasons[place]]
        if rivals is not None:
            row["rival"] = labels[rivals.labels[place]]
            row["rival_probability"] = rivals.probabilities.item(place)
        rows.append(row)
        first_entry += entry_count
    return rows
