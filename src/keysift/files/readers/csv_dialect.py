"""Find how a CSV file is spelt, so that it can be given back in the same way."""

import codecs
import re
from pathlib import Path

from keysift.core.text_file import BYTE_ORDER_MARK, open_text
from keysift.files.table import CsvDialect

_SAMPLE_CHARACTERS = 1 << 16
_MARKED_ENCODINGS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # longer marks first


def find_dialect(
    path: Path, encoding: str, separator: str, titles: list[list[str]], places: list[int]
) -> CsvDialect:
    with open_text(path, "latin-1", keep_line_ends=True) as file:
        opening = file.read(len(codecs.BOM_UTF32)).encode("latin-1")
    marked = [name for name in _MARKED_ENCODINGS if opening.startswith(BYTE_ORDER_MARK.encode(name))]
    marked = marked if encoding.startswith("utf") else []
    with open_text(path, encoding, keep_line_ends=True) as file:
        sample = file.read(_SAMPLE_CHARACTERS).removeprefix(BYTE_ORDER_MARK)
    unquoted = re.sub(r'"[^"]*"', "", sample)  # a cell's own breaks do not count
    line_end = re.search(r"\r?\n|\r(?!\r?\n)", unquoted)  # Python's csv may write CR CR LF on Windows
    is_usable = len(separator) == 1 and separator.isascii()  # a file of one column has none
    names_separator = is_usable and sample.lower().lstrip('"').startswith(f"sep={separator}")
    return CsvDialect(
        separator=separator if is_usable else None,
        line_end=line_end[0] if line_end else "\n",
        encoding=marked[0] if marked else encoding.removesuffix("-sig"),
        has_byte_order_mark=bool(marked),
        names_separator=names_separator,
        is_named_csv=".csv" in path.name.lower(),
        titles=titles[1:] if names_separator else titles,
        empty_columns=sorted(set(range(max(places, default=0))) - set(places)),
    )
