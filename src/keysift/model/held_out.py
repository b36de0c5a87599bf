"""The held-out rows that a model keeps, so that its decisions can be fitted again. They hold no text.

Training fits the decisions on these very arrays, so a later change equals training with that option.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.sections import LARGEST, Section, check_sound
from keysift.data.labels import Targets
from keysift.methods.contract import GuessQuality
from keysift.methods.losses import probabilities_of
from keysift.model.unsure import TOO_LONG

MOST_ROWS = 40_000  # drawn evenly; rare labels and guessed rows may each add half as many
MOST_OF_A_LABEL = 500  # rows that a rare label is filled up to
TOP_LABELS = 8  # whose logits a row keeps, besides those of its true labels
_FLAGS = ("is_labelled", "is_usual", "is_scored", "is_short")
_SWITCHES = ("at_least_one", "is_checked", "can_tell", "has_guesses")


def _saved_targets(targets: Targets) -> dict[str, Array]:
    counts = {"counts": np.diff(targets.offsets).astype(np.uint16)} if targets.multilabel else {}
    return {"numbers": targets.numbers.astype(np.uint16), **counts}


def _restored_targets(saved: Section, labels: int, multilabel: bool) -> Targets:
    numbers = saved.array("numbers", np.uint16, None, below=labels).astype(np.int64)
    if not multilabel:
        return Targets.of_numbers(numbers, labels)
    offsets = offsets_of(saved.array("counts", np.uint16, None).astype(np.int64))
    check_sound(offsets[-1] == len(numbers), "its held-out labels do not fit")
    return Targets(offsets, numbers, labels, True)


@dataclass(frozen=True)
class HeldOutRows:
    """What is the same at every effort. An array has a value for each row, unless it says otherwise."""

    truth: Targets
    weights: Array  # for the calibration
    shares: Array  # how much a row says of its label's texts to come; the copies of a text share 1
    novel: Array  # UNFAMILIAR, TOO_LONG or 0, whatever the confidence
    is_labelled: Array
    is_usual: Array  # drawn like new texts, and not for its label
    is_scored: Array
    is_short: Array
    label_shares: Array  # (labels,) of the training rows, by weight
    label_rows: Array  # (labels,) labelled training rows
    at_least_one: bool
    is_checked: bool  # whether enough rows are fair to set the thresholds by
    can_tell: bool  # whether a score would mean anything
    has_guesses: bool
    guess_quality: GuessQuality | None

    @property
    def fair_shares(self) -> Array:
        return np.asarray(self.shares * self.is_usual)

    @property
    def rarities(self) -> Array:
        """Centred, so that a multi-label model trades common labels for rare ones, and does not give more."""
        logs = np.log(self.label_shares)
        return np.asarray(np.average(logs, weights=self.label_shares) - logs)

    @property
    def top_labels(self) -> int:
        sizes = np.diff(self.truth.offsets)
        return max(TOP_LABELS, 2 * int(np.percentile(sizes, 99))) if len(sizes) else TOP_LABELS

    def sample(self, seed: int) -> tuple[Self, Array]:
        """At most a bounded number of these rows, and their places."""
        most = MOST_ROWS * TOP_LABELS // self.top_labels
        order = np.random.default_rng(seed).permutation(len(self.truth))
        labelled, guessed = order[self.is_labelled[order]], order[~self.is_labelled[order]]
        is_drawn = np.zeros(len(order), np.bool_)
        is_drawn[labelled[:most]] = is_drawn[guessed[: most // 2]] = True
        if is_drawn.all():
            return self, np.arange(len(order))
        is_kept, each = is_drawn.copy(), min(most // 2 // self.truth.count, MOST_OF_A_LABEL)
        for of_label in self.truth.take(labelled).rows_by_label():
            is_kept[labelled[of_label[:each]]] = True
        places = np.flatnonzero(is_kept)
        columns: dict[str, Any] = {
            name: getattr(self, name)[places] for name in ("weights", "shares", "novel", *_FLAGS)
        }
        for name in ("weights", "is_usual", "is_scored"):
            columns[name] = columns[name] * is_drawn[places]
        return replace(self, truth=self.truth.take(places), **columns), places

    def saved(self) -> Section:
        values = {name: getattr(self, name) for name in _SWITCHES}
        names = "weights", "shares", "novel", "label_shares", "label_rows"
        arrays = {name: getattr(self, name) for name in names}
        arrays["flags"] = np.packbits([getattr(self, name) for name in _FLAGS], axis=1)
        if self.guess_quality is not None:
            arrays["guess_quality"] = np.array(self.guess_quality, np.float64)
        return Section(values, arrays | _saved_targets(self.truth))

    @classmethod
    def restore(cls, saved: Section, labels: int, multilabel: bool) -> Self:
        truth = _restored_targets(saved, labels, multilabel)
        rows, quality = len(truth), None
        packed = saved.array("flags", np.uint8, len(_FLAGS), (rows + 7) // 8)
        flags = np.unpackbits(packed, axis=1, count=rows).astype(np.bool_)
        named: dict[str, Any] = {name: saved.values[name] for name in _SWITCHES}
        check_sound(all(type(value) is bool for value in named.values()), "its held-out rows are unsound")
        named |= dict(zip(_FLAGS, flags, strict=True))
        if "guess_quality" in saved.arrays:
            quality = GuessQuality(*saved.array("guess_quality", np.float64, 2).tolist())
        restored = cls(
            truth=truth,
            weights=saved.array("weights", np.float32, rows),
            shares=saved.array("shares", np.float32, rows),
            novel=saved.array("novel", np.uint8, rows, below=TOO_LONG + 1),
            label_shares=saved.array("label_shares", np.float64, labels),
            label_rows=saved.array("label_rows", np.int64, labels),
            guess_quality=quality,
            **named,
        )
        are_sound = (restored.weights >= 0) & (restored.shares >= 0) & (restored.shares <= 1)
        check_sound(are_sound.all() and (restored.label_shares > 0).all(), "its held-out weights are unsound")
        return restored


def _cut_down(raw: Array, truth: Targets | None, rows: HeldOutRows, temperature: float) -> dict[str, Array]:
    """Each row's top and true labels, and one logit for the rest that keeps their total probability."""
    raw, top, multilabel = raw.astype(np.float32), rows.top_labels, rows.truth.multilabel
    if raw.shape[1] <= 2 * top:
        return {"logits": raw}
    is_kept = np.zeros(raw.shape, np.bool_) if truth is None else truth.table()
    halfway = raw + (rows.rarities / (2 * temperature)).astype(np.float32)  # suits any balance
    np.put_along_axis(is_kept, np.argpartition(halfway, -top, 1)[:, -top:], True, 1)
    probabilities = probabilities_of(raw * np.float32(temperature), multilabel)
    left = np.maximum(raw.shape[1] - is_kept.sum(1), 1)
    mean = np.clip(probabilities.sum(1, np.float64, where=~is_kept) / left, 1e-30, 1 - 1e-6)
    if multilabel:
        rest = np.log(mean / (1 - mean)) / temperature
    else:
        rest = raw.max(1) + np.log(mean / probabilities.max(1)) / temperature
    cells = _saved_targets(Targets.of_table(is_kept, True))
    return {"logits": raw[is_kept], "rest": rest.astype(np.float32), **cells}


