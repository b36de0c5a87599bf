"""The training texts, for many passes over their words."""

from collections.abc import Iterator

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.threads import run_all
from keysift.data.text.containers import Chunk, Texts, as_texts, from_chunk
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanner import Scan, scan

SCANS_KEPT_UP_TO = 16  # chunks


class ScannedTexts:
    """Keeps the bytes and the layout. Large data is scanned anew, as words take five times the room."""

    def __init__(self, texts: Texts, ignore_rules: IgnoreRules | None, threads: int | None) -> None:
        runs = texts.runs()

        def survey(run: tuple[int, int]) -> tuple[Chunk, Scan | None, Array, Array, Array]:
            chunk = texts.chunk(*run)
            if ignore_rules is not None:
                chunk = ignore_rules.apply(chunk)
            scanned, kept = scan(chunk), None
            if len(runs) <= SCANS_KEPT_UP_TO:  # copied out of work arrays that are far larger
                kept = Scan(*chunk, *(array.copy() for array in scanned[len(chunk) :]))
            sizes = np.diff(scanned.sentence_words), np.diff(scanned.text_sentences)
            return chunk, kept, scanned.kinds.copy(), *sizes

        chunks, self._kept, kinds, words, sentences = zip(*run_all(survey, runs, threads), strict=True)
        self.chunks: tuple[Chunk, ...] = chunks  # with ignored text already hidden
        self.kinds = np.concatenate(kinds)  # (words,)
        self.sentence_words = offsets_of(np.concatenate(words))  # (sentences + 1,)
        self.text_sentences = offsets_of(np.concatenate(sentences))  # (texts + 1,)
        self.text_words = self.sentence_words[self.text_sentences]  # (texts + 1,)
        self.chunk_texts = offsets_of([stop - start for start, stop in runs])  # (chunks + 1,)
        self.chunk_words = self.text_words[self.chunk_texts]  # (chunks + 1,)

    def take(self, rows: Array, threads: int | None) -> "ScannedTexts":
        """Some of the texts, with the same parts hidden."""
        homes = np.searchsorted(self.chunk_texts, rows, side="right") - 1
        texts = list(map(from_chunk, self.chunks))
        kept = [texts[home][row] for home, row in zip(homes, rows - self.chunk_texts[homes], strict=True)]
        return ScannedTexts(as_texts(kept), None, threads)

    def scan(self, chunk: int) -> Scan:
        return self._kept[chunk] or scan(self.chunks[chunk])

    def scans(self) -> Iterator[Scan]:
        return map(self.scan, range(len(self.chunks)))

    def phrases(self, last_words: Array, lengths: Array) -> list[str]:
        """The text of phrases, given by their last word and their length in words."""
        homes = np.searchsorted(self.chunk_words, last_words, side="right") - 1
        found = [""] * len(homes)
        for chunk in np.unique(homes).tolist():
            own = np.flatnonzero(homes == chunk)
            spelt = self.scan(chunk).phrases(last_words[own] - self.chunk_words[chunk], lengths[own])
            for index, phrase in zip(own.tolist(), spelt, strict=True):
                found[index] = phrase
        return found
