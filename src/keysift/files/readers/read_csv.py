"""CSV and TSV: cells parted by commas, semicolons, tabs or pipes."""

import importlib.util
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from keysift.core.names import name_key
from keysift.core.phrasing import counted
from keysift.core.text_file import BYTE_ORDER_MARK, in_batches, open_text, too_long
from keysift.errors import MAX_TEXT_BYTES, KeysiftError, warn
from keysift.files.cells import is_blank, text_series
from keysift.files.readers.csv_dialect import find_dialect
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
    with_plain_backslashes,
)
from keysift.files.table import ReadOptions, Table, TableBatch

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_NO_SEPARATOR = "\udfff"  # no decoded file holds it, so a line of a one-column file stays whole
_SAMPLE_LINES = 2_000
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?\s*', re.IGNORECASE)


def _csv_for_long_cells() -> Any:
    """A second instance of the standard parser. Raising the limit of `csv` would change the whole process."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_TEXT_BYTES)
    return module


csv = _csv_for_long_cells()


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

    def reader(self, lines: Iterable[str]) -> Any:
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return _parser(
            lines, self.separator, self.style, quoting=quoting, skipinitialspace=self.is_spaced, strict=True
        )


def _parser(lines: Iterable[str], separator: str, style: QuoteStyle, **settings: object) -> Any:
    if style.has_backslashes:
        lines, settings["escapechar"] = with_plain_backslashes(lines, style, separator), "\\"
    return csv.reader(lines, delimiter=separator, quotechar=style.mark, **settings)


def find_shape(path: Path, options: ReadOptions) -> Shape:
    """Try each separator on the first lines, and take the one that gives the most regular table."""
    with open_text(path, options.encoding, keep_line_ends=True) as file:
        sample = next(in_batches(islice(file.lines(), _SAMPLE_LINES), len), [])
    separators = list(_SEPARATORS)  # of two that fit as well, the first is taken
    if ".tsv" in path.name.lower():
        separators.sort(key=lambda separator: separator != "\t")
    if sample and (declared := _EXCEL_SEPARATOR_LINE.fullmatch(sample[0])):
        separators, sample[0] = [declared[1]], "\n"
    shapes = [_shape_with(separator, sample, path, options) for separator in separators]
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
            _, header = next(_rows(path, header_lines, replace(shape, lines_above_data=0), shape.header_line))
    kept = _used_positions(path, options, shape)
    headings = name_columns({position: header[position] for position in kept}, options)

    def batches() -> Iterator[TableBatch]:
        with open_text(path, options.encoding, keep_line_ends=True) as file:
            cells: list[str] = []
            empty_rows: list[tuple[int, bool]] = []
            rows = _rows(path, file.lines(), shape, on_empty=empty_rows.append)
            for lines in file.in_batches(_flattened(rows, cells)):
                columns = {
                    name: text_series(cells[position :: len(shape.header)])
                    for name, position in zip(headings, kept, strict=True)
                }
                yield TableBatch(columns, f"{path}, line", lines, file.share_read(), empty_rows=empty_rows[:])
                cells.clear()
                empty_rows.clear()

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


def _flattened(rows: Iterable[tuple[int, list[str]]], cells: list[str]) -> Iterator[int]:
    """Add each row to `cells`, and give its line. A list for each row keeps the garbage collector busy."""
    for line, row in rows:
        cells += row
        yield line


def _in_trained_quotes(path: Path, options: ReadOptions) -> Shape | None:
    """The shape under the quotes of a model's data, if this file has them too and reads whole with them."""
    if options.quotes or STYLES.get(options.trained_quotes or "", STANDARD) == STANDARD:
        return None
    shape = find_shape(path, replace(options, quotes=options.trained_quotes))
    signs = [shape.style, shape.style._replace(has_backslashes=False)]
    with suppress(KeysiftError), open_text(path, options.encoding, keep_line_ends=True) as file:
        deque(_rows(path, file.lines(), shape), maxlen=0)
        file.stream.seek(0)
        if any(sign.shows_in(line, shape.separator) for line in file.lines() for sign in signs):
            return shape
    return None


