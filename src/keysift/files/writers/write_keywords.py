"""Write a keywords file, which `read_keywords` reads back."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from keysift.core.atomic import written_whole
from keysift.core.scratch import scratch_folder
from keysift.errors import KeysiftError
from keysift.files.edit_guard import has_content, is_workbook_as_written, would_lose
from keysift.files.table import TableBatch
from keysift.files.writers import Writer, writer_for
from keysift.files.writers.layout import OutputBatch, OutputLayout

Keywords = Mapping[Any, Sequence[str]]
_COMMANDS = ("keywords", "discover")  # that write such files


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


def keywords_writer(path: Path, command: str = "keywords") -> Callable[[Keywords], None]:
    """Lines for .txt, and otherwise a table. Neither replaces a file that may have been edited."""
    if path.suffix.lower() != ".txt":
        try:
            writer_for(path)
        except KeysiftError:
            raise KeysiftError(
                f"Cannot tell the format of {path}. End its name in .txt, .csv or .xlsx."
            ) from None
    return partial(_write_unless_edited, path, command)


def _write_unless_edited(path: Path, command: str, keywords: Keywords) -> None:
    with written_whole(path) as temporary, scratch_folder() as folder:
        if path.suffix.lower() == ".txt":
            content = _with_checksum(keyword_lines(keywords).encode(errors="backslashreplace"), command)
        else:
            _write_table(writer_for(folder / path.name), keywords)
            content = (folder / path.name).read_bytes()
        if has_content(path) and not _is_unedited(path, content):
            raise would_lose(path, "may hold your edits")
        temporary.write_bytes(content)


def _with_checksum(lines: bytes, command: str) -> bytes:
    checksum = hashlib.sha256(lines).hexdigest()[:12]
    comment = f"# From `keysift {command}`, which will not replace it once it is edited: {checksum}\n"
    return lines + comment.encode()


def _is_unedited(path: Path, new: bytes) -> bool:
    """A struck word leaves no trace, so a table with no checksum has to be the same as the new one."""
    old = path.read_bytes()
    lines = b"".join(old.splitlines(keepends=True)[:-1])
    if path.suffix.lower() == ".txt":
        return any(old == _with_checksum(lines, by) or _with_checksum(old, by) == new for by in _COMMANDS)
    return old == new or is_workbook_as_written(path)


def _write_table(write: Writer, keywords: Keywords) -> None:
    rows = [(str(label), word) for label, words in keywords.items() for word in words or [""]]
    table = pl.DataFrame(rows, ["label", "keyword"], orient="row")
    batch = TableBatch({"label": table["label"]}, "Keyword", range(1, len(rows) + 1), 1)
    write(OutputLayout({"label": "label"}), [OutputBatch(batch, table.select("keyword"))])
