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
    found, about = model.explained_with_label(texts, label, threads, **counts)
    frame = found.to_polars(text=False)
    if about is None:
        return frame
    return frame.hstack(about.to_polars(text=False).select(list(_COLUMNS)).rename(_COLUMNS))
