"""Explanations as a Polars frame, with no Python object for each row or span."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from keysift.arrays import Array, offsets_of
from keysift.explain.findings import Findings, Spans
from keysift.labels import Label
from keysift.text.offsets import BYTES, END, FIRST_BYTE, START
from keysift.text.texts import Texts


def _lists(items: pl.Series, counts: Array) -> pl.Series:
    """Cut one flat column into a list for each row."""
    if not len(items):
        return items.implode().gather(np.zeros(len(counts), np.int64))
    # Grouping sorted rows is several times faster than `list.slice`. An empty row needs a stand-in to exist.
    sizes = np.maximum(counts, 1)
    rows, is_real = np.repeat(np.arange(len(counts)), sizes), np.repeat(counts > 0, sizes)
    filled = items.gather(np.maximum(np.cumsum(is_real) - 1, 0))
    flat = pl.DataFrame({"row": pl.Series(rows).set_sorted(), "item": filled, "is_real": is_real})
    return flat.group_by("row", maintain_order=True).agg(pl.col("item").filter("is_real"))["item"]


def to_frame(
    texts: Texts, findings: Findings, labels: Sequence[Label], multilabel: bool, with_text: bool
) -> pl.DataFrame:
    verdicts, entries = findings.verdicts, findings.entries
    same_type = len(set(map(type, labels))) == 1
    names = pl.Series(labels if same_type else [str(label) for label in labels])
    column = texts.to_polars()
    content, rows = column.cast(pl.Binary), len(column)
    shown = np.flatnonzero(entries.is_predicted)
    row_of_entry = np.repeat(np.arange(rows), verdicts.entry_counts)

    def span_lists(spans: Spans) -> pl.Series:
        if len(shown) < len(row_of_entry):
            spans = spans.take(shown)
        entry_of_span = np.repeat(shown, spans.counts)
        row_of_span = row_of_entry[entry_of_span]
        flat = pl.DataFrame(
            {
                "start": spans.places[:, START].astype(np.int64),
                "end": spans.places[:, END].astype(np.int64),
                "text": content.gather(row_of_span),
                "weight": spans.weights,
                "first_byte": spans.places[:, FIRST_BYTE].astype(np.int64),
                "bytes": spans.places[:, BYTES].astype(np.uint64),
            }
        )
        # By bytes: slicing by characters is quadratic on long texts.
        passage = pl.col("text").bin.slice(pl.col("first_byte"), pl.col("bytes")).cast(pl.String)
        flat = flat.select("start", "end", passage, "weight")
        if multilabel:
            flat = flat.with_columns(label=names.gather(entries.labels[entry_of_span]))
        return _lists(flat.to_struct(), np.bincount(row_of_span, minlength=rows))

    predicted = names.gather(entries.labels[shown])
    columns = {
        **({"text": column} if with_text else {}),
        "predicted": _lists(predicted, np.bincount(row_of_entry[shown], minlength=rows))
        if multilabel
        else predicted,
        "confidence": pl.Series(entries.confidences[offsets_of(verdicts.entry_counts)[:-1]]),
        "unsure": pl.Series(verdicts.unsure),
        "key_sentences": span_lists(findings.sentences),
        "keywords": span_lists(findings.keywords),
    }
    if top := verdicts.top_labels.shape[1]:
        pairs = {
            "label": names.gather(verdicts.top_labels.ravel()),
            "probability": verdicts.top_probabilities.ravel(),
        }
        columns["top"] = _lists(pl.DataFrame(pairs).to_struct(), np.full(rows, top))
    return pl.DataFrame(columns)
