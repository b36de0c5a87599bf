"""CSV and TSV: cells parted by commas, semicolons, tabs or pipes."""

import codecs
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from keysift.core.arrays import Array, offsets_of
from keysift.core.names import name_key, whole_characters
from keysift.core.phrasing import counted
from keysift.core.text_file import (
    BATCH_CHARACTERS,
    BATCH_ROWS,
    BYTE_ORDER_MARK,
    FIRST_BATCH_CHARACTERS,
    MAX_ROW_CHARACTERS,
    TextFile,
    in_batches,
    open_text,
    too_long,
)
from keysift.errors import KeysiftError, warn
from keysift.files.cells import is_blank
from keysift.files.readers.csv_dialect import find_dialect
from keysift.files.readers.csv_parser import LONG_CELL, ParsedRows, Syntax, parse_rows
from keysift.files.readers.header import (
    CERTAIN,
    SAMPLE_ROWS,
    filled_cells,
    find_header,
    name_columns,
    name_score,
    note_titles,
)
from keysift.files.readers.quote_styles import (
    STANDARD,
    STYLES,
    QuoteStyle,
    advice_on,
    style_named,
)
from keysift.files.table import ReadOptions, Table, TableBatch

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_NO_SEPARATOR = ""  # a line of a one-column file stays whole
_FILLED = r"[^\s\x1c-\x1f]"  # as `str.strip` sees it
_SAMPLE_LINES = 2_000
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?\s*', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Shape:
    """How a file's lines become cells, as its first lines show."""

    separator: str
    titles: list[list[str]]
    header: list[str]  # empty cells if there is none
    header_line: int
    lines_above_data: int
    score: int  # of the names in the header
    rows_seen: int
    rows_fitting: int
    is_spaced: bool  # a space follows each separator, and is no part of the cell
    encoding: str
    style: QuoteStyle
    quoted: bool = True

    @property
    def fit(self) -> float:
        """The share of rows that are as wide as the header; 0 if the separator parts nothing."""
        return (self.rows_fitting + 1) / (self.rows_seen + 1) if len(self.header) > 1 else 0

    @property
    def is_certain(self) -> bool:
        """Whether the header's names leave no doubt. No table has the title "text"."""
        return self.score >= CERTAIN or list(map(name_key, self.header)) == ["text"]

    @property
    def is_evident(self) -> bool:
        """Whether the lines are a table beyond doubt, and not prose with commas in it."""
        return self.fit >= 0.9 and (self.score > 0 or self.rows_seen >= 5)

    @property
    def syntax(self) -> Syntax:
        quote = self.style.mark if self.quoted else None
        return Syntax(self.separator, quote, self.style.has_backslashes, self.is_spaced)


@dataclass(frozen=True, slots=True)
class _Rows:
    """Some rows of a file that are not empty."""

    cells: pl.Series
    starts: Array  # (rows,), into `cells`
    widths: Array  # (rows,)
    lines: Array  # (rows,), on which they start
    empty_rows: list[tuple[int, bool]]  # as in a TableBatch

    def column(self, position: int) -> pl.Series:
        return self.cells.gather(
            np.where(position < self.widths, self.starts + position, len(self.cells) - 1)
        )


def find_shape(path: Path, options: ReadOptions) -> Shape:
    """Try each separator on the first lines, and take the one that gives the most regular table."""
    with open_text(path, options.encoding, keep_line_ends=True) as file:
        sample = next(in_batches(islice(file.lines(), _SAMPLE_LINES), len), [])
    separators = list(_SEPARATORS)  # of two that fit as well, the first is taken
    if ".tsv" in path.name.lower():
        separators.sort(key=lambda separator: separator != "\t")
    if sample and (declared := _EXCEL_SEPARATOR_LINE.fullmatch(sample[0])):
        separators, sample[0] = [declared[1]], "\n"
    text = _encoded("".join(sample))
    shapes = [_shape_with(separator, text, path, options) for separator in separators]
    best = max(shapes, key=lambda shape: (shape.is_certain, shape.is_evident, shape.score, shape.fit))
    return best if len(best.header) > 1 else replace(best, separator=_NO_SEPARATOR)


