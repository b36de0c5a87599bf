"""Put every row of the shards into the sample's folds, so that no weights are scored on a text they saw."""

import zlib
from bisect import bisect_right
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.data.folds import FOLDS, is_group, read_times
from keysift.data.labels import number_labels
from keysift.data.text.near_copies import CopyFinder, copy_damping
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.methods.contract import Shard, TrainingSet
from keysift.training.examples import Examples, RowShard
from keysift.training.rows import Rows


class FoldAssigner:
    """A row goes where its copy in the sample is, or else with its group, by its time, or by chance."""

    def __init__(self, sample: TrainingSet, examples: Examples) -> None:
        self._copies, self._folds = CopyFinder(sample.texts, sample.words, sample.threads), sample.folds
        self._damping, self._weighting = copy_damping(sample.copies), examples.weighting
        self._labels, self._multilabel = sample.labels, sample.targets.multilabel
        self._group_folds = dict(zip(examples.rows.groups or [], sample.folds.tolist(), strict=False))
        dated = list(zip(read_times(examples.rows.times or []), sample.folds.tolist(), strict=False))
        self._earliest: list[Any] = [
            min((time for time, fold in dated if fold >= first), default=None) for first in range(1, FOLDS)
        ]

    def _folds_and_damping(self, rows: Rows) -> tuple[Array, Array]:
        if not len(rows):
            return np.empty(0, np.int64), np.empty(0)
        copies, fingerprints = self._copies.find(ScannedTexts(rows.texts, None, 1))
        folds = (fingerprints >> np.uint64(32)).astype(np.int64) % FOLDS
        if rows.times is not None:
            folds[:] = [bisect_right(self._earliest, time) for time in read_times(rows.times, self._earliest)]
        for row, group in enumerate(rows.groups or []):
            if is_group(group):
                by_group = zlib.crc32(ascii(group).encode()) % FOLDS
                folds[row] = self._group_folds.get(group, by_group if rows.times is None else folds[row])
        is_new = copies < 0
        return np.where(is_new, folds, self._folds[copies]), np.where(is_new, 1, self._damping[copies])

    def __call__(self, shard: RowShard) -> Shard:
        folds, damping = self._folds_and_damping(shard.rows)
        order = np.argsort(folds, kind="stable")
        rows = shard.rows.take(order)
        targets, _ = number_labels([row or () for row in rows.labels], self._labels, self._multilabel)
        weights = self._weighting.weights(rows, targets) * damping[order]
        return Shard(rows.texts.chunk(0, len(rows)), targets, weights, folds[order], rows.roles)
