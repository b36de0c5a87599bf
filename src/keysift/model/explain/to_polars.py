"""Explanations as a Polars frame. Flat arrays with offsets are Arrow's own layout, so little is copied."""

from collections.abc import Sequence

import nanoarrow as arrow
import numpy as np
import polars as pl

from keysift.core.arrays import Array, offsets_of, owners
from keysift.data.labels import Label, of_one_type
from keysift.data.text.containers import Texts
from keysift.data.text.offsets import BYTES, END, START
from keysift.methods.contract import TIERS
from keysift.model.explain.findings import Findings, Spans
from keysift.model.unsure import REASONS

_REASONS = pl.Series(REASONS, dtype=pl.String)


def _lists(items: pl.Series, counts: Array) -> pl.Series:
    """Cut one flat column into a list for each row."""
    if not len(items):
        return items.implode().gather(np.zeros(len(counts), np.int64))
    (flat,) = arrow.c_array_stream(items.rechunk())
    buffers = [None, offsets_of(counts)]
    return pl.Series(
        arrow.c_array_from_buffers(arrow.large_list(flat.schema), len(counts), buffers, children=[flat])
    )


def _strings(content: Array, lengths: Array) -> pl.Series:
    return pl.Series(
        arrow.c_array_from_buffers(arrow.large_string(), len(lengths), [None, offsets_of(lengths), content])
    )


def _fields(spans: Spans) -> dict[str, Array | pl.Series]:
    return {
        "start": spans.places[:, START].astype(np.int64),
        "end": spans.places[:, END].astype(np.int64),
        "text": _strings(spans.content, spans.places[:, BYTES]),
        "weight": spans.weights,
    }


def to_frame(
    texts: Texts | None, findings: Findings, labels: Sequence[Label], multilabel: bool
) -> pl.DataFrame:
    verdicts, entries = findings.verdicts, findings.entries
    names = pl.Series(of_one_type(labels))
    text_entries, rows = offsets_of(verdicts.entry_counts), len(verdicts.reasons)
    shown = np.flatnonzero(entries.is_predicted)
    shown_rows, predicted = owners(text_entries)[shown], names.gather(entries.labels[shown])

    def span_lists(spans: Spans) -> pl.Series:
        if len(shown) < text_entries[-1]:
            spans = spans.take(shown)
        fields = _fields(spans)
        if multilabel:
            fields["label"] = predicted.gather(owners(offsets_of(spans.counts)))
        counts = np.bincount(shown_rows, spans.counts, rows).astype(np.int64)
        return _lists(pl.DataFrame(fields).to_struct(), counts)

    columns = {
        **({} if texts is None else {"text": texts.to_polars()}),
        "predicted": _lists(predicted, np.bincount(shown_rows, minlength=rows)) if multilabel else predicted,
        "confidence": pl.Series(entries.confidences[text_entries[:-1]]),
        "unsure": pl.Series(verdicts.reasons != 0),
        "key_sentences": span_lists(findings.sentences),
        "keywords": span_lists(findings.keywords),
    }
    if (read := findings.closely_read) is not None:
        columns["tier"] = pl.Series(TIERS).gather(read.counts.clip(max=1))
        columns["read_sentences"] = _lists(pl.DataFrame(_fields(read)).to_struct(), read.counts)
    if top := verdicts.top_labels.shape[1]:
        pairs = {
            "label": names.gather(verdicts.top_labels.ravel()),
            "probability": verdicts.top_probabilities.ravel(),
        }
        columns["top"] = _lists(pl.DataFrame(pairs).to_struct(), np.full(rows, top))
    columns["unsure_reason"] = _REASONS.gather(verdicts.reasons)
    if (rivals := findings.rivals) is not None:
        columns["rival"] = names.gather(rivals.labels)
        columns["rival_probability"] = pl.Series(rivals.probabilities)
    return pl.DataFrame(columns)
