"""From a method's logits to probabilities that mean what they say, and from those to labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel, python_or_kernel
from keysift.core.kernels.lanes import LANES, larger, largest, load, splat
from keysift.core.kernels.machine import get, keep_rolled
from keysift.core.sections import LARGEST, Section, check_sound
from keysift.data.labels import Targets
from keysift.methods.losses import certainties_of, fit_temperature, probabilities_of, scores_of
from keysift.methods.tally import Tally

TEMPERATURE_CELLS = 6_000_000  # rows times labels; more would not move that one number
TEMPERATURE_BOUNDS = (0.02, 5.0)
# For a rare label the middle is often best, while the ends tie and give very different answers.
BALANCES = (0.0, 0.25, 0.5)
MULTILABEL_BALANCES = (0.0, 0.5)  # its threshold takes the small steps
THRESHOLDS = (0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.6, 0.7, 0.8)  # a tie goes to the earlier
NEAR_BEST = 0.01  # of micro-F1 plus macro-F1; a few rows of a rare label move it so far


class RecallPromise(NamedTuple):
    label: int
    wanted: float
    rows: int  # held out, that have the label
    found: int  # of those
    promised: float  # the recall on new texts is at least this, with 90% confidence
    share_to_read: float  # of all texts get the label


def _restored_promise(values: dict[str, float], labels: int) -> RecallPromise:
    promise = RecallPromise(**values)  # type: ignore[arg-type]
    are_counts = all(type(count) is int for count in (promise.label, promise.rows, promise.found))
    are_shares = 0 < promise.wanted < 1 and 0 <= promise.promised <= 1 and 0 <= promise.share_to_read <= 1
    fits = 0 <= promise.label < labels and 0 <= promise.found <= promise.rows
    check_sound(are_counts and are_shares and fits, "its recall is unsound")
    return promise


def temperature_of(raw: Array, truth: Targets, weights: Array) -> float:
    """From held-out logits."""
    some = np.arange(0, len(raw), raw.size // TEMPERATURE_CELLS + 1)
    return fit_temperature(raw[some], truth.take(some).table(), weights[some], truth.multilabel)[0]


class CalibrationTables(NamedTuple):
    """For kernels. The shifts are (1, labels), and are added before the temperature is applied."""

    shifts: Array
    deciding_shifts: Array  # with the leans
    temperature: float


@python_or_kernel
def calibrated(tables: CalibrationTables, raw: Array) -> Array:
    logits: Array = (raw + tables.shifts) * tables.temperature
    return logits


@kernel
def _first_largest(raw: Array, shifts: Array, out: Array) -> None:
    """(raw + shifts).argmax(1), in a third of the time with many labels."""
    labels = raw.shape[1]
    in_lanes = labels // LANES * LANES
    for row in range(len(raw)):
        start, tops = row * labels, splat(-np.inf)
        for label in range(0, in_lanes, LANES):
            keep_rolled()
            tops = larger(load(raw, start + label) + load(shifts, label), tops)
        top = largest(tops)
        for label in range(in_lanes, labels):
            keep_rolled()
            top = larger(get(raw, start + label) + get(shifts, label), top)
        best = 0
        while best < in_lanes and largest(load(raw, start + best) + load(shifts, best)) != top:
            best += LANES
        while best < labels - 1 and get(raw, start + best) + get(shifts, best) != top:
            best += 1
        out[row] = min(best, labels - 1)


@python_or_kernel
def _single_labels(tables: CalibrationTables, raw: Array) -> Array:
    labels = np.empty(len(raw), np.int64)
    _first_largest(raw, tables.deciding_shifts, labels)
    return labels


@python_or_kernel
def single_label(tables: CalibrationTables, raw: Array) -> int:
    """`Calibration.single_labels` of one text."""
    return int(_single_labels(tables, raw)[0])


@dataclass(frozen=True)
class Calibration:
    multilabel: bool
    temperature: float  # a factor on the logits
    shifts: Array  # (labels,)
    balance: float = 0.0
    threshold: float = 0.5  # multi-label: the least probability of a predicted label
    at_least_one: bool = True  # multi-label: the likeliest label is predicted whatever its probability
    leans: Array | None = None  # (labels,) added to the logits for `recall`, in the decision only
    promises: tuple[RecallPromise, ...] = ()

    @cached_property
    def tables(self) -> CalibrationTables:
        shifts = self.shifts[None] / self.temperature
        deciding = shifts if self.leans is None else shifts + self.leans / self.temperature
        return CalibrationTables(shifts, deciding, float(self.temperature))

    @cached_property
    def shift_scores(self) -> Array:
        return np.asarray(scores_of(self.tables.shifts, self.multilabel)[0])

    def logits(self, raw: Array) -> Array:
        return calibrated(self.tables, raw)

    def single_labels(self, raw: Array) -> Array:
        """A shorter way to `decide`. The temperature changes no order, so it is left out."""
        return _single_labels(self.tables, np.ascontiguousarray(raw, np.float64))

    def probabilities(self, raw: Array) -> Array:
        return probabilities_of(self.logits(raw), self.multilabel)

    def scores(self, raw: Array, cells: tuple[Array, Array] | None = None) -> Array:
        """A score is linear in the logits, which spares calibrating those of all labels."""
        shifts = self.shift_scores if cells is None else self.shift_scores[cells[1]]
        return np.asarray((scores_of(raw, self.multilabel, cells) + shifts) * self.temperature)

    def decide(self, probabilities: Array) -> Targets:
        rows, labels = probabilities.shape
        if not self.multilabel:
            if self.leans is not None:
                probabilities = np.log(np.maximum(probabilities, np.finfo(float).tiny)) + self.leans
            return Targets.of_numbers(probabilities.argmax(1), labels)
        least: Array | float = self.threshold
        if self.leans is not None:
            least = least / (least + (1 - least) * np.exp(self.leans))
        chosen = probabilities >= least
        chosen[np.arange(rows), probabilities.argmax(1)] |= self.at_least_one
        return Targets.of_table(chosen, True)

    def certainties(self, raw: Array, probabilities: Array, predicted: Targets) -> Array:
        if self.multilabel:  # without the shifts, which favour rare labels
            probabilities = probabilities_of(raw * self.temperature, True)
        return certainties_of(probabilities, predicted)

    @classmethod
    def fit(
        cls,
        raw: Array,
        truth: Targets,
        weights: Array,
        rarities: Array,
        temperature: float,
        at_least_one: bool,
        balance: float | None,
    ) -> Self:
        """From held-out logits. `rarities` are the shifts at a balance of 1."""
        multilabel = truth.multilabel
        scored, balances = [], MULTILABEL_BALANCES if multilabel else BALANCES
        for candidate in balances if balance is None else (balance,):
            plain = cls(multilabel, temperature, candidate * rarities, candidate, at_least_one=at_least_one)
            probabilities = plain.probabilities(raw)
            for threshold in THRESHOLDS if multilabel else THRESHOLDS[:1]:
                option = replace(plain, threshold=threshold)
                tally = Tally.of(truth, option.decide(probabilities), weights)
                scored.append((tally.micro_f1 + tally.macro_f1, weights @ tally.is_right, option))
        best_f1, _, best = max(scored, key=lambda trial: trial[0])
        # F1 is flat and jagged near its peak, so the exact matches choose among the thresholds there.
        near_best = [
            (exact_matches, option)
            for f1, exact_matches, option in scored
            if option.balance == best.balance and f1 >= best_f1 - NEAR_BEST
        ]
        return max(near_best, key=lambda trial: trial[0])[1]

    def with_mean_confidence(self, raw: Array, wanted: float) -> Self:
        """With the temperature at which these texts get this confidence on average."""
        from scipy.optimize import minimize_scalar  # slow to import, and prediction never needs it

        some = raw[:: raw.size // TEMPERATURE_CELLS + 1]

        def gap(log_temperature: float) -> float:
            probabilities = replace(self, temperature=np.exp(log_temperature)).probabilities(some)
            return abs(float(probabilities.max(1).mean()) - wanted)

        best = minimize_scalar(gap, bounds=np.log(TEMPERATURE_BOUNDS), method="bounded").x
        return replace(self, temperature=float(np.exp(best)))

    @classmethod
    def restore(cls, saved: Section, labels: int, multilabel: bool) -> Self:
        temperature = saved.number("temperature", 1 / LARGEST)
        balance, threshold = (saved.number(name, 0, 1) for name in ("balance", "threshold"))
        shifts = saved.array("shifts", np.float64, labels)
        leans = saved.array("leans", np.float64, labels) if "leans" in saved.arrays else None
        promises = tuple(_restored_promise(values, labels) for values in saved.values.get("recall", ()))
        at_least_one = bool(saved.values["at_least_one"])
        return cls(multilabel, temperature, shifts, balance, threshold, at_least_one, leans, promises)

    def saved(self) -> Section:
        names = "temperature", "balance", "threshold", "at_least_one"
        values = {name: getattr(self, name) for name in names}
        values["recall"] = [promise._asdict() for promise in self.promises]
        return Section(
            values, {"shifts": self.shifts} | ({} if self.leans is None else {"leans": self.leans})
        )
