"""An encoder's tokenizer: the pieces of strings, or of the scanner's words, without tags and hidden text."""

import html
from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.sections import DamagedError, Section, check_sound
from keysift.core.threads import run_all
from keysift.data.text.scanner import Scan

LONGEST_WORD = 4096  # bytes; the pieces of a longer one would fill any encoder
LONGEST_PIECE = 16  # characters; far above the mean of any text's pieces
TEXTS_A_TASK = 64


def saved_tokenizer(saved: Section) -> Any:
    from tokenizers import Tokenizer

    description = saved.array("tokenizer", np.uint8, None).tobytes()
    try:
        tokenizer = Tokenizer.from_str(description.decode())
        probe = tokenizer.encode("a \u16a0", add_special_tokens=False)  # a rune needs the unknown piece
    except Exception:  # all that it raises
        raise DamagedError("its tokenizer is garbled") from None
    check_sound(probe.ids, "its tokenizer gives no pieces")
    return tokenizer


class Pieces:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        self.size: int = tokenizer.get_vocab_size()
        framed = tokenizer.encode("a")
        inside = np.flatnonzero(np.array(framed.special_tokens_mask) == 0)
        self.opening: list[int] = framed.ids[: inside[0]]
        self.closing: list[int] = framed.ids[inside[-1] + 1 :]
        self._marks = [
            token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special
        ]

    @classmethod
    def restore(cls, saved: Section) -> Self:
        return cls(saved_tokenizer(saved))

    def arrays(self) -> dict[str, Array]:
        """What `restore` takes."""
        return {"tokenizer": np.frombuffer(self._tokenizer.to_str().encode(), np.uint8)}

    def framed(self, texts: Sequence[str], most: int, threads: int | None) -> list[list[int]]:
        """Each text's first pieces between the opening and the closing ones, `most` in all."""
        room = most - len(self.opening) - len(self.closing)

        def frame(text: str) -> list[int]:
            start = self._plain(text[: most * LONGEST_PIECE])  # the tokenizer would read all of a long text
            # On this thread, and without the GIL. A larger batch would be spread over every core.
            (encoding,) = self._tokenizer.encode_batch_fast([start], add_special_tokens=False)
            return [*self.opening, *encoding.ids[:room], *self.closing]

        groups = [texts[first : first + TEXTS_A_TASK] for first in range(0, len(texts), TEXTS_A_TASK)]
        return list(chain.from_iterable(run_all(lambda group: list(map(frame, group)), groups, threads)))

    def _plain(self, text: str) -> str:
        """The tokenizer refuses a lone surrogate, and SentencePiece finds "</s>" among its own pieces."""
        for mark in self._marks:
            if mark in text:
                text = text.replace(mark, f"{mark[:1]} {mark[1:]}")
        return text.encode(errors="replace").decode()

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
