"""Hide what texts share without being about the same thing: forms, signatures, links and people's names."""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.boilerplate import find_boilerplate, pieces_of
from keysift.data.text.containers import Chunk, as_texts, from_chunk
from keysift.data.text.ignore_rules import BLANK, IgnoreRules, read_only
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import Scan
from keysift.data.text.technical_words import technical_words
from keysift.workflows.naming.markup import without_markup

_NAME = r"[A-ZÄÖÜÉ][\w'’-]+"
_BEFORE_A_NAME = (
    "Dear|Hi|Hello|Mrs?|Ms|Dr|[Mm]y name is|[Rr]egards|Sincerely|Cheers"
    "|Hallo|Liebe[r]?|Herrn?|Frau|[Mm]ein Name ist|Grüße|Grüßen|Gruß"
)
_PATTERNS = [
    r"@\w+",
    rf"(?<!\w)(?:{_BEFORE_A_NAME})[.,]?\s+{_NAME}(?:\.? {_NAME})?",
    r"(?i:pass(?:word|wort|code)|token|secret|api[ _-]?key) ?(?:[:=]|ist? (?=\S*\d)) ?\S+",
]


def _without_words(scan: Scan, is_hidden: Array) -> Chunk:
    steps = np.zeros(len(scan.data) + 1, np.int8)
    steps[scan.spans[is_hidden, 0]] += 1
    steps[scan.spans[is_hidden, 1]] -= 1
    data = scan.data.copy()
    data[np.cumsum(steps[:-1], dtype=np.int8) > 0] = BLANK
    return Chunk(read_only(data), scan.text_bytes)


def without_noise(texts: ScannedTexts, copies: Array, threads: int | None) -> ScannedTexts:
    """The same texts, with spaces for the noise. `copies` has a group number for each."""
    rules = IgnoreRules([], _PATTERNS, ["headers", "signatures"])
    plain = [without_markup(text) for chunk in texts.chunks for text in from_chunk(chunk)]
    texts = ScannedTexts(as_texts(plain), rules, threads)
    pieces = [pieces_of(scan, first) for scan, first in zip(texts.scans(), texts.chunk_texts, strict=False)]
    boilerplate = find_boilerplate(pieces, copies)
    cleaned: list[str] = []
    for scan, (keys, _, lengths, *_) in zip(texts.scans(), pieces, strict=True):
        is_noise = np.repeat(np.isin(keys, boilerplate), lengths) | technical_words(scan)
        cleaned.extend(from_chunk(_without_words(scan, is_noise)))
    return ScannedTexts(as_texts(cleaned), None, threads)
