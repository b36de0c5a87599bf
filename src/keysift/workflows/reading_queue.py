"""Predictions with the answer to a question beside them: how likely is this label, or why not that one."""

from typing import Any

import polars as pl

from keysift.data.labels import Label
from keysift.model.model import Model

_LABEL_COLUMNS = {
    "confidence": "probability",
    "key_sentences": "evidence_sentences",
    "keywords": "evidence_keywords",
}
_WHY_NOT_COLUMNS = {
    "rival": "rival",
    "rival_probability": "rival_probability",
    "key_sentences": "deciding_sentences",
    "keywords": "deciding_keywords",
}


def labelled_frame(
    model: Model, texts: pl.Series, label: Label | None, counts: dict[str, Any], threads: int | None
) -> pl.DataFrame:
    """The columns of `keysift predict`. `counts` are options of `explain`."""
    found, about = model.explained_with_label(texts, label, threads, **counts)
    frame = found.to_polars(text=False)
    if about is None:
        return frame
    columns = _WHY_NOT_COLUMNS if label is None else _LABEL_COLUMNS
    return frame.hstack(about.to_polars(text=False).select(list(columns)).rename(columns))
