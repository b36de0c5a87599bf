"""Explanations as plain rows. A frame takes a millisecond to set up, which one text should not wait for."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.data.labels import Label, of_one_type
from keysift.data.text.containers import Texts
from keysift.data.text.offsets import END
from keysift.methods.contract import TIERS
from keysift.model.explain.findings import Findings, Spans
from keysift.model.unsure import REASONS

Row = dict[str, Any]
FlatSpans = Iterable[tuple[int, int, float]]  # the start, the end and the weight of each


class SpanColumn(NamedTuple):
    """A list of spans for each row, still as arrays."""

    spans: Spans
    counts: Array  # (rows,)
    labels: list[Label] | None = None  # (spans,) of a multi-label model

    def lists(self, texts: Iterable[str]) -> list[list[Row]]:
        sources = chain.from_iterable(map(repeat, texts, self.counts.tolist()))
        starts, ends = self.spans.places[:, : END + 1].T.tolist()
        flat = [
            {"start": start, "end": end, "text": text[start:end], "weight": weight}
            for text, start, end, weight in zip(
                sources, starts, ends, self.spans.weights.tolist(), strict=True
            )
        ]
        for span, label in zip(flat, self.labels or (), strict=False):
            span["label"] = label
        return _cut(flat, self.counts)


Columns = dict[str, list[Any] | SpanColumn]


def _cut(flat: list[Any], counts: Array) -> list[list[Any]]:
    return [flat[start:stop] for start, stop in pairwise(offsets_of(counts).tolist())]


def _spans(flat: FlatSpans, text: str) -> list[Row]:
    return [
        {"start": start, "end": end, "text": text[start:end], "weight": weight} for start, end, weight in flat
    ]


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
    row: Row = {
        "predicted": label,
        "confidence": confidence,
        "unsure": reason != 0,
        "key_sentences": _spans(sentences, text),
        "keywords": _spans(keywords, text),
    }
    if top:
        row["top"] = _likelihoods(top)
    row["unsure_reason"] = REASONS[reason]
    return row


def to_columns(findings: Findings, labels: Sequence[Label], multilabel: bool) -> Columns:
    """The fields of `to_polars.to_frame`, in its order."""
    verdicts, entries, labels = findings.verdicts, findings.entries, of_one_type(labels)

    def names(numbers: Array) -> list[Any]:
        return list(map(labels.__getitem__, numbers.tolist()))

    if multilabel:
        shown, firsts = np.flatnonzero(entries.is_predicted), offsets_of(verdicts.entry_counts)[:-1]
        predicted = _cut(names(entries.labels[shown]), np.add.reduceat(entries.is_predicted, firsts))
        confidences = entries.confidences[firsts]
    else:
        predicted, confidences = names(entries.labels), entries.confidences

    def span_column(spans: Spans) -> SpanColumn:
        if not multilabel:
            return SpanColumn(spans, spans.counts)
        counts = spans.counts * entries.is_predicted
        return SpanColumn(
            spans.take(shown), np.add.reduceat(counts, firsts), names(entries.labels.repeat(counts))
        )

    columns: Columns = {
        "predicted": predicted,
        "confidence": confidences.tolist(),
        "unsure": (verdicts.reasons != 0).tolist(),
        "key_sentences": span_column(findings.sentences),
        "keywords": span_column(findings.keywords),
    }
    if (read := findings.closely_read) is not None:
        columns["tier"] = [TIERS[count > 0] for count in read.counts.tolist()]
        columns["read_sentences"] = SpanColumn(read, read.counts)
    if top := verdicts.top_labels.shape[1]:
        pairs = zip(
            names(verdicts.top_labels.ravel()), verdicts.top_probabilities.ravel().tolist(), strict=True
        )
        columns["top"] = _cut(_likelihoods(pairs), np.full(len(confidences), top))
    columns["unsure_reason"] = list(map(REASONS.__getitem__, verdicts.reasons.tolist()))
    if (rivals := findings.rivals) is not None:
        columns["rival"], columns["rival_probability"] = names(rivals.labels), rivals.probabilities.tolist()
    return columns


def to_rows(texts: Texts, columns: Columns) -> list[Row]:
    strings = list(texts)
    rows: list[Row] = [{} for _ in strings]
    for name, column in columns.items():
        values = column.lists(strings) if isinstance(column, SpanColumn) else column
        for row, value in zip(rows, values, strict=True):
            row[name] = value
    return rows
