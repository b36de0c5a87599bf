"""A folder of text files, with one sub-folder for each label."""

import io
import os
from collections.abc import Iterator
from pathlib import Path

from keysift.core.text_file import BYTE_ORDER_MARK, in_batches, open_text, reading
from keysift.errors import MAX_TEXT_BYTES, KeysiftError
from keysift.files.table import Column, ReadOptions, Table, TableBatch, headings_of

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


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


def read_folder(folder: Path, files: list[str], options: ReadOptions) -> Table:
    if not files:
        raise KeysiftError(
            f"{folder} is empty. Give a folder with a sub-folder of text files for each label."
        )
    # The name's own bytes, since under an ASCII locale Python would not have decoded them.
    names = [os.fsencode(file).decode(errors="replace") for file in files]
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


def _read_whole(path: str, options: ReadOptions) -> str:
    # A text stream takes many times longer to set up than a small file takes to read.
    with reading(path, options.encoding), io.FileIO(path) as stored:
        if path[-3:].lower() != ".gz" and os.fstat(stored.fileno()).st_size <= MAX_TEXT_BYTES:
            return stored.readall().decode(options.encoding).removeprefix(BYTE_ORDER_MARK)
    with open_text(Path(path), options.encoding, keep_line_ends=True) as file:
        # Enough to tell that a text is over the limit, which whoever takes the texts then says.
        return file.read(MAX_TEXT_BYTES + 2).removeprefix(BYTE_ORDER_MARK)