def read_delimited(path: Path, options: ReadOptions) -> Table:
    shape = _in_trained_quotes(path, options) or find_shape(path, options)
    if not options.quotes and shape.style == STANDARD:
        _note_single_quotes(path, shape)
    if shape.separator == "\t" and shape.style == STANDARD and _has_bare_quotes(path, options, shape):
        shape = replace(shape, quoted=False)
    header = shape.header
    if options.header:
        note_titles(f"{path}, line {shape.header_line}", shape.titles)
        with open_text(path, options.encoding, keep_line_ends=True) as file:
            header_lines = islice(file.lines(), shape.header_line - 1, shape.lines_above_data)
            parsed = parse_rows(_encoded("".join(header_lines)), shape.syntax)
        _refuse_fault(path, shape, parsed, shape.header_line)
        if len(header := parsed.row(0)) != len(shape.header):
            _fitted(path, shape, parsed, shape.header_line)
            header += [""] * len(shape.header)
    kept = _used_positions(path, options, shape)
    headings = name_columns({position: header[position] for position in kept}, options)

    def batches() -> Iterator[TableBatch]:
        with open_text(path, options.encoding, keep_line_ends=True) as file:
            empty_rows: list[tuple[int, bool]] = []
            for rows in _rows(file, shape):
                empty_rows += rows.empty_rows
                if len(rows.lines):
                    columns = dict(zip(headings, map(rows.column, kept), strict=True))
                    lines = rows.lines.tolist()
                    yield TableBatch(
                        columns, f"{path}, line", lines, file.share_read(), empty_rows=empty_rows
                    )
                    empty_rows = []

    with open_text(path, options.encoding) as file:
        from_spreadsheet = options.encoding != "utf-8" or file.stream.read(1) == BYTE_ORDER_MARK
    return Table(
        str(path),
        headings,
        batches,
        may_lack_header=options.header,
        places=kept,
        from_spreadsheet=from_spreadsheet,
        origin=find_dialect(path, options.encoding, shape.separator, shape.titles, kept),
    )


def _in_trained_quotes(path: Path, options: ReadOptions) -> Shape | None:
    """The shape under the quotes of a model's data, if this file has them too and reads whole with them."""
    if options.quotes or STYLES.get(options.trained_quotes or "", STANDARD) == STANDARD:
        return None
    shape = find_shape(path, replace(options, quotes=options.trained_quotes))
    signs = [shape.style, shape.style._replace(has_backslashes=False)]
    with suppress(KeysiftError), open_text(path, options.encoding, keep_line_ends=True) as file:
        deque(_rows(file, shape), maxlen=0)
        file.stream.seek(0)
        if any(sign.shows_in(line, shape.separator) for line in file.lines() for sign in signs):
            return shape
    return None


def _note_single_quotes(path: Path, shape: Shape) -> None:
    """Such a file may read without a fault, with the quotes left in its texts and labels."""
    with open_text(path, shape.encoding) as file:
        lines = [re.sub(r'"[^"]*"', '""', line) for line in islice(file.lines(), 10)]  # as "['a', 'b', 'c']"
    edge = re.escape(shape.separator) or "^"
    in_single_quotes = re.compile(rf"(?:^|{edge}) ?'[^\"]*'(?:{edge}|$)")
    if 2 * sum(bool(in_single_quotes.search(line)) for line in lines) > len(lines):
        warn(f"{path} has cells in single quotes, which are read as text. --quotes single takes them off.")


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # UTF-7 can spell half a character
        return whole_characters(text).encode()


def _shape_with(separator: str, sample: bytes, path: Path, options: ReadOptions) -> Shape:
    style = style_named(options.quotes)
    parsed = parse_rows(sample, Syntax(separator, style.mark, style.has_backslashes, is_strict=False))
    rows: list[list[str]] = []
    ends = parsed.line_offsets.tolist()  # after a 0, the line on which each row ends
    for row in parsed:
        rows.append(row)
        if len(rows) >= SAMPLE_ROWS and filled_cells(row):
            break
    else:
        if parsed.fault:
            raise too_long(f"{path}, line {ends[-1] + 1}")
    if not any(map(filled_cells, rows)):
        raise KeysiftError(f"{path} is empty. Give a file with rows in it.")
    if options.header:
        index = find_header(rows, options)
        header, start = rows[index], index + 1
    else:
        index = start = int(not rows[0])  # past an empty line, or Excel's "sep=" line
        header = [""] * Counter(len(row) for row in rows if filled_cells(row)).most_common(1)[0][0]
    widths = [len(row) for row in rows[start:] if filled_cells(row)]
    second_cells = [row[1] for row in rows[index:] if len(row) > 1 and row[1]]
    return Shape(
        separator,
        titles=rows[:index],
        header=header,
        header_line=ends[index] + 1,
        lines_above_data=ends[start],
        score=name_score(header, options),
        rows_seen=len(widths),
        rows_fitting=widths.count(len(header)),
        is_spaced=bool(second_cells)
        and all(cell.startswith(" ") for cell in filter(None, header[1:] + second_cells)),
        encoding=options.encoding,
        style=style,
    )


def _reader_below_header(file: TextFile, shape: Shape) -> Callable[[int], bytes]:
    """It gives UTF-8: as many bytes as asked for or more, until the file ends."""
    above = "".join(file.stream.readline() for _ in range(shape.lines_above_data))
    if shape.encoding != "utf-8" or not shape.separator.isascii():  # the parser needs a separator whole
        return lambda size: _encoded(file.read(size))
    file.stream.buffer.seek(len(above.encode()))
    return file.stream.buffer.read


