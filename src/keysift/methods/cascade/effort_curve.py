"""Measure on held-out rows what each effort brings, and what it costs."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.data.text.scanner import scan
from keysift.methods.cascade.blend import Blend, confidences_of, expected_gains, predicted_by, threshold_for
from keysift.methods.contract import Effort, HeldOut, MethodFit, TrainingSet
from keysift.methods.losses import fit_temperature
from keysift.methods.sift.sift import Sift
from keysift.methods.tally import Tally

EFFORTS = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
TIMED_TEXTS = 20


def no_help_notice(helps: bool | None, effort: float) -> str:
    finding = (
        "There are too few rows to tell whether the encoder helps."
        if helps is None
        else "The encoder did not help on the held-out rows."
    )
    outcome = "The method sift is faster." if effort else "The effort is 0, so sift decides every text."
    return f"{finding} {outcome}"


def _sift_seconds(data: TrainingSet, saved: Section) -> float:
    """For one text."""
    sift, chunk = Sift(saved, data.targets.count, data.targets.multilabel), data.texts.chunks[0]
    sift.read(scan(chunk))  # loads the kernels
    start = time.perf_counter()
    texts = len(sift.read(scan(chunk)).logits)
    return (time.perf_counter() - start) / texts


class EffortCurve:
    """`sift` and `blended` are of the same rows. `all_held`, all of sift's logits, sets the thresholds."""

    def __init__(
        self, data: TrainingSet, settings: Mapping[str, Any], all_held: Array, sift: HeldOut, blended: Array
    ) -> None:
        self._data, (self._rows, self._sift), self._blended = data, sift, blended
        multilabel = data.targets.multilabel
        of_all, confidences = (
            confidences_of(each.astype(np.float64), multilabel) for each in (all_held, sift.logits)
        )
        efforts = sorted({*EFFORTS, settings.get("effort", 0.0)})
        self.thresholds = {effort: threshold_for(effort, of_all) for effort in efforts}
        self._doubted = {effort: confidences < least for effort, least in self.thresholds.items()}

    def encoder_helps(self, allows_draw: bool = False) -> bool | None:
        """Whether the blend is right more often than sift, and has the lower loss too. None: too few rows.

        With `allows_draw`, that is also the answer unless the blend wins by both or loses by both.
        """
        truth, weights = self._data.targets.take(self._rows), self._data.held_out_weights[self._rows]
        if not weights.any():
            return None

        def scores(logits: Array) -> Array:
            loss = fit_temperature(logits, truth.table(), weights, truth.multilabel)[1]
            tally = Tally.of(truth, predicted_by(logits, truth.multilabel), weights)
            return np.array([tally.micro_f1, -loss])

        gains = scores(self._blended) - scores(self._sift)
        if (gains > 0).all():
            return True
        return None if allows_draw and not (gains < 0).all() else False

    def least_effort(self, is_enough: Callable[[float, float], bool]) -> float:
        """`is_enough` is given the expected gain in accuracy of an effort, and that of the effort 1."""
        gains = expected_gains(self._blended, self._sift, self._data.targets.multilabel) / len(self._rows)
        return next(
            effort for effort in EFFORTS if is_enough(gains[self._doubted[effort]].sum(), gains.sum())
        )

    def method_fit(self, of_sift: Section, of_encoder: Section, blend: Blend, seconds: float) -> MethodFit:
        """The encoder takes `seconds` for a text. Its values say which effort is in force."""
        sift_seconds, curve = _sift_seconds(self._data, of_sift), {}
        for share, is_doubted in self._doubted.items():
            logits = np.where(is_doubted[:, None], self._blended, self._sift)
            curve[share] = Effort(share, logits, 1 / (sift_seconds + share * seconds))
        arrays = {
            "blend": np.array(blend),
            "curve": np.array([list(self.thresholds), list(self.thresholds.values())]),
        }
        saved = Section(of_encoder.values | of_sift.values, arrays | of_encoder.arrays)
        held_out = HeldOut(self._rows, curve[saved.values["effort"]].logits)
        return MethodFit(saved.with_part("sift", of_sift.arrays), held_out, list(curve.values()))
