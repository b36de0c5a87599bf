"""A text without what a model ignores, for where it leaves the user's hands: a page, or an LLM."""

import numpy as np

from keysift.data.text.containers import encode
from keysift.data.text.ignore_rules import IgnoreRules


def visible(text: str, rules: IgnoreRules, blank: str = " ") -> str:
    """With `blank` for each ignored character but a space, so that no offset moves."""
    if rules.is_empty:
        return text
    chunk = encode([text])
    size = int(chunk.text_bytes[1])
    before, after = chunk.data[:size], rules.apply(chunk).data[:size]
    is_hidden = (before != after)[np.flatnonzero(before & 0xC0 != 0x80)].tolist()
    return "".join(blank if hidden else character for character, hidden in zip(text, is_hidden, strict=True))
