"""Assign rows to cross-validation folds, so that a held-out score holds on new data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.kernels import kernel
from keysift.data.labels import Targets
from keysift.data.text.containers import is_missing
from keysift.data.text.near_copies import join_groups, originals
from keysift.errors import KeysiftError

FOLDS = 4
# With fewer labelled rows, chance would overrule thousands of pseudo-labels.
FEWEST_TO_CHECK, FEWEST_TO_CHECK_A_LABEL = 60, 5


def can_check(rows: int, labels: int) -> bool:
    return rows >= max(FEWEST_TO_CHECK, FEWEST_TO_CHECK_A_LABEL * labels)


def is_group(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        raise KeysiftError("groups holds lists or the like. Give one name or number for each text.") from None
    return not (is_missing(value) or value == "")


def with_groups(copies: Array, groups: list[Any]) -> Array:
    """Copies stay together, and so do the caller's groups. A row without a group is one by itself."""
    first_rows: dict[Any, int] = {}
    firsts = [
        first_rows.setdefault(group, row) if is_group(group) else row for row, group in enumerate(groups)
    ]
    rows, first_copies = np.arange(len(copies)), np.unique(copies, return_index=True)[1][copies]
    return join_groups(len(rows), np.tile(rows, 2), np.concatenate([firsts, first_copies]))


@kernel
def _assign(order: Array, strata: Array, sizes: Array, filled: Array, totals: Array, folds: Array) -> None:
    """Each group goes to the fold with the fewest rows of its stratum; on a tie, to the smallest fold."""
    for group in order:
        counts, best = filled[strata[group]], 0
        for fold in range(1, len(totals)):
            if counts[fold] < counts[best] or (counts[fold] == counts[best] and totals[fold] < totals[best]):
                best = fold
        folds[group] = best
        counts[best] += sizes[group]
        totals[best] += sizes[group]


def stratified(
    groups: Array, targets: Targets, seed: int, count: int = FOLDS, copies: Array | None = None
) -> Array:
    """Each row's fold. Groups stay whole, and each label is spread as evenly as they allow.

    With `copies`, the folds are even in different texts, and not in rows.
    """
    strata, sizes = targets.rarest(), np.bincount(groups if copies is None else groups[originals(copies)])
    stratum_of = np.empty(len(sizes), np.int64)
    stratum_of[groups[::-1]] = strata[::-1]  # a group goes by its first row
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((stratum_of[shuffled], -sizes[shuffled]))]  # largest first
    fold_of = np.empty(len(sizes), np.int64)
    filled, totals = np.zeros((targets.count + 1, count), np.int64), np.zeros(count, np.int64)
    _assign(order, stratum_of, sizes, filled, totals, fold_of)
    return count - 1 - fold_of[groups]  # the last fold fills first, as methods rely on it most


def _parsed(time: str) -> Any:
    from keysift.data.times import as_time  # imports Polars

    if (parsed := as_time(time)) is None:
        raise KeysiftError(f"The time {time!r} is not clear. Give dates, numbers, or text like 2024-01-31.")
    return parsed


def read_times(times: list[Any], beside: Sequence[Any] = ()) -> list[Any]:
    """As values that can be put in order, also with those `beside` them."""
    if missing := [row for row, time in enumerate(times) if is_missing(time)]:
        raise KeysiftError(
            f"At least {len(missing):,} rows have no time. Fill them in, or leave those rows out."
        )
    times = [_parsed(time) if isinstance(time, str) else time for time in times]
    try:
        max({*times, *beside}, default=None)
    except TypeError:
        raise KeysiftError("The times cannot be put in order. Give only numbers, or only dates.") from None
    return times


def by_time(groups: Array, times: list[Any], count: int = FOLDS) -> Array:
    """Each row's fold, the latest rows in the last. A group counts from its earliest row."""
    times = read_times(times)
    ranks = {time: rank for rank, time in enumerate(sorted(set(times)))}
    earliest = np.full(groups.max() + 1, len(ranks))
    np.minimum.at(earliest, groups, np.array([ranks[time] for time in times]))
    of_row = earliest[groups]
    if of_row.min() == of_row.max():
        raise KeysiftError("All rows have the same time, so none is later. Pick another column, or none.")
    # Rows with one time share a fold, and the last fold is never empty.
    edges = np.sort(of_row)[np.arange(1, count) * len(of_row) // count]
    return np.searchsorted(np.maximum(edges, of_row.min() + 1), of_row, side="right")


def half_of(rows: Array, groups: Array, targets: Targets, seed: int) -> Array:
    """Half of these rows, with groups whole and labels in proportion."""
    folds = stratified(np.unique(groups[rows], return_inverse=True)[1], targets.take(rows), seed)
    return np.asarray(rows[folds >= FOLDS // 2])


def can_be_learnt(folds: Array, targets: Targets) -> Array:
    """Whether a row's label also occurs outside its fold. If not, no out-of-fold model knows it."""
    rows = owners(targets.offsets)
    counts = np.zeros((targets.count, FOLDS), np.int64)
    np.add.at(counts, (targets.numbers, folds[rows]), 1)
    alone = counts[targets.numbers, folds[rows]] == counts.sum(1)[targets.numbers]
    return np.asarray(np.bincount(rows[alone], minlength=len(folds)) == 0)
