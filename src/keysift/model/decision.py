"""From a method's logits to a verdict on each text: probabilities, labels, and whether it is unsure."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.sections import Section
from keysift.data.labels import Targets
from keysift.data.text.scanner import Scan
from keysift.data.text.vocabulary import Vocabulary
from keysift.methods.contract import HeldOut, TrainingSet
from keysift.methods.tally import Tally
from keysift.model.calibration import Calibration
from keysift.model.novelty import Novelty
from keysift.model.options import Options
from keysift.model.unsure import LOW_CONFIDENCE, Thresholds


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


def _calibrated(data: TrainingSet, held_out: HeldOut, balance: float | None, learnt: Array) -> Calibration:
    targets, (rows, raw) = data.targets, held_out
    truth, weights = targets.take(rows), data.held_out_weights[rows]
    shares = (targets.sizes(data.row_weights) + 0.5) / (len(targets) + 1)
    at_least_one = bool(np.diff(targets.offsets).all())
    if data.guess_quality is None or weights.any():
        return Calibration.fit(raw, truth, weights, shares, balance, at_least_one)
    # There are only guesses to go by, and those are wrong more often than the model disagrees with them.
    accuracy = data.guess_quality.accuracy(float(np.mean(raw.argmax(1) == truth.numbers)))
    calibration = Calibration.fit(raw, truth, weights, shares, balance or 0.0, at_least_one)
    return calibration.with_mean_confidence(np.concatenate([raw, learnt]), accuracy)


def _guesses(calibration: Calibration, raw: Array) -> tuple[Array, Array]:
    """Each text's certainty and likeliest label."""
    probabilities = calibration.probabilities(raw)
    return calibration.certainties(
        raw, probabilities, calibration.decide(probabilities)
    ), probabilities.argmax(1)


@dataclass(frozen=True)
class Decider:
    calibration: Calibration
    thresholds: Thresholds
    vocabulary: Vocabulary
    novelty: Novelty

    def __call__(self, scan: Scan, raw: Array, blank: Array) -> Verdict:
        """`blank` has the logits of an empty text."""
        probabilities = self.calibration.probabilities(raw)
        predicted = self.calibration.decide(probabilities)
        likeliest = probabilities.argmax(1) if predicted.multilabel else predicted.numbers
        certainties = self.calibration.certainties(raw, probabilities, predicted)
        novel = self.novelty.reasons(scan, raw, blank, likeliest, certainties)
        too_low = self.thresholds.too_low(certainties, likeliest)  # True is LOW_CONFIDENCE
        return Verdict(probabilities, predicted, np.maximum(novel, too_low.view(np.uint8)))

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        held_out: HeldOut,
        fair_shares: Array | None,
        options: Options,
        learnt: Array,
        earlier: "tuple[Decider, Verdict] | None" = None,
    ) -> tuple[Self, Verdict]:
        """The decider, and its verdict on the held-out rows.

        `fair_shares` says how much each row counts toward the thresholds, and is None if too few can.
        `learnt` has the final logits of guessed rows. An `earlier` fit on the same rows lends its Novelty.
        """
        targets, (rows, raw) = data.targets, held_out
        calibration = _calibrated(data, held_out, options.balance, learnt)
        probabilities = calibration.probabilities(raw)
        predicted, likeliest = calibration.decide(probabilities), probabilities.argmax(1)
        certainties = calibration.certainties(raw, probabilities, predicted)
        if earlier is None:
            novelty, novel = Novelty.fit(data, rows, likeliest, certainties)
        else:
            novelty, reasons = earlier[0].novelty, earlier[1].reasons
            novel = reasons * (reasons != LOW_CONFIDENCE)
        unfamiliar = novel != 0
        if fair_shares is None:
            thresholds = Thresholds.unchecked(
                certainties[~data.is_labelled[rows]], targets.count, options.precision
            )
        else:
            usual = ~unfamiliar & (fair_shares[rows] > 0)
            thresholds = Thresholds.fit(
                certainties[usual],
                Targets.of_numbers(likeliest[usual], targets.count),
                Tally.of(targets.take(rows), predicted).is_right[usual],
                fair_shares[rows][usual],
                options.precision,
            )
        if len(learnt):
            # People label the very texts that they trained on, and the model is too sure of those.
            guessed = ~data.is_labelled[rows]
            thresholds = thresholds.raised(_guesses(calibration, raw[guessed]), _guesses(calibration, learnt))
        unsure = np.maximum(novel, thresholds.too_low(certainties, likeliest))
        return cls(calibration, thresholds, data.vocabulary, novelty), Verdict(
            probabilities, predicted, unsure
        )

    def no_surer_than(self, held_out: Array, bolder: Array) -> Self:
        """For a model that gives `bolder` logits to the texts whose held-out ones set the thresholds."""
        before, after = _guesses(self.calibration, held_out), _guesses(self.calibration, bolder)
        return replace(self, thresholds=self.thresholds.raised(before, after))

    @classmethod
    def restore(cls, sections: dict[str, Section], labels: int, multilabel: bool) -> Self:
        vocabulary = Vocabulary.restore(sections["vocabulary"])
        return cls(
            Calibration.restore(sections["calibration"], labels, multilabel),
            Thresholds.restore(sections["thresholds"], labels),
            vocabulary,
            Novelty.restore(sections["novelty"], vocabulary, labels),
        )

    def saved(self) -> dict[str, Section]:
        return {name: part.saved() for name, part in vars(self).items()}
