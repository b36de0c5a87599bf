"""Explanations as a Polars frame, with no Python object for each row or span."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from keysift.arrays import Array, offsets_of
from keysift.explain.findings import Findings, Spans
from keysift.labels import Label
from keysift.text.offsets import BYTES, END, FIRST_BYTE, START
from keysift.text.texts import Texts


def _lists(items_at: Callable[[Array], pl.Series], counts: Array) -> pl.Series:
    """A list for each row, of the items that `items_at` gives for their flat places."""
    if not counts.any():
        return items_at(np.arange(0)).implode().gather(np.zeros(len(counts), np.int64))
    # Grouping sorted rows is several times faster than `list.slice`. An empty row needs a stand-in to exist.
    sizes = np.maximum(counts, 1)
    rows, is_real = np.repeat(np.arange(len(counts)), sizes), np.repeat(counts > 0, sizes)
    items = items_at(np.maximum(np.cumsum(is_real) - 1, 0))
    flat = pl.DataFrame({"row": pl.Series(rows).set_sorted(), "item": items, "is_real": is_real})
    real = pl.col("item") if counts.all() else pl.col("item").filter("is_real")
    return flat.group_by("row", maintain_order=True).agg(real)["item"]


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

        def structs_at(chosen: Array) -> pl.Series:
            places = spans.places.take(chosen, 0).T.astype(np.int64, "C")
            # By bytes: slicing by characters is quadratic on long texts.
            passages = pl.lit(content.gather(row_of_span[chosen])).bin.slice(
                pl.Series(places[FIRST_BYTE]), pl.Series(places[BYTES].view(np.uint64))
            )
            fields = {
                "start": places[START],
                "end": places[END],
                "text": pl.select(passages.cast(pl.String)).to_series(),
                "weight": spans.weights[chosen],
            }
            if multilabel:
                fields["label"] = names.gather(entries.labels[entry_of_span[chosen]])
            return pl.DataFrame(fields).to_struct()

        return _lists(structs_at, np.bincount(row_of_span, minlength=rows))

    predicted = names.gather(entries.labels[shown])
    columns = {
        **({"text": column} if with_text else {}),
        "predicted": _lists(predicted.gather, np.bincount(row_of_entry[shown], minlength=rows))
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
        columns["top"] = _lists(pl.DataFrame(pairs).to_struct().gather, np.full(rows, top))
    return pl.DataFrame(columns)
