"""Apply `picked` and `corrections` to the training rows."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.checks import checked, whole_number
from keysift.core.names import label_key
from keysift.data.labels import Label, as_column, read_labels
from keysift.data.row_roles import NEW_LABEL, OLD_LABEL, ORDINARY, PICKED
from keysift.data.text.containers import Texts
from keysift.errors import KeysiftError


class Corrected(NamedTuple):
    """The caller's columns, with a second row at the end for each one that has a new label."""

    texts: Texts
    labels: Any
    weights: Any
    groups: Any
    times: Any
    roles: Array


def _row_numbers(name: str, values: Iterable[Any], count: int) -> list[int]:
    def numbers(values: Iterable[Any]) -> list[int]:
        """row numbers, from 0"""
        return [whole_number(value) for value in values]

    rows = checked(name, values, numbers)
    if rows and max(rows) >= count:
        raise KeysiftError(f"{name} names the row {max(rows):,}, but the rows are 0 to {count - 1:,}.")
    return rows


def _keys(labels: Iterable[Label] | None) -> set[str]:
    return set(map(label_key, labels or ()))


def corrected(
    texts: Texts,
    labels: Any,
    weights: Any,
    groups: Any,
    times: Any,
    picked: Iterable[int] | None,
    corrections: Mapping[int, Any] | None,
) -> Corrected:
    count = len(texts)
    roles = np.full(count, ORDINARY, np.uint8)
    if picked is not None:
        roles[_row_numbers("picked", picked, count)] = PICKED
    if corrections is not None and not isinstance(corrections, Mapping):
        raise KeysiftError("corrections is no dict. Give {row: label}, with None for a row to drop.")
    if not corrections:
        return Corrected(texts, labels, weights, groups, times, roles)

    labels = [None] * count if labels is None else as_column(labels, "labels", count)
    old, _ = read_labels(labels, count)
    new, _ = read_labels(corrections.values(), len(corrections))
    rows = _row_numbers("corrections", corrections, count)
    changes = {
        row: (label, given)
        for row, label, given in zip(rows, new, corrections.values(), strict=True)
        if label is None or old[row] is None or _keys(label) != _keys(old[row])
    }
    learnt = _keys(chain.from_iterable(changes.get(row, (old[row],))[0] or () for row in range(count)))
    left_out = [
        row for row in changes if roles[row] != ORDINARY or old[row] is None or not _keys(old[row]) <= learnt
    ]
    roles[list(changes)] = OLD_LABEL
    repeated = [row for row, (label, _) in changes.items() if label is not None]
    order = np.append(np.setdiff1d(np.arange(count), left_out), repeated).astype(np.int64)
    kept = order[: len(order) - len(repeated)]

    def column(values: Any, name: str) -> list[Any] | None:
        return None if values is None else list(map(as_column(values, name, count).__getitem__, order))

    return Corrected(
        texts.take(order),
        [labels[row] for row in kept] + [changes[row][1] for row in repeated],
        column(weights, "sample weights"),
        column(groups, "groups"),
        column(times, "times"),
        np.append(roles[kept], np.full(len(repeated), NEW_LABEL, np.uint8)),
    )
