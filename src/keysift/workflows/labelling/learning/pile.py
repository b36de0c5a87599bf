"""The texts of a labelling project, and what has been read of them. It knows no label and no answer."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from keysift.core.arrays import Array, cut, offsets_of
from keysift.core.progress import Notice, Progress
from keysift.core.threads import thread_count
from keysift.data.label_hints import LabelHints
from keysift.data.text.containers import as_texts
from keysift.data.text.near_copies import group_copies
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.word_ids import WordIds, number_words
from keysift.data.vectors.language import source_of
from keysift.data.vectors.sentence_encoder import SentenceEncoder, openings_of
from keysift.data.vectors.word_table import WordTable
from keysift.errors import KeysiftError, warn
from keysift.model.options import Options
from keysift.training.encoded_texts import EncodedTexts
from keysift.workflows.labelling.learning.word_student import WordStudent

# The working set starts with as many texts as these allow, but with no fewer than the third.
MOST_TEXTS, MOST_BYTES, FEWEST_TEXTS = 8000, 6_000_000, 1000
LEAST_OPEN, GROWTH = 0.25, 200  # once a smaller share is left to ask, it grows by so many texts at a time
ENCODED_AT_ONCE, BYTES_AT_ONCE = 32, 2_000_000
ANY_WORD = ["the"]  # so that texts without words still have a table

Step = tuple[str, int, int]  # stage, done, total


@dataclass(frozen=True)
class WorkingSet:
    """The texts that a round works on: the start of the random order, and any others that were answered."""

    texts: Array  # their numbers in the pile, rising; a "row" is a place among them
    scanned: ScannedTexts
    numbered: WordIds
    near_copies: Array  # (rows,) a group number
    words: WordTable
    encoder: SentenceEncoder | None = None
    encoded_rows: Array | None = None
    vectors: Array | None = None  # (encoded rows, size)

    def encoded(self, hints: LabelHints) -> EncodedTexts:
        if self.encoder is None or self.encoded_rows is None or self.vectors is None:
            return EncodedTexts.none()
        return EncodedTexts(self.encoded_rows, self.vectors, hints.encoded(self.encoder))


class Pile:
    """Only the working set is scanned at first, so that a first round need not wait. Threads may share it."""

    def __init__(
        self, texts: Sequence[str], copies: Array, random_order: Array, options: Options, threads: int | None
    ) -> None:
        self.texts, self.copies, self.random_order = (
            as_texts(texts),
            copies,
            np.asarray(random_order, np.int64),
        )
        self.options, self.threads = options, thread_count(threads)
        self._ignore_rules = options.training_ignore_rules()
        self.sizes = self.texts.sizes()
        first = self.random_order[:MOST_TEXTS]
        affordable = int(np.searchsorted(offsets_of(self.sizes[first]), MOST_BYTES))
        self.first_texts = first[: max(affordable, FEWEST_TEXTS)]
        scanned = self.scanned(np.sort(self.first_texts))
        self._source = source_of(options.vectors, True, scanned)
        numbered = number_words(scanned)
        self.words = WordTable.of(scanned, numbered, None, ANY_WORD)  # of the first texts
        near_copies = group_copies(scanned, numbered, self.threads)
        self._working = WorkingSet(np.sort(self.first_texts), scanned, numbered, near_copies, self.words)
        self.encoder: SentenceEncoder | None = None
        self.vectors: dict[int, Array] = {}  # the encoder's, of the texts that it has read
        # For a pile that is larger than its working set: (texts, words) tf-idf, in runs from the first text.
        self.tfidf: tuple[csr_array, ...] = ()
        self.student: WordStudent | None = None  # labels those, and learns from the first texts
        self.is_read = False
        self._lock, self._steps = threading.RLock(), self._read()

    def __len__(self) -> int:
        return len(self.texts)

    def scanned(self, texts: Array) -> ScannedTexts:
        """Some texts, with their ignored parts hidden."""
        return ScannedTexts(self.texts.take(texts), self._ignore_rules, self.threads)

    def read_more(self, seconds: float, progress: Progress | None = None) -> bool:
        """Reads for about so long, and at least a little. False when there is nothing left to read."""
        deadline = time.monotonic() + seconds
        with self._lock:
            for step in self._steps:
                if progress is not None:
                    progress(*step)
                if time.monotonic() >= deadline:
                    return True
            self.is_read = True
        return False

    def _read(self) -> Iterator[Step]:
        if self._source is not None:
            yield from self._open(self._source)
            yield "Looking up words", 1, 1
        if len(self.first_texts) < len(self):
            self.student = WordStudent(self.words, np.argsort(np.argsort(self.first_texts)))
            yield "Scanning texts", 0, len(self)
            for start, stop in cut(offsets_of(self.sizes + 1), BYTES_AT_ONCE):
                scanned = self.scanned(np.arange(start, stop))
                self.tfidf += (self.words.tfidf(self.words.presence_in(scanned, number_words(scanned))),)
                yield "Scanning texts", stop, len(self)
        while len(unread := self._unread()):
            self._encode(unread[:ENCODED_AT_ONCE])
            yield "Reading the texts closely", len(self.vectors), len(self._working.texts)

    def _open(self, source: str) -> Iterator[Step]:
        scanned = self.scanned(np.sort(self.first_texts))
        try:
            words = WordTable.of(scanned, number_words(scanned), source, ANY_WORD)
            yield "Looking up words", 1, 4
            encoder = SentenceEncoder.of(words.source) if words.source else None
            yield "Looking up words", 2, 4
            words = words.without_model()
        except KeysiftError:
            if self.options.names_vectors:
                raise
            loss = (
                f"The encoder {source} could not be fetched, so guesses go by the texts' own words, and are "
                "less often right. Check the network."
            )
            warn(loss)
            yield Notice(loss), 0, 1  # the page shows no warnings
            return
        self.words, self.encoder = words, encoder
        self._working = self._working_on(self._working.texts)

    def _working_on(self, texts: Array) -> WorkingSet:
        scanned = self.scanned(texts)
        numbered = number_words(scanned)
        words = self.words.with_presence(self.words.presence_in(scanned, numbered))
        return WorkingSet(texts, scanned, numbered, group_copies(scanned, numbered, self.threads), words)

    def _unread(self) -> Array:
        """The rows that the encoder has yet to read: those added later, and then the first in order."""
        working = self._working
        if self.encoder is None:
            return working.texts[:0]
        texts = np.append(np.setdiff1d(working.texts, self.first_texts), self.first_texts)
        rows = np.searchsorted(working.texts, texts[~np.isin(texts, list(self.vectors))])
        return np.asarray(rows[np.diff(working.scanned.text_words)[rows] > 0])

    def _encode(self, rows: Array) -> None:
        if self.encoder is not None and len(rows):
            vectors = self.encoder.directions(openings_of(self._working.scanned, rows), self.threads)
            self.vectors.update(zip(self._working.texts[rows].tolist(), vectors, strict=True))

    def _start_with_room(self, closed: Array) -> int:
        """How much of the random order leaves enough texts to ask."""
        first, open_places = len(self.first_texts), np.flatnonzero(~np.isin(self.random_order, closed))
        needed = int(open_places[: int(LEAST_OPEN * first) + 1].max(initial=0)) + 1
        return first + GROWTH * math.ceil(max(needed - first, 0) / GROWTH)

    def working_texts(self, answered: Array, closed: Array) -> Array:
        """`closed` are the texts that cannot be asked."""
        return np.union1d(self.random_order[: self._start_with_room(closed)], answered).astype(np.int64)

    def working_set(self, answered: Array, closed: Array | None = None) -> WorkingSet:
        """The same object for as long as nothing changes."""
        with self._lock:
            texts = self.working_texts(answered, answered if closed is None else closed)
            if not np.array_equal(texts, self._working.texts):
                self._working = self._working_on(texts)
            if self.is_read:
                self._encode(self._unread())
            rows, earlier = np.flatnonzero(np.isin(texts, list(self.vectors))), self._working.encoded_rows
            if len(rows) > (0 if earlier is None else len(earlier)):
                vectors = np.array([self.vectors[text] for text in texts[rows].tolist()])
                self._working = replace(
                    self._working, encoder=self.encoder, encoded_rows=rows, vectors=vectors
                )
            return self._working
