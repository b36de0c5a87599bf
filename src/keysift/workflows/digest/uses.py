"""The places where a term is used, each with the words around it."""

import re
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.small_words import FILLERS, MORE_SMALL_WORDS, NEGATIONS
from keysift.workflows.digest.candidates import ThemeCandidates
from keysift.workflows.naming.stop_words import GENERAL, GLUE

AROUND = 5  # words on each side; in a whole sentence the term's own sense would be drowned
SENTENCE_SIDE = 14  # words on each side, which tell what the writer is speaking of
LONGEST_SIDE = 200  # bytes
_WORDS_BEFORE = re.compile(r"(?<![\w'’@#-])(?:[^\W\d_]+ ){1,3}$")
_WORDS_AFTER = re.compile(r"(?: [^\W\d_]+(?![\w'’-])){1,3}")
_SMALL = set(" ".join([*FILLERS[:2], *MORE_SMALL_WORDS[:2], NEGATIONS]).split())
_GLUE = {*GLUE.split(), "like"}
_GENERAL = set(GENERAL.split())
_OPENING, _CLOSING = {"on"}, {"up", "out", "off", "back", "together", "apart"}


class Use(NamedTuple):
    """As written, and within one sentence."""

    row: int
    before: str
    term: str
    after: str
    sentence: str  # of a long one, the part around the term

    @property
    def passage(self) -> str:
        return self.before + self.term + self.after

    @property
    def written(self) -> str:
        return " ".join(self.term.lower().replace("’", "'").split())

    def phrases(self, term: str) -> list[str]:
        """`term` with up to three of the words on either side, where that could stand by itself."""
        before = _WORDS_BEFORE.search(self.before.lower())
        after = _WORDS_AFTER.match(self.after.lower())
        lefts, rights = (found[0].split() if found else [] for found in (before, after))
        runs = [[*lefts[at:], term] for at in range(len(lefts)) if _can_open(lefts[at:])]
        runs += [[term, *rights[: at + 1]] for at, word in enumerate(rights) if _can_close(word)]
        return list(map(" ".join, runs))


def _can_open(words: list[str]) -> bool:
    """As in "on hold" and "waste of money"."""
    if words[0] in _SMALL:
        return len(words) == 1 and words[0] in _OPENING
    return words[0] not in _GLUE and words[0] not in _GENERAL


def _can_close(word: str) -> bool:
    return word in _CLOSING or not (word in _SMALL or word in _GLUE)


class Uses:
    def __init__(self, texts: ScannedTexts, candidates: ThemeCandidates) -> None:
        self._texts, self._candidates = texts, candidates
        self._scans = [(scanned.data, scanned.spans.copy()) for scanned in texts.scans()]

    def of(self, term: int, rows: Array, most: int) -> list[Use]:
        """A random sample, with one use from a text. A larger sample starts with the smaller."""
        candidates = self._candidates
        own = np.arange(*candidates.use_offsets[term : term + 2])
        own = own[np.unique(candidates.use_rows[own], return_index=True)[1]]
        own = np.random.default_rng(0).permutation(own[np.isin(candidates.use_rows[own], rows)])
        return [self._use(number) for number in own[:most].tolist()]

    def holders(self, term: int, rows: Array) -> Array:
        """Those of the rows that use the term."""
        own = self._candidates.use_rows[slice(*self._candidates.use_offsets[term : term + 2])]
        return np.unique(own[np.isin(own, rows)])

    def _use(self, number: int) -> Use:
        texts, (first, last) = self._texts, self._candidates.use_words[number].tolist()
        sentence = np.searchsorted(texts.sentence_words, first, side="right") - 1
        sides = np.array([SENTENCE_SIDE, AROUND, 0]) * (2 if texts.kinds[last] & KIND == IDEOGRAPH else 1)
        openings = np.maximum(first - sides, texts.sentence_words[sentence])
        closings = np.minimum(last + sides, texts.sentence_words[sentence + 1] - 1)
        chunk = int(np.searchsorted(texts.chunk_words, first, side="right")) - 1
        data, spans = self._scans[chunk]
        *lefts, start = spans[openings - texts.chunk_words[chunk], 0].tolist()
        *rights, end = spans[closings - texts.chunk_words[chunk], 1].tolist()
        far_left, left = (max(place, start - LONGEST_SIDE) for place in lefts)
        far_right, right = (min(place, end + LONGEST_SIDE) for place in rights)
        parts = (left, start), (start, end), (end, right), (far_left, far_right)
        written = (data[one:other].tobytes().decode(errors="ignore") for one, other in parts)
        return Use(int(self._candidates.use_rows[number]), *written)
