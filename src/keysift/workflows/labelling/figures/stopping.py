"""When to stop: whether more answers still help the model, and whether a search has found enough."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import gammaln

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.phrasing import counted, listed
from keysift.errors import KeysiftError
from keysift.workflows.labelling.figures.estimates import Estimate
from keysift.workflows.labelling.learning.lessons import Round

RANDOM_TO_JUDGE = 100  # with fewer random texts, a curve that looks flat is mostly noise
ANSWERS_A_LABEL = 3
LEAST_GAIN = 0.01  # in accuracy, for twice the answers
NEARLY_PERFECT = 0.95
LEAST_RECALL_TO_SAY = 0.1  # a lower bound under this tells of the reading so far, and not of the pile
WINDOW_GROWTH = 1.3  # each run of answers that is tested holds this many times the finds of the one before
# The test is tried on many runs and after each answer. A ranking that works leaves room for that, but with
# one no better than chance it stopped too early in up to a third of simulated searches. So until the finds
# have thinned out to this share of their early rate, it is so many times stricter.
THINNED_OUT, STRICTER = 0.4, 20


class CurvePoint(Protocol):
    """The accuracy after some number of answers."""

    @property
    def answers(self) -> int: ...

    @property
    def accuracy(self) -> Estimate: ...


@dataclass(frozen=True, slots=True)
class Advice:
    helps: bool  # also while it is too early to tell
    sentence: str


def still_helps(curve: Sequence[CurvePoint], round: Round, by_llm: bool = False) -> Advice:
    """Whether more answers are likely to make the model better. `curve` has the oldest point first."""
    lesson, figure = round.lesson, "agreement" if by_llm else "accuracy"
    if len(lesson.closed) >= len(round.probabilities):
        return Advice(False, "No text is left to label.")
    answers = len(lesson.rows)
    curve = [point for point in curve if 0 < point.answers <= answers]  # later ones were undone
    if not curve:
        return Advice(True, "It is too early to tell how good the guesses are. Keep going.")
    if curve[-1].accuracy.low >= NEARLY_PERFECT:
        verdict = "agree with the LLM" if by_llm else "are right"
        return Advice(False, f"Nearly all guesses {verdict}. More answers would mainly narrow the counts.")
    gain, is_early = _gain_by_doubling(curve), lesson.is_random.sum() < RANDOM_TO_JUDGE
    if gain is not None and gain >= LEAST_GAIN:
        return Advice(True, f"{figure.title()} still seems to be rising, so more answers should help.")
    if not is_early and gain is not None:
        sentence = (
            f"{figure.title()} has not risen measurably over the last {counted(answers // 2, 'answer')}. "
            "More would mainly narrow the counts."
        )
        if thin := _thin_labels(round):
            sentence += f" The model has seen few examples of {listed(thin, 3)}: try searching for some."
        return Advice(False, sentence)
    return Advice(
        True, f"It is too early to tell whether {figure} has levelled off. More answers should help."
    )


def _thin_labels(round: Round) -> list[object]:
    counts = round.lesson.truth.sum(0)
    return [
        label for label, count in zip(round.lesson.labels, counts, strict=True) if count < ANSWERS_A_LABEL
    ]


def _gain_by_doubling(curve: Sequence[CurvePoint]) -> float | None:
    """The slope of a line through the curve's second half. None if the curve does not go back that far."""
    earlier = [at for at, point in enumerate(curve) if 2 * point.answers <= curve[-1].answers]
    if not earlier:
        return None
    recent = curve[earlier[-1] :]
    doublings = np.log2([point.answers for point in recent])
    return float(np.polyfit(doublings, [point.accuracy.estimate for point in recent], 1)[0])


@dataclass(frozen=True, slots=True)
class SearchStop:
    is_safe: bool  # whether the wanted recall can be claimed
    recall: float  # the recall that can be claimed now
    more_to_read: int  # until it is safe, if nothing more turns up
    found: int
    most_missed: int  # among the unread texts, at this confidence
    wanted_recall: float
    confidence: float

    @property
    def sentence(self) -> str:
        if not self.most_missed and not self.more_to_read and not self.found:
            return "Nothing was found, and nothing is left to read."
        if not self.found:
            return "Nothing has been found yet."
        if self.recall < LEAST_RECALL_TO_SAY and not self.is_safe:
            return "It is too early to say how many are still to be found. Keep going."
        claim = (
            f"With {self.confidence:.0%} confidence, you have found at least "
            f"{math.floor(100 * self.recall + 1e-9)}% of them."
        )
        if self.is_safe:
            return f"It is safe to stop. {claim}"
        return (
            f"{claim} To reach {self.wanted_recall:.0%}, read about {self.more_to_read:,} more, "
            "or longer if others turn up."
        )


