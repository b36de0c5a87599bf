"""Deal every row into the folds of the sample, so that no weights are scored on a text that they saw."""

import zlib
from bisect import bisect_right
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.data.folds import FOLDS, is_group, read_times
from keysift.data.labels import number_labels
from keysift.data.text.containers import from_chunk
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.near_copies import CopyFinder, copy_damping
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.methods.contract import Shard, TrainingSet
from keysift.training.examples import weights_by_label
from keysift.training.sampling import RowShard


class FoldAssigner:
    """A row goes where its copy in the sample is, or else with its group, by its time, or by chance."""

    def __init__(
        self,
        sample: TrainingSet,
        groups: list[Any] | None,
        times: list[Any] | None,
        label_weights: Array,
        usual_weight: float,
    ) -> None:
        self._copies, self._folds = CopyFinder(sample.texts, sample.words, sample.threads), sample.folds
        self._damping = copy_damping(sample.copies)
        self._labels, self._multilabel = sample.labels, sample.targets.multilabel
        self._label_weights, self._usual_weight = label_weights, usual_weight
        self._group_folds = dict(zip(groups or [], sample.folds.tolist(), strict=False))
        dated = list(zip(read_times(times or []), sample.folds.tolist(), strict=False))
        self._earliest: list[Any] = [
            min((t for t, own in dated if own >= fold), default=None) for fold in range(1, FOLDS)
        ]

    def _folds_and_damping(self, batch: RowShard) -> tuple[Array, Array]:
        if not batch.labels:
            return np.empty(0, np.int64), np.empty(0)
        copies, fingerprints = self._copies.find(
            ScannedTexts(from_chunk(batch.texts), IgnoreRules([], [], []), 1)
        )
        folds = (fingerprints >> np.uint64(32)).astype(np.int64) % FOLDS
        if batch.times is not None:
            folds[:] = [
                bisect_right(self._earliest, time) for time in read_times(batch.times, self._earliest)
            ]
        for row, group in enumerate(batch.groups or []):
            if is_group(group):
                otherwise = (
                    folds[row] if batch.times is not None else zlib.crc32(ascii(group).encode()) % FOLDS
                )
                folds[row] = self._group_folds.get(group, otherwise)
        is_new = copies < 0
        return np.where(is_new, folds, self._folds[copies]), np.where(is_new, 1, self._damping[copies])

    def __call__(self, batch: RowShard) -> Shard:
        folds, damping = self._folds_and_damping(batch)
        order = np.argsort(folds, kind="stable")
        batch = batch.take(order)
        targets, _ = number_labels(batch.labels, self._labels, self._multilabel)
        weights = batch.weights * weights_by_label(self._label_weights, targets) / self._usual_weight
        return Shard(batch.texts, targets, weights * damping[order], folds[order], batch.roles)
