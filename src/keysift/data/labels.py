"""The caller's labels, as numbers."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners, take_rows
from keysift.core.names import label_key, whole_characters
from keysift.core.phrasing import listed, quoted
from keysift.data.label_shapes import (
    COLLECTIONS,
    PlainLabels,
    from_cells,
    from_matrix,
    is_table,
    warn_if_mostly_empty,
)
from keysift.data.text.containers import is_missing
from keysift.errors import MAX_LABELS, KeysiftError, warn

Label = str | int | bool
RowLabels = tuple[Label, ...]
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Targets:
    """Each row's label numbers. A single-label task has exactly one a row."""

    offsets: Array  # (rows + 1,)
    numbers: Array
    count: int  # of labels
    multilabel: bool

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @classmethod
    def of_numbers(cls, numbers: Array, count: int) -> "Targets":
        return cls(np.arange(len(numbers) + 1), numbers, count, False)

    @classmethod
    def of_table(cls, table: Array, multilabel: bool) -> "Targets":
        return cls(offsets_of(table.sum(1)), np.nonzero(table)[1], table.shape[1], multilabel)

    def take(self, rows: Array) -> "Targets":
        places, offsets = take_rows(self.offsets, rows)
        return Targets(offsets, self.numbers[places], self.count, self.multilabel)

    def lists(self) -> list[list[int]]:
        numbers = self.numbers.tolist()
        return [numbers[start:end] for start, end in pairwise(self.offsets.tolist())]

    def named(self, labels: Sequence[Label]) -> list[Any]:
        """Each row's label, or for a multi-label task its list of labels."""
        if self.multilabel:
            return [[labels[number] for number in row] for row in self.lists()]
        return [labels[number] for number in self.numbers.tolist()]

    def table(self) -> Array:
        """(rows, labels) bool."""
        table = np.zeros((len(self), self.count), np.bool_)
        table[owners(self.offsets), self.numbers] = True
        return table

    def sizes(self, row_weights: Array | None = None) -> Array:
        """How many rows, or how much weight, each label has."""
        weights = None if row_weights is None else row_weights[owners(self.offsets)]
        return np.bincount(self.numbers, weights, self.count)

    def rows_by_label(self) -> list[Array]:
        rows = owners(self.offsets)[np.argsort(self.numbers, kind="stable")]
        return np.split(rows, np.cumsum(self.sizes())[:-1])

    def likeliest_first(self, probabilities: Array) -> "Targets":
        rows = owners(self.offsets)
        order = np.lexsort((-probabilities[rows, self.numbers], rows))
        return Targets(self.offsets, self.numbers[order], self.count, self.multilabel)

    def rarest(self) -> Array:
        """Each row's rarest label, or `count` for a row with none."""
        rarest = np.full(len(self), self.count)
        commonest_first = np.argsort(-self.sizes()[self.numbers], kind="stable")
        rarest[owners(self.offsets)[commonest_first]] = self.numbers[commonest_first]
        return rarest


def _as_list(values: Any, name: str) -> list[Any]:
    if values is None or isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise KeysiftError(
            f"{name} is of type {type(values).__name__}. Give a list with one value for each text."
        )
    if getattr(values, "ndim", 1) > 1 or hasattr(values, "columns"):
        raise KeysiftError(f"{name} is a whole table. Give one column, with one value for each text.")
    convert = next(
        (getattr(values, way) for way in ("to_pylist", "to_list", "tolist") if hasattr(values, way)), None
    )
    return list(values) if convert is None else convert()


def as_column(values: Any, name: str, rows: int) -> list[Any]:
    """Any container with one value for each text, as a list."""
    column = _as_list(values, name)
    if len(column) != rows:
        raise KeysiftError(f"There are {rows:,} texts but {len(column):,} {name}. Give one for each text.")
    return column


def clean_label(value: Any) -> Any:
    """None for a blank, and an int for a whole number. A value that is no label comes back as it is."""
    if isinstance(value, np.generic):
        value = value.item()
    if is_missing(value):
        return None
    if isinstance(value, str):
        return str.__str__(value) if value.strip() else None
    if isinstance(value, bool):
        return value
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)  # pandas turns a column of ints with gaps into floats
    return value


def _plain(value: Any, row: int) -> Label | None:
    value = clean_label(value)
    if value is None or isinstance(value, Label):
        return value
    raise KeysiftError(
        f"Label {row + 1:,} is {value!r}. A label is a str, int or bool, or a list of them; "
        "put measurements into named ranges first."
    )


def plain_labels(labels: Any, known: Collection[Label] = ()) -> PlainLabels:
    """Labels in any container and shape. `known` are those of the model that they are for."""
    if isinstance(labels, PlainLabels):
        return labels
    plain = from_matrix(labels) if is_table(labels) else from_cells(_as_list(labels, "labels"), known)
    is_numbered = plain.names and plain.names == list(range(len(plain.names)))
    if known and is_numbered and not set(map(label_key, known)) & set(map(label_key, plain.names)):
        raise KeysiftError(
            f"The labels are rows of 0 and 1 with no names, but the model's are {listed(known, 5)}. "
            "Give a DataFrame with these columns, or dicts."
        )
    return plain


def settled_labels(labels: Any, known: Collection[Label] = ()) -> PlainLabels:
    """`plain_labels` for a whole data set, with a warning if most rows have an empty list."""
    plain = plain_labels(labels, known)
    if plain is not labels and not plain.has_zeros and not set(map(type, plain)) <= {str, int, type(None)}:
        warn_if_mostly_empty(sum(isinstance(row, COLLECTIONS) and not len(row) for row in plain), len(plain))
    return plain