def search_stop(
    found_in_order: Array,
    unread: int,
    recall: float = 0.95,
    confidence: float = 0.95,
    was_asked: Array | None = None,
) -> SearchStop:
    """The hypergeometric test of Callaghan and Müller-Hansen (2020).

    It takes the latest answers as a random draw from what was unread before them. That is on the safe side
    for texts that were offered likeliest first, and wrong for any others. So `was_asked` must be false for
    answers from a file or from search hits: there a yes counts, but a no says nothing of the unread texts.
    Skipped texts are `unread`.
    """
    for name, share in (("recall", recall), ("confidence", confidence)):
        if not 0 < share < 1:
            raise KeysiftError(f"{name} is {share!r}; give a share between 0 and 1, such as 0.95.")
    is_found = np.asarray(found_in_order, np.bool_)
    if was_asked is not None:
        is_found = is_found[is_found | np.asarray(was_asked, np.bool_)]
    found, windows, risk = int(is_found.sum()), _Windows(is_found, unread), 1 - confidence

    most_missed = bisect_left(range(1, unread + 1), True, key=lambda missed: windows.chance(missed) < risk)
    too_many = math.floor(found / recall + 1e-9) + 1 - found  # the fewest missed that break the promise
    is_safe = most_missed < too_many and (found > 0 or not unread)
    more_to_read = unread
    if found:
        more_to_read = bisect_left(
            range(unread), True, key=lambda more: windows.chance(too_many, more) < risk
        )
    claimed = found / (found + most_missed) if found else float(not unread)
    return SearchStop(is_safe, claimed, more_to_read, found, most_missed, recall, confidence)


def count_when_finding(round: Round, copies: Array, label: int, stop: SearchStop) -> Estimate:
    """How many rows have the sought label. The interval runs from those found to those that `stop` allows."""
    lesson = round.lesson
    found = int(copies[lesson.rows[lesson.truth[:, label]]].sum())
    unanswered = copies.copy()
    unanswered[lesson.rows] = 0
    most = int(np.sort(unanswered)[::-1][: stop.most_missed].sum())
    expected = int(np.rint(unanswered @ round.probabilities[:, label].astype(np.float64)))
    return Estimate(found + min(expected, most), found, found + most)


class _Windows:
    """Runs of the latest answers. Of those with equal finds the longest says most, so only it is kept."""

    def __init__(self, is_found: Array, unread: int) -> None:
        sizes = np.append(np.flatnonzero(is_found[::-1]), len(is_found))  # (found + 1,) by the finds inside
        steps = math.ceil(math.log(len(sizes), WINDOW_GROWTH)) + 1
        self._finds = np.unique(np.rint(np.geomspace(1, len(sizes), steps)).astype(np.int64)) - 1
        self._sizes, self._unread = sizes[self._finds], unread
        self._places, self._answers = np.flatnonzero(is_found), len(is_found)
        self._log_factorials = gammaln(np.arange(len(is_found) + unread + 1) + 1.0)

    def chance(self, missed: int, more: int = 0) -> float:
        """How likely so few finds are with `missed` still unread, after `more` answers that are all no."""
        unread = self._unread - more
        if missed > unread:
            return 0.0
        offsets = offsets_of(self._finds + 1)
        window = owners(offsets)
        drawn = np.arange(offsets[-1]) - offsets[window]  # from no find to as many as there were
        sizes, positives = self._sizes[window] + more, self._finds[window] + missed
        can_be = positives - drawn <= unread
        window, drawn, sizes, positives = window[can_be], drawn[can_be], sizes[can_be], positives[can_be]
        ways = self._log_choose(sizes, drawn) + self._log_choose(unread, positives - drawn)
        chance = float(np.bincount(window, np.exp(ways - self._log_choose(sizes + unread, positives))).min())
        early = int(np.searchsorted(self._places, (self._answers + more) / 2))
        has_thinned_out = len(self._places) - early <= THINNED_OUT * early
        return chance if has_thinned_out else chance * STRICTER

    def _log_choose(self, total: Array | int, some: Array) -> Array:
        table = self._log_factorials
        return np.asarray(table[total] - table[some] - table[total - some])