def _checked_parts(saved: Section, labels: int, rows: int | None) -> tuple[Array, Array, Targets | None]:
    if "rest" not in saved.arrays:
        whole = saved.array("logits", np.float32, rows, labels)
        return whole, whole[:, 0], None
    cells = _restored_targets(saved, labels, True)
    check_sound(rows in (None, len(cells)), "its held-out scores do not fit")
    logits, rest = (
        saved.array("logits", np.float32, len(cells.numbers)),
        saved.array("rest", np.float32, None),
    )
    check_sound(len(rest) == len(cells), "its held-out scores do not fit")
    return logits, rest, cells


def _filled_in(saved: Section, labels: int, rows: int | None) -> Array:
    logits, rest, cells = _checked_parts(saved, labels, rows)
    if cells is None:
        return logits
    whole = np.repeat(rest[:, None], labels, 1)
    whole[np.repeat(np.arange(len(cells)), np.diff(cells.offsets)), cells.numbers] = logits
    return whole


class HeldOutLogits(NamedTuple):
    """What differs from one effort to the next."""

    temperature: float
    raw: Array  # (rows, labels)
    learnt: Array  # (guessed rows, labels) from the finished method
    bolder: Array | None = None  # (rows, labels) from folds that learnt the corrections

    def saved(self, rows: HeldOutRows, places: Array) -> Section:
        """`rows` and `places` are what `HeldOutRows.sample` gave."""
        most = max(MOST_ROWS * TOP_LABELS // rows.top_labels // 2, 1)
        parts = {"raw": (self.raw[places], rows.truth)}
        if self.bolder is not None:
            parts["bolder"] = self.bolder[places], rows.truth
        saved = Section({"temperature": self.temperature})
        for name, (logits, truth) in parts.items():
            saved = saved.with_part(name, _cut_down(logits, truth, rows, self.temperature))
        some = self.learnt[:: len(self.learnt) // most + 1]
        return saved.with_part("learnt", _cut_down(some, None, rows, self.temperature))

    @staticmethod
    def _row_counts(saved: Section, rows: HeldOutRows) -> dict[str, int | None]:
        bolder = {"bolder": len(rows.truth)} if saved.part("bolder").arrays else {}
        return {"raw": len(rows.truth), "learnt": None, **bolder}

    @classmethod
    def check(cls, saved: Section, rows: HeldOutRows) -> None:
        """As `restore` does, without the memory."""
        saved.number("temperature", 1 / LARGEST)
        for name, count in cls._row_counts(saved, rows).items():
            _checked_parts(saved.part(name), rows.truth.count, count)

    @classmethod
    def restore(cls, saved: Section, rows: HeldOutRows) -> Self:
        parts = {
            name: _filled_in(saved.part(name), rows.truth.count, count)
            for name, count in cls._row_counts(saved, rows).items()
        }
        return cls(saved.number("temperature", 1 / LARGEST), **parts)
