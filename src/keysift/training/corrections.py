"""Give the training rows their roles, from `picked` and `corrections`. See data/row_roles.py for why."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from keysift.core.checks import checked, whole_number
from keysift.core.names import label_key
from keysift.data.labels import Label, plain_labels, read_labels
from keysift.data.row_roles import NEW_LABEL, OLD_LABEL, ORDINARY, PICKED
from keysift.errors import KeysiftError
from keysift.methods.contract import HeldOut, Method, TrainingSet
from keysift.training.rows import Rows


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


def with_roles(rows: Rows, picked: Iterable[int] | None, corrections: Mapping[int, Any] | None) -> Rows:
    """A row that has a new label stands a second time, at the end."""
    count, old, roles = len(rows), rows.labels, rows.roles.copy()
    if picked is not None:
        roles[_row_numbers("picked", picked, count)] = PICKED
    if corrections is not None and not isinstance(corrections, Mapping):
        raise KeysiftError("corrections is no dict. Give {row: label}, with None for a row to drop.")
    if not corrections:
        return replace(rows, roles=roles)

    known = set(chain.from_iterable(filter(None, old)))
    new, multilabel = read_labels(plain_labels(corrections.values(), known), len(corrections))
    changes = {
        row: labels
        for row, labels in zip(_row_numbers("corrections", corrections, count), new, strict=True)
        if labels is None or old[row] is None or _keys(labels) != _keys(old[row])
    }
    learnt = _keys(chain.from_iterable(changes.get(row, old[row]) or () for row in range(count)))
    cannot_validate = [
        row for row in changes if roles[row] != ORDINARY or old[row] is None or not _keys(old[row]) <= learnt
    ]
    roles[list(changes)] = OLD_LABEL
    kept = np.setdiff1d(np.arange(count), cannot_validate)
    repeated = [row for row, labels in changes.items() if labels is not None]
    return replace(
        rows.take(np.append(kept, repeated).astype(np.int64)),
        multilabel=rows.multilabel or multilabel,
        labels=[old[row] for row in kept] + [changes[row] for row in repeated],
        roles=np.append(roles[kept], np.full(len(repeated), NEW_LABEL, np.uint8)),
    )


def logits_once_corrected(method: Method, data: TrainingSet) -> HeldOut:
    """Held-out logits from folds that learn the corrections as the trained method did.

    These folds have seen their own test, so they show how confident the method is, and not how right.
    """
    corrected = replace(
        data,
        roles=np.where(data.roles == NEW_LABEL, PICKED, data.roles).astype(np.uint8),
        row_weights=data.row_weights * (data.roles != OLD_LABEL),
    )
    settings = {name: value for name, value in method.settings.items() if name in method.setting_types}
    return method.train(corrected, settings).held_out
