"""Where two models' predictions differ, and whether the gain of one over the other is beyond chance."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Label, Targets
from keysift.data.text.containers import Texts
from keysift.methods.tally import Tally
from keysift.model.model import Prediction

LEVEL = 0.05
Outcome = Literal["fixed", "broken", "still wrong"]


@dataclass(frozen=True, slots=True)
class Change:
    row: int  # among the texts that were given, from 0
    text: str
    actual: Prediction
    old: Prediction
    new: Prediction
    outcome: Outcome


def _outcome(was_right: bool, is_right: bool) -> Outcome:
    return "fixed" if is_right else "broken" if was_right else "still wrong"


def _p_value(changed: Sequence[Change]) -> float:
    """McNemar's exact test, two-sided. Copies of a text count once."""
    from scipy.special import bdtr

    fixed, broken = (
        len({change.text for change in changed if change.outcome == outcome})
        for outcome in ("fixed", "broken")
    )
    return min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)))


@dataclass(frozen=True, slots=True)
class Changes:
    """A model beside an older one, on the same rows."""

    old_accuracy: float
    old_macro_f1: float
    gain: float  # in accuracy; below 0 if the new model is worse
    fixed: int
    broken: int
    still_wrong: int  # changed from one wrong answer to another
    p_value: float  # how often two equally good models would differ this much
    beyond_chance: bool  # of a gain or a loss
    changed: list[Change] = field(repr=False)

    @classmethod
    def of(
        cls, texts: Texts, rows: Array, truth: Targets, old: Targets, new: Targets, labels: Sequence[Label]
    ) -> Self:
        """All three are numbered by `labels`. `rows` are their places among `texts`."""
        before, after = Tally.of(truth, old), Tally.of(truth, new)
        places = np.flatnonzero(~Tally.of(old, new).is_right)
        named = (targets.take(places).named(labels) for targets in (truth, old, new))
        changed = []
        for place, actual, was, now in zip(places.tolist(), *named, strict=True):
            row, outcome = int(rows[place]), _outcome(before.is_right[place], after.is_right[place])
            changed.append(Change(row, texts[row], actual, was, now, outcome))
        outcomes, p_value = [change.outcome for change in changed], _p_value(changed)
        return cls(
            old_accuracy=float(before.is_right.mean()),
            old_macro_f1=before.macro_f1,
            gain=(outcomes.count("fixed") - outcomes.count("broken")) / len(rows),
            fixed=outcomes.count("fixed"),
            broken=outcomes.count("broken"),
            still_wrong=outcomes.count("still wrong"),
            p_value=p_value,
            beyond_chance=p_value < LEVEL,
            changed=changed,
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        return _shallow(self) | {"changed": list(map(_shallow, self.changed))}


def _shallow(values: Any) -> dict[str, Any]:
    return {entry.name: getattr(values, entry.name) for entry in fields(values)}


def verdict(changes: Changes) -> str:
    if not changes.changed:
        return "The two models give the same predictions."
    chance = "p < 0.001" if changes.p_value < 0.001 else f"p = {changes.p_value:.3f}"
    if not changes.gain:
        return f"The two models are right equally often ({chance})."
    size = f"The {'gain' if changes.gain > 0 else 'loss'} of {100 * abs(changes.gain):.2f} points"
    return f"{size} {'is beyond' if changes.beyond_chance else 'could be'} chance ({chance})."
