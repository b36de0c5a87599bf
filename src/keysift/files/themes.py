"""A themes file: a keywords file whose labels are the names of themes."""

import os
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from keysift.errors import KeysiftError
from keysift.files.atomic import written_whole
from keysift.files.columns import KEYWORD
from keysift.files.keywords import read_keywords
from keysift.files.names import name_key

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
    from keysift.files.writers.keywords import keyword_lines

    content = (_PREAMBLE + keyword_lines(themes)).encode()
    base = Path(beside.name.removesuffix(".gz")).stem
    paths = (beside.parent / f"{base}.themes{f'-{number}' * (number > 1)}.txt" for number in count(1))
    path = next(path for path in paths if not os.path.lexists(path) or _holds(path, content))
    if not os.path.lexists(path):
        with written_whole(path) as temporary:
            temporary.write_bytes(content)
    return path


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.read_bytes() == content
