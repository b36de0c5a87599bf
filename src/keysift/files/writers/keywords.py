"""Write a keywords file, which `read_keywords` reads back."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from keysift.errors import KeysiftError
from keysift.files.atomic import written_whole
from keysift.files.table import Batch
from keysift.files.writers import Writer, writer_for
from keysift.files.writers.layout import Layout, Part

Keywords = Mapping[Any, Sequence[str]]


def keyword_lines(keywords: Keywords) -> str:
    """A line of `label: word, two words` for each label."""
    return "".join(
        f"{_label_text(str(label))}: {', '.join(words)}".rstrip() + "\n" for label, words in keywords.items()
    )


def _label_text(label: str) -> str:
    """In quotes as in JSON, if it would be read as something else."""
    if label.isprintable() and not re.search(r'^#|["“”:：]', label):
        return label
    return json.dumps(label, ensure_ascii=not label.isprintable())


def keywords_writer(path: Path) -> Callable[[Keywords], None]:
    """Lines for .txt, and otherwise a table."""
    if path.suffix.lower() == ".txt":
        return partial(_write_lines, path)
    try:
        return partial(_write_table, writer_for(path))
    except KeysiftError:
        raise KeysiftError(
            f"Cannot tell the format of {path}. End its name in .txt, .csv or .xlsx."
        ) from None


def _write_lines(path: Path, keywords: Keywords) -> None:
    with written_whole(path) as temporary:
        temporary.write_text(keyword_lines(keywords), "utf-8", "backslashreplace")


def _write_table(write: Writer, keywords: Keywords) -> None:
    rows = [(str(label), word) for label, words in keywords.items() for word in words or [""]]
    table = pl.DataFrame(rows, ["label", "keyword"], orient="row")
    batch = Batch({"label": table["label"]}, "Keyword", range(1, len(rows) + 1), 1)
    write(Layout({"label": "label"}), [Part(batch, table.select("keyword"))])
