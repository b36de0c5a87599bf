"""The script that one would write instead of `keysift predict`: Polars for the files, and fastText."""

import gzip
from pathlib import Path
from typing import Any

import polars as pl


def read(path: Path) -> pl.DataFrame:
    if path.is_dir():
        files = sorted(path.rglob("*.txt"))
        return pl.DataFrame(
            {"file": list(map(str, files)), "text": [own.read_text("utf-8") for own in files]}
        )
    if path.suffix in (".txt", ".fasttext"):
        return pl.DataFrame({"text": path.read_text("utf-8").split("\n")[:-1]})
    if path.suffix in (".csv", ".tsv"):
        return pl.read_csv(path, separator="," if path.suffix == ".csv" else "\t")
    readers = {".json": pl.read_json, ".parquet": pl.read_parquet, ".xlsx": pl.read_excel}
    return readers.get(path.suffix, pl.read_ndjson)(path)


def write(rows: pl.DataFrame, path: Path) -> None:
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(rows.write_ndjson().encode(), 1))
    elif path.suffix in (".csv", ".tsv"):
        rows.write_csv(path, separator="," if path.suffix == ".csv" else "\t")
    else:
        {".jsonl": rows.write_ndjson, ".parquet": rows.write_parquet, ".xlsx": rows.write_excel}[path.suffix](
            path
        )


def labelled(model: Any, prepared: list[str], path: Path) -> pl.DataFrame:
    """The texts come `prepared`, since that is never timed."""
    rows, (marks, probabilities) = read(path), model.predict(prepared)
    return rows.with_columns(
        predicted=pl.Series([own[0] for own in marks]).str.strip_prefix("__label__"),
        confidence=pl.Series([float(own[0]) for own in probabilities]),
    )


def predict(model: Any, prepared: list[str], path: Path, output: Path) -> None:
    write(labelled(model, prepared, path), output)


def evaluate(model: Any, prepared: list[str], path: Path) -> object:
    return labelled(model, prepared, path).group_by(pl.col("label").cast(pl.String), "predicted").len()
