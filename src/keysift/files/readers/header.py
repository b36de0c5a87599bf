"""Find the header of a grid of cells, and name its columns. CSV files and sheets share these rules."""

from collections.abc import Sequence
from statistics import median_high

from keysift.core.names import name_key, numbered_name
from keysift.core.phrasing import counted, quoted
from keysift.data.times import as_number
from keysift.errors import warn
from keysift.files.cells import cell_text, is_blank
from keysift.files.columns import LABEL, TEXT
from keysift.files.readers.header_rows import continues_header
from keysift.files.table import ReadOptions

SAMPLE_ROWS = 100
CERTAIN = 4  # the score of a name that the user gave, or of two usual names
_USUAL = 2
_HINTED = 1
_MOST_TITLE_ROWS = 30
_LONGEST_NAME = 200

Row = Sequence[object]


def filled_cells(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row)


def _different_cells(row: Row) -> int:
    return len({cell_text(cell) for cell in row if not is_blank(cell)})


def _has_number(row: Row) -> bool:
    return any(as_number(cell) is not None for cell in row)


def name_score(row: Row, options: ReadOptions) -> int:
    """How much a row looks like a header, by the names in it."""
    expected = {name_key(name) for name in options.expected}
    score = 0
    for cell in row:
        if not isinstance(cell, str) or len(cell) > _LONGEST_NAME:
            continue
        if name_key(cell) in expected and not cell.strip().isdigit():
            score += CERTAIN
        elif TEXT.is_named(cell) or LABEL.is_named(cell):
            score += _USUAL
        elif TEXT.is_hinted(cell) or LABEL.is_hinted(cell):
            score += _HINTED
    return score


def find_header(rows: Sequence[Row], options: ReadOptions) -> int:
    """The index of the header among a table's first rows, of which one at least is not empty."""
    filled = [filled_cells(row) for row in rows]
    used = [index for index, count in enumerate(filled) if count]
    if (survey := _survey_header(rows, used[:_MOST_TITLE_ROWS], options)) is not None:
        return survey
    usual_filled = median_high(filled[index] for index in used)
    different = {index: _different_cells(rows[index]) for index in used[:_MOST_TITLE_ROWS]}
    scores: dict[int, int] = {}
    above: list[int] = []  # the rows so far that are too full to be titles
    for index in used[:_MOST_TITLE_ROWS]:
        score, is_title = name_score(rows[index], options), 2 * filled[index] <= usual_filled
        # Below a row as full as itself, a row is data, whatever words it holds. The exceptions are a second
        # header row, and a header that an empty row parts from one wide title.
        rivals = [other for other in above if different[other] >= filled[index]]
        is_second = len(above) == 1 and score >= _USUAL
        is_set_apart = is_second and not filled[index - 1]
        outranks = is_second and score >= CERTAIN and not name_score(rows[above[0]], options)
        may_be_header = not rivals or is_set_apart or outranks
        if may_be_header and (score >= CERTAIN or not is_title) and not (above and _has_number(rows[index])):
            scores[index] = score
        above += [] if is_title else [index]
    named = [index for index, score in scores.items() if score]
    return max(named, key=lambda index: (scores[index], filled[index]), default=next(iter(scores), used[0]))


def _survey_header(rows: Sequence[Row], used: list[int], options: ReadOptions) -> int | None:
    """The first of a survey tool's header rows, unless the user names a column by the second."""
    expected = {name_key(name) for name in options.expected}
    for index in used:
        header, second, third = [*rows[index : index + 3], (), ()][:3]
        if _has_number(header):
            break
        if _different_cells(header) > 1 and continues_header(header, second, third):
            in_first, in_second = (
                expected & {name_key(cell_text(cell)) for cell in row} for row in (header, second)
            )
            return index + 1 if in_second and not in_first else index
    return None


def note_titles(where: str, above: Sequence[Row]) -> None:
    """Rows above the header are left out, but never quietly."""
    titles = [row for row in above if filled_cells(row)]
    if titles:
        first = next(cell for cell in titles[0] if not is_blank(cell))
        warn(f"{where} is the header; passed over {counted(len(titles), 'row')} above it ({quoted(first)}).")


def name_columns(header: dict[int, object], options: ReadOptions) -> dict[str, str]:
    """Unique names with their headings, from the header's cells by position."""
    given = {position: cell_text(cell) for position, cell in header.items()}
    headings: dict[str, str] = {}
    for position, heading in given.items():
        name = numbered_name(position + 1) if is_blank(heading) else heading
        while name in headings or (name != heading and name in given.values()):
            name += f"_{position + 1}"
        headings[name] = heading if options.header else name
    return headings
