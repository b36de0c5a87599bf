"""Read a keywords or themes file: a table (label, keyword), or lines of `label: word, two words`."""

import json
import os
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from keysift.core.atomic import numbered_paths, write_whole
from keysift.core.names import name_key, numbered_name, whole_characters
from keysift.core.phrasing import listed, quoted
from keysift.core.text_file import open_text, side_file
from keysift.errors import KeysiftError, KeysiftWarning
from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.columns import KEYWORD, LABEL
from keysift.files.readers import Reader, is_table_name, open_table, reader_by_extension
from keysift.files.readers.read_csv import find_shape, read_delimited
from keysift.files.table import ReadOptions, Table
from keysift.files.writers.write_csv import unguarded
from keysift.files.writers.write_keywords import keyword_lines

Entry = tuple[str, list[str]]  # a label, and some of its keywords

_COLON = re.compile(r":(?:\s|$)|：")  # tried first, since a label may hold a colon: "DESC:manner: how"
_SEPARATOR = re.compile(r"[,;|\t\r\n，；、]")
_QUOTES = '"“”'
_JSON_LABEL = re.compile(r'("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")\s*:(.*)')
_DESCRIPTION = re.compile(r"#\s+(.+?)\s+=\s+(.+)")  # a comment to all else that reads the file
_FORMS = "Give a table with the columns label and keyword, or lines like 'billing: refund, late fee'."


def read_keywords(path: Path) -> dict[str, list[str]]:
    """{label: [word or phrase, ...]}. A label may come more than once, and may have no words."""
    options = ReadOptions(expected=tuple(KEYWORD.usual_names))
    with side_file(path):
        if reader_by_extension(path) not in (None, read_delimited):
            entries = list(_table_entries(path, open_table, options))
        elif _is_table(path, options):
            entries = list(_table_entries(path, read_delimited, options))
        else:
            entries = list(_line_entries(path, options))
    spellings: dict[str, str] = {}
    keywords: dict[str, dict[str, str]] = {}
    for label, words in entries:
        by_key = keywords.setdefault(spellings.setdefault(name_key(label), label), {})
        for word in words:
            by_key.setdefault(name_key(word), word)
    if not keywords:
        raise KeysiftError(f"{path} names no label. {_FORMS}")
    return {label: list(by_key.values()) for label, by_key in keywords.items()}


def read_descriptions(path: Path) -> dict[str, str]:
    """{label: description}, from lines like `# billing = charges and refunds`, or a column `description`."""
    labels, options = {name_key(label): label for label in read_keywords(path)}, ReadOptions()
    with side_file(path):
        is_text = reader_by_extension(path) in (None, read_delimited)
        if is_text and not _is_table(path, options):
            with open_text(path, options.encoding) as file:
                lines = map(_DESCRIPTION.fullmatch, map(_tidy, file.lines()))
                pairs = [(line[1].strip(_QUOTES), line[2]) for line in lines if line]
        else:
            pairs = list(_table_descriptions(path, read_delimited if is_text else open_table))
    return {labels[name_key(label)]: words for label, words in pairs if words and name_key(label) in labels}


def _table_descriptions(path: Path, reader: Reader) -> Iterator[tuple[str, str]]:
    with warnings.catch_warnings(action="ignore", category=KeysiftWarning):  # it may have no header
        table = reader(path, ReadOptions(expected=tuple(KEYWORD.usual_names)))
    described = [name for name, heading in table.headings.items() if name_key(heading) == "description"]
    if described and (named := _named_columns(table)):
        for batch in table.batches():
            labels, cells = (values_of(batch.column(name)) for name in (named[0], described[0]))
            for label, cell in zip(labels, cells, strict=True):
                yield unguarded(_tidy(label)), " ".join(_tidy(cell).split())


def _tidy(cell: object) -> str:
    text = "" if is_blank(cell) else whole_characters(cell_text(cell))
    return unicodedata.normalize("NFC", text).strip()


def _words(cell: object) -> list[str]:
    parts = cell if isinstance(cell, list) else _SEPARATOR.split(_tidy(cell))
    return [word for part in parts if (word := " ".join(_tidy(part).strip(_QUOTES).split()))]


def _lines(path: Path, options: ReadOptions) -> list[tuple[int, str]]:
    """Without empty lines and comments."""
    with open_text(path, options.encoding) as file:
        lines = enumerate(map(_tidy, file.lines()), 1)
        return [(number, line) for number, line in lines if line and not re.match(r"#+(\s|$)", line)]


