"""Keep a label's texts from vanishing among the sure answers for other labels.

Sure answers can be right 98% of the time and still hide every text of a rare label. So a text is also
unsure if such a label, which it did not get, is probable enough.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.data.labels import Targets
from keysift.model.held_out import HeldOutRows
from keysift.model.tolerance import allowed_misses, least_kept

MOST_MISSED = 0.2  # of a label's texts may be wrong and sure
LEAST_ROWS, LEAST_HELD_OUT = 12, 3  # of a label
STANDS_OUT = 1.5  # times the share of all texts that are wrong and sure; below that, it is chance
AIM = 0.75  # of the misses allowed: the new texts are a small sample too
MOST_UNSURE, LEAST_FOR_ROOM = 0.4, 0.1  # of all texts; room for small samples fills up to the first


@dataclass(frozen=True)
class MissLimits:
    labels: Array  # those that have a limit
    limits: Array  # the probability from which a text that did not get the label is unsure

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0))

    @classmethod
    def fit(
        cls, rows: HeldOutRows, probabilities: Array, predicted: Targets, is_sure: Array, precision: float
    ) -> Self:
        """A `precision` under 0.9 allows more misses too, and from 0.5 down any number."""
        most, limits = max(MOST_MISSED, 2 * (1 - precision)), {}
        usual = rows.fair_shares
        if most >= 1 or not rows.is_checked or not usual.any():
            return cls.none()
        is_passed_over = ~predicted.table() & is_sure[:, None]
        usual_share = np.average((is_passed_over & rows.truth.table()).any(1), weights=usual)
        spare = max(MOST_UNSURE - np.average(~is_sure, weights=usual), LEAST_FOR_ROOM)
        budget = usual.sum() * spare / max(rows.truth.count - 1, 1)  # for each label's room
        for label, own in enumerate(rows.truth.rows_by_label()):
            count, missed = round(float(rows.shares[own].sum())), own[is_passed_over[own, label]]
            if rows.label_rows[label] < LEAST_ROWS or count < LEAST_HELD_OUT:
                continue
            scores, shares = probabilities[missed, label], rows.shares[missed]
            # With m of n texts below a cut, (m + 1) / (n + 1) of new ones are, on average.
            limit = least_kept(scores, shares, max(int(most * (count + 1)) - 1, 0))
            if shares.sum() > STANDS_OUT * usual_share * count:
                with_room = least_kept(scores, shares, max(allowed_misses(count, 1 - AIM * most), 0))
                others = is_passed_over[:, label]
                affordable = -least_kept(-probabilities[others, label], usual[others], budget)
                limit = min(limit, max(with_room, affordable))
            if np.isfinite(limit):
                limits[label] = limit
        return cls(np.array(list(limits), np.int64), np.array(list(limits.values()), np.float64))

    @classmethod
    def restore(cls, saved: Section | None, labels: int) -> Self:
        if saved is None:  # formats 1 and 2
            return cls.none()
        numbers = saved.array("labels", np.int64, None, below=labels)
        return cls(numbers, saved.array("limits", np.float64, len(numbers)))

    def saved(self) -> Section:
        return Section({}, {"labels": self.labels, "limits": self.limits})
