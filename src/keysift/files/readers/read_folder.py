"""A folder of text files, with a sub-folder or a file for each label."""

import io
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from keysift.core.phrasing import listed
from keysift.core.text_file import BYTE_ORDER_MARK, in_batches, open_text, reading
from keysift.errors import MAX_TEXT_BYTES, KeysiftError, warn
from keysift.files.readers.read_lines import read_lines
from keysift.files.table import Column, ReadOptions, Table, TableBatch, headings_of

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_MANY_LINES = 20
_ABOUT_THE_DATA = re.compile(r"(?:[^/]*\.)?(?:(?i:readme)|LICEN[CS]E)(?:\.[^/]*)?")
_PART = re.compile(r"part-(?:[mr]-)?\d{4}")


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    """The files below a folder, as "label/file", in order of name and without hidden ones."""
    if folder.resolve() in above:  # a link that leads back up
        return
    with reading(str(folder)):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FILES:
                continue
            if entry.is_dir():
                yield from (
                    f"{entry.name}/{name}" for name in files_in(Path(entry), above | {folder.resolve()})
                )
            elif entry.is_file() or not Path(entry).exists():  # a broken link is reported when it is read
                yield entry.name


def part_files(path: Path) -> list[Path]:
    """The parts of a table that Spark or Hadoop saved as a folder; none for any other path."""
    with reading(str(path)):
        if not path.is_dir():
            return []
        names = sorted(entry.name for entry in os.scandir(path) if not entry.name.startswith((".", "_")))
        if not all(map(_PART.match, names)):
            return []
        return [part for name in names if (part := path / name).stat().st_size]


def shown_name(file: str) -> str:
    """The name's own bytes, since under an ASCII locale Python would not have decoded them."""
    return os.fsencode(file).decode(errors="replace")


def read_folder(folder: Path, files: list[str], options: ReadOptions) -> Table:
    if not files:
        raise KeysiftError(
            f"{folder} is empty. Give a folder with a sub-folder of text files for each label."
        )
    names = list(map(shown_name, files))
    if options.lines:
        return _read_by_lines(folder, files, options)
    data = [file for file in files if not _ABOUT_THE_DATA.fullmatch(file)]
    if options.needs_labels and _has_a_file_a_label(folder, data, options):
        labels = listed(_labels(list(map(shown_name, data))))
        others = f" Passed over {listed(sorted({*files} - {*data}))}." if data != files else ""
        warn(f"{folder}: each line is a text, and its file's name is the label: {labels}.{others}")
        return _read_by_lines(folder, data, options)
    headings = headings_of(
        ["file", "label", "text"] if any("/" in name for name in names) else ["file", "text"]
    )

    def batches() -> Iterator[TableBatch]:
        done = 0
        for texts in in_batches((_read_whole(f"{folder}/{file}", options) for file in files), len):
            read, done = names[done : done + len(texts)], done + len(texts)
            labels = [name.partition("/")[0] if "/" in name else None for name in read]
            columns: dict[str, Column] = {"file": read, "label": labels, "text": texts}
            yield TableBatch(
                {name: columns[name] for name in headings}, f"{folder}, file", read, done / len(files)
            )

    return Table(str(folder), headings, batches)


def _labels(names: list[str]) -> list[str]:
    """Each file's sub-folder, or else the part of its name that differs: "spam.txt", "reviews.pos"."""
    paths = [Path(name.removesuffix(".gz")) for name in names]
    differ_in_ending = len(paths) > 1 and len({path.stem for path in paths}) == 1
    return [
        path.parts[0] if len(path.parts) > 1 else path.suffix[1:] if differ_in_ending else path.stem
        for path in paths
    ]


def _has_a_file_a_label(folder: Path, files: list[str], options: ReadOptions) -> bool:
    """Unlike documents, such files are not numbered, and most have more lines than there are files."""
    unnumbered = {re.sub(r"\d", "", file) for file in files}
    if len(files) < 2 or len(unnumbered) < len(files) or any("/" in file for file in files):
        return False
    long_enough = 0
    for file in files:
        with open_text(folder / file, options.encoding) as text:
            long_enough += any(
                islice(
                    (line for line in text.lines() if line.strip()), min(len(files), _MANY_LINES) - 1, None
                )
            )
    return 2 * long_enough > len(files)


def _read_by_lines(folder: Path, files: list[str], options: ReadOptions) -> Table:
    names = list(map(shown_name, files))

    def batches() -> Iterator[TableBatch]:
        for done, (file, name, label) in enumerate(zip(files, names, _labels(names), strict=True)):
            for batch in read_lines(folder / file, options).batches():
                columns = {"file": [name] * len(batch), "label": [label] * len(batch), **batch.columns}
                yield replace(batch, columns=columns, share_read=(done + batch.share_read) / len(files))

    return Table(str(folder), headings_of(["file", "label", "text"]), batches)


def _read_whole(path: str, options: ReadOptions) -> str:
    # A text stream takes many times longer to set up than a small file takes to read.
    with reading(path, options.encoding), io.FileIO(path) as stored:
        if path[-3:].lower() != ".gz" and os.fstat(stored.fileno()).st_size <= MAX_TEXT_BYTES:
            return stored.readall().decode(options.encoding).removeprefix(BYTE_ORDER_MARK)
    with open_text(Path(path), options.encoding, keep_line_ends=True) as file:
        # Enough to tell that a text is over the limit, which whoever takes the texts then says.
        return file.read(MAX_TEXT_BYTES + 2).removeprefix(BYTE_ORDER_MARK)
