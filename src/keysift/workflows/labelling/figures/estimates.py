"""Accuracy and counts, with 95% intervals, from the texts that were drawn at random.

A count is the answers, plus the model's probabilities for the other texts, plus a correction by how far those
probabilities were off on the random texts: prediction-powered inference with power tuning (Angelopoulos,
Duchi and Zrnic, 2023). Its normal interval fails on a label with few random texts or none, so the interval
here is built like Wilson's, from the variance that the errors would have if its end were the truth.
"""

from dataclasses import dataclass

import numpy as np

from keysift.core.arrays import Array
from keysift.model.report import Z_95, wilson_bound
from keysift.workflows.labelling.learning.lessons import Round

LEAST_RANDOM = 5  # with fewer random texts, no accuracy is given
STRATA = 1 / (1 + np.exp(-np.arange(-6.0, 7.0)))  # edges between probabilities that count as alike
STRATA_TEXTS = 5000  # of the unanswered texts, enough to tell how many each stratum holds
CALIBRATION_TRUST = 1.0  # pulls the power toward 1, as hard as four random texts that the model is sure of
LOG_ODDS_ERROR = 0.6  # how far the model's own count is usually off, in the log odds of a label's share
AT_ONCE = 2048  # texts, so that no table as large as the pile's is made
TINY = 1e-9


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure and its 95% interval."""

    estimate: float
    low: float
    high: float


def share_right(right: Array) -> Estimate:
    """The share of true values in a random sample, with Wilson's interval."""
    hits, size = int(np.count_nonzero(right)), len(right)
    if not size:
        return Estimate(0.5, 0.0, 1.0)
    low, high = (float(wilson_bound(hits, size, z)) for z in (-Z_95, Z_95))
    return Estimate(hits / size, low if hits else 0.0, high if hits < size else 1.0)


def accuracy_of(round: Round, copies: Array) -> Estimate | None:
    """The share of the pile's distinct texts that the model would get right, had it not seen their answers.

    The interval is for the unanswered texts too, which are easier once the hard ones have been asked.
    With several labels a text, all must be right. None until a few random texts are answered.
    """
    lesson = round.lesson
    is_sampled = lesson.is_random & (copies[lesson.rows] > 0)
    if is_sampled.sum() < LEAST_RANDOM:
        return None
    is_right = (round.given(round.held_out) == lesson.truth).all(1)
    of_pile, of_answered = share_right(is_right[is_sampled]), is_right[copies[lesson.rows] > 0]
    unanswered = np.count_nonzero(copies) - len(of_answered)
    if not unanswered:
        return of_pile
    # Once most texts are answered, a larger factor would only magnify the sample's noise.
    factor, ends = min(len(of_answered) / unanswered, 1), np.array([of_pile.low, of_pile.high])
    low, high = np.clip(ends + factor * (ends - of_answered.mean()), 0, 1).tolist()
    return Estimate(of_pile.estimate, min(of_pile.low, low), max(of_pile.high, high))


def sheet_accuracy_of(round: Round, copies: Array) -> Estimate | None:
    """The share of the finished sheet's rows that should be right. Answered rows count as right."""
    lesson, rest = round.lesson, _Rest.of(round, copies)
    if rest.rows and accuracy_of(round, copies) is None:
        return None
    if not rest.rows:
        return Estimate(1.0, 1.0, 1.0)
    is_right = (round.given(round.held_out) == lesson.truth).all(1, keepdims=True)
    chances = (chance_right(round, part)[:, None] for part in (round.held_out, round.probabilities))
    wrong = [
        (1 - float(share[0])) * rest.rows / int(copies.sum()) for share in rest.shares(is_right, *chances)
    ]
    return Estimate(*(1 - share for share in wrong))


def chance_right(round: Round, probabilities: Array) -> Array:
    """(rows,) the model's own chance that the labels it gives are just right."""
    given = round.given(probabilities)
    if round.lesson.multilabel:
        return np.asarray(np.where(given, probabilities, 1 - probabilities).prod(1))
    return np.asarray((probabilities * given).sum(1))


def counts_of(round: Round, copies: Array) -> list[Estimate]:
    """For each label, how many rows have it. With one label a text, the estimates add up to all the rows."""
    lesson, rest = round.lesson, _Rest.of(round, copies)
    answered = copies[lesson.rows].astype(np.int64) @ lesson.truth
    if not rest.rows:
        return [Estimate(count, count, count) for count in answered.tolist()]
    shares, lows, highs = rest.shares(lesson.truth, round.held_out, round.probabilities)
    more = np.rint(shares * rest.rows) if lesson.multilabel else _apportioned(rest.rows, shares)
    least, most = np.minimum(np.floor(lows * rest.rows), more), np.maximum(np.ceil(highs * rest.rows), more)
    figures = answered[:, None] + np.column_stack([more, least, most]).astype(np.int64)
    return [Estimate(*of_label) for of_label in figures.tolist()]


def _apportioned(total: int, shares: Array) -> Array:
    """Whole numbers in these proportions that add up to `total`, by largest remainders."""
    exact = total * (shares + TINY) / (shares + TINY).sum()
    whole = np.floor(exact)
    whole[np.argsort(whole - exact, kind="stable")[: total - int(whole.sum())]] += 1
    return np.asarray(whole)


