"""An encoder's own pieces, of the words that the scanner found: tags and hidden text stay out."""

import html

import numpy as np
from tokenizers import Tokenizer

from keysift.core.arrays import Array, offsets_of
from keysift.core.sections import DamagedError, Section
from keysift.data.text.scanner import Scan

LONGEST_WORD = 4096  # bytes; the pieces of a longer one would fill any encoder


class Pieces:
    def __init__(self, saved: Section) -> None:
        description = saved.array("tokenizer", np.uint8, None).tobytes().decode()
        try:
            self._tokenizer = Tokenizer.from_str(description)
        except Exception:  # all that it raises
            raise DamagedError("its tokenizer is garbled") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        self.size = self._tokenizer.get_vocab_size()
        framed = self._tokenizer.encode("a")
        inside = np.flatnonzero(np.array(framed.special_tokens_mask) == 0)
        self.opening: list[int] = framed.ids[: inside[0]]
        self.closing: list[int] = framed.ids[inside[-1] + 1 :]

    def of_words(self, scan: Scan, start: int, stop: int, is_spaced: bool = False) -> tuple[list[int], Array]:
        """The pieces of a run of words, and each one's word. With `is_spaced`, a space comes first."""
        content, parts, previous_end = scan.data.data, [], -1 if is_spaced else None
        for begin, end in scan.spans[start:stop].tolist():
            word = html.unescape(str(content[begin : min(end, begin + LONGEST_WORD)], errors="replace"))
            parts.append(word if previous_end in (None, begin) else f" {word}")
            previous_end = end
        pieces = self._tokenizer.encode("".join(parts), add_special_tokens=False)
        ends = np.maximum.accumulate(np.array([end for _, end in pieces.offsets], np.int64))
        return pieces.ids, start + np.searchsorted(offsets_of([len(part) for part in parts])[1:-1], ends)
