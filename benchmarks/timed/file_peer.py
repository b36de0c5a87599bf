"""The script that one would write instead of `keysift predict`: Polars for the files, and fastText."""

from pathlib import Path
from typing import Any

import polars as pl

READERS = {".csv": pl.read_csv, ".jsonl": pl.read_ndjson, ".parquet": pl.read_parquet, ".xlsx": pl.read_excel}
WRITERS = {
    ".csv": pl.DataFrame.write_csv,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".parquet": pl.DataFrame.write_parquet,
    ".xlsx": pl.DataFrame.write_excel,
}


def labelled(model: Any, prepared: list[str], path: Path) -> pl.DataFrame:
    """The texts come `prepared`, since that is never timed."""
    rows, (marks, probabilities) = READERS[path.suffix](path), model.predict(prepared)
    return rows.with_columns(
        predicted=pl.Series([own[0] for own in marks]).str.strip_prefix("__label__"),
        confidence=pl.Series([float(own[0]) for own in probabilities]),
    )


def predict(model: Any, prepared: list[str], path: Path, output: Path) -> None:
    WRITERS[output.suffix](labelled(model, prepared, path), output)


def evaluate(model: Any, prepared: list[str], path: Path) -> object:
    return labelled(model, prepared, path).group_by(pl.col("label").cast(pl.String), "predicted").len()