@dataclass(frozen=True)
class _Rest:
    """The texts of the file that have no answer, and what the answered ones can say of them."""

    texts: Array
    copies: Array  # (texts,)
    rows: int
    sample_weights: Array  # (answers,) 0 unless it is in the random sample
    unanswerable: float  # the share of these rows that were skipped, or would be

    @classmethod
    def of(cls, round: Round, copies: Array) -> "_Rest":
        lesson = round.lesson
        is_rest = copies > 0
        is_rest[lesson.rows] = False
        texts, skipped = np.flatnonzero(is_rest), lesson.closed[is_rest[lesson.closed]]
        rows, skipped_rows = int(copies[texts].sum()), int(copies[skipped].sum())
        skip_rate = len(skipped) / max(len(skipped) + len(lesson.rows), 1)
        # A text with more copies than any that is left would outweigh the sample, and stand for nothing.
        weights = np.minimum(copies[lesson.rows], copies[texts].max(initial=0)) * lesson.is_random
        unanswerable = (skipped_rows + skip_rate * (rows - skipped_rows)) / max(rows, 1)
        return cls(texts, copies[texts].astype(np.float64), rows, weights, unanswerable)

    def shares(self, truth: Array, held_out: Array, probabilities: Array) -> tuple[Array, Array, Array]:
        """For each column, the share of these rows for which it is true: estimate, low and high.

        `truth` and `held_out` are the answers', and `probabilities` are the whole pile's.
        """
        mean, expected_variance, weighted_doubts = self._moments(probabilities)
        sampled = np.flatnonzero(self.sample_weights)
        if not len(sampled):
            return mean, np.zeros_like(mean), np.ones_like(mean)
        weights = (self.sample_weights[:, None] * _share_left(held_out, probabilities, self.texts))[sampled]
        weights /= weights.sum(0)
        size = 1 / np.square(weights).sum(0)  # Kish's effective size
        truth, held_out = truth[sampled].astype(np.float64), held_out[sampled].astype(np.float64)

        def average(values: Array) -> Array:
            return np.asarray((weights * values).sum(0))

        centred, trust = held_out - average(held_out), CALIBRATION_TRUST / size
        power = ((average(centred * truth) + trust) / (average(centred**2) + trust)).clip(0, 1)
        errors = truth - power * held_out
        corrected = (power * mean + average(errors)).clip(0, 1)
        seen_variance = average((errors - average(errors)) ** 2)
        # A few texts often show less error than there is, so the model's own expectation can raise it.
        variance = np.maximum(seen_variance, (seen_variance + expected_variance) / 2)
        # The rest is itself a finite draw, which matters once it is small or a few texts have many copies.
        # One text of the sample goes to its mean, so a sample of one rules nothing out.
        noise = 1 / np.maximum(size - 1, TINY) + float(np.square(self.copies / self.rows).sum())

        # The errors that the sample missed are likeliest among the texts that the model doubts.
        at_errors = (weighted_doubts + TINY * mean) / (expected_variance + TINY)
        step_down = (corrected + power * (at_errors - mean)).clip(0, 1)
        low = corrected - _reach(variance, noise, step_down)
        high = corrected + _reach(variance, noise, 1 - step_down)

        # One random text moves a rare label's share by more than all of it. So the estimate follows the
        # correction only as far as that is surer than the model. The interval does not lean on this.
        middle = (mean + corrected) / 2
        model_variance = (LOG_ODDS_ERROR * middle * (1 - middle)) ** 2
        # A very few texts that are all off show no spread, so the correction's own size stands in for it.
        sample_variance = variance / size + ((corrected - mean) / size) ** 2
        estimate = mean + (corrected - mean) * model_variance / (model_variance + sample_variance + TINY)
        # No answer stands for the texts that a person skips, so they may have any label.
        low = low.clip(0, 1) * (1 - self.unanswerable)
        high = 1 - (1 - high.clip(0, 1)) * (1 - self.unanswerable)
        return estimate.clip(low, high), low, high

    def _moments(self, probabilities: Array) -> tuple[Array, Array, Array]:
        """For each column, the means over these rows of p, p(1 - p) and p²(1 - p)."""
        parts = (self.copies / self.rows).astype(probabilities.dtype)
        sums = np.zeros((3, probabilities.shape[1]))
        for start in range(0, len(parts), AT_ONCE):
            some = probabilities[self.texts[start : start + AT_ONCE]]
            doubts = some * (1 - some)
            sums += [parts[start : start + AT_ONCE] @ table for table in (some, doubts, doubts * some)]
        return sums[0].clip(0, 1), sums[1], sums[2]


def _share_left(held_out: Array, probabilities: Array, rest: Array) -> Array:
    """(answers, columns): of the texts with about this answer's probability, the share still unanswered.

    Picked texts are the hard ones or the likely ones, so the rest differs from the pile that the random texts
    stand for. These weights make them stand for the rest.
    """
    some = probabilities[rest[:: -(-len(rest) // STRATA_TEXTS)]]
    columns = held_out.shape[1]
    firsts, cells = np.arange(columns) * (len(STRATA) + 1), columns * (len(STRATA) + 1)
    answered, unanswered = (np.searchsorted(STRATA, part) + firsts for part in (held_out, some))
    left = np.bincount(unanswered.ravel(), minlength=cells) * len(rest) / len(some) + 0.5
    return np.asarray((left / (left + np.bincount(answered.ravel(), minlength=cells)))[answered])


def _reach(variance: Array, noise: Array, step: Array) -> Array:
    """How far the mean error may be from the sample's, if the errors that it missed lie `step` away.

    Enough of those to move the mean by d make the variance `variance * (1 - d / step) + d * (step - d)`. This
    solves d² = z² * noise * that. With no model, it gives Wilson's interval.
    """
    scale = Z_95**2 * noise
    slope = scale * (step - np.minimum(variance / (step + TINY), 1 - step)).clip(-step, None)
    return np.asarray((slope + np.sqrt(slope**2 + 4 * (1 + scale) * scale * variance)) / (2 * (1 + scale)))
