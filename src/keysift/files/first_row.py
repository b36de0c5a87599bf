"""Tell whether the row that was taken for a table's header is really a row of data."""

import re
from itertools import islice

from keysift.files.cells import cell_text, is_blank, values_of
from keysift.files.table import Table

_SAMPLE_ROWS = 1_000


def first_row_is_data(table: Table) -> bool | None:
    """By whether each heading is like the cells below it. None if no column tells, or they differ."""
    headings = [heading.strip() for heading in table.headings.values()]
    if [heading for heading in headings if heading] == list(map(str, range(sum(map(bool, headings))))):
        return False  # as pandas heads columns that have no names
    signs = set()
    for batch in islice(table.batches(), 1):
        for name, heading in zip(table.headings, headings, strict=True):
            sample = values_of(batch.column(name)[:_SAMPLE_ROWS])
            signs.add(_is_like(heading, {cell_text(cell).strip() for cell in sample if not is_blank(cell)}))
    signs.discard(None)
    return signs.pop() if len(signs) == 1 else None


def _is_like(heading: str, cells: set[str]) -> bool | None:
    if not heading or len(cells) < 2:  # a survey's column may hold only its own heading
        return None
    forms = set(map(_form, cells))
    if _form(heading) in forms:
        return True
    is_numbered = len(forms) == 1 and not re.search(r"\d", heading)  # "id" above ids, "date" above dates
    return False if is_numbered else None


def _form(cell: str) -> str:
    """The same for all numbers, for dates that are written alike, and for ids such as T-1001."""
    return re.sub(r"-?\d+(?:[.,]\d+)?", "0", cell)
