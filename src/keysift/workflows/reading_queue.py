"""Predictions with one label's probability and evidence beside them, to sort the texts by."""

from typing import Any

import polars as pl

from keysift.data.labels import Label
from keysift.model.model import Model

_COLUMNS = {
    "confidence": "probability",
    "key_sentences": "evidence_sentences",
    "keywords": "evidence_keywords",
}


def labelled_frame(
    model: Model, texts: pl.Series, label: Label | None, counts: dict[str, Any], threads: int | None
) -> pl.DataFrame:
    """The columns of `keysift predict`. `counts` are options of `explain`."""
    frame = model.explain(texts, threads=threads, **counts).to_polars(text=False)
    if label is None:
        return frame
    about = model.explain(texts, label=label, threads=threads, **counts).to_polars(text=False)
    return frame.hstack(about.select(list(_COLUMNS)).rename(_COLUMNS))
