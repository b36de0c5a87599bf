"""From a method's logits to a verdict on each text: probabilities, labels, and whether it is unsure."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.kernels import kernel
from keysift.core.sections import Section
from keysift.data.labels import Label, Targets, find_label
from keysift.data.text.scanner import Scan
from keysift.data.text.vocabulary import Vocabulary
from keysift.methods.tally import Tally
from keysift.model.calibration import Calibration
from keysift.model.held_out import HeldOutLogits, HeldOutRows
from keysift.model.misses import MissLimits
from keysift.model.novelty import SHORT_CERTAINTY, Novelty
from keysift.model.options import Options
from keysift.model.recall import with_recall
from keysift.model.unsure import LOW_CONFIDENCE, POSSIBLE_MISS, UNFAMILIAR, Thresholds


class Verdict(NamedTuple):
    probabilities: Array  # (texts, labels)
    predicted: Targets
    reasons: Array  # (texts,) why each is unsure; see unsure.py

    @property
    def unsure(self) -> Array:
        return np.asarray(self.reasons != 0)

    @property
    def confidences(self) -> Array:
        """The probability of each predicted label."""
        return np.asarray(self.probabilities[owners(self.predicted.offsets), self.predicted.numbers])

    def take(self, rows: Array) -> "Verdict":
        return Verdict(self.probabilities[rows], self.predicted.take(rows), self.reasons[rows])


class TextVerdicts(NamedTuple):
    """What is kept of the verdicts on many texts, whose probabilities would be too large to hold."""

    predicted: Targets
    label_confidences: Array  # of each predicted label
    confidences: Array  # (texts,) as `predict` writes them
    reasons: Array  # (texts,)
    scores: Array  # (texts, some labels) probabilities


class Answers(NamedTuple):
    """A verdict, before it is known what is unsure."""

    probabilities: Array
    predicted: Targets
    certainties: Array
    leading: Array  # each text's label; of several, or of none, the likeliest

    @classmethod
    def of(cls, calibration: Calibration, raw: Array) -> Self:
        probabilities = calibration.probabilities(raw)
        if calibration.multilabel:
            predicted, leading = calibration.decide(probabilities), probabilities.argmax(1)
        else:
            leading = calibration.single_labels(raw)
            predicted = Targets.of_numbers(leading, raw.shape[1])
        return cls(probabilities, predicted, calibration.certainties(raw, probabilities, predicted), leading)

    def novel_among(self, rows: HeldOutRows) -> Array:
        """What `Novelty.reasons` would give, if these are the answers for the held-out rows."""
        is_doubtful = rows.is_short & (self.certainties < SHORT_CERTAINTY)
        return np.asarray(np.maximum(rows.novel, is_doubtful * np.uint8(UNFAMILIAR)))


def wanted_recalls(options: Options, labels: list[Label]) -> dict[int, float]:
    """By the labels' numbers. Of two for one label, the higher holds both."""
    by_size = sorted(options.recall, key=lambda pair: pair[1])
    return {find_label(label, labels, "recall"): share for label, share in by_size}


def _calibrated(rows: HeldOutRows, logits: HeldOutLogits, balance: float | None) -> Calibration:
    raw, quality = logits.raw, rows.guess_quality
    given = raw, rows.truth, rows.weights, rows.rarities, logits.temperature, rows.at_least_one
    if quality is None or rows.weights.any():
        return Calibration.fit(*given, balance)
    # There are only guesses to go by, and those are wrong more often than the model disagrees with them.
    accuracy = quality.accuracy(float(np.mean(raw.argmax(1) == rows.truth.numbers)))
    calibration = Calibration.fit(*given, balance or 0.0)
    return calibration.with_mean_confidence(np.concatenate([raw, logits.learnt]), accuracy)


def _thresholds(rows: HeldOutRows, answers: Answers, precision: float) -> Thresholds:
    labels, fair_shares = rows.truth.count, rows.fair_shares.astype(np.float64)
    if not rows.is_checked:
        return Thresholds.unchecked(answers.certainties[~rows.is_labelled], labels, precision)
    usual = (answers.novel_among(rows) == 0) & (fair_shares > 0)
    return Thresholds.fit(
        answers.certainties[usual],
        Targets.of_numbers(answers.leading[usual], labels),
        Tally.of(rows.truth, answers.predicted).is_right[usual],
        fair_shares[usual],
        precision,
    )


def _raised(thresholds: Thresholds, calibration: Calibration, held_out: Array, bolder: Array) -> Thresholds:
    before, after = (Answers.of(calibration, raw) for raw in (held_out, bolder))
    return thresholds.raised((before.certainties, before.leading), (after.certainties, after.leading))