def _note_single_quotes(path: Path, shape: Shape) -> None:
    """Such a file may read without a fault, with the quotes left in its texts and labels."""
    with open_text(path, shape.encoding) as file:
        lines = [re.sub(r'"[^"]*"', '""', line) for line in islice(file.lines(), 10)]  # as "['a', 'b', 'c']"
    edge = re.escape(shape.separator)
    in_single_quotes = re.compile(rf"(?:^|{edge}) ?'[^\"]*'(?:{edge}|$)")
    if 2 * sum(bool(in_single_quotes.search(line)) for line in lines) > len(lines):
        warn(f"{path} has cells in single quotes, which are read as text. --quotes single takes them off.")


def _shape_with(separator: str, sample: list[str], path: Path, options: ReadOptions) -> Shape:
    style = style_named(options.quotes)
    reader = _parser(sample, separator, style)
    rows: list[list[str]] = []
    ends = [0]  # the line on which each row ends
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
            if len(rows) >= SAMPLE_ROWS and filled_cells(row):
                break
    except csv.Error as error:
        raise too_long(f"{path}, line {ends[-1] + 1}") from error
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


def _rows(
    path: Path,
    lines: Iterable[str],
    shape: Shape,
    first_line: int = 1,
    on_empty: Callable[[tuple[int, bool]], None] | None = None,
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts."""
    reader = shape.reader(islice(lines, shape.lines_above_data, None))
    line = first_line = first_line + shape.lines_above_data
    width = len(shape.header)

    def refusal(problem: str) -> KeysiftError:
        with open_text(path, shape.encoding) as file:
            refused = "".join(islice(file.lines(), line - 1, first_line + reader.line_num - 1))
        return KeysiftError(
            f"{path}, line {line}{problem} {advice_on(refused, shape.style, shape.separator)}"
        )

    try:
        for row in reader:
            if len(row) == width and row[0].strip():
                yield line, row
            elif any(map(str.strip, row)) or (width == 1 and row == [""]):  # "" is a lone column's empty cell
                yield line, row if len(row) == width else _fitted(row, shape, refusal)
            elif on_empty:
                on_empty((line, len(row) > 1))
            line = first_line + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise KeysiftError(f"{too_long(f'{path}, line {line}')} (Or is a quote left open?)") from error
        raise refusal(
            ": a cell starts with a quote but does not end with one, or has a lone quote inside. "
            f"Put the whole cell in quotes, and write each quote inside it twice ({shape.style.mark * 2})."
        ) from error


def _fitted(row: list[str], shape: Shape, refusal: Callable[[str], KeysiftError]) -> list[str]:
    """Allow a separator too many or too few at the end of a line, where no named cell is at stake."""
    width = len(shape.header)
    is_spare_column = filled_cells(shape.header) and not filled_cells(shape.header[len(row) :])
    if not filled_cells(row[width:]) and (len(row) > width or is_spare_column):
        return (row + [""] * width)[:width]
    separator = _SEPARATORS.get(shape.separator, shape.separator)
    advice = f"Put a cell that holds a {separator} in quotes"
    if len(row) < width:
        advice = "Add the missing cells, or put a cell that holds a line break in quotes"
    raise refusal(f" has {counted(len(row), 'cell')}, but the table has {width} columns. {advice}.")


def _has_bare_quotes(path: Path, options: ReadOptions, shape: Shape) -> bool:
    """Whether quotes are plain text, as in many TSV files: each line is a row, and one is not valid CSV."""
    found = False
    with open_text(path, options.encoding) as file:
        for line in islice(file.lines(), shape.lines_above_data, None):
            if line.count("\t") != len(shape.header) - 1 and not line.isspace():
                return False
            if not found and (line.startswith('"') or '\t"' in line):
                found = True
                with suppress(csv.Error):
                    found = len(next(shape.reader([line]))) != len(shape.header)
    return found


def _used_positions(path: Path, options: ReadOptions, shape: Shape) -> list[int]:
    """The columns that have a heading or a value."""
    empty = {position for position, heading in enumerate(shape.header) if is_blank(heading)}
    if empty:
        with open_text(path, options.encoding, keep_line_ends=True) as file:
            for _, row in _rows(path, file.lines(), shape):
                empty = {position for position in empty if is_blank(row[position])}
                if not empty:
                    break
    return [position for position in range(len(shape.header)) if position not in empty]