def read_labels(labels: Any, rows: int, known: Collection[Label] = ()) -> tuple[list[RowLabels | None], bool]:
    """Each row's labels (None for an unlabelled row), and whether any came as a list."""
    column = as_column(settled_labels(labels, known), "labels", rows)
    kinds = set(map(type, column))
    if kinds <= {str, int, type(None)}:  # none is refused, and equal values are the same label
        plain = {value: None if _plain(value, 0) is None else (value,) for value in set(column)}
        return list(map(plain.__getitem__, column)), False
    multilabel = any(issubclass(kind, COLLECTIONS) for kind in kinds)
    read: list[RowLabels | None] = []
    for row, value in enumerate(column):
        if isinstance(value, COLLECTIONS):
            read.append(tuple(label for item in value if (label := _plain(item, row)) is not None))
        else:
            label = _plain(value, row)
            read.append(None if label is None else (label,))
    return read, multilabel


def refuse_many_labels(count: int) -> None:
    if count > MAX_LABELS:
        raise KeysiftError(
            f"There are {count:,} different labels, and the limit is {MAX_LABELS:,}. "
            "Check that this is the label column, or merge some."
        )


def count_spellings(rows: Sequence[RowLabels]) -> Counter[tuple[type, Label]]:
    """With each label's type, since True equals 1."""
    every = list(chain.from_iterable(rows))
    return Counter(zip(map(type, every), every, strict=True))


def distinct_labels(counts: Counter[tuple[type, Label]]) -> list[Label]:
    """In sorted order, each in its commonest spelling."""
    spellings: dict[str, list[Label]] = {}
    for (_, label), _ in sorted(
        counts.items(), key=lambda item: (-item[1], len(str(item[0][1])), repr(item[0]))
    ):
        spellings.setdefault(label_key(label), []).append(label)
    refuse_many_labels(len(spellings))
    labels = sorted(
        (found[0] for found in spellings.values()), key=lambda label: (isinstance(label, str), label)
    )
    if broken := [label for label in labels if whole_characters(str(label)) != str(label)]:
        raise KeysiftError(
            f"The label {broken[0]!a} holds half a character. Mend how the labels were decoded."
        )
    if len(set(labels)) < len(labels):
        raise KeysiftError("The labels mix True and False with 1 and 0. Use one kind.")
    if merged := [" = ".join(map(quoted, found)) for found in spellings.values() if len(found) > 1]:
        shown = merged if len(merged) <= _NAMES_SHOWN else [*merged[:_NAMES_SHOWN], "and more"]
        warn(f"Labels that differ only in case, outer spaces or type were merged: {'; '.join(shown)}.")
    return labels


def number_labels(
    rows: Sequence[RowLabels], known: Sequence[Label], multilabel: bool
) -> tuple[Targets, list[Label]]:
    """The targets, and the labels that are not among `known`, which are numbered after them."""
    by_key = {label_key(label): number for number, label in enumerate(known)}
    by_text: dict[str, int] = {}
    unknown: list[Label] = []

    def number(label: Label) -> int:
        text = str(label)
        if text not in by_text:
            if label_key(label) not in by_key:
                by_key[label_key(label)] = len(by_key)
                unknown.append(label)
            by_text[text] = by_key[label_key(label)]
        return by_text[text]

    if multilabel:
        numbered = [sorted(set(map(number, row))) for row in rows]
        offsets, numbers = offsets_of([len(row) for row in numbered]), list(chain.from_iterable(numbered))
    else:
        offsets, numbers = np.arange(len(rows) + 1), [number(row[0]) for row in rows]
    return Targets(offsets, np.array(numbers, np.int64), len(by_key), multilabel), unknown


def read_truth(
    labels: Any, count: int, known: Sequence[Label], multilabel: bool, noun: str = "row"
) -> tuple[Array, Targets, list[Label]]:
    """To score a model by: the rows that have a label, their targets, and the labels that it lacks."""
    rows, _ = read_labels(labels, count, known)
    labelled = [row for row in rows if row is not None]
    if not labelled:
        raise KeysiftError(f"No {noun} has a label, so there is nothing to score. Give labelled texts.")
    if not multilabel and any(len(row) != 1 for row in labelled):
        raise KeysiftError(
            f"This model gives one label a text, but some {noun}s have several or none. Give one a row."
        )
    return np.flatnonzero([row is not None for row in rows]), *number_labels(labelled, known, multilabel)


def typed_like(label: Label, others: Iterable[Label]) -> Label:
    """A label that was read as text, as a number or a truth value if all the others are."""
    kinds, key = set(map(type, others)), label_key(label)
    if kinds == {bool} and key in ("true", "false"):
        return key == "true"
    return int(key) if kinds == {int} and key.removeprefix("-").isdecimal() else label


def of_one_type(labels: Sequence[Label]) -> Sequence[Label]:
    """As they are if a column of one type can hold them, and otherwise as text."""
    fit = len(set(map(type, labels))) == 1 and (isinstance(labels[0], str) or max(map(abs, labels)) < 2**63)  # type: ignore[arg-type]
    return labels if fit else [str(label) for label in labels]


def find_label(label: object, known: Sequence[Label], name: str) -> int:
    wanted = label_key(str(_plain(label, 0)))
    for number, candidate in enumerate(known):
        if label_key(candidate) == wanted:
            return number
    raise KeysiftError(f"{name} names {label!r}, which is not a label. The labels are {listed(known)}.")