@kernel
def add_doubts(
    doubts: tuple[Array, Array, Array],  # see DecisionRules
    probabilities: Array,
    offsets: Array,  # these two are the predicted Targets
    predicted: Array,
    certainties: Array,
    leading: Array,
    reasons: Array,  # those of Novelty on the way in
) -> None:
    least_certainties, watched_labels, limits = doubts
    for text in range(len(reasons)):
        if not reasons[text] and certainties[text] < least_certainties[leading[text]]:
            reasons[text] = LOW_CONFIDENCE
        for watched in range(len(limits)):
            label = watched_labels[watched]
            is_missed = probabilities[text, label] >= limits[watched]
            for place in range(offsets[text], offsets[text + 1]):
                is_missed &= predicted[place] != label
            if is_missed and not reasons[text]:
                reasons[text] = POSSIBLE_MISS


@dataclass(frozen=True)
class DecisionRules:
    """All that `balance`, `recall` and `precision` shape."""

    calibration: Calibration
    thresholds: Thresholds
    misses: MissLimits

    @cached_property
    def doubts(self) -> tuple[Array, Array, Array]:
        """Copies, so that a kernel sees the same types whether or not they came from a file."""
        return self.thresholds.least, self.misses.labels.copy(), self.misses.limits.copy()

    def verdict(self, answers: Answers, novel: Array) -> Verdict:
        """It takes over `novel`."""
        probabilities, predicted, certainties, leading = answers
        labels = predicted.offsets, np.ascontiguousarray(predicted.numbers)
        add_doubts(self.doubts, probabilities, *labels, np.asarray(certainties, np.float64), leading, novel)
        return Verdict(probabilities, predicted, novel)

    def held_out_verdict(self, rows: HeldOutRows, raw: Array) -> Verdict:
        answers = Answers.of(self.calibration, raw)
        return self.verdict(answers, answers.novel_among(rows))

    @classmethod
    def fit(cls, rows: HeldOutRows, logits: HeldOutLogits, options: Options, labels: list[Label]) -> Self:
        raw, calibration = logits.raw, _calibrated(rows, logits, options.balance)
        calibration = with_recall(calibration, raw, rows, wanted_recalls(options, labels))
        answers = Answers.of(calibration, raw)
        thresholds = _thresholds(rows, answers, options.precision)
        if len(logits.learnt):
            # People label the very texts that they trained on, and the model is too sure of those.
            thresholds = _raised(thresholds, calibration, raw[~rows.is_labelled], logits.learnt)
        so_far = cls(calibration, thresholds, MissLimits.none())
        is_sure = ~so_far.verdict(answers, answers.novel_among(rows)).unsure
        misses = MissLimits.fit(rows, answers.probabilities, answers.predicted, is_sure, options.precision)
        return cls(calibration, thresholds, misses)

    def no_surer_than_held_out(self, rows: HeldOutRows, logits: HeldOutLogits) -> Self:
        """For a model that gives bolder logits to the texts whose held-out ones set the thresholds."""
        if logits.bolder is None:
            return self
        is_fair = rows.fair_shares > 0
        raised = _raised(self.thresholds, self.calibration, logits.raw[is_fair], logits.bolder[is_fair])
        return replace(self, thresholds=raised)

    @classmethod
    def restore(cls, sections: dict[str, Section], labels: int, multilabel: bool) -> Self:
        return cls(
            Calibration.restore(sections["calibration"], labels, multilabel),
            Thresholds.restore(sections["thresholds"], labels),
            MissLimits.restore(sections.get("misses"), labels),
        )

    def saved(self) -> dict[str, Section]:
        return {part.name: getattr(self, part.name).saved() for part in fields(self)}


@dataclass(frozen=True)
class Decider:
    rules: DecisionRules
    calibration: Calibration  # that of the rules
    vocabulary: Vocabulary
    novelty: Novelty
    novelty_follows_balance: bool  # in formats 1 and 2; since then no option changes what is unfamiliar

    def __call__(self, scan: Scan, raw: Array, blank: Array) -> Verdict:
        """`blank` has the logits of an empty text."""
        answers = Answers.of(self.calibration, raw)
        nearest = answers.leading if self.novelty_follows_balance else raw.argmax(1)
        return self.rules.verdict(
            answers, self.novelty.reasons(scan, raw, blank, nearest, answers.certainties)
        )

    @classmethod
    def restore(cls, sections: dict[str, Section], labels: int, multilabel: bool) -> Self:
        vocabulary = Vocabulary.restore(sections["vocabulary"])
        rules = DecisionRules.restore(sections, labels, multilabel)
        novelty = Novelty.restore(sections["novelty"], vocabulary, labels)
        return cls(rules, rules.calibration, vocabulary, novelty, "held_out" not in sections)
