"""Which rows can teach, and what they add up to. The counts of shards add up to those of the whole."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.names import label_key
from keysift.data.labels import Label, Targets, count_spellings, number_labels, refuse_many_labels
from keysift.data.marks import LostQuotes
from keysift.data.row_roles import OLD_LABEL, ORDINARY
from keysift.data.text.containers import Chunk
from keysift.training.rows import Rows


def teaching_rows(given: Rows, has_text: Array) -> tuple[Array, Array]:
    """The rows with text and weight that have a label, and those that have none."""
    can_teach, has_label = has_text & (given.weights > 0), given.has_label
    return np.flatnonzero(can_teach & has_label), np.flatnonzero(can_teach & ~has_label)


def _row_checksums(chunks: Iterable[Chunk], targets: Targets, keys: list[str]) -> Array:
    of_texts: list[int] = []
    for chunk in chunks:
        places = map(slice, chunk.text_bytes[:-1].tolist(), chunk.text_bytes[1:].tolist())
        of_texts += map(zlib.crc32, map(chunk.data.data.__getitem__, places))
    of_keys = np.array([zlib.crc32(key.encode(errors="surrogatepass")) for key in keys], np.float64)
    of_labels = np.bincount(owners(targets.offsets), of_keys[targets.numbers], len(targets))
    # A product, so that the sum over the rows changes when two of them swap their labels.
    return np.asarray((np.array(of_texts, np.uint64) + 1) * (2 * of_labels.astype(np.uint64) + 1))


@dataclass
class RowCounts:
    """A corrected row counts once, with its new label."""

    given: int = 0
    without_text: int = 0
    wholly_hidden: int = 0  # of those without text; counted only where no row has any
    without_label: int = 0  # and not kept
    labelled: int = 0
    picked: int = 0  # or corrected
    marked: int = 0  # rows that were given with evidence, kept or not
    empty_lists: int = 0  # rows of a multi-label task that have none of the labels
    checksum: int = 0
    lost_quotes: LostQuotes = field(default_factory=LostQuotes)  # where Spark's executors could not warn
    spellings: Counter[tuple[type, Label]] = field(default_factory=Counter)
    label_rows: Counter[str] = field(default_factory=Counter)  # these two go by `label_key`
    label_weights: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, given: Rows, has_text: Array, kept: Rows, chunks: Iterable[Chunk]) -> "RowCounts":
        """`chunks` are the texts of the `kept` rows, as training reads them."""
        row_labels, is_labelled = [labels or () for labels in kept.labels], kept.has_label
        targets, labels = number_labels(row_labels, [], kept.multilabel or not is_labelled.all())
        keys, is_final = list(map(label_key, labels)), kept.roles != OLD_LABEL
        refuse_many_labels(len(keys))
        sizes, weights = (
            targets.take(np.flatnonzero(is_final)).sizes(),
            targets.sizes(kept.weights * is_final),
        )
        return cls(
            given=len(given),
            without_text=int((~has_text).sum()),
            wholly_hidden=0 if has_text.any() else sum(1 for text in given.texts if text.strip()),
            without_label=int((has_text & ~given.has_label).sum() - (~is_labelled).sum()),
            labelled=int((is_labelled & is_final).sum()),
            picked=int((is_labelled & is_final & (kept.roles != ORDINARY)).sum()),
            marked=len(set(compress(given.numbers.tolist(), given.marks))) if given.marks else 0,
            empty_lists=kept.labels.count(()),
            checksum=int(_row_checksums(chunks, targets, keys)[is_final].sum()),
            spellings=count_spellings(row_labels),
            label_rows=Counter(dict(zip(keys, sizes.tolist(), strict=True))),
            label_weights=Counter(dict(zip(keys, weights.tolist(), strict=True))),
        )

    def add(self, other: "RowCounts") -> "RowCounts":
        for name, amount in vars(other).items():
            setattr(self, name, getattr(self, name) + amount)
        refuse_many_labels(len(self.label_rows))
        return self

    def sizes(self, labels: list[Label]) -> Array:
        return np.array([self.label_rows[label_key(label)] for label in labels], np.int64)

    def weights(self, labels: list[Label]) -> Array:
        return np.array([self.label_weights[label_key(label)] for label in labels], np.float64)

    @property
    def data_hash(self) -> str:
        """The same for the same texts and labels, in any order or container."""
        return hashlib.sha256(f"{self.labelled} {self.checksum % (1 << 64)}".encode()).hexdigest()
