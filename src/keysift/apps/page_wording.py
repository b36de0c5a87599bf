"""The library's messages, as the labelling page and the server's page show them."""

import re

_SENTENCE_END = re.compile(r"(?<=[.;])\s+")
_COMMAND_LINE_WORDS = re.compile(r"(?<![\w-])(--[a-z]|-o\b)|\bpip install\b|\b[a-z_]+=\S|`|\bKEYSIFT_")
_ADVICE_IN_THE_PAGE = {
    "--encoding": "Pick its character set from the list.",
    "--sheet": "Pick a sheet from the list.",
    "--text": "Pick the column with the text from the list.",
    "--label-separator": "Choose several categories for each text, and say what parts them.",
    "--no-header": "Under More options, say whether the first row holds the headings.",
}


def without_options(
    message: object, otherwise: str = "The file cannot be read this way. Try other choices."
) -> str:
    """Advice that names an option gives way to the page's own, or is left out."""
    kept = filter(None, map(_for_the_page, _SENTENCE_END.split(str(message))))
    words = re.sub(r";(?=$| [A-Z])", ".", " ".join(dict.fromkeys(kept)))
    return words or otherwise


def _for_the_page(sentence: str) -> str | None:
    if not _COMMAND_LINE_WORDS.search(sentence):
        return sentence
    return next((advice for option, advice in _ADVICE_IN_THE_PAGE.items() if option in sentence), None)