def _parts(file: TextFile, shape: Shape) -> Iterator[tuple[ParsedRows, int]]:
    """What is below the header, a batch at a time, with the line on which each starts. A fault ends it."""
    read = _reader_below_header(file, shape)
    line, text, wanted = shape.lines_above_data + 1, b"", FIRST_BATCH_CHARACTERS
    if line == 1:
        text = read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
    while True:
        asked = max(wanted - len(text), 1)
        more = read(asked)
        text, is_last = text + more, len(more) < asked
        parsed = parse_rows(text, shape.syntax, is_last)
        yield parsed, line
        text, line = text[parsed.size :], line + int(parsed.line_offsets[-1])
        if parsed.fault or (is_last and not text):
            return
        if len(parsed):
            wanted = parsed.size if len(parsed) == BATCH_ROWS else BATCH_CHARACTERS
        elif len(text) > MAX_ROW_CHARACTERS:
            raise too_long(f"{file.path}, line {line}")
        else:
            wanted = 2 * len(text)  # doubling keeps a long row linear


def _rows(file: TextFile, shape: Shape) -> Iterator[_Rows]:
    for parsed, line in _parts(file, shape):
        rows = _fitted(file.path, shape, parsed, line)
        _refuse_fault(file.path, shape, parsed, line)
        yield rows


def _fitted(path: Path, shape: Shape, parsed: ParsedRows, first_line: int) -> _Rows:
    """Allow a separator too many or too few at the end of a line, where no named cell is at stake."""
    cells, width = parsed.cells(), len(shape.header)
    filled_above = offsets_of(cells.str.contains(_FILLED).to_numpy())
    starts, ends, lines = parsed.row_offsets[:-1], parsed.row_offsets[1:], first_line + parsed.line_offsets
    widths = ends - starts
    is_used = filled_above[ends] > filled_above[starts]
    if width == 1:  # "" is a lone column's empty cell
        is_used |= (widths == 1) & (parsed.cell_offsets[starts] == parsed.cell_offsets[ends])
    needed = max((place + 1 for place, name in enumerate(shape.header) if not is_blank(name)), default=width)
    has_more = filled_above[ends] > filled_above[np.minimum(starts + width, ends)]
    for row in np.flatnonzero(is_used & (has_more | (widths < needed))):
        advice = f"Put a cell that holds a {_SEPARATORS.get(shape.separator, shape.separator)} in quotes"
        if widths[row] < width:
            advice = "Add the missing cells, or put a cell that holds a line break in quotes"
        problem = f" has {counted(int(widths[row]), 'cell')}, but the table has {width} columns. {advice}."
        raise _refusal(path, shape, int(lines[row]), int(lines[row + 1]) - 1, problem)
    lines = lines[:-1]
    empty_rows = list(zip(lines[~is_used].tolist(), (widths[~is_used] > 1).tolist(), strict=True))
    return _Rows(cells, starts[is_used], widths[is_used], lines[is_used], empty_rows)


def _refuse_fault(path: Path, shape: Shape, parsed: ParsedRows, first_line: int) -> None:
    line = first_line + int(parsed.line_offsets[-1])
    if parsed.fault == LONG_CELL:
        raise KeysiftError(f"{too_long(f'{path}, line {line}')} (Or is a quote left open?)")
    if parsed.fault:
        problem = (
            ": a cell starts with a quote but does not end with one, or has a lone quote inside. "
            f"Put the whole cell in quotes, and write each quote inside it twice ({shape.style.mark * 2})."
        )
        raise _refusal(path, shape, line, first_line + parsed.lines_read - 1, problem)


def _refusal(path: Path, shape: Shape, line: int, last_line: int, problem: str) -> KeysiftError:
    with open_text(path, shape.encoding) as file:
        refused = "".join(islice(file.lines(), line - 1, last_line))
    return KeysiftError(f"{path}, line {line}{problem} {advice_on(refused, shape.style, shape.separator)}")


def _has_bare_quotes(path: Path, options: ReadOptions, shape: Shape) -> bool:
    """Whether quotes are plain text, as in many TSV files: each line is a row, and one is not valid CSV."""
    width = len(shape.header)

    def has_a_row_a_line(parsed: ParsedRows) -> bool:
        others = np.flatnonzero(np.diff(parsed.row_offsets) != width)
        is_by_line = not parsed.fault and parsed.line_offsets[-1] == len(parsed)
        return is_by_line and not any(filled_cells(parsed.row(row)) for row in others.tolist())

    with open_text(path, options.encoding, keep_line_ends=True) as file:
        if all(has_a_row_a_line(parsed) for parsed, _ in _parts(file, shape)):
            return False
    with open_text(path, options.encoding) as file:
        lines = islice(file.lines(), shape.lines_above_data, None)
        return all(line.count("\t") == width - 1 or line.isspace() for line in lines)


def _used_positions(path: Path, options: ReadOptions, shape: Shape) -> list[int]:
    """The columns that have a heading or a value."""
    empty = {position for position, heading in enumerate(shape.header) if is_blank(heading)}
    if empty:
        with open_text(path, options.encoding, keep_line_ends=True) as file:
            for rows in _rows(file, shape):
                empty = {place for place in empty if not rows.column(place).str.contains(_FILLED).any()}
                if not empty:
                    break
    return [position for position in range(len(shape.header)) if position not in empty]
