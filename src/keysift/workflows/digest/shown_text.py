"""The texts as a digest's page shows them. It gets sent on, so what the model ignores is left out."""

import re
from dataclasses import replace

from keysift.data.text.visible_text import visible
from keysift.workflows.digest.results import Digest, Quote

_IGNORED = "\uffff"  # Unicode keeps it for such inner uses
_IGNORED_RUN = re.compile(rf"{_IGNORED}(?:\s*{_IGNORED})*")


def masked_text(digest: Digest, row: int) -> str:
    """As long as the text, so that its offsets hold. Cut it, then give each part to `with_gaps`."""
    return visible(digest._mentions.texts[row], digest._model.ignore_rules, _IGNORED)


def masked_quote(digest: Digest, quote: Quote) -> Quote:
    return replace(quote, text=masked_text(digest, quote.row)[quote.start : quote.end])


def with_gaps(masked: str) -> str:
    return _IGNORED_RUN.sub("[…]", masked)
