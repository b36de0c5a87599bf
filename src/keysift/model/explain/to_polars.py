"""Explanations as a Polars frame. Flat arrays with offsets are Arrow's own layout, so little is copied."""

from collections.abc import Sequence
from typing import Any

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
_SPAN_FIELDS = {
    "start": arrow.int64(),
    "end": arrow.int64(),
    "text": arrow.large_string(),
    "weight": arrow.float64(),
}
_SPAN = arrow.c_schema(arrow.struct(_SPAN_FIELDS))
_SPAN_LIST = arrow.c_schema(arrow.large_list(_SPAN))


def _array(schema: Any, length: int, *buffers: Array, children: Sequence[Any] = ()) -> Any:
    """An Arrow array with no nulls."""
    return arrow.c_array_from_buffers(schema, length, [None, *buffers], 0, children=children)


def _lists(items: pl.Series, counts: Array) -> pl.Series:
    """Cut one flat column into a list for each row."""
    if not len(items):
        return items.implode().gather(np.zeros(len(counts), np.int64))
    (flat,) = arrow.c_array_stream(items.rechunk())
    return pl.Series(_array(arrow.large_list(flat.schema), len(counts), offsets_of(counts), children=[flat]))


def _span_lists(spans: Spans, counts: Array, labels: pl.Series | None = None) -> pl.Series:
    """Polars gets the whole column at once, since each of its calls costs as much as hundreds of spans."""
    places, size = spans.places, len(spans.places)
    buffers: tuple[list[Array], ...] = (
        [places[:, START].astype(np.int64)],
        [places[:, END].astype(np.int64)],
        [offsets_of(places[:, BYTES]), spans.content],
        [np.ascontiguousarray(spans.weights, np.float64)],
    )
    fields = [_array(kind, size, *own) for kind, own in zip(_SPAN.children, buffers, strict=True)]
    flat = _array(_SPAN, size, children=fields)
    if labels is not None:
        return _lists(pl.Series(flat).struct.unnest().with_columns(label=labels).to_struct(), counts)
    return pl.Series(_array(_SPAN_LIST, len(counts), offsets_of(counts), children=[flat]))


def _taken(values: pl.Series, places: Array) -> pl.Series:
    """`gather` would start a query."""
    return values[places.astype(np.uint32)]


def to_frame(
    texts: Texts | None, findings: Findings, labels: Sequence[Label], multilabel: bool
) -> pl.DataFrame:
    verdicts, entries = findings.verdicts, findings.entries
    names = pl.Series(of_one_type(labels))
    text_entries, rows = offsets_of(verdicts.entry_counts), len(verdicts.reasons)
    shown = np.flatnonzero(entries.is_predicted)
    predicted = _taken(names, entries.labels[shown])
    shown_rows = owners(text_entries)[shown] if multilabel else shown

    def span_lists(spans: Spans) -> pl.Series:
        if not multilabel:
            return _span_lists(spans, spans.counts)
        if len(shown) < text_entries[-1]:
            spans = spans.take(shown)
        counts = np.bincount(shown_rows, spans.counts, rows).astype(np.int64)
        return _span_lists(spans, counts, _taken(predicted, owners(offsets_of(spans.counts))))

    columns = {
        **({} if texts is None else {"text": texts.to_polars()}),
        "predicted": _lists(predicted, np.bincount(shown_rows, minlength=rows)) if multilabel else predicted,
        "confidence": pl.Series(entries.confidences[text_entries[:-1]]),
        "unsure": pl.Series(verdicts.reasons != 0),
        "key_sentences": span_lists(findings.sentences),
        "keywords": span_lists(findings.keywords),
    }
    if (read := findings.closely_read) is not None:
        columns["tier"] = _taken(pl.Series(TIERS), read.counts.clip(max=1))
        columns["read_sentences"] = _span_lists(read, read.counts)
    if top := verdicts.top_labels.shape[1]:
        pairs = {
            "label": _taken(names, verdicts.top_labels.ravel()),
            "probability": verdicts.top_probabilities.ravel(),
        }
        columns["top"] = _lists(pl.DataFrame(pairs).to_struct(), np.full(rows, top))
    columns["unsure_reason"] = _taken(_REASONS, verdicts.reasons)
    if (rivals := findings.rivals) is not None:
        columns["rival"] = _taken(names, rivals.labels)
        columns["rival_probability"] = pl.Series(rivals.probabilities)
    return pl.DataFrame(columns)
