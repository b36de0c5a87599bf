"""Label one text in one compiled call, which runs the kernels of a batch. For single-label sift models."""

from functools import cached_property
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import allocating_kernel, python_or_kernel, unchecked
from keysift.core.kernels.bound import Bound, values_of
from keysift.data.text.containers import as_chunk, padded_utf8
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanner import scan_with
from keysift.methods.losses import softmax
from keysift.methods.sift.sift import Sift, read_with
from keysift.model.calibration import Calibration, calibrated, single_label


@python_or_kernel
def _logits(content: bytes, counts: Array, sift: Any) -> Array:
    data, text_bytes = as_chunk(content)
    logits = np.empty((1, sift.labels), np.float64)
    read_with(sift, counts, scan_with(sift.scanner, data, text_bytes), logits)
    return logits


@allocating_kernel
def _label(content: bytes, counts: Array, bound: Bound) -> int:
    sift, calibration = values_of(bound)
    return single_label(calibration, _logits(content, counts, sift))


@allocating_kernel
def _probabilities(content: bytes, counts: Array, bound: Bound) -> Array:
    sift, calibration = values_of(bound)
    return np.asarray(softmax(calibrated(calibration, _logits(content, counts, sift)))[0])


class OneTextLabeller:
    def __init__(self, sift: Sift, calibration: Calibration, ignore_rules: IgnoreRules) -> None:
        self._bound, self._scratch = Bound((sift.tables, calibration.tables)), sift.scorer.scratch
        self._visible = ignore_rules.visible_bytes

    @cached_property
    def _label(self) -> Any:
        return unchecked(_label, b"", self._scratch.counts, self._bound)

    @cached_property
    def _probabilities(self) -> Any:
        return unchecked(_probabilities, b"", self._scratch.counts, self._bound)

    def label(self, text: str) -> int:
        label: int = self._label(self._visible(padded_utf8(text)), self._scratch.counts, self._bound)
        return label

    def probabilities(self, text: str) -> Array:
        row: Array = self._probabilities(self._visible(padded_utf8(text)), self._scratch.counts, self._bound)
        return row
