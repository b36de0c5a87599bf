"""The library's messages, as the page shows them."""

import re

_SENTENCE_END = re.compile(r"(?<=[.;])\s+")
_COMMAND_LINE_WORDS = re.compile(r"(?<![\w-])--[a-z]|\bpip install\b|\b[a-z_]+=\S")


def without_options(message: object) -> str:
    """Leaves out the advice that names an option, where the page has a list to pick from."""
    kept = [part for part in _SENTENCE_END.split(str(message)) if not _COMMAND_LINE_WORDS.search(part)]
    return re.sub(r";$", ".", " ".join(kept)) or "The file cannot be read this way. Try other choices."
