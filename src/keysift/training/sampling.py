"""The caller's rows, a shard at a time: checked, counted, and sampled."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.names import label_key
from keysift.data.labels import Label, refuse_many_labels
from keysift.data.row_roles import OLD_LABEL, ORDINARY
from keysift.data.text.containers import Chunk
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.scanner import scan

SHARD_BYTES = 4 << 20
ROW_BYTES = 32  # what a row counts for, besides its text
LEAST_SAMPLED = 20  # rows of each label, as far as it has them
NO_LABEL = ""  # stands for the rows of a multi-label task that have none


class RowShard(NamedTuple):
    """Rows that have text, a label and weight. A batch must be a random draw from all the rows."""

    texts: Chunk  # with the ignored parts hidden
    labels: list[tuple[Label, ...]]
    weights: Array
    groups: list[Any] | None
    times: list[Any] | None
    roles: Array  # see fairness.py
    without_text: int = 0  # rows that were left out
    without_label: int = 0

    def take(self, rows: Array) -> "RowShard":
        labels, groups, times = (
            None if own is None else [own[row] for row in rows.tolist()]
            for own in (self.labels, self.groups, self.times)
        )
        return RowShard(
            self.texts.take(rows), labels or [], self.weights[rows], groups, times, self.roles[rows]
        )

    def final(self) -> "RowShard":
        """The rows that the final model learns."""
        is_final = self.roles != OLD_LABEL
        return self if is_final.all() else self.take(np.flatnonzero(is_final))

    def digest(self) -> int:
        """A sum over the rows, so that it does not depend on how they were dealt."""
        content, total = self.texts.data.data, 0
        for (start, stop), labels in zip(pairwise(self.texts.text_bytes.tolist()), self.labels, strict=True):
            row = hashlib.sha256(repr(labels).encode(errors="surrogatepass"))
            row.update(content[start:stop])
            total += int.from_bytes(row.digest())
        return total


def batch_of(
    texts: Chunk,
    labels: Sequence[tuple[Label, ...] | None],
    weights: Array,
    groups: list[Any] | None,
    times: list[Any] | None,
    roles: Array,
    ignore_rules: IgnoreRules,
) -> RowShard:
    """`labels` are as `read_labels` gives them."""
    texts = ignore_rules.apply(texts)
    has_text = np.diff(scan(texts).text_words) > 0
    has_label = np.array([row is not None for row in labels], np.bool_)
    every = RowShard(texts, [row or () for row in labels], weights, groups, times, roles)
    return every.take(np.flatnonzero(has_text & has_label & (weights > 0)))._replace(
        without_text=int((~has_text).sum()), without_label=int((has_text & ~has_label).sum())
    )


@dataclass
class Totals:
    amounts: Counter[str] = field(default_factory=Counter)  # rows, bytes, without_text, and so on
    rows: Counter[str] = field(default_factory=Counter)  # these two go by `label_key`
    weights: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, batches: Iterator[RowShard]) -> "Totals":
        totals = cls()
        for given in batches:
            own, batch = cls(), given.final()
            own.amounts.update(
                rows=len(batch.labels),
                bytes=int(batch.texts.text_bytes[-1]) + ROW_BYTES * len(batch.labels),
                picked=int(np.count_nonzero(batch.roles != ORDINARY)),
                without_text=given.without_text,
                without_label=given.without_label,
                digest=batch.digest(),
            )
            for keys, weight in zip(_keys(batch), batch.weights.tolist(), strict=True):
                for key in keys:
                    own.rows[key] += 1
                    own.weights[key] += weight
            totals.add(own)
        return totals

    def add(self, other: "Totals") -> "Totals":
        for name, counter in vars(self).items():
            counter.update(getattr(other, name))
        refuse_many_labels(len(self.rows) - (NO_LABEL in self.rows))
        return self


def _keys(batch: RowShard) -> list[set[str]]:
    return [set(map(label_key, row)) or {NO_LABEL} for row in batch.labels]


class Drawn(NamedTuple):
    """Rows of the sample. Those of a rare label are drawn more often than the others."""

    rows: RowShard
    stands_for: Array  # (rows,) 1, or less for those of a rare label
    is_typical: Array  # (rows,) whether the row would have been drawn whatever its label


def draw(totals: Totals, sample_bytes: int, seed: int, batches: Iterator[RowShard]) -> list[Drawn]:
    usual, drawn = min(sample_bytes / max(totals.amounts["bytes"], 1), 1), []
    by_label = {key: min(max(LEAST_SAMPLED / rows, usual), 1) for key, rows in totals.rows.items()}
    for batch in batches:
        chances = np.array([max(map(by_label.__getitem__, keys)) for keys in _keys(batch)])
        throws = np.random.default_rng([seed, zlib.crc32(batch.texts.data.data)]).random(len(chances))
        rows = np.flatnonzero(throws < chances)
        drawn.append(Drawn(batch.take(rows), usual / chances[rows], throws[rows] < usual))
    return drawn
