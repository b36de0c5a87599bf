"""From a method's logits to a verdict on each text: probabilities, labels, and whether it is unsure."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from keysift.arrays import Array, owners
from keysift.calibration import Calibration
from keysift.files.model_file import Section
from keysift.labels import Targets
from keysift.method import HeldOut, TrainingSet
from keysift.metrics import Tally
from keysift.novelty import Novelty
from keysift.options import Options
from keysift.text.scanner import Scan
from keysift.text.vocabulary import Vocabulary
from keysift.unsure import Thresholds

# With no labelled rows to check against: one guess in so many is doubted, and this share of texts is unsure.
DOUBT_EVERY, UNCHECKED_UNSURE = 10, 0.25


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
        if len(rows) == len(self.reasons):
            return self
        return Verdict(self.probabilities[rows], self.predicted.take(rows), self.reasons[rows])


def _doubted(guesses: Targets, raw: Array) -> Targets:
    """Guesses are wrong more often than a model that learnt them disagrees. So some take the runner-up."""
    numbers = guesses.numbers.copy()
    numbers[::DOUBT_EVERY] = np.argsort(raw[::DOUBT_EVERY], 1, kind="stable")[:, -2]
    return Targets.of_numbers(numbers, guesses.count)


@dataclass(frozen=True)
class Judge:
    calibration: Calibration
    thresholds: Thresholds
    vocabulary: Vocabulary
    novelty: Novelty

    def __call__(self, scan: Scan, raw: Array, blank: Array) -> Verdict:
        """`blank` has the logits of an empty text."""
        probabilities = self.calibration.probabilities(raw)
        predicted, likeliest = self.calibration.decide(probabilities), probabilities.argmax(1)
        certainties = self.calibration.certainties(raw, probabilities, predicted)
        novel = self.novelty.reasons(scan, raw, blank, likeliest, certainties)
        too_low = self.thresholds.too_low(certainties, likeliest)  # True is LOW_CONFIDENCE
        return Verdict(probabilities, predicted, np.maximum(novel, too_low.view(np.uint8)))

    @classmethod
    def fit(
        cls, data: TrainingSet, held_out: HeldOut, copy_shares: Array, options: Options, learnt: Array
    ) -> tuple[Self, Verdict]:
        """The judge, and its verdict on the held-out rows. `learnt` has the final logits of guessed rows."""
        targets, (rows, raw) = data.targets, held_out
        truth, weights, balance = targets.take(rows), data.held_out_weights[rows], options.balance
        is_unchecked = data.guesses is not None and not weights.any()
        if is_unchecked:
            truth, weights, balance = _doubted(truth, raw), np.ones(len(rows)), balance or 0.0
        shares = (targets.sizes(data.row_weights) + 0.5) / (len(targets) + 1)
        at_least_one = bool(np.diff(targets.offsets).all())
        calibration = Calibration.fit(raw, truth, weights, shares, balance, at_least_one)
        probabilities = calibration.probabilities(raw)
        predicted, likeliest = calibration.decide(probabilities), probabilities.argmax(1)
        certainties = calibration.certainties(raw, probabilities, predicted)
        novelty, novel = Novelty.fit(data, rows, likeliest, certainties)
        unfamiliar = novel != 0
        if is_unchecked:
            thresholds = Thresholds(np.full(targets.count, np.quantile(certainties, UNCHECKED_UNSURE)))
        else:
            usual = ~unfamiliar & data.is_labelled[rows]
            thresholds = Thresholds.fit(
                certainties[usual],
                Targets.of_numbers(likeliest[usual], targets.count),
                Tally.of(truth, predicted).is_right[usual],
                copy_shares[rows][usual],
                options.precision,
            )
        if len(learnt):
            # People label the very texts that they trained on, and the model is too sure of those.
            guessed = ~data.is_labelled[rows]
            thresholds = thresholds.raised(probabilities[guessed], calibration.probabilities(learnt))
        unsure = np.maximum(novel, thresholds.too_low(certainties, likeliest))
        return cls(calibration, thresholds, data.vocabulary, novelty), Verdict(
            probabilities, predicted, unsure
        )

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