def _is_table(path: Path, options: ReadOptions) -> bool:
    """For a text file, whose extension may be wrong."""
    shape = find_shape(path, options)
    # In the line "news: story, topic, term" those two are keywords.
    headings = list(takewhile(lambda heading: not _COLON.search(heading), shape.header))
    if any(map(LABEL.is_named, headings)) and any(map(KEYWORD.is_named, shape.header)):
        return True
    lines = [line for _, line in _lines(path, options)]
    if is_table_name(path):
        return 2 * sum(bool(_COLON.search(_SEPARATOR.split(line)[0])) for line in lines) <= len(lines)
    return len(shape.header) == 2 and not any(re.search("[:：]", line.split("\t")[0]) for line in lines)


def _line_entries(path: Path, options: ReadOptions) -> Iterator[Entry]:
    for number, line in _lines(path, options):
        if (in_quotes := _JSON_LABEL.fullmatch(line)) and (label := _tidy(json.loads(in_quotes[1]))):
            yield label, _words(in_quotes[2])
            continue
        label, *rest = _COLON.split(line, 1) if _COLON.search(line) else line.split(":", 1)
        label = label.strip().strip(_QUOTES)
        if not label or (not rest and _SEPARATOR.search(label)):
            raise KeysiftError(
                f"{path}, line {number}: {quoted(line)} has no label before a colon. "
                "Write each line like 'billing: refund, late fee'."
            )
        yield label, _words("".join(rest))


def _table_entries(path: Path, reader: Reader, options: ReadOptions) -> Iterator[Entry]:
    with warnings.catch_warnings(action="ignore", category=KeysiftWarning):  # it may have no header
        has_header = _named_columns(reader(path, options)) is not None
    table = reader(path, replace(options, header=has_header))
    label_column, *keyword_columns = _named_columns(table) or _unnamed_columns(table)
    for batch in table.batches():
        columns = [values_of(batch.column(name)) for name in (label_column, *keyword_columns)]
        for row, (label, *cells) in enumerate(zip(*columns, strict=True)):
            words = [word for cell in cells for word in _words(cell)]
            if _tidy(label):
                label, *words = map(unguarded, (_tidy(label), *words))
                yield label, words
            elif words:
                raise KeysiftError(
                    f"{batch.where(row)}: {quoted(words[0])} has no label. Give the label in every row."
                )


def _named_columns(table: Table) -> list[str] | None:
    """The column of labels, then those of keywords."""
    labels, keywords = (
        [name for name, heading in table.headings.items() if role.is_named(heading)]
        for role in (LABEL, KEYWORD)
    )
    if keywords and len(labels) > 1:
        raise KeysiftError(f"{table.name} has several columns of labels ({listed(labels)}). Keep one.")
    return labels + keywords if labels and keywords else None


def _unnamed_columns(table: Table) -> list[str]:
    names = list(table.headings)
    if not all(re.fullmatch(numbered_name(r"\d+"), name) for name in names):
        raise KeysiftError(f"{table.name} has the columns {listed(names)}. {_FORMS}")
    if len(names) > 2:
        raise KeysiftError(f"{table.name} has {len(names)} columns, and no header to name them. {_FORMS}")
    return names


_PREAMBLE = """\
# Themes, one a line: a name, a colon, and the words or phrases to count.
# Rename, merge, reorder, strike out or add. Then run `keysift digest` with --themes and this file.
# "leak" also finds leaks, leaked and leaking, but not "never leaks". To count that, write "not leak".
"""


def read_themes(path: Path) -> dict[str, list[str]]:
    try:
        themes = read_keywords(path)
    except KeysiftError as error:
        raise KeysiftError(f"Cannot read the themes. {error}") from None
    name, words = next(iter(themes.items()))
    if name_key(name) in ("theme", "name") and len(words) == 1 and KEYWORD.is_named(words[0]):
        del themes[name]  # the header of a table
    if not themes:
        raise KeysiftError(f"{path} names no theme. Write lines like 'leaks: leak, drip'.")
    return themes


def keep_themes(themes: Mapping[str, Sequence[str]], beside: Path) -> Path:
    """Write x.themes.txt for x.html. A file that differs may have been edited, so a new name is taken."""
    content = (_PREAMBLE + keyword_lines(themes)).encode()
    base = Path(beside.name.removesuffix(".gz")).stem
    paths = numbered_paths(beside.parent / f"{base}.themes.txt")
    path = next(path for path in paths if not os.path.lexists(path) or _holds(path, content))
    if not os.path.lexists(path):
        write_whole(path, content)
    return path


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.read_bytes() == content
