"""A text a line: plain files, fastText's format, and standard input."""

import codecs
import io
import re
import select
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from keysift.core.phrasing import quoted
from keysift.core.text_file import (
    BATCH_CHARACTERS,
    BYTE_ORDER_MARK,
    MAX_ROW_CHARACTERS,
    STANDARD_INPUT,
    open_text,
    reading,
    too_long,
)
from keysift.errors import MAX_LABELS, KeysiftError, warn
from keysift.files.table import ReadOptions, Table, TableBatch, headings_of

LABEL_PREFIX = "__label__"
_LABEL = re.compile(rf"(?<!\S){LABEL_PREFIX}(\S*)")
_RUNS_ON = re.compile(rf"^$|[,;|\"]|{LABEL_PREFIX}")
_LEADING_LABEL = re.compile(rf"{LABEL_PREFIX}([^\s,;|\"]+)(?:\s+|$)")
_ONE_WORD_LABEL = re.compile(rf"{LABEL_PREFIX}\S+\t(?!{LABEL_PREFIX})")
_FEW_LABELS = 10
_PIPE_WAIT_SECONDS = 0.02


def read_lines(path: Path, options: ReadOptions) -> Table:
    def batches() -> Iterator[TableBatch]:
        with open_text(path, options.encoding) as file:
            for numbers, lines in file.filled_lines():
                texts = [line.removesuffix("\n") for line in lines]
                yield TableBatch({"text": texts}, f"{path}, line", numbers, file.share_read())

    return Table(str(path), headings_of(["text"]), batches)


def read_fasttext(path: Path, options: ReadOptions) -> Table:
    with open_text(path, options.encoding) as file:
        multilabel = any(line.count(LABEL_PREFIX) > 1 for line in file.lines())
    by_tabs = _has_spaced_labels(path, options)

    def batches() -> Iterator[TableBatch]:
        for batch in read_lines(path, options).batches():
            labels: list[Any] = []
            texts = []
            for row, line in enumerate(batch.columns["text"]):
                if by_tabs and "\t" in line:
                    found, text = _parted_by_tabs(line)
                elif line.count(LABEL_PREFIX) == 1 and (usual := _LEADING_LABEL.match(line)):
                    found, text = [usual[1]], line[usual.end() :]
                else:
                    found, text = _labels_in(line, batch, row), _LABEL.sub("", line)
                labels.append(None if not found else found if multilabel else found[0])
                texts.append(text.strip())
            yield TableBatch({"label": labels, "text": texts}, batch.place, batch.positions, batch.share_read)

    return Table(str(path), headings_of(["label", "text"]), batches)


def _parted_by_tabs(line: str) -> tuple[list[str], str]:
    """The labels, each of which runs up to a tab or to the next, and the text."""
    labels, texts = list[str](), []
    for part in line.split("\t"):
        if part.startswith(LABEL_PREFIX):
            labels += map(str.strip, part.split(LABEL_PREFIX)[1:])
        else:
            texts.append(part)
    return labels, "\t".join(texts)


def _has_spaced_labels(path: Path, options: ReadOptions) -> bool:
    """Whether tabs end the labels, and some hold a space."""
    spaced: Counter[str] = Counter()
    with open_text(path, options.encoding) as file:
        for line in file.lines():
            if _ONE_WORD_LABEL.match(line):
                continue
            labels, text = _parted_by_tabs(line)
            if (labels and "\t" not in line) or LABEL_PREFIX in text or not all(labels):
                return False
            spaced.update(label for label in labels if " " in label)
            if len(spaced) > MAX_LABELS:
                return False
    # In `__label__a title<tab>body` the part before the tab is hardly ever the same twice.
    if not spaced or len(spaced) > max(0.8 * spaced.total(), _FEW_LABELS):
        return False
    warn(f"{path}: each label runs up to a tab, spaces included, as {quoted(next(iter(spaced)))} does.")
    return True


def _labels_in(line: str, batch: TableBatch, row: int) -> list[str]:
    labels = _LABEL.findall(line)
    if len(labels) != line.count(LABEL_PREFIX) or any(map(_RUNS_ON.search, labels)):
        found = quoted(line[line.find(LABEL_PREFIX) :])
        raise KeysiftError(
            f"{batch.where(row)}: a label is empty or runs into the text, in {found}. "
            f"Put a space around each label, as in '{LABEL_PREFIX}billing refund my fee'."
        )
    return labels


def read_standard_input(options: ReadOptions) -> Table:
    """Every line is a row, an empty one too, so that the answers line up with what was sent."""

    def batches() -> Iterator[TableBatch]:
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(options.encoding)(), translate=True
        )
        done, unfinished, ended = 0, "", False
        while not ended:
            with reading(STANDARD_INPUT, options.encoding):
                data, ended = _read_available()
                *texts, unfinished = (unfinished + decoder.decode(data, final=ended)).split("\n")
            if len(unfinished) > MAX_ROW_CHARACTERS:
                raise too_long(f"{STANDARD_INPUT}, line {done + len(texts) + 1}")
            if ended and unfinished:
                texts.append(unfinished)
            if texts:
                texts[0] = texts[0] if done else texts[0].removeprefix(BYTE_ORDER_MARK)
                yield TableBatch(
                    {"text": texts}, f"{STANDARD_INPUT}, line", range(done + 1, done + len(texts) + 1), 0
                )
                done += len(texts)

    return Table(STANDARD_INPUT, headings_of(["text"]), batches, live=True)


def _read_available() -> tuple[bytes, bool]:
    """A batch of bytes, or less if the sender pauses, and whether the input has ended."""
    stream: Any = sys.stdin.buffer
    data = bytearray()
    while piece := stream.read1(BATCH_CHARACTERS // 4):
        data += piece
        waiting = []
        with suppress(OSError):  # Windows cannot wait on a pipe; its batches are as small as the pipe
            waiting = select.select([stream], [], [], _PIPE_WAIT_SECONDS)[0]
        if not waiting or len(data) >= BATCH_CHARACTERS // 4:
            return bytes(data), False
    return bytes(data), True
