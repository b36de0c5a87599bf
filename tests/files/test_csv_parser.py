"""The parser gives what Python's `csv` gives, wherever the text is cut."""

import csv
import io
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from keysift.files.readers.csv_parser import Syntax, parse_rows

PIECES = ["a", "好", " ", ",", "§", '"', '""', "'", "\\", "\n", "\r", "\r\n", "\t", "\0", "x" * 63]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
SYNTAXES = st.builds(
    Syntax,
    st.sampled_from(",§\t"),
    st.sampled_from(['"', "'", None]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)


def pythons(text, syntax):
    """Each row with the line on which it ends, and whether a fault follows."""
    lines = io.StringIO(text, newline="").readlines()
    if syntax.has_backslashes:  # `csv` would drop those that escape nothing
        escape = re.compile(rf"(\\[\\\r\n{syntax.quote or ''}{syntax.separator}])|\\")
        lines = [escape.sub(lambda found: found[1] or "\\\\", line) for line in lines]
    reader = csv.reader(
        lines,
        delimiter=syntax.separator,
        quotechar=syntax.quote,
        quoting=csv.QUOTE_MINIMAL if syntax.quote else csv.QUOTE_NONE,
        escapechar="\\" if syntax.has_backslashes else None,
        skipinitialspace=syntax.skips_spaces,
        strict=syntax.is_strict,
    )
    rows = []
    try:
        rows.extend((row, reader.line_num) for row in reader)
    except csv.Error:
        return rows, True
    return rows, False


@settings(max_examples=1000)
@given(TEXTS, SYNTAXES, st.integers(0, 80))
def test_rows_and_lines_are_those_of_pythons_parser(text, syntax, cut):
    if syntax.has_backslashes:  # `csv` has oddities after an escaped line end, and after a stray quote
        text, syntax = re.sub(r"\\+(?=[\r\n])", "", text), syntax._replace(is_strict=True)
    if not syntax.is_strict:
        text += "a"  # or an open quote's last line would count differently
    start = parse_rows(text[:cut].encode(), syntax, is_last=False)
    rest = parse_rows(text.encode()[start.size :], syntax)
    ends = [*start.line_offsets[1:], *(start.line_offsets[-1] + rest.line_offsets[1:])]
    assert (list(zip([*start, *rest], ends, strict=True)), bool(rest.fault)) == pythons(text, syntax)
    assert rest.cells().to_list() == [*(cell for row in rest for cell in row), ""]


def test_a_backslash_keeps_a_line_end_in_its_cell():
    parsed = parse_rows(b"one\\\ntwo,C:\\temp\nthree", Syntax(",", '"', has_backslashes=True))
    assert list(parsed) == [["one\ntwo", "C:\\temp"], ["three"]]
    assert parsed.line_offsets.tolist() == [0, 2, 3]
