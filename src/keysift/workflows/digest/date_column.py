"""Find the column of dates in the files of a digest, so that trends need no option."""

import re
from typing import Any

from keysift.core.phrasing import listed, quoted
from keysift.errors import warn
from keysift.files.cells import values_of
from keysift.files.labelled_rows import LabelledRows
from keysift.workflows.digest.column_values import cell_names, days_of, have_year_last

_SAMPLE = 50  # cells of each batch, which spare reading most columns through
_DATE_HEADING = re.compile(r"(?<![a-z])(date|timestamp|created.?(at|on))(?![a-z])", re.IGNORECASE)


def _sample(rows: LabelledRows, column: str) -> list[str]:
    cells: list[Any] = []
    for batch in rows.batches:
        if column in batch.columns:
            cells += values_of(batch.columns[column][:: max(len(batch) // _SAMPLE, 1)])
    return _names(cells)


def _names(cells: list[Any]) -> list[str]:
    return cell_names(cells, "cells", len(cells))


def find_dates(rows: LabelledRows, by_columns: list[str]) -> tuple[str, list[Any]] | None:
    """The heading and the cells of the column of --by if it holds dates, or else of the fullest that does."""
    headings, texts = rows.files.layout.headings, rows.files.text_columns()
    samples = {name: _sample(rows, name) for name in headings if name not in texts}
    found = {name: rows.cells([name]) for name, sample in samples.items() if days_of(sample) is not None}
    found = {name: cells for name, cells in found.items() if days_of(_names(cells)) is not None}
    if by_columns and by_columns[0] in found:
        return headings[by_columns[0]] or by_columns[0], rows.cells(by_columns)
    if not found:
        unclear = [
            name
            for name, sample in samples.items()
            if have_year_last(sample) or (any(sample) and _DATE_HEADING.search(name))
        ]
        if unclear and not (unclear[0] in by_columns and have_year_last(samples[unclear[0]])):  # --by warns
            warn(
                f"{quoted(unclear[0])} seems to hold dates, but in a form that keysift does not read. "
                "To get trends, write them with the year first: 2025-03-31."
            )
        return None
    chosen = max(found, key=lambda name: sum(map(bool, samples[name])))
    if others := [name for name in found if name != chosen]:
        warn(f"The trends follow the dates in {quoted(chosen)}. To follow {listed(others, 3)}, use --by.")
    return headings[chosen] or chosen, found[chosen]
